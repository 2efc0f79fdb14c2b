"""A plant's running station, as an administrator's program sees it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import httpx

from benchmarks.interfaces.meter import DEADLINE_S, Meter, expect
from benchmarks.interfaces.plant import Plant
from benchmarks.served import Served

CONFIG = '[station]\nstart_owner = "any"\n[plc.opcua]\nenabled = true\nport = 0\n'


@dataclass
class Station:
    plant: Plant
    served: Served
    http: httpx.Client
    kept: dict[str, str] = field(default_factory=dict)  # the latest job, cycle and login

    def call(self, method: str, path: str, **request: Any) -> httpx.Response:
        response = self.http.request(method, path, **request)
        self.http.cookies.clear()
        if not response.is_success:
            expect(False, f"status {response.status_code}: {response.text}")
        return response

    def get(self, path: str) -> Any:
        return self.call("GET", path).json()

    def post(self, path: str, **body: object) -> Any:
        return self.call("POST", path, json=body).json()

    def test_dome(self) -> None:
        """Puts the meshed recipe into production, and keeps a cycle of it."""
        if not self.get("/recipes/dome")["active"]:
            self.post("/recipes/dome/revisions/1/activate", reason="new", based_on=None)
        self.kept["cycle"] = self.post(
            "/start", serial=f"D{self.get('/cycles/counts')['total']}", recipe="dome", wait=True
        )["cycle"]


@contextmanager
def running(plant: Plant, meter: Meter) -> Iterator[Station]:
    config = plant.folder / plant.text("config.toml", CONFIG)
    headers = {"Authorization": f"Bearer {plant.token}"}
    with (
        Served(plant.data(), "--config", str(config)) as served,
        httpx.Client(base_url=f"{served.url}/api/v1", headers=headers, timeout=DEADLINE_S, trust_env=False) as http,
        httpx.Client(base_url=http.base_url, timeout=DEADLINE_S, trust_env=False) as bystander,
    ):
        meter.ping = lambda: bystander.get("/live")
        yield Station(plant, served, http)
