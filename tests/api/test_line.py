"""What the operator and the plant's programs do."""

import asyncio
import csv
import io
import threading
from contextlib import ExitStack, contextmanager

import pytest
from prometheus_client.parser import text_string_to_metric_families

from station.api import connection, serving, stream
from station.cycle.events import Progress
from station.reasons import Reason
from tests.api.live import events, ok, until
from tests.cycle.fakes import estimate

STREAM = ["GET /api/v1/events HTTP/1.1"]


@contextmanager
def worker_set(live, **changes):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in changes.items():
            patch.setattr(live.station.worker, name, value)
        yield


def state(live):
    return ok(live.nobody.get("/state"))


def reason_of_start(live, **order):
    answer = live.operator.post("/start", json=order)
    assert answer.status_code == 409
    return answer.json()["reason"]


def test_the_stream_the_answer_and_the_record_agree(live):
    serial = "<b>Öl/1</b>"
    with events(live.nobody) as seen:
        assert next(seen)["type"] == "snapshot"
        answered = live.test(serial, batch="B7", conditions={"temperature_c": 21})
        before = list(iter(lambda: (event := next(seen))["type"] != "result" and event, False))
    assert "point" in {event["type"] for event in before}

    record = ok(live.nobody.get(f"/cycles/{answered['record']['id']}"))
    assert (answered["ok"], record) == (True, answered["record"])
    assert state(live)["last"] == answered
    assert (record["serial"], record["source"], record["user"]) == (serial, "rest", "token:operator")
    assert (record["batch"], record["conditions"]) == ("B7", {"temperature_c": 21})


@pytest.mark.parametrize("wait", [False, True])
def test_a_refusal_carries_the_plcs_code(live, wait):
    assert reason_of_start(live, serial="A", recipe="missing", wait=wait) == 10
    assert reason_of_start(live, serial=" ", recipe="small", wait=wait) == 11
    assert reason_of_start(live, serial="x" * 1000, recipe="small", wait=wait) == 11
    assert reason_of_start(live, recipe="small", wait=wait) == 12


def test_a_scan_serves_one_start(live):
    ok(live.operator.post("/scan", json={"serial": "SCANNED", "recipe": "small"}))
    assert ok(live.operator.post("/start", json={"wait": True}))["result"]["serial"] == "SCANNED"
    assert reason_of_start(live) == 12


def test_two_starts_and_two_aborts_give_one_record(live):
    with worker_set(live, before_advice=lambda _: asyncio.Event().wait()):
        started = live.operator.post("/start", json={"serial": "TWICE", "recipe": "small"})
        assert started.status_code == 202
        assert reason_of_start(live, serial="TWICE", recipe="small") == 17
        until(lambda: state(live)["running"])
        early = live.nobody.get(f"/cycles/{started.json()['cycle']}")
        assert (early.status_code, "still being tested" in early.text) == (404, True)
        ok(live.operator.post("/abort"))
        ok(live.operator.post("/abort"))
        until(lambda: state(live)["ready"])
    number = ok(live.nobody.get("/recipes/small"))["number"]
    (found,) = ok(live.nobody.get(f"/cycles?serial=TWICE&recipe={number}"))["items"]
    assert (found["id"], found["verdict"]) == (started.json()["cycle"], "aborted")
    assert "token:operator" in found["reason"]


def test_a_failed_part_is_tested_again_only_once_released(live):
    part = {"serial": "FAILED", "recipe": "small"}
    with worker_set(live, final=estimate(level_db=130.0, risk=1.0)):
        assert live.test(**part)["record"]["verdict"] == "fail"
    assert reason_of_start(live, **part) == 14
    ok(live.technician.post("/retests", json=part | {"reason": "a loose clamp"}))
    released = {"verdicts": ["fail"], "abandoned": 0, "released": True}
    assert ok(live.nobody.get("/retests", params=part)) == released
    by_number = part | {"recipe": ok(live.nobody.get("/recipes/small/revisions/1"))["number"]}
    assert ok(live.nobody.get("/retests", params=by_number)) == released
    assert live.test(**part)["record"]["attempt"] == 2


def test_a_fault_shows_its_remedy_until_a_reset(live):
    live.portal.call(live.station.controller.trip, Reason.INSTRUMENT_FAULT, "the DAQ is gone")
    assert ok(live.nobody.get("/health"))["fault"]["remedy"]
    assert "station_fault 31.0" in live.nobody.get("/metrics").text
    assert reason_of_start(live, serial="A", recipe="small") == 31
    ok(live.operator.post("/reset"))
    until(lambda: state(live)["ready"])


def test_search_export_and_metrics_count_the_same_parts(live):
    def counted():
        families = text_string_to_metric_families(live.nobody.get(live.http.url + "/metrics").text)
        return sum(each.value for family in families for each in family.samples if each.name == "station_cycles_total")

    before, serials = counted(), ["P1", "P2", "P3"]
    for serial in serials:
        live.test(serial, batch="paged")
    first = ok(live.nobody.get("/cycles?batch=paged&limit=2"))
    second = ok(live.nobody.get("/cycles", params={"batch": "paged", "after": first["next"]}))
    assert [each["serial"] for each in first["items"] + second["items"]] == serials[::-1]
    assert ok(live.nobody.get("/cycles/counts?batch=paged"))["total"] == counted() - before == 3
    exported = live.nobody.get("/cycles/export?batch=paged&format=csv").content.decode("utf-8-sig")
    assert [row["serial"] for row in csv.DictReader(io.StringIO(exported))] == serials


def test_an_abort_does_not_queue_behind_slow_searches(live, monkeypatch):
    inside, finish = [], threading.Event()
    search = live.station.store.search

    def slow_search(*args):
        inside.append(args)
        finish.wait()
        return search(*args)

    monkeypatch.setattr(live.station.store, "search", slow_search)
    with ExitStack() as opened:
        opened.callback(finish.set)
        for _ in range(3 * serving.THREADS):
            opened.enter_context(live.raw(["GET /api/v1/cycles HTTP/1.1"]))
        until(lambda: len(inside) >= serving.THREADS)
        ok(live.operator.post("/abort"))
        assert live.test("BESIDE-SEARCHES")["ok"]
        assert len(inside) == serving.THREADS


def flood(live):
    """Far more than the sockets' buffers hold."""

    async def publish():
        for points in range(2000):
            live.station.events.part_measured(Progress("c", "x" * 10_000, "erp", points, 0, 0.0, None))
            await asyncio.sleep(0)
        live.station.events.part_began()

    live.portal.call(publish)


def test_a_client_that_stops_reading_holds_up_nothing_and_starts_afresh(live):
    with live.raw(STREAM, receive_bytes=65536) as slow, slow.makefile("rb") as lines:
        next(line for line in lines if b'"snapshot"' in line)
        flood(live)
        assert live.test("BESIDE-A-SLOW-CLIENT")["ok"]
        backlog = list(iter(lambda: b'"snapshot"' not in (line := next(lines)) and line, False))
        assert sum(b'"progress"' in line for line in backlog) < 1500


def test_a_client_that_never_reads_on_is_dropped(live, monkeypatch):
    monkeypatch.setattr(connection, "STALL_S", 0.05)
    with live.raw(STREAM, receive_bytes=4096) as stuck:
        stuck.recv(1)
        flood(live)
        until(lambda: not live.station.events.watched())


def test_streams_are_bounded_and_a_closed_one_frees_its_place(live):
    until(lambda: not live.station.events.watched())
    with ExitStack() as opened:
        answers = [opened.enter_context(live.raw(STREAM)).recv(12) for _ in range(stream.MAX_STREAMS + 1)]
        assert answers == [b"HTTP/1.1 200"] * stream.MAX_STREAMS + [b"HTTP/1.1 429"]
    until(lambda: "station_event_streams 0.0" in live.nobody.get("/metrics").text)
    assert live.nobody.head("/events").status_code == 200
    with events(live.nobody) as seen:
        assert "heartbeat" in (event["type"] for event in seen)
