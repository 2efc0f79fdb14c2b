"""What the PLC and REST can tell the running station to do. `state.py` has what they can read of it.

Every call is made in the event loop. Whatever blocks is done in threads, after the station has been taken.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

import structlog

from station.config import Config
from station.cycle.engine import Outcome
from station.cycle.faults import named, reason_of
from station.cycle.job import Job, Request
from station.errors import Conflict, Refused, StationFault
from station.reasons import Reason
from station.records import audit
from station.service.admission import Admission
from station.service.instruments import Instruments
from station.service.monitor import Monitor
from station.service.orders import Order, Result
from station.service.remedies import fault_of
from station.service.results import refusal, result_of
from station.service.state import StationState
from station.service.status import Mode

log = structlog.get_logger()


class Controller(StationState):
    """Satisfies `station.plc.controller.Controller`."""

    def __init__(self, config: Config, admission: Admission, monitor: Monitor, tasks: asyncio.TaskGroup) -> None:
        super().__init__(config, admission.store, admission.line.bench, monitor)
        self.on_order: Callable[[Order], None] = lambda _: None  # hears of each, before it is taken or refused
        self._min_free_mb = config.records.min_free_mb
        self._admission, self._store, self._tasks = admission, admission.store, tasks
        self._instruments = Instruments(admission.line.bench, admission.worker, self._latch)
        self._tripped = False  # since connecting began

    def scan(self, serial: str, recipe: str | int | None = None, who: str | None = None) -> None:
        try:
            self._desk.scan(serial, recipe, who)
        finally:
            self._changed()

    def start(self, order: Order, began: Callable[[str], None] = lambda _: None) -> Awaitable[Result]:
        """Takes the station at once. A refusal is a result too, and a caller that goes away aborts nothing."""
        self.on_order(order)
        self._desk.beating = self._monitor.beating()
        if not self.owns_start(order.source):
            return _now(refusal(order, Reason.NOT_START_OWNER, f"{self._desk.owner} starts the cycles here"))
        if self.fault:
            return _now(self.refuse(order, self.fault.reason, f"the station has a fault: {self.fault.message}"))
        if not self.ready:
            return _now(self.refuse(order, Reason.BUSY, f"the station is {self.mode}"))
        try:
            order = self._desk.complete(order)
        except Refused as refused:
            return _now(self.refuse(order, refused.reason, str(refused)))
        self._take()
        return asyncio.shield(self._tasks.create_task(self._test(order, began), name="order"))

    def refuse(self, order: Order, reason: Reason, message: str) -> Result:
        """The part may leave the fixture now, so its scan is spent. The screens show it, unless other work is on."""
        self._desk.forget_scan()
        result = refusal(order, reason, message)
        if self.ready:
            return self._end(result)
        self._changed()
        return result

    async def begin(self, order: Order) -> str:
        """As `start`, but returns the cycle's id once it runs, or raises Refused."""
        cycle: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        result = asyncio.ensure_future(self.start(order, cycle.set_result))
        either: list[asyncio.Future[Any]] = [cycle, result]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not cycle.done():
            raise Refused(result.result().reason, result.result().message)
        return cycle.result()

    def abort(self, why: str) -> None:
        self._runner.abort(why)

    def acknowledge(self, request: Request) -> None:
        self._runner.acknowledge(request)

    def trip(self, reason: Reason, message: str) -> None:
        self._latch(StationFault(message, reason))

    def reset(self, who: str) -> None:
        """Also clears the warning of a run of NOKs."""
        self._noks.clear()
        if self.mode is Mode.FAULT:
            self._tasks.create_task(self.audit(who, "reset", self.fault.message if self.fault else ""))
            self._connecting, self._tripped = True, False
        self._changed()

    def require_free(self, mode: Mode) -> None:
        if self.mode not in (Mode.READY, Mode.TESTING):
            raise Conflict(f"the bench is not free for {mode}: the station's state is '{self.mode}'")

    @asynccontextmanager
    async def holding(self, mode: Mode) -> AsyncIterator[None]:
        """Holds the bench for teaching or aligning, once the part on it is done. No order is taken meanwhile."""
        self.require_free(mode)
        self._held = mode
        try:
            self._changed()
            await self.until(lambda: not self._testing)
            yield
        finally:
            self._held = None
            self._changed()

    @asynccontextmanager
    async def teaching(self) -> AsyncIterator[Callable[[Callable[[], Job]], Awaitable[Outcome]]]:
        """The block is given a function that measures a reference."""
        async with self.holding(Mode.TEACHING):
            yield self._measure

    async def run(self) -> None:
        """Connects, and again after each reset, until it is cancelled."""
        try:
            while True:
                await self._connect()
                await self.until(lambda: self._connecting and not self._testing)
        finally:
            await self._instruments.close()

    async def stop(self) -> None:
        """On return no cycle runs, and none will."""
        self._stopping = True
        self.abort("the station is shutting down")
        self._changed()
        await self.until(lambda: not self._testing)

    def look(self) -> None:
        """Takes in what changes without the station's doing."""
        self._desk.beating = self._monitor.beating()
        self._health = (*self._instruments.health(self.fault), *self._monitor.health())
        self._changed()

    async def _connect(self) -> None:
        try:
            await self._instruments.connect()  # first, since it makes the outputs safe
            await asyncio.to_thread(self._store.abort_open_attempts)
            await asyncio.to_thread(self._store.require_space, self._min_free_mb)
            await self._admission.worker.ready()
        except Exception as error:
            problem = named(error)
            self._latch(problem if isinstance(problem, StationFault) else StationFault(str(problem)))
        self._connecting = False
        if not self._tripped:
            self.fault = None
        self._monitor.recount()
        self.look()

    def _latch(self, fault: StationFault) -> None:
        """The first fault stands, since later ones mostly follow from it."""
        if not self._tripped:
            log.error("fault", code=fault.reason.name, cause=str(fault))
            self.fault, self._tripped = fault_of(fault.reason, str(fault)), True
            self._desk.forget_scan()  # who knows which part comes after the reset
        if self._last and self._last.ok:
            self._last = None  # as the PLC's OK clears: no screen that opens later may show it
        self._runner.abort(fault)
        self.look()

    def _take(self) -> None:
        self._testing, self._last = True, None
        self._runner.forget_abort()
        self._changed()

    def _free(self) -> None:
        """Listeners hear of it only with the result, which may yet latch a fault."""
        self._testing = False
        self._wake()

    async def _test(self, order: Order, began: Callable[[str], None]) -> Result:
        try:
            result = result_of((await self._runner.run(lambda: self._admission.admit(order), began)).record)
        except Exception as error:
            problem = named(error)
            result = refusal(order, reason_of(problem), str(problem))
        finally:
            self._free()
        self._noks.count(result)
        return self._end(result)

    async def _measure(self, prepare: Callable[[], Job]) -> Outcome:
        if self.mode is not Mode.TEACHING:
            raise Conflict(self.fault.message if self.fault else f"the station is {self.mode}")
        self._take()
        cycle = asyncio.create_task(self._runner.run(prepare), name="reference")
        try:
            return await asyncio.shield(cycle)
        finally:
            self.abort("teaching was cancelled")  # which means nothing to a cycle that has ended
            await asyncio.wait([cycle])
            self._free()
            if not cycle.exception():
                self._end(result_of(cycle.result().record))

    def _end(self, result: Result) -> Result:
        self._last = None if result.ok and self.fault else result  # a fault during the save: the PLC gets no OK
        if result.reason.is_fault and not self._connecting:  # else it is reset already
            self.trip(result.reason, result.message)
        self._monitor.recount()
        self.events.part_ended(result)
        self._changed()
        return result

    async def audit(self, who: str, action: str, detail: str) -> None:
        def write() -> None:
            with self._store.transaction("write the audit log") as connection:
                audit.add_entry(connection, who, action, self._name, detail)

        try:
            await asyncio.to_thread(write)
        except StationFault as fault:
            log.error("not audited", who=who, action=action, cause=str(fault))


def _now(result: Result) -> Awaitable[Result]:
    future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
    future.set_result(result)
    return future
