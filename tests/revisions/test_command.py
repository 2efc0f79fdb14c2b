import json

import pytest

from station.cli.main import main
from station.records.audit import command_line_user
from tests.revisions.samples import CLAMP, LID, MESHED, OBJ


@pytest.fixture
def recipe(data, capsys):
    def run(*words, status=0):
        assert main(["recipe", *map(str, words), "--data", str(data)]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


def test_from_a_file_into_production_and_back(recipe, library, tmp_path):
    (tmp_path / "lid.obj").write_bytes(OBJ)
    file = tmp_path / "my lid.toml"
    file.write_text(MESHED)
    assert "revision 1" in recipe("import", file, "--reason", "first sample")
    recipe("activate", "lid")
    number = library.active("lid").number
    assert json.loads(recipe("list", "--json").splitlines()[-1]) == {
        "number": number,
        "name": "lid",
        "latest": 1,
        "active": 1,
    }

    file.write_text(MESHED.replace("88.0", "87.0") + CLAMP)
    recipe("import", file)
    assert "the newest is 2" in recipe("import", file, "--based-on", 1, status=2)
    assert "erp.bands[1].limit_db changes from 88.0 to 87.0" in recipe("diff", number)
    assert "--accept-hidden" in recipe("activate", "lid", status=2)
    recipe("activate", "lid", "--accept-hidden", "under the clamp")
    assert library.active("lid").revision == 2
    shown = recipe("show", "lid")
    assert f"{command_line_user()}: first sample" in shown
    assert "under the clamp" in shown

    recipe("rollback", "lid")
    assert recipe("export", "lid", "--revision", library.active("lid").revision) == MESHED
    recipe("export", "lid", "--output", tmp_path / "lid.zip")
    recipe("import", tmp_path / "lid.zip")
    assert recipe("diff", "lid", "--against", 2).startswith("No value and no file differs.")
    recipe("withdraw", "lid")
    assert json.loads(recipe("show", "lid", "--json"))["active"] is None


def test_bad_input(recipe, tmp_path):
    assert "no recipe 'lid'" in recipe("show", "lid", status=2)
    assert "no revision 7" in recipe("export", 1, "--revision", 7, status=2)
    assert "cannot read" in recipe("import", tmp_path / "none.toml", status=2)
    assert "reason" in recipe("withdraw", 1, "--reason", " ", status=2)


def test_a_new_export_in_another_letter_case_replaces_the_mesh(recipe, library, tmp_path):
    (tmp_path / "lid.toml").write_text(MESHED)
    (tmp_path / "lid.obj").write_bytes(OBJ)
    recipe("import", tmp_path / "lid.toml")
    (tmp_path / "lid.obj").unlink()
    (tmp_path / "LID.OBJ").write_bytes(wider := OBJ.replace(b"400", b"500"))
    (tmp_path / "Lid.Taught.NPZ").write_bytes(b"a model")
    recipe("import", tmp_path / "lid.toml")
    assert (library.file("lid", 2, "lid.obj"), library.file("lid", 2, "recipe.taught.npz")) == (wider, b"a model")


def test_a_new_part_type_can_be_given_its_number_once(recipe, library, tmp_path):
    (file := tmp_path / "lid.toml").write_text(LID)
    assert "belongs to the recipe 'steel-plate'" in recipe("import", file, "--number", 1, status=2)
    assert "at most 30000" in recipe("import", file, "--number", 30_001, status=2)
    recipe("import", file, "--number", 120)
    recipe("import", file, "--number", 120)
    assert "never changes" in recipe("import", file, "--number", 121, status=2)
    assert (library.recipe(120).name, library.recipe(120).latest) == ("lid", 2)
