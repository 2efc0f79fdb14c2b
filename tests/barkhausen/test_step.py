"""The step on the simulated bench, through the engine."""

from dataclasses import replace

import pytest

from drivers.clock import VirtualClock
from drivers.sim.bench import SimBench, SimSettings
from station.cycle.barkhausen.procedure import prepare
from station.cycle.engine import Engine
from station.cycle.job import Cycle, Job, Request
from station.cycle.procedure import Measured
from station.cycle.verdict import judge
from station.errors import BadInput
from station.recipe import load_recipe
from station.records.store import Store

RECIPE = 'name = "shaft"\n[barkhausen]\nfrequency_hz = 50.0\nmax_packets = 48\n'
HARDNESS = '[[barkhausen.limits]]\nquantity = "hardness"\nunit = "HV"\nlower = 620.0\n'
KNOWN = {f"ref-hv{hv}": {"hardness": hv} for hv in range(520, 750, 16)}


class Line:
    def __init__(self, folder, store):
        self.folder, self.store = folder, store
        self.sim = SimBench(SimSettings(), VirtualClock())

    def recipe(self, text):
        (self.folder / "shaft.toml").write_text(text)
        self.loaded = load_recipe(self.folder / "shaft.toml")
        return prepare(self.loaded, self.folder)

    async def run(self, serial, step, teaching=False):
        self.sim.barkhausen.present(serial)
        job = Job(serial, self.loaded, (step,), teaching=teaching)
        return (await Engine(self.store, self.sim.bench).run(job)).record

    async def teach(self, text, serials, known=KNOWN):
        procedure = self.recipe(text)
        step = procedure.reference_step(self.sim.bench, None, 1)
        parts = [Measured(await self.run(serial, step, teaching=True), None) for serial in serials]
        self.learnt = await procedure.learn(parts, None, known)
        return self.recipe(text)

    async def test(self, procedure, serial):
        return await self.run(serial, procedure.step(self.sim.bench, None))


@pytest.fixture
def line(tmp_path):
    with Store(tmp_path) as store:
        yield Line(tmp_path, store)


async def test_a_window_from_masters(line):
    procedure = await line.teach(RECIPE, ["M1", "M2", "M3", "M4", "M5-soft"])
    assert line.learnt.report["outliers"] == ["M5-soft"]
    assert (procedure.model.taught, procedure.model.simulated) == (True, True)
    good, burnt = await line.test(procedure, "A1"), await line.test(procedure, "A2-soft")
    assert (good.verdict, burnt.verdict) == ("pass", "fail")
    assert burnt.barkhausen.packets == 12
    for serial, cause in [("A3-lift-off", "lifted off"), ("A4-dead-coil", "coil is dead")]:
        record = await line.test(procedure, serial)
        assert record.verdict == "error"
        assert cause in record.reason
    assert not line.sim.magnetiser_on


async def test_hardness_is_predicted_and_a_part_near_the_limit_takes_every_packet(line):
    procedure = await line.teach(RECIPE + HARDNESS, KNOWN)
    verdicts = {}
    for hardness in (550, 618, 720):
        record = await line.test(procedure, f"B-hv{hardness}")
        low, high = record.checks[0].ci95
        assert low < hardness < high
        assert judge([await procedure.rejudge(Measured(record, None), None)]).verdict == record.verdict
        verdicts[hardness] = record.verdict, record.barkhausen.packets < 48
    assert verdicts == {550: ("fail", True), 618: ("inconclusive", False), 720: ("pass", True)}

    stricter = line.recipe(RECIPE + HARDNESS.replace("620", "800"))
    assert judge([await stricter.rejudge(Measured(record, None), None)]).verdict == "fail"

    line.sim.barkhausen.present = lambda serial: None
    line.sim.barkhausen.steel = replace(line.sim.barkhausen.steel, grain=(30.0, 0.0, 0.0, -30.0))
    record = await line.test(procedure, "another steel")
    assert record.verdict != "pass"
    assert record.barkhausen.novelty > 1


@pytest.mark.parametrize(
    ("changed", "cause"),
    [(RECIPE + "amplitude_v = 0.6\n", "amplitude_v is 0.6"), (RECIPE + HARDNESS, "hardness is not known")],
)
async def test_a_model_for_other_settings_is_not_used(line, changed, cause):
    await line.teach(RECIPE, ["M1", "M2", "M3"])
    procedure = line.recipe(changed)
    assert not procedure.model.taught
    with pytest.raises(BadInput, match=cause):
        procedure.step(line.sim.bench, None)


@pytest.mark.parametrize(
    ("serials", "message"),
    [
        (list(KNOWN)[::6], "needs 8 specimens"),
        (list(KNOWN)[-3:], "one beyond each limit"),
        (["M1"], "of M1 is not known"),
    ],
)
async def test_references_that_cannot_teach_a_limit_are_refused(line, serials, message):
    with pytest.raises(BadInput, match=message):
        await line.teach(RECIPE + HARDNESS, serials)


async def test_the_probe_moves_only_while_the_magnetiser_is_off(line):
    asked = []

    async def ask(request):
        asked.append((request, line.sim.magnetiser_on))

    step = line.recipe(RECIPE + "place_probe = true\n").reference_step(line.sim.bench, None, 1)
    await step.run(Cycle("A1", True, lambda event: None, ask=ask))
    assert asked == [(Request.PLACE_PROBE, False), (Request.REMOVE_PROBE, False)]


def test_a_band_beyond_the_sensor_is_objected_to(line):
    assert line.recipe(RECIPE).objections(line.sim.bench) == []
    (objection,) = line.recipe(RECIPE + "high_hz = 600e3\n").objections(line.sim.bench)
    assert "high_hz is 600000, but this bench allows at most 454545" in objection
