"""A universal file as a list of datasets.

pyuff decodes units and headers. The numbers are read here, because pyuff loses data without a word: it ignores a
last dataset that was cut off, checks no counts, and misreads binary functions whose abscissa is single precision
beside a double-precision ordinate. Nor does it read elements with over eight nodes.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from pyuff.datasets import dataset_55, dataset_58, dataset_164, dataset_2414

from drivers.arrays import Complexes, Floats, Ints
from drivers.recorded.scan import BadFile

OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*-1[ \t]*\r?\n( *(\d{1,6})([bB]?)(?: [^\n]*)?\r?\n)")
_CLOSING = re.compile(rb"\n {0,5}-1[ \t]*(?:\r?\n|\r?\Z)")
_BINARY_CLOSING = re.compile(rb"\s*-1[ \t]*(?:\r?\n|\r?\Z)")
_END = re.compile(rb"[\s\x1a\x00]*\Z")
_EXPONENTS = bytes.maketrans(b"dDe", b"EEE")
_HEADER_LINES = {55: 8, 58: 11, 2414: 13}
COMPLEX, _DOUBLE = (5, 6), (4, 6)  # data type codes

_DECODERS: dict[int, Callable[[bytes], dict[str, Any]]] = {
    55: lambda block: dataset_55._extract55(block.decode(errors="replace")),
    58: lambda block: dataset_58._extract58(block, header_only=True),
    164: lambda block: dataset_164._extract164(block.decode(errors="replace")),
    2414: lambda block: dataset_2414._extract2414(block.decode(errors="replace") + "1\n0 0\n"),  # wants a node
}


@dataclass(eq=False)
class Dataset:
    kind: int
    position: int  # counted from 1, for messages
    head: bytes  # from the line with the dataset's number to the end of its header
    body: memoryview  # set once its end is found, which for binary data takes the header

    def damaged(self, why: str) -> BadFile:
        return BadFile(f"dataset {self.position} (type {self.kind}) is damaged or truncated: {why}")

    @cached_property
    def fields(self) -> dict[str, Any]:
        """pyuff's reading: the header of a dataset with results, and the whole of any other."""
        body = b"" if self.kind in _HEADER_LINES else self.body
        try:
            return _DECODERS[self.kind](b"    -1\n" + self.head + body)
        except Exception as error:  # pyuff raises nothing narrower
            raise self.damaged("its records do not have a layout that can be read") from error

    def function(self) -> tuple[Floats, Complexes]:
        """Abscissa and ordinate of a dataset 58."""
        fields = self.fields
        if fields["binary"]:
            rows = self._binary_rows()
        else:
            rows = self.rows(1 + (fields["ord_data_type"] in COMPLEX) + (not fields["abscissa_spacing"]))
        if len(rows) != fields["num_pts"]:
            raise self.damaged(f"it announces {fields['num_pts']} values and holds {len(rows)}")
        if fields["abscissa_spacing"]:
            with np.errstate(all="ignore"):  # NaN and infinity are reported later
                abscissa = fields["abscissa_min"] + np.arange(len(rows)) * fields["abscissa_inc"]
        else:
            abscissa, rows = rows[:, 0], rows[:, 1:]
        return abscissa, _as_complex(rows, fields["ord_data_type"])[:, 0]

    def at_nodes(self) -> tuple[Ints, Complexes]:
        """Node labels and values (nodes, components) of a dataset 55 or 2414."""
        fields = self.fields
        count = fields["n_data_per_node" if self.kind == 55 else "number_of_data_values_for_the_data_component"]
        if count not in (1, 3, 6):
            raise self.damaged(f"it has {count} values at each node, where 1, 3 or 6 are expected")
        rows = self.rows(1 + count * (1 + (fields["data_type"] in COMPLEX)))
        return self.labels(rows[:, 0]), _as_complex(rows[:, 1:], fields["data_type"])[:, :3]

    def labels(self, values: Floats) -> Ints:
        if not (len(values) and (np.abs(values) < 1e15).all() and (values == np.round(values)).all()):
            raise self.damaged("node numbers are missing")
        return values.astype(np.int64)

    def rows(self, width: int) -> Floats:
        """The numbers of an ASCII dataset."""
        try:
            values = _numbers(bytes(self.body).translate(_EXPONENTS))
        except ValueError as error:
            raise self.damaged("it holds something that is not a number") from error
        if self.kind == 58 and not values[self.fields["num_pts"] * width :].any():
            values = values[: self.fields["num_pts"] * width]  # some writers fill the last line with zeros
        if len(values) % width:
            raise self.damaged("numbers are missing")
        return values.reshape(-1, width)

    def _binary_rows(self) -> Floats:
        if self.fields["fp_format"] != 2 or self.fields["byte_ordering"] not in (1, 2):
            raise self.damaged("its binary numbers are not IEEE 754")
        layout = next(row for row in _layouts(self.fields) if row.itemsize * self.fields["num_pts"] == len(self.body))
        rows = np.frombuffer(self.body, layout)
        with np.errstate(invalid="ignore"):  # NaN is reported later, with its node
            return np.hstack([rows["x"], rows["y"]], dtype=np.float64)


def split(data: bytes) -> list[Dataset]:
    """Every dataset of a file, which must be whole."""
    datasets: list[Dataset] = []
    view, at, last_55_bytes = memoryview(data), 0, -1
    while not _END.match(data, at):
        if not (opening := OPENING.match(data, at)):
            if not datasets:
                raise BadFile("not a universal file (UFF), which is ASCII or UTF-8 text that begins with a line of -1")
            raise BadFile(f"the file is truncated or damaged: dataset {len(datasets) + 1} does not begin with -1")
        kind, start = int(opening[2]), opening.end()
        for _ in range(_HEADER_LINES.get(kind, 0)):
            start = data.find(b"\n", start) + 1 or len(data)
        dataset = Dataset(kind, len(datasets) + 1, data[opening.start(1) : start], view[start:])
        if opening[3] and kind == 58:
            # The stated byte count is no help: pyuff writes a wrong one for complex data.
            ends = (start + row.itemsize * max(0, dataset.fields["num_pts"]) for row in _layouts(dataset.fields))
            closing = next(filter(None, (_BINARY_CLOSING.match(data, end) for end in ends)), None)
        else:
            closing = _CLOSING.search(data, start - 1)
        if not closing and kind == 55 and len(data) - start == last_55_bytes:
            # As long as its sibling, so garbled and not cut. That matters only if its values are asked for.
            return [*datasets, dataset]
        if not closing:
            raise dataset.damaged("it has no end")
        dataset.body = view[start : closing.start()]
        datasets.append(dataset)
        at = closing.end()
        last_55_bytes = at - start if kind == 55 else -1
    return datasets


def _numbers(text: bytes) -> Floats:
    try:
        return np.array(text.split(), dtype=np.float64)
    except ValueError:  # a minus sign may fill the only space between two fixed-width numbers
        return np.array(text.replace(b"-", b" -").replace(b"E -", b"E-").split(), dtype=np.float64)


def _layouts(fields: dict[str, Any]) -> list[np.dtype]:
    """Binary rows of a dataset 58: as the standard has them, and with pyuff's double-precision abscissa."""
    order = "<" if fields["byte_ordering"] == 1 else ">"
    code = fields["ord_data_type"]
    ordinate = ("y", order + ("f8" if code in _DOUBLE else "f4"), (1 + (code in COMPLEX),))
    count = 0 if fields["abscissa_spacing"] else 1
    return [np.dtype([("x", order + size, (count,)), ordinate]) for size in ("f4", "f8")]


def _as_complex(rows: Floats, data_type: int) -> Complexes:
    return np.ascontiguousarray(rows).view(np.complex128) if data_type in COMPLEX else rows.astype(np.complex128)
