"""Each REST route, from the request to the last byte of its answer or, if it starts a job, to that job's end."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from benchmarks.interfaces.files import BAND, RECTANGLE
from benchmarks.interfaces.meter import Meter, expect, until
from benchmarks.interfaces.plant import DOUBTED, PASSWORD
from benchmarks.interfaces.running import Station

R = "/recipes/{recipe}"
N = R + "/revisions/{revision}"
NOT_TIMED = {
    f"POST {N}/train": "finite elements take minutes; `python -m benchmarks resonance` times them",
    f"POST {N}/radiation": "boundary elements take minutes, and a mesh ten times as fine is beyond their limit",
}


@dataclass(frozen=True)
class Route:
    """A value of `given` may be a function of the station and `of`. They go as a query, as JSON or as a form."""

    route: str  # as in the API's description
    size: str = ""
    of: str = ""  # the recipe, user or the like that the path names
    given: Mapping[str, Any] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)  # the plant's, by field
    before: Callable[[Station], object] | None = None  # is not timed
    note: str = ""


def _newest(station: Station, recipe: str) -> int:
    return station.get(f"/recipes/{recipe}")["latest"]


def _values(station: Station, recipe: str) -> Any:
    return station.get(f"/recipes/{recipe}/revisions/1")["values"]


def _mark(station: Station, volts: list[float]) -> Any:
    return station.post("/alignment/jog", volts=volts)["spot_m"]


def _add_marks(station: Station) -> None:
    for volts in np.random.default_rng(station.plant.seed).uniform(-4, 4, (station.plant.sizes["marks"], 2)):
        station.post("/alignment/points", position_m=_mark(station, volts.tolist()))


def _asking(station: Station) -> None:
    station.post(f"/recipes/shaft/revisions/{_newest(station, 'shaft')}/activate", based_on=None, **WHY)
    station.post("/start", serial="ASKS", recipe="shaft")
    until(lambda: station.get("/state")["request"])


def _idle(station: Station) -> None:
    until(lambda: station.get("/state")["ready"])


WHY = {"reason": "a usual change"}
EDIT = WHY | {"based_on": _newest}
SWITCH = WHY | {"based_on": lambda station, recipe: station.get(f"/recipes/{recipe}")["active"]}
PLATE = {"recipe": "steel-plate"}
FAILED = {
    "recipe": "steel-plate",
    "serial": lambda s, _: s.get("/cycles?verdict=fail&recipe=steel-plate")["items"][0]["serial"],
}
LOGIN = {"name": "user-2", "password": PASSWORD}


def _part_type(source: str, **more: str) -> dict[str, str]:
    return WHY | {"part_type": json.dumps({"name": f"from-{source}", "source": source, **more})}


# Within a group, a case may need what the ones before it made.
GROUPS = {
    "line": (
        *(Route(f"GET /{name}", "cycles") for name in ("state", "live", "health", "metrics", "openapi.json")),
        Route("GET /events", "clients"),
        Route("POST /scan", "cycles", given=PLATE | {"serial": "B1"}),
        Route("POST /start", "cycles", given=PLATE | {"serial": "B1", "wait": True}),
        Route("POST /start", "nodes", given={"recipe": "dome", "serial": "B2", "wait": True}, before=Station.test_dome),
        Route("POST /abort", "cycles", before=lambda station: station.post("/start", serial="B3", **PLATE)),
        Route("POST /reset", "cycles", before=_idle),
        Route("GET /retests", "cycles", given=FAILED),
        Route("POST /retests", "cycles", given=WHY | FAILED),
    ),
    "cycles": (
        Route("GET /cycles", "cycles", given={"limit": 500}),
        Route("GET /cycles/counts", "cycles"),
        Route("GET /cycles/export", "cycles", given={"format": "csv", "recipe": DOUBTED}),
        Route("GET /cycles/{cycle}", "nodes", before=Station.test_dome),
        *(Route(f"GET /cycles/{{cycle}}/{name}", "nodes") for name in ("map", "points", "spectra")),
    ),
    "recipes": (
        *(
            Route(f"GET /{name}", "recipes")
            for name in ("recipes", "recipe-overview", "schemas/recipe", "schemas/part-type")
        ),
        Route("POST /recipes", "recipes", given=WHY | {"toml": f'name = "typed"\n{RECTANGLE}{BAND}'}),
        Route("POST /recipes/check", "recipes", "steel-plate", {"values": _values}),
        Route("POST /recipes/part-type", "nodes", "", _part_type("mesh", mesh_unit="m"), {"file": "mesh"}, note="mesh"),
        Route("POST /recipes/part-type", "nodes", "", _part_type("scan"), {"file": "fine_scan"}, note="scan"),
        Route("POST /recipes/import", "revisions", "plate", EDIT, {"file": "plate"}),
        Route(f"POST {R}/revisions", "revisions", "plate", EDIT | {"values": _values}),
        Route(f"POST {R}/limits", "revisions", "plate", EDIT | {"limits": {"erp": {"gauge_sd_db": 0.2}}}),
        Route(f"POST {R}/files", "nodes", "dome", EDIT, {"files": "mesh"}),
        *(Route(f"GET {path}", "revisions", "plate") for path in (R, f"{R}/revisions", N)),
        Route(f"GET {N}/diff", "revisions", "plate", {"against": 1}),
        *(Route(f"GET {N}/{name}", "nodes", "dome") for name in ("surface", "review", "files/{name}")),
        Route(f"GET {N}/export", "nodes", "dome", {"format": "zip"}),
        Route(f"GET {N}/spread", "cycles", "steel-plate"),
        Route(f"POST {N}/forecast", "parts", "steel-plate", {"count": lambda station, _: station.plant.sizes["parts"]}),
        Route(f"POST {N}/accept-hidden", "revisions", "compressor-cover", WHY),
        Route(f"POST {N}/activate", "nodes", "dome", SWITCH, before=Station.test_dome),
        Route(f"POST {R}/roll-back", "nodes", "dome", SWITCH),
        Route(f"GET {R}/activations", "revisions", "dome"),
        Route(f"POST {R}/withdraw", "revisions", "compressor-cover", SWITCH),
    ),
    "teaching": (
        Route(f"POST {N}/teach-scans", "parts", "type-0", files={"scans": "scans"}),
        Route(f"GET {N}/lessons", "parts", "type-0"),
        Route(f"POST {N}/teach", "nodes", "dome", {"parts": 3}),
        Route("POST /jobs/{job}/confirm", "nodes", given={"serial": "T1"}),
        Route("GET /jobs", "nodes"),
        Route("GET /jobs/{job}", "nodes"),
        Route("POST /jobs/{job}/cancel", "nodes"),
        Route("POST /known-values", "parts", files={"file": "rod_sizes"}),
        Route(f"POST {N}/train-table", "rows", "rod", files={"table": "solved_rods"}),
        Route(
            f"POST {N}/teach-recordings",
            "parts",
            "rod",
            {"step": "resonance"},
            {"recordings": "rods", "known": "rod_sizes"},
            note="resonance",
        ),
        Route(
            f"POST {N}/teach-recordings",
            "parts",
            "shaft",
            {"step": "barkhausen"},
            {"recordings": "shafts"},
            note="barkhausen",
        ),
        Route(
            "POST /acknowledge",
            "cycles",
            given={"request": lambda s, _: s.get("/state")["request"]},
            before=_asking,
        ),
        Route("POST /abort", "cycles", note="a Barkhausen test"),
    ),
    "alignment": (
        Route("POST /alignment/begin", before=_idle),
        Route("POST /alignment/jog", "marks", given={"volts": [0.2, 0.1]}, before=_add_marks),
        Route("POST /alignment/focus", "marks"),
        Route("POST /alignment/points", "marks", given={"position_m": lambda station, _: _mark(station, [0.3, 0.4])}),
        Route("DELETE /alignment/points/{index}", "marks", "0"),
        Route("POST /alignment/verify", "marks", given={"position_m": [0.2, 0.15, 0.0]}),
        Route("GET /alignment", "marks"),
        Route("POST /alignment/save", "marks", given=WHY),
        Route("POST /alignment/finish", "marks"),
    ),
    "quality": (
        *(Route(f"GET /quality/{name}", "cycles", given=PLATE) for name in ("drift", "yield", "capability")),
        Route("GET /quality/audits", "parts", given=PLATE),
        # Not the plate's, or its page would have no chart to draw.
        Route("POST /quality/baseline", "cycles", given=WHY | {"recipe": DOUBTED, "parts": "next"}),
        Route("POST /gauge/masters", "cycles", given=WHY | {"recipe": "type-1", "good": "G", "bad": "B"}),
        Route("GET /gauge/masters", "cycles"),
        Route("GET /gauge/failures", "cycles", given={"recipe": DOUBTED}),
        Route(
            "GET /gauge/failures/{cycle}",
            "cycles",
            before=lambda s: s.kept.update(cycle=s.get(f"/gauge/failures?recipe={DOUBTED}")[0]["cycle"]),
        ),
        Route("GET /gauge/study", "readings", given=PLATE),
        Route("POST /gauge/study", "readings", files={"table": "study"}),
    ),
    "metamodel": (
        Route(
            "POST /metamodels/fit-records",
            "rows",
            given=PLATE | {"name": "plates", "last": lambda s, _: s.plant.sizes["rows"] // 10},
        ),
        Route("POST /metamodels/fit-table", "rows", given={"name": "motors"}, files={"table": "levels"}),
        Route("GET /metamodels", "rows"),
        Route("GET /metamodels/{name}", "rows", "motors"),
        Route("POST /metamodels/{name}/predict", "rows", "motors", {"conditions": {"speed": 2500.0, "load": 50.0}}),
        Route("DELETE /metamodels/{name}", "rows", "plates"),
    ),
    "access": (
        Route(
            "POST /setup",
            "users",
            given=LOGIN | {"name": "first", "code": lambda station, _: station.served.setup_code},
        ),
        Route("POST /login", "users", given=LOGIN),
        Route("POST /password", "users", given={"old": PASSWORD, "new": PASSWORD + "!"}),
        Route("POST /logout", "users"),
        *(Route(f"GET /{name}", "users") for name in ("session", "users", "tokens")),
        Route("POST /users", "users", given=LOGIN | {"name": "newcomer", "role": "operator"}),
        Route("PUT /users/{name}/role", "users", "user-1", {"role": "technician"}),
        Route("PUT /users/{name}/password", "users", "user-1", {"password": PASSWORD + "!"}),
        Route("DELETE /users/{name}", "users", "user-1"),
        Route("POST /tokens", "users", given={"name": "mes", "role": "operator"}),
        Route("DELETE /tokens/{name}", "users", "token-1"),
        Route("GET /audit", "entries", given={"who": "user-3", "action": "user.add"}),
    ),
}
_AS_A_USER = ("POST /password", "POST /logout")


def time_routes(group: str, station: Station, meter: Meter) -> None:
    for case in GROUPS[group]:
        if case.before:
            case.before(station)
        if case.route == "GET /events":
            _time_events(case, station, meter)
            continue
        method, path = case.route.split()
        path, request = _path(path, case, station), _request(case, station)
        with meter(
            case.route.replace(N, "/recipes/R/revisions/N").replace(R, "/recipes/R")
            + f", {case.note}" * bool(case.note),
            case.size,
        ):
            response = station.call(method, path, **request)
            if response.status_code == 202 or path.endswith("/confirm"):
                _follow(
                    station, response.json() if response.content else station.get(f"/jobs/{station.kept['job']}"), path
                )
        if case.route in ("POST /login", "POST /password"):
            station.kept["login"] = response.json()["token"]


def _path(path: str, case: Route, station: Station) -> str:
    revision = _newest(station, case.of) if "{revision}" in path else None
    name = station.plant.mesh if path.startswith(R) else case.of
    return path.format(recipe=case.of, index=case.of, name=name, revision=revision, **station.kept)


def _request(case: Route, station: Station) -> dict[str, Any]:
    given = {key: value(station, case.of) if callable(value) else value for key, value in case.given.items()}
    files = [
        (key, (name, (station.plant.folder / name).read_bytes()))
        for key, names in case.files.items()
        for name in getattr(station.plant, names).split()
    ]
    if case.route.startswith(("GET", "DELETE")):
        return {"params": given}
    headers = {"Authorization": f"Bearer {station.kept['login']}"} if case.route in _AS_A_USER else {}
    return {"data": given, "files": files} if files else {"json": given or None, "headers": headers}


def _follow(station: Station, answer: dict[str, Any], path: str) -> None:
    """Until the job has ended as it was asked to, or waits for its user."""
    job = answer.get("job") or answer
    if "id" not in job:
        return
    station.kept["job"], stopping = job["id"], path.endswith(("/cancel", "/finish"))

    def at_rest() -> Any:
        now = station.get(f"/jobs/{job['id']}")
        return now if now["ended_at"] or (now["waiting"] and not stopping) else None

    job = until(at_rest)
    expect(job["state"] in (("cancelled",) if stopping else ("done", "running")), job["message"])


def _time_events(case: Route, station: Station, meter: Meter) -> None:
    """Each screen connects, and hears the result of one part."""
    with ExitStack() as stack, meter(f"{case.route}, one part", case.size):
        streams = [
            stack.enter_context(station.http.stream("GET", "/events")) for _ in range(station.plant.sizes[case.size])
        ]
        screens = [stream.raise_for_status().iter_lines() for stream in streams]
        station.post("/start", serial="SEEN", wait=True, **PLATE)
        for lines in screens:
            _hear_result(lines)


def _hear_result(lines: Iterator[str]) -> None:
    events = (json.loads(line.removeprefix("data:")) for line in lines if line.startswith("data:"))
    until(lambda: next(events)["type"] == "result", 0)
