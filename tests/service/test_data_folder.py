"""What a station makes of its data folder when it starts."""

import os
from dataclasses import replace

import pytest

from station.errors import Conflict
from station.reasons import Reason
from station.revisions import activate
from station.service import station as assembly
from tests.cycle.fakes import RECIPE_TOML, FakeWorker
from tests.service.running import BY, order, running


async def test_a_real_bench_runs_no_bundled_recipe_until_it_is_activated_and_keeps_its_folder(tmp_path, monkeypatch):
    def called_real(*args, make_line=assembly.make_line):
        line = make_line(*args)
        line.bench = replace(line.bench, simulated=False)
        return line

    def active():
        return [recipe.name for recipe in station.library.recipes() if recipe.active]

    monkeypatch.setattr(assembly, "make_line", called_real)
    async with running(tmp_path, worker=FakeWorker()) as station:
        assert active() == []
        assert (await station.controller.start(order("A", 2))).reason == Reason.UNKNOWN_RECIPE
        activate(station.library, 2, 1, station.bench, BY, based_on=None)
    async with running(tmp_path, worker=FakeWorker()) as station:
        assert active() == ["compressor-cover"]

    monkeypatch.undo()  # as when --config is forgotten
    with pytest.raises(Conflict, match="belongs to a real bench"):
        async with running(tmp_path, worker=FakeWorker()):
            pass


async def test_a_start_clears_away_the_folders_of_revisions_that_are_not_active(small, tmp_path):
    async with small() as station:
        station.library.save("small", BY, based_on=1, toml=RECIPE_TOML + "# a draft\n")
        draft = station.library.checkout("small", 2).loaded
    async with small() as station:
        assert [path.name for path in (tmp_path / "revisions").iterdir() if path.is_dir()] == ["1-1"]
        assert station.library.checkout("small", 2).loaded.path.read_text() == draft.text


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions")
async def test_only_its_owner_may_read_the_database_with_its_password_hashes(small, tmp_path):
    async with small():
        assert [path.stat().st_mode & 0o777 for path in tmp_path.glob("records.sqlite*")] == [0o600] * 3
