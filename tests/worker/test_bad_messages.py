"""Messages that can be read, but whose contents are wrong."""

import json
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from station.codec import pack, unpack
from station.cycle.erp.loop import ErpRun
from station.cycle.erp.step import erp_findings
from station.cycle.verdict import judge
from station.erp.estimate import Advice, BandEstimate, Estimate
from station.erp.problem import Band
from station.erp.samples import Glances, MeasurePoint, Sweep
from station.erp.surface import rectangle
from station.erp.taught import Reference
from station.errors import StationFault
from station.worker.faults import WorkerUnfit
from station.worker.inprocess import InProcessWorker
from station.worker.protocol import Add, Failure, Open, Review, Teach
from station.worker.service import Service
from station.worker.soundness import require_sound_advice

INSIDE, OVER = BandEstimate(80.0, (79.9, 80.1), 0.0), BandEstimate(93.0, (92.9, 93.1), 1.0)
FAILING = Advice((), Estimate((INSIDE, OVER), 1.0, 14, 256, 0.03, None, ()), "done")


def glances(count, length):
    waves, usable = np.zeros((count, length)), np.ones(count, bool)
    return Glances(np.arange(count), np.zeros(count), 1e-3, waves, usable, np.ones(8, complex), np.ones(length))


def refusal(request, opened=None):
    service = Service("cpu")
    if opened:
        service.answer(b"", "A", Open(opened))
    reply = service.answer(b"", "A", request)
    assert isinstance(reply, Failure)
    assert not service.sessions
    return reply.text


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"velocity": np.ones(9, complex)}, "spectrum cannot be complex128 of shape (9,)"),
        ({"velocity": np.ones(8, bool)}, "spectrum cannot be bool"),
        ({"noise_var": np.ones((8, 1))}, "noise cannot be"),
        ({"node": -1}, "not on the surface"),
        ({"node": 10**30}, "node numbers cannot be"),
        ({"asked": 1}, "not the sample that was asked for"),
    ],
)
def test_a_point_that_does_not_fit_is_refused(problem, measure, change, cause):
    first = Service("cpu").answer(b"", "A", Open(problem)).actions[0].node
    assert cause in refusal(Add(0, replace(measure(first), **change)), problem)


def test_glances_in_place_of_a_point_or_too_long_for_the_memory_are_refused(problem):
    assert "not the sample that was asked for" in refusal(Add(0, glances(3, 16)), problem)
    assert "the limit is 2 GiB" in refusal(Add(0, glances(1, 6000)), problem)
    assert "glances cannot be" in refusal(Review(problem, (replace(glances(3, 16), background=np.ones(4)),), False))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"lines_hz": np.arange(135.0, 95, -5)}, "do not ascend"),
        ({"lines_hz": np.full(8, np.nan)}, "NaN"),
        ({"bands": (Band(500, 600, 90.0),)}, "a band is empty"),
        ({"consumer_risk": 1.0}, "a risk"),
        ({"gauge_sd_db": np.nan}, "standard deviation"),
        ({"surface": rectangle(1, 1, 0.02), "lines_hz": np.linspace(100, 139, 70_000)}, "the limit is 2 GiB"),
    ],
)
def test_a_problem_that_cannot_be_solved_is_refused(problem, change, cause):
    assert cause in refusal(Open(replace(problem, **change)))


def test_a_reference_on_other_lines_is_refused(problem):
    reference = Reference("R1", np.arange(40), np.ones((40, 9), complex), None)
    assert "spectra of R1" in refusal(Teach(problem, (reference,) * 2, None))


@pytest.mark.parametrize(
    "advice",
    [
        Advice((MeasurePoint(-1),)),
        Advice((MeasurePoint(10**30),)),
        Advice((Sweep(np.array([0.5])),)),
        Advice((Sweep(np.zeros((2, 2), int)),)),
        Advice((Sweep(np.arange(3), 10**6),)),
        replace(FAILING, estimate=replace(FAILING.estimate, bands=(INSIDE,), risk=0.0)),
        replace(FAILING, estimate=replace(FAILING.estimate, bands=(INSIDE, replace(OVER, risk=0.0)), risk=0.0)),
        replace(FAILING, estimate=replace(FAILING.estimate, bands=(INSIDE, replace(INSIDE, level_db=93.0)), risk=0.0)),
    ],
)
async def test_unsound_advice_is_a_fault_of_the_worker(tally, problem, advice):
    tally.start = lambda self: advice
    with pytest.raises(StationFault, match=r"^the worker (asked|gave)"):
        await InProcessWorker().session("A", problem).start()


async def test_a_worker_that_has_nothing_to_train_cannot_keep_a_part_waiting(tally, problem):
    tally.start = lambda self: None
    with pytest.raises(StationFault, match="answered Open with Working"):
        await InProcessWorker().session("A", problem).start()


@settings(max_examples=300, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_no_damage_to_a_failing_parts_reply_passes_it(problem, data):
    (body,) = pack(FAILING)
    for _ in range(data.draw(st.integers(1, 3))):
        at, cut = data.draw(st.integers(0, len(body))), data.draw(st.integers(0, 4))
        token = data.draw(st.sampled_from([0, -1, 1e-9, np.nan, np.inf, False, None, "0", []]).map(json.dumps))
        body = body[:at] + data.draw(st.just(token.encode()) | st.binary(max_size=3)) + body[at + cut :]
    with suppress(ValueError, WorkerUnfit):
        advice = unpack(Advice, [body])
        require_sound_advice(problem, advice)
        assert judge([erp_findings(problem, ErpRun(estimate=advice.estimate))]).verdict != "pass"
