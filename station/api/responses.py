"""Answers that are files, or too big to make in one go."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from fastapi.responses import StreamingResponse
from pydantic import BaseModel
from pydantic_core import to_json

BINARY = "application/octet-stream"
_SLICE_BYTES = 2**18
_SLICE_ITEMS = 2000


def attachment(name: str) -> dict[str, str]:
    """The header that has a browser save the answer under this name, whatever the name holds."""
    plain = re.sub(r"[^A-Za-z0-9._-]", "_", name)
    return {"Content-Disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"}


def download(data: bytes, name: str) -> StreamingResponse:
    """Always as bytes to save: a browser must not show what a user has uploaded."""
    pieces = (data[start : start + _SLICE_BYTES] for start in range(0, len(data), _SLICE_BYTES))
    return StreamingResponse(pieces, headers=attachment(name) | {"Content-Length": str(len(data))}, media_type=BINARY)


def described(*media_types: str) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`, where the answer is a file."""
    return {200: {"content": {each: {"schema": {"type": "string"}} for each in media_types}}}


def in_slices(model: BaseModel) -> StreamingResponse:
    """The model's JSON. One call of the serialiser holds the interpreter, and so the event loop, until it ends."""

    def chunks() -> Iterator[bytes]:
        opening = b"{"
        for name, value in model:
            yield opening + to_json(name) + b":"
            opening = b","
            if isinstance(value, list | tuple) and value:
                for start in range(0, len(value), _SLICE_ITEMS):
                    items = to_json(value[start : start + _SLICE_ITEMS], inf_nan_mode="null")[1:-1]
                    yield (b"," if start else b"[") + items
                yield b"]"
            else:
                yield to_json(value, inf_nan_mode="null")
        yield b"}"

    return StreamingResponse(chunks(), media_type="application/json")
