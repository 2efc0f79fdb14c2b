"""What the station requires of a reply before it aims the laser or gives a verdict by it.

NaN is left to the verdict, which names the check that holds it.
"""

import numpy as np

from station.erp.estimate import Advice, BandEstimate, Estimate
from station.erp.problem import Band, Problem
from station.erp.samples import MAX_STRETCH, Action, MeasurePoint
from station.worker.faults import WorkerUnfit

_LEAST_RISK = 0.01  # of a band whose 95 % interval reaches past a limit, which makes it about 0.025 or more


def require_sound_advice(problem: Problem, advice: Advice) -> None:
    if not all(_is_possible(problem, action) for action in advice.actions):
        raise WorkerUnfit("the worker asked for a measurement that the laser cannot make")
    require_sound_estimate(problem, advice.estimate)


def require_sound_estimate(problem: Problem, estimate: Estimate | None) -> None:
    if estimate is None:
        return
    if len(estimate.bands) != len(problem.bands):
        raise WorkerUnfit(f"the worker gave {len(estimate.bands)} levels for {len(problem.bands)} bands")
    if any(map(_contradicts_itself, problem.bands, estimate.bands)):
        raise WorkerUnfit("the worker gave a level, an interval and a risk that contradict each other")


def _is_possible(problem: Problem, action: Action) -> bool:
    nodes, stretch = (
        (np.array([action.node]), 1) if isinstance(action, MeasurePoint) else (action.nodes, action.stretch)
    )
    if nodes.ndim != 1 or nodes.dtype.kind not in "iu" or not nodes.size or not 1 <= stretch <= MAX_STRETCH:
        return False
    reachable = problem.surface.reachable
    return bool(nodes.min() >= 0 and nodes.max() < len(reachable) and reachable[nodes].all())


def _contradicts_itself(band: Band, found: BandEstimate) -> bool:
    low_db, high_db = found.ci95_db
    past_a_limit = high_db > band.limit_db or (band.lower_limit_db is not None and low_db < band.lower_limit_db)
    return found.level_db < low_db or found.level_db > high_db or (past_a_limit and found.risk < _LEAST_RISK)
