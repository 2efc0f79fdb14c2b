"""From a draft to production, and back."""

from functools import partial
from typing import Annotated, Any

from anyio import from_thread
from fastapi import Query, Response
from pydantic import Field

from station.api.context import Count, RecipeRef, Signed, TheStation
from station.api.gate import READER, TECHNICIAN, Who, new_router
from station.api.responses import in_slices
from station.api.routes.revisions import REVISION
from station.records.fields import Frozen
from station.revisions import Acceptance, Activation, RecipeInfo, Review, Spread, activation, forecast, review, spread
from station.revisions.forecasting import MAX_CYCLES
from station.service.jobs import JobStatus, Report

router = new_router("recipes")
MAX_PARTS = 2000


class Switch(Signed):
    based_on: Count | None = Field(description="The active revision that the caller has seen; null if there was none")


class RollBack(Switch):
    revision: Count | None = Field(default=None, description="By default the one that the active one replaced")


class Sample(Frozen):
    count: int = Field(default=50, ge=1, le=MAX_CYCLES, description="How many of the newest cycles to judge again")


@router.get(REVISION + "/spread", openapi_extra=TECHNICIAN, response_model=Spread)
def get_spread(
    recipe: RecipeRef, revision: Count, station: TheStation, count: Annotated[int, Query(ge=1, le=MAX_PARTS)] = 500
) -> Response:
    """The newest parts' values for each check, beside this revision's limits."""
    return in_slices(spread(station.library, recipe, revision, count))


@router.get(REVISION + "/review", openapi_extra=TECHNICIAN)
def get_review(recipe: RecipeRef, revision: Count, station: TheStation) -> Review:
    """The diff to the active revision, what stands in the way, and how much of the part is covered."""
    return review(station.library, recipe, revision, station.bench)


@router.post(REVISION + "/forecast", openapi_extra=TECHNICIAN, status_code=202)
def start_forecast(recipe: RecipeRef, revision: Count, given: Sample, station: TheStation, who: Who) -> JobStatus:
    """Judges stored cycles again under this revision: the verdicts that would change, the yield and the cycle time."""

    async def work(report: Report) -> dict[str, Any]:
        report.detail(revision=revision)

        async with station.spare_worker() as worker:
            found = await forecast(station.library, recipe, revision, worker, given.count, report)
        return found.model_dump(mode="json")

    number = station.library.saved(recipe, revision)[0].number  # refused now, rather than by a job that fails
    return from_thread.run_sync(partial(station.jobs.start, "forecast", who.name, work, recipe=number))


@router.post(REVISION + "/radiation", openapi_extra=TECHNICIAN, status_code=202)
def start_radiation(recipe: RecipeRef, revision: Count, station: TheStation, who: Who) -> JobStatus:
    """Computes the radiation matrix of a closed surface, which its review and its activation need."""
    number = station.library.saved(recipe, revision)[0].number
    return from_thread.run_sync(station.teaching.radiation, number, revision, who.name)


@router.post(REVISION + "/accept-hidden", openapi_extra=TECHNICIAN, status_code=201)
def accept_hidden(recipe: RecipeRef, revision: Count, given: Signed, station: TheStation, who: Who) -> Acceptance:
    """Records that parts may pass although the laser cannot see all of their surface."""
    return activation.accept_hidden(station.library, recipe, revision, given.by(who))


@router.post(REVISION + "/activate", openapi_extra=TECHNICIAN)
def activate(recipe: RecipeRef, revision: Count, given: Switch, station: TheStation, who: Who) -> RecipeInfo:
    """Holds from the next part on."""
    info = activation.activate(station.library, recipe, revision, station.bench, given.by(who), based_on=given.based_on)
    from_thread.run_sync(station.plans.refresh)
    return info


@router.post("/recipes/{recipe}/roll-back", openapi_extra=TECHNICIAN)
def roll_back(recipe: RecipeRef, given: RollBack, station: TheStation, who: Who) -> RecipeInfo:
    info = activation.roll_back(
        station.library, recipe, station.bench, given.by(who), based_on=given.based_on, revision=given.revision
    )
    from_thread.run_sync(station.plans.refresh)
    return info


@router.post("/recipes/{recipe}/withdraw", openapi_extra=TECHNICIAN)
def withdraw(recipe: RecipeRef, given: Switch, station: TheStation, who: Who) -> RecipeInfo:
    """Takes the recipe out of production."""
    return activation.withdraw(station.library, recipe, given.by(who), based_on=given.based_on)


@router.get("/recipes/{recipe}/activations", openapi_extra=READER)
def list_activations(recipe: RecipeRef, station: TheStation) -> list[Activation]:
    """Newest first."""
    return activation.activations(station.library, recipe)
