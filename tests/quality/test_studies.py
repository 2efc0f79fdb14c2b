import json

import numpy as np
import pytest

from station.analysis.studies import StudyOptions, study_records, study_table
from station.cli.main import main
from station.errors import BadInput
from station.records.queries import Filter
from station.records.record import Purpose
from station.revisions import Library
from station.worker.inprocess import InProcessWorker
from tests.api.live import live_station, ok
from tests.cycle.fakes import RECIPE_TOML, FakeWorker
from tests.quality.parts import BANDS, levels_db, produce, with_drift
from tests.quality.test_figures_of_merit import AIAG
from tests.service.running import BY, order

STUDIES = Filter(recipe="small", purpose="study")
LONG = "Part,Operator,Trial,Level [dB]\n" + "".join(
    f"{p + 1},{'ABC'[o]},{t + 1},{value:.2f}\n" for (p, o, t), value in np.ndenumerate(AIAG)
)
WIDE = "Appraiser;Part;Trial 1;Trial 2;Trial 3\r\n" + "".join(
    f"{'ABC'[o]};P{p};{';'.join(f'{value:.2f}' for value in AIAG[p, o])}\r\n".replace(".", ",")
    for p, o in np.ndindex(10, 3)
)
# As the usual form has it: each appraiser's cell is merged, and formulas stand beside the trials.
FORM = "Appraiser,Part,Trial 1,Trial 2,Trial 3,Average,Range\n" + "".join(
    f"{'' if p else 'ABC'[o]},{p + 1},{','.join(map(str, AIAG[p, o]))},{AIAG[p, o].mean()},{np.ptp(AIAG[p, o])}\n"
    for o, p in np.ndindex(3, 10)
)


def from_text(tmp_path, text, **options):
    (path := tmp_path / "study.csv").write_text(text, newline="")
    return study_table(None, path, StudyOptions(**options))


def run_study(store):
    """Five parts, two users and four trials, with a gauge error of 0.2 dB in the sample."""
    for user in ("first", "second"):
        levels = np.repeat(levels_db(5), 4, axis=0) + np.resize([0.2, -0.2, -0.2, 0.2], (20, 1))
        produce(store, levels, serials=[f"S{n // 4}" for n in range(20)], purpose="study", user=user)


@pytest.mark.parametrize("text", [LONG, WIDE, FORM], ids=["long", "wide", "form"])
def test_a_table_in_any_shape_gives_the_published_figures(tmp_path, text):
    found = from_text(tmp_path, text)
    assert (found.kind, found.parts, found.operators, found.trials) == ("r&r", 10, 3, 3)
    assert found.checks[0].crossed.gauge == pytest.approx(0.302373, abs=2e-6)


@pytest.mark.parametrize("counter", ["Measurement", "#", "Messung"])
def test_a_running_number_is_no_check_and_a_column_may_state_the_reference(tmp_path, counter):
    rows = "".join(f"{n + 1},70,{value}\n" for n, value in enumerate([70.0, 70.2, 70.1, 70.1]))
    found = from_text(tmp_path, f"{counter},Reference,Level [dB]\n{rows}")
    assert [(each.name, each.type_one.bias) for each in found.checks] == [("Level", pytest.approx(0.1))]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (LONG.rsplit("\n", 2)[0], {}, "part 10 has 2 reading.* by C, and needs 3"),
        ("value\n1\n1\n1\n", {}, "all alike"),
        ("value\n1\n", {}, "at least twice"),
        (LONG.replace("0.41", "0.4x"), {}, "line 3"),
        (LONG, {"reference": 1}, "one part"),
        ("Teil,Wert\nA,1.1\nA,1.2\nB,2.1\nB,2.3\n", {}, "'Teil' divides the rows into groups"),
    ],
    ids=["unbalanced", "alike", "one", "typo", "reference", "unknown title"],
)
def test_a_table_that_is_no_study_says_why(tmp_path, text, options, message):
    with pytest.raises(BadInput, match=message):
        from_text(tmp_path, text, **options)


def test_stored_cycles_give_both_kinds_and_a_draft(store, capsys):
    run_study(store)
    options = StudyOptions(check=BANDS[1], reference=levels_db(5)[0, 1] - 1)
    one = study_records(store, STUDIES.model_copy(update={"serial": "S0"}), options)
    assert (one.kind, one.checks[0].type_one.bias, one.checks[1].tolerance) == ("type-1", None, 11)
    assert one.checks[1].type_one.bias == pytest.approx(1, abs=0.2)
    assert one.gauge_sd_db > 0.8

    library = Library(store, store.folder)
    library.create(RECIPE_TOML, BY)
    command = ["gauge", "study", "--data", str(store.folder), "--recipe", "small"]
    assert main([*command, "--json", "--set-gauge-sd"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["operators"], found["trials"], found["gauge_sd_db"]) == (2, 4, pytest.approx(0.2, abs=0.04))
    draft = library.revision("small")
    assert (draft.revision, draft.state, draft.values["erp"]["gauge_sd_db"]) == (2, "draft", found["gauge_sd_db"])
    assert main(command) == 0
    assert "repeatability" in capsys.readouterr().out


async def test_repeats_on_the_simulator_show_its_gauge_error(small):
    async with small(InProcessWorker(), bench={"gauge_sd_db": 1.0}) as station:
        for _ in range(6):
            await station.controller.start(order("S", purpose=Purpose.STUDY))
        assert 0.05 < study_records(station.store, STUDIES, StudyOptions()).gauge_sd_db < 4


def test_through_rest(tmp_path):
    with live_station(tmp_path, FakeWorker) as live:
        with_drift(live.station.store)
        run_study(live.station.store)

        def get(route):
            return ok(live.nobody.get(route, params={"recipe": "small"}))

        assert get("/quality/drift")["alarms"][0]["shifts"][0]["check"] == BANDS[2]
        assert get("/quality/yield")["overall"]["tested"] == get("/quality/capability")["parts"] == 300
        assert (get("/quality/audits")["parts"], get("/gauge/study")["kind"]) == (0, "r&r")
        assert ok(live.technician.post("/gauge/study", files={"table": ("a.csv", LONG)}))["gauge_sd_db"] == 0.31
        assert live.technician.post("/gauge/study", files={"table": ("a.csv", "")}).status_code == 422
        ok(live.technician.post("/quality/baseline", json={"recipe": "small", "reason": "accepted"}))
        assert get("/quality/drift")["renewal"]["who"] == "token:technician"

        ok(live.technician.post("/gauge/masters", json={"recipe": "small", "good": "G", "bad": "B", "reason": "x"}))
        assert "FAILED" in live.test("B", purpose="master-bad")["message"]
        (failure,) = get("/gauge/failures")
        assert len(get(f"/gauge/failures/{failure['cycle']}")["parts"]) == 300
