import os
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from types import SimpleNamespace
from zipfile import ZipFile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from station.cli.main import main
from station.errors import BadInput, Conflict, StationFault
from station.records.archive import MANIFEST, unpack
from station.records.backup import back_up, restore
from station.records.database import FILE_NAME
from station.records.progress import unwatched
from station.records.store import Store, read_records


@pytest.fixture
def folder(tmp_path, make_record, measurements):
    with Store(tmp_path / "data") as store:
        store.save(make_record(id="first"), measurements)
    for name in ("taught/a.npz", "plc/opcua/key.pem", "plc/modbus-start.json", "revisions/1/a.toml", "station.log"):
        (store.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (store.folder / name).write_text(name)
    (store.folder / "plc/opcua/key.pem").chmod(0o600)
    return store.folder


@pytest.fixture
def backup(tmp_path, folder):
    back_up(folder, tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def ids(folder):
    return [record.id for record in read_records(folder)]


def test_the_commands_carry_a_folder_elsewhere(tmp_path, folder):
    file, new = tmp_path / "backup.zip", tmp_path / "new"
    assert main(["backup", str(file), "--data", str(folder)]) == main(["restore", str(file), "--data", str(new)]) == 0
    assert ZipFile(file).namelist() == [MANIFEST, FILE_NAME, "plc/opcua/key.pem", "taught/a.npz"]
    assert (new / "taught/a.npz").read_text() == "taught/a.npz"
    with Store(new) as store:
        assert len(store.measurements("first").samples) == 3
    if os.name == "posix":
        private = file, new / "plc/opcua/key.pem", new / "records.sqlite"
        assert {path.stat().st_mode & 0o777 for path in private} == {0o600}


def test_a_backup_of_a_running_station_is_one_moment_of_it(tmp_path, folder, make_record, measurements):
    saving, done = threading.Event(), threading.Event()

    def keep_saving():
        while not done.is_set():
            store.save(make_record(), measurements)
            saving.set()

    with Store(folder) as store, ThreadPoolExecutor() as pool:
        store.begin(make_record(id="open"))
        saver = pool.submit(keep_saving)
        try:
            assert saving.wait(60)
            count = back_up(folder, tmp_path / "backup.zip")
        finally:
            done.set()
        saver.result()
    restore(tmp_path / "backup.zip", tmp_path / "new", "tom")
    assert count >= 2
    assert ids(tmp_path / "new") == ids(folder)[:count]
    with Store(tmp_path / "new") as store:
        assert all(store.measurements(record.id).field_map for record in store.records())
        assert [record.id for record in store.abort_open_attempts()] == ["open"]


def test_a_backup_overwrites_nothing_and_invents_nothing(tmp_path, folder, backup):
    for source, file, message in (
        (folder, backup, "exists already"),
        (folder, folder / "backup.zip", "outside the data folder"),
        (folder, tmp_path / "none" / "b.zip", "no folder"),
        (tmp_path / "mistyped", tmp_path / "b.zip", "holds no records"),
    ):
        with pytest.raises(BadInput, match=message):
            back_up(source, file)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["backup.zip", "data"]


def test_a_folder_in_use_is_refused(folder, backup):
    with Store(folder), pytest.raises(Conflict, match="stop it first"):
        restore(backup, folder, "tom", replace=True)
    assert restore(backup, folder, "tom").cycles == 1


def test_newer_records_are_refused_and_then_only_moved_aside(folder, backup, make_record):
    with Store(folder) as store:
        store.save(make_record(id="newer"))
    with pytest.raises(Conflict, match=r"has 1 cycle\(s\) and 0 audited"):
        restore(backup, folder, "tom")
    replaced = restore(backup, folder, "tom", replace=True).replaced
    assert (ids(folder), ids(replaced)) == (["first"], ["first", "newer"])
    assert not (folder / "revisions").exists()
    assert (folder / "plc/modbus-start.json").exists()


def test_a_ruined_database_can_be_replaced(folder, backup):
    (folder / FILE_NAME).write_bytes(b"ruined" * 1000)
    with pytest.raises(Conflict, match="--replace"):
        restore(backup, folder, "tom")
    restore(backup, folder, "tom", replace=True)
    assert ids(folder) == ["first"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:9000] + bytes([data[9000] ^ 1]) + data[9001:],
        lambda data: data.replace(MANIFEST.encode(), MANIFEST.upper().encode()),
        lambda data: b"",
    ],
    ids=["cut", "one bit", "another zip", "empty"],
)
def test_a_damaged_backup_changes_nothing(folder, backup, damage):
    before = sorted(folder.rglob("*"))
    backup.write_bytes(damage(backup.read_bytes()))
    with pytest.raises(BadInput, match="is damaged"):
        restore(backup, folder, "tom", replace=True)
    assert (sorted(folder.rglob("*")), ids(folder)) == (before, ["first"])


def test_a_mutated_archive_gives_its_own_files_or_a_clear_error(tmp_path_factory):
    file = tmp_path_factory.mktemp("zip") / "backup.zip"
    with ZipFile(file, "w") as archive:
        archive.writestr(MANIFEST, '{"format": 1, "files": 1}')
        archive.writestr("taught/a", "model")
    sound = file.read_bytes()

    @settings(max_examples=150, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
    @given(st.dictionaries(st.integers(0, len(sound) - 1), st.integers(0, 255), min_size=1, max_size=3))
    def mutate(changes):
        file.write_bytes(bytes(changes.get(place, byte) for place, byte in enumerate(sound)))
        into = tmp_path_factory.mktemp("into")
        with suppress(ValueError, StationFault):  # damaged, or said to be larger than the disk
            unpack(file, into, unwatched)
            assert [path.read_text() for path in into.rglob("*") if path.is_file()] == ["model"]

    mutate()


def test_a_member_cannot_leave_the_folder(tmp_path, backup):
    with ZipFile(backup, "a") as archive:
        archive.writestr("../../escaped", "")
    with pytest.raises(BadInput, match="outside the data folder"):
        restore(backup, tmp_path / "new", "tom")
    assert not list(tmp_path.rglob("escaped"))


def test_a_backup_larger_than_the_disk_is_refused_before_it_is_unpacked(tmp_path, backup, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=500 * 10**6 + 1000))
    with pytest.raises(StationFault, match="500 MB free"):
        restore(backup, tmp_path / "new", "tom", lambda *_: pytest.fail("it began to unpack"))


def test_damaged_records_are_found_when_they_are_backed_up(tmp_path, folder):
    with closing(sqlite3.connect(folder / FILE_NAME)) as database:
        ((page,),) = database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'details'")
    with (folder / FILE_NAME).open("rb+") as file:
        file.seek(4096 * (page - 1))
        file.write(b"ruined")
    with pytest.raises(StationFault, match="are damaged"):
        back_up(folder, tmp_path / "backup.zip")
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


@pytest.mark.parametrize("during", ["copying", "checking", "writing", "unpacking"])
def test_an_interruption_leaves_nothing_behind(tmp_path, folder, during):
    def stop(share, message):
        if message.startswith(during):
            raise KeyboardInterrupt

    before, file = sorted(folder.rglob("*")), tmp_path / "backup.zip"
    with pytest.raises(KeyboardInterrupt):
        back_up(folder, file, stop)
        restore(file, folder, "tom", stop)
    assert sorted(folder.rglob("*")) == before
    assert sorted(tmp_path.iterdir()) == [file] * (during == "unpacking") + [folder]
