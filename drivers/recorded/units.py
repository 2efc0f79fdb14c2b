"""Units as people write them in column headers and axis labels."""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache

import numpy as np

from drivers.arrays import Complexes, Floats

LENGTH_M = {"m": 1.0, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "nm": 1e-9, "in": 0.0254, "ft": 0.3048}
STANDARD_GRAVITY_M_S2 = 9.80665
_REFERENCES = {"n": 1.0, "kn": 1e3, "lbf": 4.4482216152605, "v": 1.0, "pa": 1.0}
_MOTION = re.compile(rf"(?:({'|'.join(LENGTH_M)})(/s2|/s/s|/s)?|g)(?:/({'|'.join(_REFERENCES)}))?")
_AMPLITUDE = re.compile(r"/?(?:rms|eff|peak|pk)$|(?<=g)'?s$")
# Words of a label that is not in SI. U+FFFD is what becomes of a µ that was not saved as UTF-8.
_NOT_SI = re.compile(r"\b(?:[cmun]m|in|inch|ips|mils?|ft|gn?|m?v|volts?|milli\w*|micro\w*|kn|lbf?)\b|\ufffdm")


class Quantity(IntEnum):
    """Valued by how often displacement was differentiated."""

    DISPLACEMENT = 0
    VELOCITY = 1
    ACCELERATION = 2

    def to_velocity(self, lines_hz: Floats) -> Complexes:
        """The factor for each line, with time as exp(+iωt)."""
        return (2j * np.pi * lines_hz) ** (1 - self.value)


@lru_cache  # each of a scan's functions has a label
def plain(unit: str) -> str:
    """One spelling for each unit: `(µm/s²)`, `um_per_s2` and `um/sec^2` all give `um/s2`."""
    unit = unicodedata.normalize("NFKC", unit).lower().replace("μ", "u").replace("sec", "s")
    unit = re.sub(r"[\^*()\[\]]", "", unit).strip(" _/")
    return re.sub(r"(?:[\s_/]|per)+|(?<=m)p(?=s)", "/", unit)


def with_unit(title: str, unit: str) -> str:
    """A column's title with its cell from a row of units, unless that adds nothing."""
    if plain(unit) in ("", "-") or plain(title).endswith("/" + plain(unit)):
        return title
    return f"{title} [{unit.strip(' []()')}]"


def motion_unit(unit: str) -> tuple[Quantity, float, float | None] | None:
    """The quantity, its unit in SI, and a transfer function's reference unit in SI; None if unknown."""
    if not (match := _MOTION.fullmatch(_AMPLITUDE.sub("", plain(unit)))):
        return None
    length, time, reference = match.groups()
    if length is None:
        return Quantity.ACCELERATION, STANDARD_GRAVITY_M_S2, _REFERENCES.get(reference)
    quantity = {None: Quantity.DISPLACEMENT, "/s": Quantity.VELOCITY}.get(time, Quantity.ACCELERATION)
    return quantity, LENGTH_M[length], _REFERENCES.get(reference)


def is_rms(unit: str) -> bool:
    return plain(unit).endswith(("rms", "eff"))


def seems_not_si(unit: str) -> bool:
    """For a label that `motion_unit` does not know."""
    return bool(_NOT_SI.search(plain(unit)))
