import subprocess
import sys

import pytest

from station.errors import BadInput, Conflict, NotFound, Refused, StationFault
from station.reasons import Reason
from station.records.audit import read_entries
from station.records.retests import check_retest
from station.records.store import Store

BEGIN_AND_WAIT = """
import sys
from pathlib import Path
from station.records.record import CycleRecord
from station.records.retests import check_retest
from station.records.store import Store
store = Store(Path(sys.argv[1]))
store.begin(CycleRecord.model_validate_json(input()))
print("begun", flush=True)
input()
"""


def test_an_attempt_is_aborted_once_its_process_is_killed_and_not_before(store, make_record):
    attempt = make_record(verdict="pass")  # whatever it says, it can only ever stand as aborted
    command = [sys.executable, "-c", BEGIN_AND_WAIT, str(store.folder)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as station:
        try:
            print(attempt.to_json(), file=station.stdin, flush=True)
            assert station.stdout.readline() == "begun\n"
            assert store.abort_open_attempts() == list(store.records()) == []
        finally:
            station.kill()
    (aborted,) = store.abort_open_attempts()
    assert (aborted.id, aborted.verdict, aborted.reason_code) == (attempt.id, "aborted", Reason.ABORTED)
    assert list(store.records()) == [aborted]
    assert store.abort_open_attempts() == []
    assert len(list((store.folder / "open").iterdir())) == 1


def test_the_verdict_takes_the_place_of_its_attempt(tmp_path, make_record):
    with Store(tmp_path) as store:
        store.begin(make_record(id="one", verdict="aborted"))
        assert store.abort_open_attempts() == []
        store.save(make_record(id="one"))
    with Store(tmp_path) as store:
        assert store.abort_open_attempts() == []
        assert [record.verdict for record in store.records()] == ["pass"]


def test_history_holds_production_verdicts_of_that_part_and_recipe(store, make_record):
    for changes in (
        {"verdict": "error"},
        {"verdict": "fail", "started_at": "2026-03-02T00:00Z"},
        {"verdict": "aborted"},
        {"verdict": "pass", "purpose": "study"},
        {"verdict": "pass", "recipe": "lid"},
        {"verdict": "pass", "serial": "A10"},
        {"verdict": "inconclusive", "serial": "a1 ", "recipe_revision": 2},  # and the clock was set back
    ):
        store.save(make_record(**changes))
    assert store.history("A1", "cover").verdicts == ("fail", "inconclusive")
    assert store.history("A", "cover").verdicts == ()


def test_first_pass_yield_counts_each_parts_first_verdict(store, make_record):
    for serial, verdict in ("A", "error"), ("A", "pass"), ("B", "fail"), ("b", "pass"), ("C", "pass"), ("C", "pass"):
        store.save(make_record(serial=serial, verdict=verdict))
    store.save(make_record(serial="M", verdict="fail", purpose="master-bad"))
    counts = store.counts()
    assert (counts.total, counts.first_tested, counts.first_passed, counts.first_pass_yield) == (7, 3, 2, 2 / 3)


def test_a_release_is_good_for_one_verdict(store, make_record):
    with pytest.raises(NotFound):
        store.release("A1", "cover", "tom", "early")
    store.save(make_record(verdict="fail"))
    with pytest.raises(BadInput, match="needs a reason"):
        store.release("A1", "cover", "tom", " ")
    assert not store.history("A1", "cover").released
    store.release("a1", "cover", "tom", "bolt tightened")
    with pytest.raises(Conflict):
        store.release("A1", "cover", "tom", "twice")
    store.save(make_record(verdict="error"))
    assert store.history("A1", "cover").released
    assert not store.history("A1", "lid").released
    store.save(make_record(verdict="fail"))
    assert not store.history("A1", "cover").released
    with store.reading("read") as connection:
        (entry,) = read_entries(connection).items
    assert (entry.who, entry.action, entry.detail) == ("tom", "part.release", "cover, after fail: bolt tightened")


def test_aborts_after_an_estimate_use_up_the_tries(store, make_record):
    for risk in (None, None, 0.4):
        store.save(make_record(verdict="aborted", risk=risk))
        check_retest("A1", store.history("A1", "cover"), max_retests=1)
    for _ in range(2):
        store.save(make_record(verdict="aborted", risk=0.4))
        with pytest.raises(Refused, match="on aborts"):
            check_retest("A1", store.history("A1", "cover"), max_retests=1)
        store.release("A1", "cover", "tom", "the guard door was opened")
        check_retest("A1", store.history("A1", "cover"), max_retests=1)


def test_a_release_that_cannot_be_audited_is_none(sql, store, make_record):
    store.save(make_record(verdict="fail"))
    sql("CREATE TRIGGER refuse BEFORE INSERT ON audit BEGIN SELECT RAISE(ABORT, 'disk full'); END")
    with pytest.raises(StationFault):
        store.release("A1", "cover", "tom", "bolt tightened")
    assert not store.history("A1", "cover").released
