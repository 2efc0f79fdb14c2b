"""A station with a past: its data folder, beside the files that its users bring."""

import shutil
import subprocess
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np

from benchmarks import history
from benchmarks.interfaces.files import Files
from benchmarks.interfaces.meter import DEADLINE_S
from benchmarks.served import COMMAND
from station.access.roles import Role
from station.access.tables import users
from station.access.tokens import Tokens
from station.access.users import Users
from station.records.audit import add_entry
from station.records.dense import DenseBand, DenseScan
from station.records.measurements import Measurements
from station.records.record import CycleRecord, Purpose
from station.records.store import Store
from station.revisions import Library, Signature

PASSWORD = "a long enough password"
WHO = "benchmark"
DOUBTED = history.RECIPES[1]  # the recipe whose bad master has passed


class Plant(Files):
    def data(self) -> Path:
        """A copy of the data folder, to change at will."""
        return Path(shutil.copytree(self._past[0], mkdtemp(dir=self.folder), dirs_exist_ok=True))

    @property
    def token(self) -> str:
        """An administrator's."""
        return self._past[1]

    @property
    def cycle(self) -> str:
        return _tested()[0].id

    @cached_property
    def _past(self) -> tuple[Path, str]:
        with Store(self.folder / "past") as store:
            history.fill(store, self.sizes["cycles"], self.seed)
            record, measurements = _tested()
            store.save(record, measurements)
            for copy in self._copies(record):
                store.save(copy, measurements if copy.purpose is Purpose.PRODUCTION else None)
            self._add_recipes(Library(store, store.folder))
            return store.folder, self._add_people(store)

    def _copies(self, record: CycleRecord) -> Iterator[CycleRecord]:
        """Parts with raw spectra and a dense scan, half of them old; a gauge study; and a failed master check."""

        def copy(serial: str, days_ago: int = 0, **changes: object) -> CycleRecord:
            at, name = datetime.now(UTC) - timedelta(days_ago), uuid.uuid4()
            own = {"id": str(name), "serial": serial, "started_at": at, "ended_at": at}
            return record.model_copy(update=own | changes)

        ci95_db = 69.5, 70.5
        quick = DenseBand(name="ERP", quick_db=70, quick_ci95_db=ci95_db, dense_db=70, dense_ci95_db=ci95_db, risk=0)
        for number in range(2 * self.sizes["parts"]):
            dense_db = self._random.normal(70, 0.2, len(record.checks))
            bands = tuple(
                quick.model_copy(update={"name": check.name, "dense_db": level_db})
                for check, level_db in zip(record.checks, dense_db.tolist(), strict=True)
            )
            dense = DenseScan(points=400, laser_s=160, gauge_sd_db=0, quick_risk=1e-4, bands=bands)
            yield copy(f"RAW-{number}", 30 * (number % 2), dense_scan=dense)
        for part in np.repeat(np.arange(self.sizes["readings"] // 9), 9):
            error_db = part % 5 / 10 + self._random.normal(0, 0.05)
            checks = tuple(each.model_copy(update={"value": (each.value or 0) + error_db}) for each in record.checks)
            yield copy(f"STUDY-{part}", purpose=Purpose.STUDY, checks=checks)
        yield copy("BAD-MASTER", purpose=Purpose.MASTER_BAD, recipe=DOUBTED)

    def _add_recipes(self, library: Library) -> None:
        by = Signature(author=WHO, reason="a usual change")

        def text(name: str) -> str:
            return (self.folder / name).read_text(encoding="utf-8")

        library.create(text(self.dome), by, {self.mesh: (self.folder / self.mesh).read_bytes()})
        for name in (
            self.plate,
            self.rod,
            self.shaft,
            *(self.recipe(f"type-{n}") for n in range(self.sizes["recipes"])),
        ):
            library.create(text(name), by)
        for newest in range(1, self.sizes["revisions"]):
            library.save("plate", by, based_on=newest, toml=text(self.plate).replace("150.0", f"150.{newest:03}"))
        bundled = library.saved("steel-plate")[1].toml
        for newest in range(1, history.REVISIONS):  # which the stored cycles name
            library.save("steel-plate", by, based_on=newest, toml=f"{bundled}# {newest}\n")

    def _add_people(self, store: Store) -> str:
        """The users share one password's hash, since each takes a while by design."""
        Users(store).add("user-0", Role.OPERATOR, PASSWORD, WHO)
        with store.transaction("fill the store") as connection:
            first = connection.execute(users.select()).mappings().one()
            names = (f"user-{number}" for number in range(1, self.sizes["users"]))
            connection.execute(users.insert(), [{**first, "name": name, "key": name} for name in names])
            for number in range(self.sizes["entries"]):
                add_entry(connection, f"user-{number % self.sizes['users']}", "login", WHO)
        tokens = [Tokens(store).add(f"token-{n}", Role.ADMINISTRATOR, WHO) for n in range(self.sizes["users"])]
        return tokens[0].token


@cache
def _tested() -> tuple[CycleRecord, Measurements | None]:
    """A steel plate that the station has really tested."""
    with TemporaryDirectory() as folder:
        command = [*COMMAND, "cycle", "--data", folder, "--recipe", "steel-plate", "--serial", "A1"]
        subprocess.run(command, check=True, capture_output=True, timeout=DEADLINE_S)
        with Store(Path(folder)) as store:
            record = next(store.records())
            return record, store.measurements(record.id)
