import threading
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest

from station.erp.estimate import Advice, BandEstimate, Estimate
from station.erp.problem import Band, Problem
from station.erp.samples import MeasurePoint, Point
from station.erp.surface import rectangle
from station.worker.server import Server
from station.worker.settings import ANY_PORT


@pytest.fixture
def problem():
    bands = (Band(100, 120, 90.0), Band(120, 140, 90.0, 10.0))
    return Problem(rectangle(0.4, 0.3, 0.04), np.arange(100.0, 140, 5), bands, fixed_points=14)


@pytest.fixture
def measure(problem):
    """Gives the point at a node of a smooth, slightly noisy field."""
    x, y, _ = problem.surface.nodes_m.T
    k = problem.lines_hz / 10
    field = 1e-3 * (np.outer(np.sin(8 * x), k / 10) + 1j * np.cos(np.outer(y, k)))
    field += 1e-5 * np.random.default_rng(0).normal(size=field.shape)
    return lambda node: Point(node, node, field[node], np.full(len(k), 1e-10))


@pytest.fixture
def run_part(problem, measure):
    """Measures a part to its end and returns all the advice. `before` is given the number of a sample."""

    async def run(worker, before=lambda number: None):
        async with worker.session("part", problem) as session:
            advice = [await session.start()]
            queue = list(advice[0].actions)
            while not advice[-1].stop:
                before(len(advice))
                advice.append(await session.add(measure(queue.pop(0).node)))
                queue += advice[-1].actions
            return [*advice, await session.conclude()]

    return run


@pytest.fixture
def tally(monkeypatch):
    """Replaces the estimator by one that asks for the sum of the nodes that it has been given."""

    class Tally:
        on_add = staticmethod(lambda sample: None)

        def __init__(self, problem, device):
            self.nodes = []

        def start(self):
            return Advice((MeasurePoint(0),))

        def add(self, sample):
            Tally.on_add(sample)
            self.nodes.append(sample.node)
            return Advice((MeasurePoint(sum(self.nodes)),))

        def conclude(self):
            return Estimate((BandEstimate(80.0, (79.0, 81.0), 0.0),) * 2, 0.5, len(self.nodes), 0, None, None, ())

    monkeypatch.setattr("station.worker.service.Session", Tally)
    return Tally


@pytest.fixture
def serving(monkeypatch):
    """A context manager that runs a server on loopback, in a thread."""
    monkeypatch.setattr("station.worker.server._POLL_MS", 5)

    @contextmanager
    def serve(address=ANY_PORT, keys=None):
        with Server(address, "cpu", keys) as server, ExitStack() as stack:
            stop = threading.Event()
            thread = threading.Thread(target=server.serve, args=[stop])
            thread.start()
            stack.callback(thread.join, 30)
            stack.callback(stop.set)
            yield server

    return serve


@pytest.fixture
def server(serving):
    with serving() as server:
        yield server
