import asyncio
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np

from station.cli.main import main
from station.records.audit import read_entries
from station.records.retention import keep_thinning, thin, weekly_bytes
from station.records.settings import RecordsSettings


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def test_thinning_frees_the_space_of_old_spectra_and_keeps_the_rest(sql, store, make_record, measurements, capfd):
    megabyte = replace(measurements, lines_hz=np.zeros(125_000))
    records = [make_record(started_at=days_ago(days)) for days in (40, 31, 29)]
    for record in records:
        store.save(record, megabyte)
    ((pages,),) = sql("PRAGMA page_count")
    for thinned in (2, 0):
        assert main(["thin", "--data", str(store.folder), "--older-than-days", "30"]) == 0
        assert capfd.readouterr().out == f"Thinned {thinned} cycle(s)\n"
    assert list(store.records()) == records
    assert [store.measurements(record.id) is None for record in records] == [True, True, False]
    np.testing.assert_equal(vars(store.field_map(records[0].id)), vars(measurements.field_map))
    assert 4096 * (pages - sql("PRAGMA page_count")[0][0]) > 1.9e6
    with store.reading("read") as connection:
        assert [entry.action for entry in read_entries(connection).items] == ["records.thin"]


async def test_a_thinned_map_is_a_third_of_the_size_and_within_a_sixteenth_of_a_db(
    sql, store, make_record, measurements
):
    level_db, sd_db, departure_db = np.random.default_rng(0).normal(1, 0.3, (3, 14, 1600)).astype(np.float16)
    whole = replace(measurements.field_map, level_db=level_db, sd_db=sd_db, departure_db=departure_db)
    store.save(record := make_record(started_at=days_ago(9)), replace(measurements, field_map=whole))
    store.save(make_record(started_at=days_ago(9)), replace(measurements, field_map=None))
    ((before,),) = sql("SELECT sum(length(data)) FROM field_maps")
    said = []
    assert await thin(store, 1, "tom", lambda share, message: said.append(share)) == 2
    assert said == [0, 0.5]
    assert sql("SELECT sum(length(data)) FROM field_maps")[0][0] < before / 3
    small = store.field_map(record.id)
    np.testing.assert_allclose([small.level_db, small.departure_db], [level_db, departure_db], atol=1 / 16)
    assert ((small.sd_db >= sd_db) & (small.sd_db <= sd_db + 1 / 8)).all()


def test_a_weeks_need_follows_the_recent_cycles(store, make_record, measurements):
    assert weekly_bytes(store) == 0
    for days in (1, 6, 8):
        store.save(make_record(started_at=days_ago(days)), replace(measurements, lines_hz=np.zeros(125_000)))
    assert 2e6 < weekly_bytes(store) < 2.4e6


async def test_the_station_thins_only_when_told_to(store, make_record, measurements):
    store.save(record := make_record(started_at=days_ago(9000)), measurements)
    await keep_thinning(store, RecordsSettings())
    assert store.measurements(record.id)
    thinning = asyncio.create_task(keep_thinning(store, RecordsSettings(thin_after_days=30)))
    async with asyncio.timeout(60):
        while await asyncio.to_thread(store.measurements, record.id):
            assert not thinning.done()
    thinning.cancel()
    await asyncio.wait([thinning])
