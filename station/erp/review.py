"""Judges a stored part again, under another problem.

While a new session asks for just what was measured, it is given that, so an unchanged problem repeats the cycle
exactly. If it asks for anything else, all the samples are judged together, by the same rules.
"""

from collections import deque
from collections.abc import Sequence

from station.erp.estimate import Reviewed
from station.erp.problem import Problem
from station.erp.samples import Action, Glances, Sample, Sweep, answers
from station.erp.session import Outcome, Session

RAN_OUT = "the stored samples ran out"


def review(problem: Problem, samples: Sequence[Sample], cut_short: bool = False, device: str = "cpu") -> Reviewed:
    """`cut_short`: the cycle ran out of time."""
    return _repeat(Session(problem, device), samples, cut_short) or _adopt(problem, samples, device)


def _repeat(session: Session, samples: Sequence[Sample], cut_short: bool) -> Reviewed | None:
    queue = deque(session.start().actions)
    for sample in samples:
        if not _answers(sample, queue.popleft(), samples):
            return None
        advice = session.add(sample)
        if advice.stop is not None:
            return Reviewed(advice.estimate, advice.stop, enough=True)
        queue += advice.actions
    return Reviewed(session.conclude(), RAN_OUT, enough=False) if cut_short else None


def _answers(sample: Sample, action: Action, samples: Sequence[Sample]) -> bool:
    if isinstance(sample, Glances) and isinstance(action, Sweep):
        first = next(each for each in samples if isinstance(each, Glances))
        if sample.velocity.shape[1] != action.stretch * first.velocity.shape[1]:
            return False
    return answers(sample, action)


def _adopt(problem: Problem, samples: Sequence[Sample], device: str) -> Reviewed:
    advice = Session(problem, device).adopt(samples)
    estimate = advice.estimate
    # The risk is not calibrated on fewer points than a cycle opens with, so they cannot even fail a part.
    if estimate is None or estimate.points < problem.least_points:
        return Reviewed(None, RAN_OUT, enough=False)
    if advice.stop is None or (advice.stop == Outcome.SPENT and estimate.points < problem.max_points):
        return Reviewed(estimate, RAN_OUT, enough=False)
    return Reviewed(estimate, advice.stop, enough=True)
