"""The PLC's pages against the code."""

import re
import tomllib
from pathlib import Path

from drivers.interfaces import PLC_INPUTS, PLC_OUTPUTS
from station.plc import nodes
from station.plc.settings import PlcSettings
from station.plc.signals import Reading
from station.reasons import Reason

PAGE = "".join(page.read_text("utf-8") for page in (Path(__file__).parents[2] / "docs" / "reference").glob("plc-*.md"))


def test_the_reason_codes():
    rows = re.findall(r"^\| (\d+) \| `(\w+)` \|", PAGE, re.MULTILINE)
    assert [(int(code), name) for code, name in rows] == [(reason.value, reason.name) for reason in Reason]


def test_the_settings_and_their_defaults():
    (text,) = re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL)
    assert tomllib.loads(text)["plc"] == PlcSettings().model_dump(mode="json")


def test_the_nodes_and_their_types():
    rows = re.findall(r"^\| (`\w+\..*?) \| (\w+) \|", PAGE, re.MULTILINE)
    listed = {name: kind for names, kind in rows for name in re.findall("`(.*?)`", names)}
    assert listed == {name: kind.name for name, (kind, _) in (nodes.WRITABLE | nodes.outputs(Reading(), None)).items()}


def test_the_lines():
    rows = re.findall(r"^\| From the \w+ \| (`.*) \|", PAGE, re.MULTILINE)
    assert [tuple(re.findall("`(.*?)`", row)) for row in rows] == [PLC_INPUTS, PLC_OUTPUTS]
