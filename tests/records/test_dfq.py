from datetime import UTC, datetime

import aqdefreader
import pytest

from station.records.export import export
from station.records.queries import Filter
from station.records.record import Check


@pytest.fixture
def dfq(store, tmp_path):
    def read(where=None):
        (file := tmp_path / "cycles.dfq").write_bytes(b"".join(export(store, where or Filter(), "dfq")))
        return aqdefreader.read_dfq_file(file), file.read_bytes()

    return read


def characteristics(part):
    return [
        (each.get_data("K2002"), float(each.get_data("K2111")), [float(one.value) for one in each.get_measurements()])
        for each in part.get_characteristics()
    ]


def level(value, limit=80, name="low"):
    return Check(step="erp", name=name, value=value, unit="dB", lower_limit=-5.5, upper_limit=limit, risk=0)


def test_each_value_stays_with_its_recipe_and_limits(store, make_record, dfq):
    store.save(make_record(checks=[level(71.25), level(-3.5, name="high")]))
    store.save(make_record(checks=[level(1e-5)], recipe="lid"))
    store.save(make_record(checks=[level(72.5, limit=75), level(None, name="high")], verdict="inconclusive"))
    store.save(make_record(checks=[level(81.0)], verdict="fail"))
    store.save(make_record(checks=[level(1.0)], verdict="error"))
    store.save(make_record(checks=[level(2.0)], purpose="master-bad"))
    read, data = dfq()
    assert data.startswith(b"K0100 4\r\n")
    assert {part.get_data("K1001"): characteristics(part) for part in read.get_parts()} == {
        "cover": [("low", 80, [71.25, 81]), ("high", 80, [-3.5]), ("low", 75, [72.5])],
        "lid": [("low", 80, [1e-5])],
    }
    first = read.get_part(0).get_characteristics()[0]
    assert (first.get_data("K2110"), first.get_data("K2142")) == ("-5.5", "dB")
    assert characteristics(dfq(Filter(purpose="master-bad"))[0].get_part(0)) == [("low", 80, [2])]


def test_simulated_parts_never_stand_among_real_ones(store, make_record, dfq):
    for value, simulated in (70.0, False), (71.0, True):
        store.save(make_record(checks=[level(value)], simulated=simulated))
    assert characteristics(dfq()[0].get_part(0)) == [("low", 80, [70])]
    assert characteristics(dfq(Filter(simulated=True))[0].get_part(0)) == [("low", 80, [71])]


def test_a_value_has_its_local_time_batch_and_serial(store, make_record, dfq):
    moment = datetime(2026, 3, 20, 5, 30, 7, tzinfo=UTC)
    store.save(make_record(started_at=moment, serial="Gehäuse 7", batch="B7"))
    read, data = dfq()
    (value,) = read.get_part(0).get_characteristics()[0].get_measurements()
    assert value.datetime.astimezone() == moment
    assert data.endswith(b"K0006/1 #B7\r\nK0014/1 Geh\xe4use 7\r\n")


@pytest.mark.parametrize("gap", ["\r\n", "\n", "\r", "\x0f", "\x14", "\x85", "\u2028", "\0"])
def test_text_cannot_break_a_line(store, make_record, dfq, gap):
    text = f"部{gap}K0001/1 99{gap}" + "x" * 100
    store.save(make_record(serial=text, batch=text, recipe=text, checks=[level(70.5, name=text)]))
    read, data = dfq()
    ((name, _, values),) = characteristics(read.get_part(0))
    assert (len(name), values) == (80, [70.5])
    lines = data.decode("cp1252").split("\r\n")
    assert all(line.isprintable() for line in lines)
    lengths = {line[:5]: len(line.partition(" ")[2]) for line in lines}
    assert (lengths["K1001"], lengths["K0006"], lengths["K0014"]) == (30, 14, 40)
    assert lengths["K0009"] > len(text)  # the whole serial
