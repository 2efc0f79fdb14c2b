"""The client against a server in a thread, over loopback."""

import asyncio
import socket
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from station.erp.estimate import Advice
from station.erp.samples import MeasurePoint
from station.erp.taught import Lesson, Reference, TaughtModel
from station.errors import BadInput, StationFault
from station.reasons import Reason
from station.worker import service
from station.worker.client import WorkerClient
from station.worker.inprocess import InProcessWorker
from station.worker.interface import MAX_RESTARTS
from station.worker.server import Server
from station.worker.settings import ANY_PORT, WorkerConfig, endpoint


@pytest.fixture
async def remote(server):
    async with WorkerClient(address=server.address) as worker:
        yield worker


@pytest.fixture(params=["socket", "in-process"])
def worker(request, remote):
    return remote if request.param == "socket" else InProcessWorker()


def raising(error):
    def fail(*_):
        raise error

    return fail


async def cancel_while_fitting(tally, adding):
    """Cancels an `add` that the worker has begun, then lets the worker send its late reply."""
    begun, resume = threading.Event(), threading.Event()
    tally.on_add = lambda sample: (begun.set(), resume.wait(30))
    task = asyncio.create_task(adding)
    assert await asyncio.to_thread(begun.wait, 30)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    resume.set()


async def test_a_late_reply_for_one_part_never_reaches_the_next(remote, tally, problem, measure):
    async with remote.session("A", problem) as first:
        await first.start()
        await cancel_while_fitting(tally, first.add(measure(50)))
    async with remote.session("B", problem) as second:
        assert await second.start() == Advice((MeasurePoint(0),))
        assert await second.add(measure(2)) == Advice((MeasurePoint(2),))


async def test_a_late_reply_is_not_taken_for_the_next_of_its_own_part(remote, tally, problem, measure):
    async with remote.session("A", problem) as session:
        await session.start()
        await cancel_while_fitting(tally, session.add(measure(50)))
        assert await session.add(measure(2)) == Advice((MeasurePoint(52),))
        assert (await session.conclude()).points == 2


async def test_stations_that_share_a_worker_do_not_mix(server, remote, tally, problem, measure):
    async with WorkerClient(address=server.address) as other:
        mine, theirs = remote.session("1", problem), other.session("1", problem)
        await asyncio.gather(mine.start(), theirs.start())
        await asyncio.gather(mine.add(measure(1)), theirs.add(measure(10)))
        assert len(server.service.sessions) == 2
        assert await mine.add(measure(2)) == Advice((MeasurePoint(3),))


async def test_a_restarted_remote_worker_is_given_the_samples_again(serving, tally, problem, measure):
    with serving() as first:
        worker = WorkerClient(address=first.address, timeout_s=2)
        session = worker.session("A", problem)
        await session.start()
        await session.add(measure(5))
    with serving(first.address):
        async with worker, session:
            assert await session.add(measure(7)) == Advice((MeasurePoint(12),))


async def test_a_new_worker_that_goes_another_way_is_a_fault(server, remote, tally, problem, measure):
    session = remote.session("A", problem)
    await session.start()
    server.service.sessions.clear()
    tally.start = lambda self: Advice((MeasurePoint(1),))
    with pytest.raises(StationFault, match="chose other points"):
        await session.add(measure(0))


async def test_restarts_are_bounded_for_each_part(server, remote, tally, problem, measure):
    for cycle in "AB":
        session = remote.session(cycle, problem)
        await session.start()
        for _ in range(MAX_RESTARTS):
            server.service.sessions.clear()
            await session.add(measure(1))
        server.service.sessions.clear()
        with pytest.raises(StationFault, match=f"lost {MAX_RESTARTS + 1} times"):
            await session.add(measure(1))


async def test_abandoned_sessions_make_way_for_live_ones(server, remote, tally, problem, measure):
    live = remote.session("live", problem)
    await live.start()
    for number in range(2 * service.MAX_SESSIONS):
        await remote.session(f"abandoned {number}", problem).start()
        await live.add(measure(1))
    assert len(server.service.sessions) == service.MAX_SESSIONS
    assert len({station for station, _ in server.service.sessions}) == 1, "the live one was never lost"


async def test_a_shift_leaves_no_sessions_or_tasks(server, remote, tally, problem, measure):
    tasks = asyncio.all_tasks()
    for number in range(300):
        async with remote.session(str(number), problem) as session:
            await session.start()
            await session.add(measure(1))
    assert await remote.ready() == remote.device == "cpu"
    assert not server.service.sessions
    assert asyncio.all_tasks() == tasks


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (FloatingPointError("negative variance"), "numerical failure in the worker: negative variance"),
        (torch.linalg.LinAlgError("no convergence"), "numerical failure in the worker: no convergence"),
        (ValueError("odd shape"), "the worker failed: ValueError: odd shape"),
    ],
)
async def test_a_failed_fit_costs_only_its_own_part(worker, tally, problem, measure, error, message):
    async with worker.session("A", problem) as session:
        await session.start()
        tally.on_add = raising(error)
        with pytest.raises(StationFault, match=message):
            await session.add(measure(1))
        with pytest.raises(StationFault, match=message):
            await session.conclude()
    async with worker.session("B", problem) as session:
        assert await session.start() == Advice((MeasurePoint(0),))


async def test_teaching(worker, problem, monkeypatch):
    def teach(problem, references, modes, device):
        model = TaughtModel(
            modes.astype(np.float32), np.ones((2, 3, 8), np.complex64), np.ones(8), np.ones(8), np.eye(3)
        )
        return Lesson(model, (), 0.95, 12, 3.0, (1.0,), tuple(each.serial for each in references))

    teaching = SimpleNamespace(teach=teach)
    monkeypatch.setitem(sys.modules, "station.erp.teaching", teaching)
    references = [Reference("R1", np.arange(4), np.ones((4, 8), complex), None)]
    lesson = await worker.teach(problem, references, np.eye(3))
    assert lesson.outliers == ("R1",)
    np.testing.assert_array_equal(lesson.model.shapes, np.eye(3))

    teaching.teach = raising(ValueError("three parts are needed"))
    with pytest.raises(BadInput, match=r"^three parts are needed$"):
        await worker.teach(problem, references)
    teaching.teach = raising(np.linalg.LinAlgError("singular"))
    with pytest.raises(StationFault, match="numerical"):
        await worker.teach(problem, references)


async def test_a_long_teaching_holds_up_no_other_stations_part(server, remote, problem, run_part, monkeypatch):
    begun, resume = threading.Event(), threading.Event()

    def teach(*_):
        begun.set()
        resume.wait(120)
        raise ValueError("at last")

    monkeypatch.setitem(sys.modules, "station.erp.teaching", SimpleNamespace(teach=teach))
    async with WorkerClient.of(WorkerConfig(address=server.address), spare=True) as other:
        teaching = asyncio.create_task(other.teach(problem, []))
        assert await asyncio.to_thread(begun.wait, 30)
        assert (await run_part(remote))[-1].points == 14
        assert not teaching.done()
        resume.set()
        with pytest.raises(BadInput, match="at last"):
            await teaching


async def test_a_cancelled_teaching_gives_up_its_link(remote, problem, monkeypatch):
    begun, resume = threading.Event(), threading.Event()
    slow = SimpleNamespace(teach=lambda *_: (begun.set(), resume.wait(120)))
    monkeypatch.setitem(sys.modules, "station.erp.teaching", slow)
    teaching = asyncio.create_task(remote.teach(problem, []))
    assert await asyncio.to_thread(begun.wait, 30)
    link = remote._link
    teaching.cancel()
    with pytest.raises(asyncio.CancelledError):
        await teaching
    resume.set()
    assert await remote.ready() == "cpu"
    assert remote._link is not link


async def test_a_silent_address_is_a_fault():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        async with WorkerClient(address=f"127.0.0.1:{silent.getsockname()[1]}", timeout_s=0.05) as worker:
            with pytest.raises(StationFault, match=r"no worker answered at tcp://127\.0\.0\.1:") as fault:
                await worker.ready()
            assert fault.value.reason is Reason.WORKER_FAULT
            assert (worker.health.state, worker.health.detail) == ("failed", str(fault.value))


async def test_cuda_is_not_replaced_by_a_remote_cpu(server, tally, problem):
    async with WorkerClient("cuda", server.address) as worker:
        with pytest.raises(StationFault, match="CUDA was asked for, but the worker runs on cpu"):
            await worker.session("A", problem).start()


def test_a_port_in_use_is_a_fault(server):
    with pytest.raises(StationFault, match="cannot listen at"):
        Server(server.address, "cpu")


@pytest.mark.parametrize("address", ["tcp://*:5555", "0.0.0.0:1", "tcp://192.0.2.1:1", "tcp://gpu.invalid:1"])
def test_addresses_off_loopback_need_keys(address):
    with pytest.raises(BadInput, match="needs keys"):
        endpoint(address, has_keys=False)
    assert endpoint(address, has_keys=True).endswith(address)


@pytest.mark.parametrize("address", ["", "5555", "ipc://worker:1", "tcp://127.0.0.1", "127.0.0.1:65536"])
def test_malformed_addresses_are_refused(address):
    with pytest.raises(BadInput, match="must look like"):
        endpoint(address, has_keys=True)


def test_localhost_is_loopback():
    assert endpoint("localhost:0", has_keys=False) == ANY_PORT


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
async def test_cuda_agrees_with_the_cpu(run_part):
    async with WorkerClient("auto") as gpu:
        *on_gpu, gpu_estimate = await run_part(gpu)
        assert gpu.device.startswith("cuda (")
    *on_cpu, cpu_estimate = await run_part(InProcessWorker("cpu"))
    assert [advice.actions for advice in on_gpu] == [advice.actions for advice in on_cpu]
    for got, expected in zip(gpu_estimate.bands, cpu_estimate.bands, strict=True):
        assert (got.level_db, *got.ci95_db) == pytest.approx((expected.level_db, *expected.ci95_db), abs=1e-3)
    assert gpu_estimate.risk == pytest.approx(cpu_estimate.risk, rel=1e-2, abs=1e-9)
