"""What each release stored still opens, whole. `write.py` made the folders beside this file."""

import json
import shutil
from pathlib import Path

import httpx
import pytest

from benchmarks.served import Served
from station.cli.main import main
from station.records.queries import Filter
from station.records.store import Store
from tests.stored.write import PASSWORD

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/answers.json"))
GROWING = ("/recipes",)  # each release adds its bundled recipes to the list


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def kept(request, tmp_path, monkeypatch):
    """What the release answered, with a copy of its folder as the current one."""
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("answers.json").read_text())


def as_far_as(old, new):
    """`new`, less the fields that were added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_far_as(old[key], value) for key, value in new.items() if key in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [as_far_as(*pair) for pair in zip(old, new, strict=True)]
    return new


def test_there_is_a_release_to_open():
    assert RELEASES


def test_a_data_folder_gives_the_same_answers_and_production_goes_on(kept):
    with Served(Path("data"), "--config", "files/station.toml") as station:
        api = f"{station.url}/api/v1"
        assert httpx.post(f"{api}/login", json={"name": "admin", "password": PASSWORD}).is_success
        with httpx.Client(base_url=api, headers={"Authorization": f"Bearer {kept['token']}"}, timeout=120) as client:
            for path, old in kept["answers"].items():
                new = client.get(path).raise_for_status().json()
                assert as_far_as(old, new[: len(old)] if path in GROWING else new) == old, path
            assert client.post("/metamodels/motor/predict", json={"conditions": {"speed": 2000}}).is_success

            def tested(serial):
                result = client.post("/start", json={"serial": serial, "recipe": "lid", "wait": True}).json()
                client.post("/acknowledge")
                return client.get(f"/cycles/{result['cycle']}").json()

            release = {"serial": "Ä/2-soft", "recipe": "lid", "reason": "reworked"}
            assert client.post("/retests", json=release).is_success
            again, master = tested("Ä/2-soft"), tested("M1")
    assert (again["verdict"], again["attempt"], again["recipe_revision"]) == ("fail", 2, 2)
    assert (master["verdict"], master["purpose"], master["erp"]["taught"]) == ("pass", "master-good", True)


def test_a_backup_restores_every_cycle_with_its_samples(kept):
    assert main(["restore", "backup.zip", "--data", "restored"]) == 0
    with Store(Path("restored")) as store:
        ids = {record.id for record in store.records(Filter())}
        assert ids == {cycle["id"] for cycle in kept["answers"]["/cycles"]["items"]}
        assert all(store.measurements(each) for each in ids)


@pytest.mark.parametrize("file", ["files/lid.toml", "files/lid.zip"])
def test_a_recipe_and_its_models_go_into_production_on_a_new_station(kept, file):
    assert main(["recipe", "import", file, "--data", "new"]) == 0
    assert main(["recipe", "activate", "lid", "--data", "new"]) == 0  # refused if a model is unusable
