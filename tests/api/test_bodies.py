"""Whatever bytes come as JSON, they give a plain object or a refusal."""

import json

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from starlette.exceptions import HTTPException

from station.api.bodies import parse_object

ORDER = {"serial": "Öl 7", "recipe": 1, "conditions": {"temperature_c": 21.5}, "list": [None, True]}
SAMPLE = json.dumps(ORDER, ensure_ascii=False, indent=1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_as_windows_saves_it(encoding):
    assert parse_object(SAMPLE.replace("\n", "\r\n").encode(encoding)) == ORDER


@seed(1)
@settings(max_examples=200, deadline=None, database=None)
@given(st.integers(0, len(SAMPLE)), st.integers(0, 3), st.binary(max_size=4) | st.sampled_from([b"e999", rb"\ud800"]))
def test_damaged_json_is_read_rightly_or_refused(at, lost, inserted):
    body = SAMPLE.encode()[:at] + inserted + SAMPLE.encode()[at + lost :]
    try:
        parsed = parse_object(body)
    except HTTPException as refusal:
        assert refusal.status_code == 400
    else:
        assert json.loads(json.dumps(parsed, allow_nan=False, ensure_ascii=False).encode()) == json.loads(body)
