"""In the demo, whoever starts or aborts a part on the screen goes before the simulated line."""

import asyncio
import time

from station.reasons import Reason
from station.service.controller import Controller
from station.service.events import Ended, StationEvent
from station.service.orders import Order
from station.service.status import Mode

OWN_PREFIX = "demo-"  # of the line's serials
PAUSE_S = 30.0
LOOK_S = 0.2


class Visitor:
    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._next: Order | None = None
        self._gone_s = 0.0
        controller.on_order = self._ordered
        controller.events.listen(self._listen)

    async def served(self) -> None:
        """Returns once the station is the line's again. A part that came while another was tested is tested first."""
        controller = self._controller
        while True:
            await controller.until(lambda: controller.ready or controller.fault)
            if order := self._next:
                self._next = None
                await controller.start(order)
            elif time.monotonic() < self._gone_s:
                await asyncio.sleep(LOOK_S)
            else:
                return

    def _ordered(self, order: Order) -> None:
        if order.source == "rest" and self._controller.mode is Mode.TESTING:
            self._next = order

    def _listen(self, event: StationEvent) -> None:
        if isinstance(event, Ended) and (
            event.result.reason is Reason.ABORTED or not event.result.serial.startswith(OWN_PREFIX)
        ):
            self._gone_s = time.monotonic() + PAUSE_S
