"""Runs analysis in child processes of low priority, so that it never delays a cycle.

A function takes the record store first, which the child opens itself. Calls go to the child's standard input and
answers come from its standard output, pickled: both ends are this program. The child ends when its input does.
"""

import asyncio
import os
import pickle
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

from station.children import start_child, take_pipes
from station.errors import BadInput, Conflict, StationFault
from station.records.progress import Progress, unwatched
from station.records.store import Store

T = TypeVar("T")

QUICK_S = 30.0
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

_report: Progress = unwatched


def progress(share: float, message: str) -> None:
    """For a function to say how far it is."""
    _report(share, message)


@contextmanager
def reporting(report: Progress) -> Iterator[None]:
    """Hands on what functions in this process say of their progress."""
    global _report
    _report = report
    try:
        yield
    finally:
        _report = unwatched


class Analysis:
    """A call raises what its function raised if that is BadInput or StationFault, and StationFault otherwise."""

    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir
        self._warm: _Child | None = None
        self._turn = asyncio.Lock()
        self._closed = False

    async def ask(self, function: Callable[..., T], *args: object, deadline_s: float = QUICK_S) -> T:
        """For quick answers. They take turns in one child, which starts on first use and is kept."""
        try:
            async with asyncio.timeout(deadline_s), self._turn:
                if self._warm is None or self._warm.ended:
                    self._warm = self._start()
                return await self._warm.call(function, args, unwatched)
        except TimeoutError:
            raise _late(deadline_s) from None

    async def work(self, function: Callable[..., T], *args: object, report: Progress, deadline_s: float) -> T:
        """For a job. It gets a child of its own, whose memory goes back when the job ends."""
        child = self._start()
        try:
            async with asyncio.timeout(deadline_s):
                return await child.call(function, args, report)
        except TimeoutError:
            raise _late(deadline_s) from None
        finally:
            child.kill()

    def close(self) -> None:
        self._closed = True
        if self._warm:
            self._warm.kill()

    def _start(self) -> "_Child":
        if self._closed:
            raise Conflict("the station is stopping")
        return _Child(self._data_dir)


def _late(deadline_s: float) -> StationFault:
    return StationFault(f"the analysis took more than {deadline_s:g} s, and was stopped")


class _Child:
    """A thread works its pipes, because Windows has no asyncio subprocesses on the station's loop."""

    def __init__(self, data_dir: Path) -> None:
        try:
            self._process = start_child([__name__, str(data_dir)], _ONE_THREAD, low_priority=True)
        except OSError as error:
            raise StationFault(f"cannot start the analysis: {error}") from error
        self._killed = False
        self._loop = asyncio.get_running_loop()
        self._calls: SimpleQueue[bytes | None] = SimpleQueue()
        self._messages: asyncio.Queue[tuple[str, Any]] = asyncio.Queue()
        threading.Thread(target=self._relay, name="analysis", daemon=True).start()

    @property
    def ended(self) -> bool:
        if self._process.poll() is not None:
            self.kill()  # which lets the thread go
        return self._killed

    async def call(self, function: Callable[..., T], args: tuple[object, ...], report: Progress) -> T:
        self._calls.put(pickle.dumps((function, args)))
        try:
            while (message := await self._messages.get())[0] == "progress":
                report(*message[1])
        except BaseException:
            self.kill()  # or its answer would be taken for the next call's
            raise
        kind, value = message
        if kind == "error":
            raise value
        return value

    def kill(self) -> None:
        self._killed = True
        self._process.kill()
        self._calls.put(None)

    def _relay(self) -> None:
        try:
            with self._process as process:
                assert process.stdin and process.stdout
                while call := self._calls.get():
                    pickle.dump(call, process.stdin)
                    process.stdin.flush()
                    while (message := pickle.load(process.stdout))[0] == "progress":
                        self._deliver(message)
                    self._deliver(message)
        except Exception:
            status = self._process.wait()
            self._deliver(("error", StationFault(f"the analysis process ended with status {status}; ask again")))

    def _deliver(self, message: tuple[str, Any]) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._messages.put_nowait, message)


def _serve(data_dir: Path) -> None:
    reading, writing = take_pipes()
    from_station, to_station = os.fdopen(reading, "rb"), os.fdopen(writing, "wb")
    calls: SimpleQueue[bytes] = SimpleQueue()

    def send(kind: str, value: object) -> None:
        to_station.write(pickle.dumps((kind, value)))
        to_station.flush()

    def follow() -> None:
        try:
            while True:
                calls.put(pickle.load(from_station))
        finally:
            os._exit(0)

    threading.Thread(target=follow, name="lifeline", daemon=True).start()
    store = None
    while call := calls.get():
        try:
            function, args = pickle.loads(call)
            store = store or Store(data_dir)
            with reporting(lambda share, message: send("progress", (share, message))):
                send("result", function(store, *args))
        except (BadInput, StationFault) as error:
            send("error", error)
        except Exception as error:
            traceback.print_exc()
            send("error", StationFault(f"unexpected {type(error).__name__}: {error}"))


if __name__ == "__main__":
    from station.analysis import process  # the module that functions import `progress` from

    process._serve(Path(sys.argv[1]))
