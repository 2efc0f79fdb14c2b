"""Whose orders the station takes, and what it checks before it commits itself to one."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from station.cycle.job import check_serial
from station.errors import BadInput, Refused
from station.reasons import Reason
from station.records.record import Purpose
from station.service.orders import Order
from station.service.settings import Source, StationSettings
from station.service.status import Scanned

MAX_BATCH_CHARACTERS = 255
MAX_CONDITIONS = 32
MAX_CONDITION_CHARACTERS = 64


class Desk:
    def __init__(self, settings: StationSettings, now_s: Callable[[], float] = time.monotonic) -> None:
        self.beating: Source | None = None  # the PLC link that shows a heartbeat
        self._settings = settings
        self._now_s = now_s
        self._scanned: Scanned | None = None
        self._expires_s = 0.0

    @property
    def owner(self) -> Source | None:
        """Unless the config says otherwise, a PLC owns Start for as long as it shows its heartbeat."""
        named = self._settings.start_owner
        return None if named == "any" else named or self.beating

    @property
    def scanned(self) -> Scanned | None:
        return self._scanned if self._now_s() < self._expires_s else None

    def scan(self, serial: str, recipe: str | int | None, user: str | None) -> None:
        self.forget_scan()  # or a misread would leave the previous part's serial standing
        check_serial(serial)
        expiry_s = self._settings.scan_expiry_s
        expires_at = datetime.now(UTC) + timedelta(seconds=expiry_s)
        self._scanned = Scanned(serial=serial, recipe=recipe, user=user, expires_at=expires_at)
        self._expires_s = self._now_s() + expiry_s

    def forget_scan(self) -> None:
        self._scanned = None

    def complete(self, order: Order) -> Order:
        """The order with its serial and its recipe. A scanned serial is spent, whether or not the order wants it."""
        scanned, self._scanned = self.scanned, None
        if order.serial is None:
            if scanned is None:
                raise Refused(Reason.NO_FRESH_SERIAL, "scan the part's serial first; a scan serves one start only")
            recipe = scanned.recipe if order.recipe is None else order.recipe
            order = replace(order, serial=scanned.serial, recipe=recipe, user=order.user or scanned.user)
        _check(order)
        return order


def _check(order: Order) -> None:
    try:
        check_serial(order.serial or "")
    except BadInput as error:
        raise Refused(Reason.BAD_SERIAL, str(error)) from error
    if order.recipe is None:
        raise Refused(Reason.UNKNOWN_RECIPE, "no recipe was chosen")
    if order.purpose is Purpose.TEACHING:
        raise Refused(Reason.BAD_ORDER, "reference parts are measured by a teaching job, not by a start")
    check_conditions(order.batch, order.conditions)


def check_conditions(batch: str | None, conditions: Mapping[str, float]) -> None:
    if batch and not (batch.isprintable() and len(batch) <= MAX_BATCH_CHARACTERS):
        raise Refused(Reason.BAD_ORDER, f"a batch is at most {MAX_BATCH_CHARACTERS} visible characters")
    if len(conditions) > MAX_CONDITIONS:
        raise Refused(Reason.BAD_ORDER, f"an order takes at most {MAX_CONDITIONS} conditions")
    for name, value in conditions.items():
        if not (name.isprintable() and 0 < len(name) <= MAX_CONDITION_CHARACTERS):
            raise Refused(Reason.BAD_ORDER, f"a condition's name is 1 to {MAX_CONDITION_CHARACTERS} visible characters")
        if not math.isfinite(value):
            raise Refused(Reason.BAD_ORDER, f"the condition {name} is not a finite number")
