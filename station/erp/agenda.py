"""What a scan has asked of the laser, what has come back, and how many points it may still spend."""

from collections import deque

import numpy as np

from drivers.arrays import Bools
from station.erp.samples import Action, Glances, MeasurePoint, Point, Sample, Sweep, answers


class Agenda:
    def __init__(self, reachable: Bools, budget: int) -> None:
        self.budget = min(budget, int(reachable.sum()))
        self.points: list[Point] = []
        self.asked = np.zeros_like(reachable)
        self.measured = np.zeros_like(reachable)
        self._reachable = reachable
        self._queue: deque[Action] = deque()
        self._unsent: list[Action] = []
        self._missed = 0

    @property
    def waiting(self) -> int:
        """Actions whose samples have not come back, the one under way included."""
        return len(self._queue)

    @property
    def sweeping(self) -> bool:
        return any(isinstance(action, Sweep) for action in self._queue)

    @property
    def free(self) -> Bools:
        return self._reachable & ~self.asked

    @property
    def in_hand(self) -> Bools:
        """The nodes that are measured or about to be."""
        nodes = self.measured.copy()
        nodes[self._coming()] = True
        return nodes

    @property
    def left(self) -> int:
        """Missed points are made up for, up to a quarter of the budget."""
        used = len(self.points) + len(self._coming()) + max(0, self._missed - self.budget // 4)
        return max(0, self.budget - used)

    @property
    def spent(self) -> bool:
        """Whether every point that there will be has come."""
        return not self._coming() and not (self.left and self.free.any())

    def _coming(self) -> list[int]:
        return [action.node for action in self._queue if isinstance(action, MeasurePoint)]

    def measure(self, nodes: list[int]) -> None:
        """Ask for those of the nodes that are new, as far as the budget goes."""
        fresh = [node for node in nodes if not self.asked[node]][: self.left]
        self.asked[fresh] = True
        self._add([MeasurePoint(node) for node in fresh])

    def glance(self, nodes: list[int], stretch: int) -> None:
        self._add([Sweep(np.array(nodes, dtype=np.int64), stretch)] if nodes else [])

    def _add(self, actions: list[Action]) -> None:
        self._queue.extend(actions)
        self._unsent += actions

    def news(self) -> tuple[Action, ...]:
        """The actions added since the last call."""
        actions, self._unsent = tuple(self._unsent), []
        return actions

    def adopt(self, point: Point) -> None:
        """Take a point that was not asked for."""
        self._queue.appendleft(MeasurePoint(point.asked))
        self.take(point)

    def take(self, sample: Sample) -> bool:
        """Tick off the oldest action. True if its sample is a new point."""
        if not (self._queue and answers(sample, self._queue.popleft())):
            raise ValueError("this is not the sample that was asked for next")
        if isinstance(sample, Glances):
            return False
        # A neighbour that stood in for one node may have been asked for in its own right.
        if not isinstance(sample, Point) or self.measured[sample.node]:
            self._missed += 1
            return False
        self.asked[sample.node] = self.measured[sample.node] = True
        self.points.append(sample)
        return True
