"""The triangles of an STL or OBJ file.

trimesh reads as much of a file as it can. A surface that lacks a piece would read as a quiet part, so the file is
also checked for being whole.
"""

import io
import re

import numpy as np

from drivers.arrays import Floats, Ints
from drivers.recorded.contents import text_lines
from drivers.recorded.mesh import Mesh, require_part_sized
from drivers.recorded.scan import BadFile

_DECIMAL_COMMA = re.compile(r"^v(?:ertex)? [^#,\n]*\d,\d", re.MULTILINE)
_OBJ_VERTEX = re.compile(r"^v .*", re.MULTILINE)


def read_cad(data: bytes, file_type: str, length_m: float) -> Mesh:
    import trimesh  # slow to import, and most runs never need it

    text = "" if file_type == "stl" and _is_binary(data) else _text(data, file_type)
    try:
        stream = io.StringIO(text) if file_type == "obj" else io.BytesIO(text.encode() or data)
        corners = trimesh.load_mesh(stream, file_type=file_type, process=False, skip_materials=True).triangles
    except MemoryError:
        raise
    except Exception as error:  # trimesh passes on whatever its parsers raise
        raise BadFile(f"not a whole {file_type.upper()} file") from error
    if not len(corners) or corners.shape[1:] != (3, 3):
        raise BadFile("no triangles; is the file truncated?")
    corners_m = corners.reshape(-1, 3) * length_m
    require_part_sized(corners_m)
    first, index = _distinct(corners_m := corners_m.round(8))
    if file_type == "stl" and text.count("facet normal") > len(corners):
        raise BadFile("not a whole STL file: some of its facets cannot be read; is it truncated?")
    if file_type == "obj" and not text.endswith("\n") and len(first) < len(set(_OBJ_VERTEX.findall(text))):
        raise BadFile("its last line has no end, and some vertices belong to no face; is the file truncated?")
    triangles = index.reshape(-1, 3)
    return Mesh(corners_m[first], (triangles[np.sort(_distinct(np.sort(triangles, axis=1))[0])],))


def _is_binary(data: bytes) -> bool:
    """A binary STL file has a header of 84 bytes that ends in the count of its triangles, and 50 bytes for each."""
    count = int.from_bytes(data[80:84], "little")
    if len(data) == 84 + 50 * count:
        return True
    if b"\0" in data[:1000]:
        raise BadFile(
            f"neither UTF-8 text nor a binary STL file with the {count} triangles it announces; is it truncated?"
        )
    return False


def _text(data: bytes, file_type: str) -> str:
    text = "".join(line.lstrip(" \t").replace("\t", " ") for line in text_lines(data))
    text = text.lower() if file_type == "stl" else text
    if comma := _DECIMAL_COMMA.search(text):
        line = text.count("\n", 0, comma.end()) + 1
        raise BadFile(f"line {line} has a decimal comma; export the file with decimal points")
    return text


def _distinct(rows: Floats | Ints) -> tuple[Ints, Ints]:
    """The index and the inverse of `np.unique(rows, axis=0)`, which takes five times as long."""
    order = np.lexsort(rows.T[::-1])
    is_new = np.r_[True, np.diff(rows[order], axis=0).any(axis=1)]
    inverse = np.empty(len(rows), dtype=np.int64)
    inverse[order] = np.cumsum(is_new) - 1
    return order[is_new], inverse
