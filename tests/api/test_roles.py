"""Every route, with every role and with none. The table is literal, and is not read from the routes."""

import re

import pytest
from fastapi.routing import iter_route_contexts

from station.access.roles import Role
from station.api.app import build

REVISION = "/recipes/{recipe}/revisions/{revision}"
ROUTES = {
    "anyone": ["GET /live", "GET /session", "POST /login", "POST /logout", "POST /setup"],
    "local": [
        "GET /state",
        "GET /events",
        "GET /health",
        "GET /metrics",
        "GET /../../metrics",
        "GET /openapi.json",
        "GET /retests",
        "GET /quality/drift",
        "GET /quality/yield",
        "GET /quality/capability",
        "GET /quality/audits",
        "GET /gauge/masters",
        "GET /gauge/failures",
        "GET /gauge/failures/{cycle}",
        "GET /gauge/study",
        "GET /cycles",
        "GET /cycles/counts",
        "GET /cycles/export",
        "GET /cycles/{cycle}",
        "GET /cycles/{cycle}/map",
        "GET /cycles/{cycle}/points",
        "GET /cycles/{cycle}/spectra",
        "GET /schemas/recipe",
        "GET /schemas/part-type",
        "GET /metamodels",
        "GET /metamodels/{name}",
        "POST /metamodels/{name}/predict",
        "GET /recipes",
        "GET /recipes/{recipe}",
        "GET /recipes/{recipe}/activations",
        "GET /recipes/{recipe}/revisions",
        f"GET {REVISION}",
        f"GET {REVISION}/diff",
        f"GET {REVISION}/surface",
    ],
    "operator": ["POST /start", "POST /scan", "POST /abort", "POST /reset", "POST /acknowledge", "POST /password"],
    "technician": [
        "POST /retests",
        "POST /quality/baseline",
        "POST /gauge/masters",
        "POST /gauge/study",
        "POST /recipes",
        "POST /recipes/part-type",
        "POST /recipes/import",
        "POST /recipes/check",
        "POST /recipes/{recipe}/revisions",
        "POST /recipes/{recipe}/files",
        "POST /recipes/{recipe}/limits",
        "POST /recipes/{recipe}/roll-back",
        "POST /recipes/{recipe}/withdraw",
        f"GET {REVISION}/export",
        f"GET {REVISION}/files/{{name}}",
        f"GET {REVISION}/spread",
        f"GET {REVISION}/review",
        f"POST {REVISION}/forecast",
        f"POST {REVISION}/radiation",
        f"POST {REVISION}/accept-hidden",
        f"POST {REVISION}/activate",
        f"POST {REVISION}/teach",
        f"POST {REVISION}/teach-scans",
        f"POST {REVISION}/teach-recordings",
        f"POST {REVISION}/train",
        f"POST {REVISION}/train-table",
        f"GET {REVISION}/lessons",
        "GET /recipe-overview",
        "GET /alignment",
        "POST /alignment/begin",
        "POST /alignment/jog",
        "POST /alignment/focus",
        "POST /alignment/points",
        "DELETE /alignment/points/{index}",
        "POST /alignment/verify",
        "POST /alignment/save",
        "POST /alignment/finish",
        "POST /known-values",
        "POST /metamodels/fit-records",
        "POST /metamodels/fit-table",
        "DELETE /metamodels/{name}",
        "GET /jobs",
        "GET /jobs/{job}",
        "POST /jobs/{job}/cancel",
        "POST /jobs/{job}/confirm",
    ],
    "administrator": [
        "GET /users",
        "POST /users",
        "PUT /users/{name}/role",
        "PUT /users/{name}/password",
        "DELETE /users/{name}",
        "GET /tokens",
        "POST /tokens",
        "DELETE /tokens/{name}",
        "GET /audit",
    ],
}
CALLERS = ("remote", "local", "operator", "technician", "administrator")
IN = "let in"
EXPECTED = {
    "anyone": (IN, IN, IN, IN, IN),
    "local": (401, IN, IN, IN, IN),
    "operator": (401, 401, IN, IN, IN),
    "technician": (401, 401, 403, IN, IN),
    "administrator": (401, 401, 403, 403, IN),
}


@pytest.fixture(scope="module")
def callers(live):
    with live.serving(trusted_proxies=["127.0.0.1"]) as remote:
        with_role = {role.value: live.client(live.tokens[role], remote) for role in Role}
        yield {"remote": live.client(http=remote), "local": live.nobody, **with_role}


def test_the_table_holds_every_route():
    served = [
        f"{method} {('/../..' + route.path).removeprefix('/../../api/v1')}"
        for route in iter_route_contexts(build().routes)
        for method in route.methods
    ]
    assert sorted(served) == sorted(route for routes in ROUTES.values() for route in routes)


@pytest.mark.parametrize(("needs", "route"), [(needs, route) for needs in ROUTES for route in ROUTES[needs]])
def test_who_is_let_in(callers, needs, route):
    method, path = re.sub(r"\{\w+\}", "99", route).split()
    found = []
    for caller in CALLERS:
        with callers[caller].stream(method, path) as answer:
            assert not answer.is_server_error
            found.append(answer.status_code if answer.status_code in (401, 403) else IN)
    assert tuple(found) == EXPECTED[needs]


def test_a_study_needs_a_technician(live):
    study = {"serial": "S", "recipe": 99, "purpose": "study"}
    assert live.operator.post("/start", json=study).status_code == 403
    assert live.technician.post("/start", json=study).json()["reason"] == 10
