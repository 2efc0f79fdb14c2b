import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from alembic import op
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import event

import station
from station.erp.samples import Glances, MissedPoint, Point
from station.errors import BadInput, NotFound, StationFault
from station.reasons import Reason
from station.records import schema
from station.records.database import FILE_NAME, MIGRATIONS, open_database
from station.records.store import Store, read_records


def test_a_cycle_is_read_back_whole(tmp_path, make_record, measurements):
    record = make_record(batch="B\0", conditions={"speed_rpm": 1500}, recipe_revision=3, user="anna")
    with Store(tmp_path / "new folder?#%41") as store:
        store.save(record, measurements)
    with Store(tmp_path / "new folder?#%41") as store:
        assert list(store.records()) == [record]
        got = store.measurements(record.id)
    assert [type(sample) for sample in got.samples] == [Point, MissedPoint, Glances]
    np.testing.assert_equal([vars(s) for s in got.samples], [vars(s) for s in measurements.samples])
    assert got.lines_hz.tolist() == [100, 105]
    assert got.nodes.tolist() == [0, 1, 3]
    np.testing.assert_equal(vars(got.field_map), vars(measurements.field_map))
    np.testing.assert_equal(vars(got.surface), vars(measurements.surface))
    np.testing.assert_allclose(got.positions_m, [[0.05, 0.05, 0], [0.05, 0.15, 0], [0.15, 0.15, 0]])


def test_measurements_in_the_first_stored_form_stay_readable(sql, store, make_record):
    """If this fails, a change to the samples' fields needs a default or a migration."""
    record = make_record()
    store.save(record)
    assert store.measurements(record.id) is None
    header = b"""{"lines_hz": {"$array": "float64", "shape": [1]},
        "samples": [{"asked": 2, "node": 2, "velocity": {"$array": "complex128", "shape": [1]},
                     "noise_var": null, "rattle": null}, {"asked": 2}],
        "nodes": {"$array": "int64", "shape": [1]}, "positions_m": {"$array": "float64", "shape": [1, 3]}}"""
    arrays = [np.array(values).tobytes() for values in ([100.0], [1 + 2j], [2], [0.1, 0.2, 0.3])]
    for position, data in enumerate([header, *arrays]):
        sql("INSERT INTO frames VALUES (1, ?, ?)", position, data)
    point, missed = store.measurements(record.id).samples
    assert (point.velocity.tolist(), missed) == ([1 + 2j], MissedPoint(2))


def test_retests_from_many_threads_all_stay(store, make_record, monkeypatch):
    monkeypatch.setattr("station.records.store._PAGE", 7)
    records = [make_record() for _ in range(30)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(store.save, records))
    assert sorted(record.id for record in store.records()) == sorted(record.id for record in records)


def test_a_failed_save_is_a_fault_and_leaves_nothing(sql, store, make_record, measurements):
    sql("CREATE TRIGGER refuse BEFORE INSERT ON frames BEGIN SELECT RAISE(ABORT, 'disk full'); END")
    with pytest.raises(StationFault, match=r"cannot save the record in .*: disk full$"):
        store.save(make_record(), measurements)
    assert list(store.records()) == []
    store.save(make_record())
    assert len(list(store.records())) == 1


def test_a_record_is_never_overwritten(store, make_record):
    store.save(make_record(id="same", verdict="fail"))
    with pytest.raises(StationFault):
        store.save(make_record(id="same", verdict="pass"))
    assert [record.verdict for record in store.records()] == ["fail"]


@pytest.mark.parametrize("opening", ["first", "later"])
def test_commits_are_durable_and_migrations_give_the_declared_schema(tmp_path, opening):
    for tables in Path(station.__file__).parent.glob("*/tables.py"):
        import_module(f"station.{tables.parent.name}.tables")
    if opening == "later":
        Store(tmp_path).close()
    engine = open_database(tmp_path / FILE_NAME)
    with engine.connect() as connection:
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2  # FULL
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
    engine.dispose()
    assert ScriptDirectory(str(MIGRATIONS)).get_heads() == [schema.REVISION]


def test_an_interrupted_migration_leaves_no_half_schema(tmp_path, sql, monkeypatch):
    create_table = op.create_table

    def fail_on_the_second(name, *columns):
        if name == "kinds":
            raise OSError("power cut")
        create_table(name, *columns)

    with monkeypatch.context() as patch:
        patch.setattr(op, "create_table", fail_on_the_second)
        with pytest.raises(StationFault, match="power cut"):
            Store(tmp_path)
    assert sql("SELECT name FROM sqlite_master") == []
    Store(tmp_path).close()


def test_a_database_from_a_newer_version_is_refused(tmp_path, sql, store):
    sql("UPDATE alembic_version SET version_num = '9999'")
    store.close()
    before = (tmp_path / FILE_NAME).read_bytes()
    with pytest.raises(StationFault, match="newer version"):
        Store(tmp_path)
    assert (tmp_path / FILE_NAME).read_bytes() == before


def test_unusable_folders_name_their_cause(tmp_path):
    (tmp_path / FILE_NAME).write_text("not SQLite " * 50)
    with pytest.raises(StationFault, match="not a database"):
        Store(tmp_path)
    with pytest.raises(StationFault, match="cannot open the records"):
        Store(tmp_path / FILE_NAME)
    with pytest.raises(BadInput, match="not a data folder"):
        list(read_records(tmp_path / FILE_NAME))


def test_reading_creates_nothing(tmp_path):
    assert list(read_records(tmp_path)) == list(read_records(tmp_path / "absent")) == []
    assert list(tmp_path.iterdir()) == []


SAVE_AND_CRASH = """
import os, sys
from pathlib import Path
from station.records.record import CycleRecord
from station.records.store import Store
print(flush=True)
Store(Path(sys.argv[1])).save(CycleRecord.model_validate_json(input()))
print("alembic" in sys.modules, flush=True)
os._exit(0)
"""


def save_at_once(folder, records):
    """Returns whether each process imported Alembic."""
    command = [sys.executable, "-c", SAVE_AND_CRASH, str(folder)]
    savers = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) for _ in records]
    for saver in savers:
        saver.stdout.readline()
    for saver, record in zip(savers, records, strict=True):
        print(record.to_json(), file=saver.stdin, flush=True)
    return [saver.communicate(timeout=60)[0].strip() for saver in savers]


def test_processes_share_a_new_folder_and_only_the_first_needs_alembic(tmp_path, make_record):
    assert sorted(save_at_once(tmp_path, [make_record(), make_record()])) == ["False", "True"]
    assert save_at_once(tmp_path, [make_record()]) == ["False"]
    assert len(list(read_records(tmp_path))) == 3


def test_what_cycles_share_is_stored_once(sql, store, make_record, measurements):
    for toml in ("a = 1", "a = 2", "a = 1"):
        store.save(make_record(recipe_toml=toml), measurements)
    assert [record.recipe_toml for record in store.records()] == ["a = 1", "a = 2", "a = 1"]
    assert sql("SELECT count(*) FROM texts WHERE text LIKE 'a = _'") == [(2,)]
    assert sql("SELECT count(DISTINCT sha256) FROM surfaces") == [(1,)]


def test_one_record_by_id(store, make_record):
    store.save(record := make_record())
    assert store.record(record.id) == record
    with pytest.raises(NotFound):
        store.record("none\udce9")


def test_a_correction_leaves_no_trace_of_the_pass(store, make_record, measurements):
    store.save(make_record(id="late"), measurements)
    store.save(make_record(id="late", verdict="error"), correct=True)
    assert [each.verdict for each in store.search().items] == [store.record("late").verdict] == ["error"]
    assert (store.history("A1", "cover").verdicts, store.counts().first_tested) == ((), 0)
    assert store.measurements("late") is not None


def test_a_full_disk_is_a_storage_fault_and_loses_nothing(store, make_record, measurements):
    store.save(before := make_record())
    store.begin(attempt := make_record(verdict="aborted"))

    def fill_up(connection, *_):
        connection.execute("PRAGMA max_page_count = 1")  # which SQLite raises to the size of the file

    event.listen(store._engine, "checkout", fill_up)
    with pytest.raises(StationFault, match=r"cannot save the record .* disk is full") as fault:
        store.save(make_record(id=attempt.id), replace(measurements, lines_hz=np.zeros(100_000)))
    assert fault.value.reason is Reason.STORAGE_FAULT
    assert list(store.records()) == [before]
    store.close()
    with Store(store.folder) as restarted:
        assert [record.id for record in restarted.abort_open_attempts()] == [attempt.id]


def test_too_little_free_space_is_a_storage_fault(store):
    store.require_space(1)
    with pytest.raises(StationFault, match="nearly full") as fault:
        store.require_space(2 * store.free_bytes() // 10**6)
    assert fault.value.reason is Reason.STORAGE_FAULT


def test_the_settings_are_light_to_import():
    code = "import sys, station.records.settings; sys.exit('sqlalchemy' in sys.modules or 'numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], timeout=60).returncode == 0
