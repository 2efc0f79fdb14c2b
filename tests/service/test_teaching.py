"""Teaching as a job, with the real estimator."""

import asyncio
from queue import SimpleQueue

import pytest
import trimesh

from station.errors import BadInput, Conflict
from station.reasons import Reason
from station.recipe import radiation
from station.revisions import activate, review
from station.worker.inprocess import InProcessWorker
from tests.cli.conftest import RECIPE, write_scan
from tests.service.running import BY, TIMEOUT_S, order, until


async def job_reaches(station, job, holds):
    async with asyncio.timeout(TIMEOUT_S):
        with station.events.subscribe() as stream:
            async for _ in stream:
                if holds(status := station.jobs.get(job.id)) or status.ended_at:
                    break
    return status


async def present(station, job, serial):
    status = await job_reaches(station, job, lambda status: status.waiting)
    assert status.waiting, status.message
    station.teaching.confirm(job.id, serial)
    await job_reaches(station, job, lambda status: not status.waiting)
    return await job_reaches(station, job, lambda status: status.waiting)


async def test_guided_teaching_of_two_steps_ends_in_a_draft_that_then_judges_parts(small):
    async with small(InProcessWorker(), InProcessWorker) as station:
        controller, library = station.controller, station.library
        library.save(1, BY, based_on=1, toml=RECIPE + "[barkhausen]\nmax_packets = 24\n")
        running = controller.start(order("P0"))
        job = station.teaching.live(1, 2, 5, "tom", points=32)
        await job_reaches(station, job, lambda status: status.waiting)
        assert (await running).record.verdict != "aborted"
        assert (controller.ready, (await controller.start(order("P1"))).reason) == (False, Reason.BUSY)

        assert "no reference" in (await present(station, job, "B-dead-coil")).message
        await present(station, job, "G0")
        with pytest.raises(BadInput, match="twice"):
            station.teaching.confirm(job.id, "G0")
        for number in range(1, 5):
            status = await present(station, job, f"G{number}")
        assert (status.state, controller.ready) == ("done", True), status.message
        assert status.result["steps"].keys() == {"erp", "barkhausen"}
        assert status.result["limits"]["erp"]
        assert status.model_dump_json()

        draft = library.revision(1, status.result["revision"])
        assert (draft.state, draft.author, draft.toml) == ("draft", "tom", library.revision(1, 2).toml)
        activate(library, 1, draft.revision, station.bench, BY, based_on=1)
        record = (await controller.start(order("P2-soft"))).record
        assert (record.verdict, record.erp.taught, record.barkhausen is None) == ("fail", True, False)


async def test_cancelling_in_the_middle_of_a_reference_frees_the_bench_and_saves_nothing(small):
    async with small() as station:
        station.worker.hold = True
        job = station.teaching.live(1, None, 3, "tom")
        await job_reaches(station, job, lambda status: status.waiting)
        second = station.teaching.live(1, None, 3, "ann")
        assert "not free" in (await job_reaches(station, second, lambda status: False)).message
        station.teaching.confirm(job.id, "G1")
        with pytest.raises(Conflict):
            station.teaching.confirm(job.id, "G2")
        await station.worker.holding.wait()
        station.jobs.cancel(job.id)
        assert (await job_reaches(station, job, lambda status: False)).state == "cancelled"
        await until(station, lambda: station.controller.ready)
        assert [(each.verdict, each.purpose) for each in station.store.records()] == [("aborted", "teaching")]
        assert (station.library.recipe(1).latest, station.line.simulator.shaker_on) == (1, False)


async def test_teaching_from_scans_leaves_production_running(small, tmp_path):
    scans = {f"G{seed}": tmp_path / f"{seed}.csv" for seed in (1, 2, 3)}
    for seed, path in enumerate(scans.values()):
        write_scan(path, seed=seed)
    async with small(spare_worker=InProcessWorker) as station:
        station.library.save(1, BY, based_on=1, toml=RECIPE)
        job = station.teaching.from_scans(1, None, scans, "tom")
        assert (await station.controller.start(order("A"))).ok
        status = await job_reaches(station, job, lambda status: False)
        assert status.state == "done", status.message
        files = station.library.revision(1, 3).files
        assert [file.name for file in files] == ["recipe.lessons.npz", "recipe.taught.npz"]


async def test_a_teach_in_outlives_a_restart_but_not_a_cancel(small):
    async def taken(station):
        job = station.teaching.live(1, None, 3, "tom", points=32)
        return job, (await job_reaches(station, job, lambda status: status.waiting)).detail["taken"]

    async with small(InProcessWorker(), InProcessWorker) as station:
        station.library.save(1, BY, based_on=1, toml=RECIPE)
        job, _ = await taken(station)
        await present(station, job, "WRONG")
        station.jobs.cancel(job.id)
        await job_reaches(station, job, lambda status: False)
        job, serials = await taken(station)
        assert serials == []
        await present(station, job, "G1")
        await present(station, job, "G2")

    async with small(InProcessWorker(), InProcessWorker) as station:
        job, serials = await taken(station)
        assert serials == ["G1", "G2"]
        status = await present(station, job, "G3")
        assert [each["serial"] for each in status.result["steps"]["erp"]["references"]] == ["G1", "G2", "G3"]
        assert not list((station.library.data_dir / "teach-ins").iterdir())


async def test_a_closed_surface_is_reviewed_at_once_and_its_matrix_is_a_job_that_can_be_cancelled(small, monkeypatch):
    children, start = SimpleQueue(), radiation.start_child

    def noted(*args, **options):
        children.put(child := start(*args, **options))
        return child

    monkeypatch.setattr(radiation, "start_child", noted)
    toml = RECIPE.replace("width_m = 0.4\nheight_m = 0.3", 'mesh = "box.stl"\nmesh_unit = "mm"')
    toml = toml.replace("[erp]", '[erp]\nquantity = "radiated"\nradiator = "closed"')
    async with small() as station:
        library, files = station.library, {"box.stl": trimesh.creation.box([300, 200, 100]).export(file_type="stl")}
        library.save(1, BY, based_on=1, toml=toml, files=files)
        assert [each.kind for each in review(library, 1, 2, station.bench).obstacles] == ["radiation"]
        with pytest.raises(Conflict, match="must be computed first"):
            activate(library, 1, 2, station.bench, BY, based_on=1)
        assert children.empty()

        job = station.teaching.radiation(1, 2, "tom")
        child = await asyncio.to_thread(children.get, timeout=TIMEOUT_S)
        station.jobs.cancel(job.id)
        assert (await job_reaches(station, job, lambda status: False)).state == "cancelled"
        assert await asyncio.to_thread(child.wait, TIMEOUT_S) != 0
        assert not list(library.data_dir.glob("radiation/*"))
