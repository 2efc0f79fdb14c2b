"""Dataclasses to and from frames of bytes: one of JSON, then one for each array, raw and little-endian.

The worker's link and the record store share this form. Nothing in it can name code to run.
"""

import dataclasses
import json
from collections.abc import Sequence
from functools import cache
from typing import Any, TypeVar, cast

import numpy as np
from pydantic import ConfigDict, TypeAdapter

T = TypeVar("T")
Frame = bytes | memoryview

_ARRAY = "$array"
_DTYPES = {dtype.name: dtype.newbyteorder("<") for dtype in map(np.dtype, "?bBhHiIqQefdFD")}
_DTYPE_NAMES = {(dtype.kind, dtype.itemsize): name for name, dtype in _DTYPES.items()}


def pack(value: object) -> list[bytes]:
    arrays: list[bytes] = []

    def plain(item: Any) -> object:
        if isinstance(item, np.ndarray):
            name = _DTYPE_NAMES[item.dtype.kind, item.dtype.itemsize]
            arrays.append(item.astype(_DTYPES[name], copy=False).tobytes())
            return {_ARRAY: name, "shape": item.shape}
        if isinstance(item, np.generic):
            return item.item()
        return {field.name: getattr(item, field.name) for field in dataclasses.fields(item)}

    # The standard library's JSON carries NaN and infinity, which must arrive as they left to block a PASS.
    return [json.dumps(value, default=plain, separators=(",", ":")).encode(), *arrays]


def unpack(kind: type[T], frames: Sequence[Frame]) -> T:
    """Raises ValueError unless the frames are exactly one packed `kind`."""
    unread = iter(frames)

    def array(item: dict[str, Any]) -> object:
        if _ARRAY not in item:
            return item
        found = np.frombuffer(next(unread), _DTYPES[item[_ARRAY]]).reshape(item["shape"])
        if list(found.shape) != item["shape"]:  # numpy would fill in a size of -1 from whatever is left of a frame
            raise ValueError("an array's shape is not a list of sizes")
        return found.copy()  # writable and aligned, as torch needs

    try:
        fields = json.loads(bytes(next(unread)), object_hook=array)
    except (StopIteration, KeyError, TypeError, RecursionError) as error:
        raise ValueError(f"the frames do not hold what their header describes ({error!r})") from error
    if next(unread, None) is not None:
        raise ValueError("there are more frames than their header describes")
    return _adapter(cast(type, kind)).validate_python([fields])[0]


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    # pydantic takes no config for a bare dataclass, but hands a container's config down to it.
    return TypeAdapter(tuple[kind], config=ConfigDict(arbitrary_types_allowed=True, extra="forbid"))
