"""The line: its state, and what the operator does to it."""

from typing import Annotated

from fastapi import Response
from pydantic import Field, StrictFloat, StrictInt

from station.access.roles import Role
from station.api.context import Line, Signed, TheStation, recipe_name
from station.api.gate import OPERATOR, READER, TECHNICIAN, Who, new_router
from station.cycle.job import Request
from station.errors import Refused
from station.records.fields import Frozen
from station.records.queries import History
from station.records.record import Purpose
from station.service.orders import Order, Result
from station.service.status import Status

router = new_router("line")

Chosen = Annotated[StrictInt | Line | None, Field(description="The recipe's number, or its name")]


class Start(Frozen):
    serial: str | None = Field(default=None, description="Without one, the serial that was scanned last")
    recipe: Chosen = None
    purpose: Purpose = Field(default=Purpose.PRODUCTION, description="A study needs the technician's role")
    batch: str | None = None
    conditions: dict[str, StrictFloat] = Field(default={}, description="Such as temperature_c")
    wait: bool = Field(default=False, description="Answer with the result, once there is one")


class Started(Frozen):
    cycle: str
    result: Result | None = None  # only if the caller waited


class Scan(Frozen):
    serial: str
    recipe: Chosen = None


class Acknowledgement(Frozen):
    request: Request


class Release(Signed):
    serial: Line
    recipe: Line = Field(description="Its name, as the part's records give it, or its number")


@router.get("/state", openapi_extra=READER)
async def get_state(station: TheStation) -> Status:
    return station.controller.status()


@router.post(
    "/start",
    openapi_extra=OPERATOR,
    status_code=202,
    responses={200: {"model": Started, "description": "The cycle has ended"}},
)
async def start(given: Start, station: TheStation, who: Who, response: Response) -> Started:
    """Tests the part on the bench. A refusal is 409 with a reason code. A caller that goes away aborts nothing."""
    if given.purpose is Purpose.STUDY:
        who.require(Role.TECHNICIAN)
    order = Order("rest", user=who.name, **given.model_dump(exclude={"wait"}))
    if not given.wait:
        return Started(cycle=await station.controller.begin(order))
    result = await station.controller.start(order)
    if result.record is None:
        raise Refused(result.reason, result.message)
    response.status_code = 200
    return Started(cycle=result.record.id, result=result)


@router.post("/scan", openapi_extra=OPERATOR)
async def scan(given: Scan, station: TheStation, who: Who) -> Status:
    """Keeps a serial for the next start that brings none, as a start by digital lines does."""
    station.controller.scan(given.serial, given.recipe, who.name)
    return station.controller.status()


@router.post("/abort", openapi_extra=OPERATOR, status_code=202)
async def abort(station: TheStation, who: Who) -> Status:
    """Harmless while no cycle runs."""
    station.controller.abort(f"aborted by {who.name}")
    return station.controller.status()


@router.post("/reset", openapi_extra=OPERATOR, status_code=202)
async def reset(station: TheStation, who: Who) -> Status:
    """Reconnects after a fault, and clears the warning of a run of NOKs."""
    station.controller.reset(who.name)
    return station.controller.status()


@router.post("/acknowledge", openapi_extra=OPERATOR)
async def acknowledge(given: Acknowledgement, station: TheStation) -> Status:
    """Says that what the running step asked for is done."""
    station.controller.acknowledge(given.request)
    return station.controller.status()


@router.get("/retests", openapi_extra=READER)
def get_retests(serial: Line, recipe: Line, station: TheStation) -> History:
    """A part's verdicts under the recipe of that name or number, and whether it is released for another."""
    return station.store.history(serial, recipe_name(station, recipe))


@router.post("/retests", openapi_extra=TECHNICIAN, status_code=204)
def release_retest(given: Release, station: TheStation, who: Who) -> None:
    """Allows a failed part one more test, within the recipe's cap."""
    station.store.release(given.serial, recipe_name(station, given.recipe), who.name, given.reason)
