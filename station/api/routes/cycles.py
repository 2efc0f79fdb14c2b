"""Stored cycles."""

from typing import Annotated

from anyio import from_thread
from fastapi import Query, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from station.api.context import MAX_NUMBER, Line, TheStation, recipe_name
from station.api.gate import READER, new_router
from station.api.responses import BINARY, attachment, described, download, in_slices
from station.cycle.erp.views import MapView, PointView, map_view, point_views
from station.errors import NotFound
from station.records.export import FORMATS, Format, export
from station.records.queries import MAX_PAGE, Counts, Filter, Page
from station.records.record import CycleRecord
from station.records.uff import export_uff
from station.service.station import Station

router = new_router("cycles")


class Search(Filter):
    limit: int = Field(default=50, ge=1, le=MAX_PAGE)
    after: Line | None = Field(default=None, description="The `next` of the page before")


class Export(Filter):
    format: Format = "json"


def _where(query: Filter, station: Station) -> Filter:
    given = query.model_dump(include=set(Filter.model_fields))
    return Filter.model_validate(given | {"recipe": query.recipe and recipe_name(station, query.recipe)})


@router.get("/cycles", openapi_extra=READER)
def search_cycles(query: Annotated[Search, Query()], station: TheStation) -> Page:
    """Newest first."""
    return station.store.search(_where(query, station), query.limit, query.after)


@router.get("/cycles/counts", openapi_extra=READER)
def count_cycles(where: Annotated[Filter, Query()], station: TheStation) -> Counts:
    return station.store.counts(_where(where, station))


@router.get("/cycles/export", openapi_extra=READER, response_class=Response, responses=described(*FORMATS.values()))
def export_cycles(query: Annotated[Export, Query()], station: TheStation) -> Response:
    """Oldest first, as `station export` writes them."""
    chunks = export(station.store, _where(query, station), query.format)
    name = f"cycles.{query.format.removesuffix('-eu')}"
    return StreamingResponse(chunks, headers=attachment(name), media_type=FORMATS[query.format])


@router.get("/cycles/{cycle}", openapi_extra=READER)
def get_cycle(cycle: Line, station: TheStation) -> CycleRecord:
    """The record exists once the cycle has ended."""
    running = from_thread.run_sync(station.controller.status).running  # first, as it may end meanwhile
    try:
        return station.store.record(cycle)
    except NotFound:
        if running and running.cycle == cycle:
            raise NotFound(f"{running.serial} is still being tested; ask again when the cycle has ended") from None
        raise


@router.get("/cycles/{cycle}/map", openapi_extra=READER, response_model=MapView)
def get_map(
    cycle: Line, station: TheStation, band: Annotated[int | None, Query(ge=0, le=MAX_NUMBER)] = None
) -> Response:
    """The vibration and its uncertainty over the part: of one band, counted from 0, or of all together."""
    field_map = station.store.field_map(cycle)
    if field_map is None:
        raise NotFound(f"there is no map of a cycle {cycle!r}")
    return in_slices(map_view(field_map, band))


@router.get("/cycles/{cycle}/points", openapi_extra=READER)
def list_points(cycle: Line, station: TheStation) -> list[PointView]:
    """In the order in which they were measured."""
    measurements = station.store.measurements(station.store.record(cycle).id)
    return point_views(measurements) if measurements else []


@router.get("/cycles/{cycle}/spectra", openapi_extra=READER, response_class=Response, responses=described(BINARY))
def export_spectra(cycle: Line, station: TheStation) -> Response:
    """The measured points as a universal file (UFF)."""
    record = station.store.record(cycle)
    return download(export_uff(record, station.store.measurements(cycle)), f"{record.serial}.uff")
