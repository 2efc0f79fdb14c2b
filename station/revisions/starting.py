"""A new part type from nothing but its shape: a rectangle, a mesh or a scan."""

import tempfile
from pathlib import Path, PureWindowsPath
from typing import Any, Literal

import numpy as np
from pydantic import Field

from drivers.recorded import Scan
from station.errors import BadInput
from station.file_names import by_name_alone
from station.recipe.editing import as_toml
from station.recipe.erp import UNSET_DB, band_edges_hz, nominal_centre_hz
from station.recipe.loading import LoadedRecipe
from station.recipe.problems import bench_problem, load_scan, scan_problem
from station.recipe.schema import MAX_REGIONS, MeshUnit, Name, Recipe, Region, Side
from station.recipe.section import Frequency, Length, Number, Section
from station.recipe.surfaces import SCANNED_SUFFIX, save_scanned_surface
from station.revisions.contents import RECIPE_FILE, check_files, check_values
from station.revisions.library import Library
from station.revisions.models import Revision, Signature

USUAL_HZ = (100.0, 1600.0)

_THIRDS = range(10, 54)  # band numbers, from 10 Hz to 200 kHz
_SCANNED = f"scanned-surface{SCANNED_SUFFIX}"
_PREFACE = f"""\
# A limit of {UNSET_DB:g} dB is not set yet: no part passes it, and the recipe cannot be activated.
# Teach the recipe and apply the proposed limits, or enter your own.
"""


class NewPartType(Section):
    name: Name = Field(title="Name", description="The part type, as operators and records name it")
    description: str = Field(default="", title="Description", description="Free text")
    source: Literal["rectangle", "mesh", "scan"] = Field(title="Surface from", description="Where its shape comes from")
    width_m: Length | None = Field(default=None, title="Width", description="A rectangle's side along x, in m")
    height_m: Length | None = Field(default=None, title="Height", description="A rectangle's side along y, in m")
    mesh_unit: MeshUnit | None = Field(default=None, title="Mesh unit", description="STL and OBJ files state none")
    side: Side | None = Field(
        default=None, title="Side", description="For a closed solid: the mesh's axis that points at the laser"
    )
    low_hz: Frequency | None = Field(
        default=None, title="Lowest band", description="Its centre, in Hz; else 100, or the lowest that the scan covers"
    )
    high_hz: Frequency | None = Field(
        default=None, title="Highest band", description="Its centre, in Hz; else 1600, or the scan's highest"
    )
    speed_hz: Number | None = Field(
        default=None, ge=1, title="Running speed", description="Of a part that runs, and needs no shaker, in Hz"
    )
    unreachable: tuple[Region, ...] = Field(
        default=(), max_length=MAX_REGIONS, title="Unreachable regions", description="Where the laser cannot measure"
    )


def create_part_type(
    library: Library, new: NewPartType, by: Signature, upload: tuple[str, bytes] | None = None
) -> Revision:
    """A draft with a band for each third octave that can be measured, and no limits. `upload` is a name and content."""
    if (new.source == "rectangle") != (upload is None):
        raise BadInput("a rectangle needs no file" if upload else f"a part type from a {new.source} needs its file")
    name, data = (PureWindowsPath(upload[0]).name, upload[1]) if upload else (None, b"")
    surface = new.model_dump(include={"width_m", "height_m", "mesh_unit", "side", "unreachable"})
    values: dict[str, Any] = {"name": new.name, "description": new.description, "surface": surface | {"mesh": name}}
    values["excitation"] = {"kind": "self", "speed_hz": new.speed_hz} if new.speed_hz else {}
    if name is not None:
        check_files(_with_bands(values, [_THIRDS[0]]), {name: len(data)})

    with tempfile.TemporaryDirectory(prefix="eol-station-") as temporary:
        folder = Path(temporary)
        with by_name_alone(folder / name if name else None, folder / _SCANNED):
            if name:
                (folder / name).write_bytes(data)
            scan = load_scan(folder / name) if name and new.source == "scan" else None
            if scan:
                save_scanned_surface(folder / _SCANNED, scan)
                name, data = _SCANNED, (folder / _SCANNED).read_bytes()
                values["surface"]["mesh"] = name
                values["excitation"] = values["excitation"] or _excitation_of(scan)
            recipe = _with_bands(values, _measurable_thirds(new, values, scan))
            bench_problem(LoadedRecipe(recipe, "", folder / RECIPE_FILE))  # refuses a surface that cannot be used
    return library.create(_PREFACE + as_toml(recipe), by, {name: data} if name else {})


def _with_bands(values: dict[str, Any], thirds: list[int]) -> Recipe:
    bands = [{"third_octave_hz": nominal_centre_hz(number), "limit_db": UNSET_DB} for number in thirds]
    return check_values(values | {"erp": {"bands": bands}})


def _excitation_of(scan: Scan) -> dict[str, float]:
    """The scan's own lines where the shaker can play them, so that a model taught from scans also fits the bench."""
    if len(scan.lines_hz) < 3:
        return {}
    steps = np.round(scan.lines_hz / np.median(np.diff(scan.lines_hz)))
    spacing_hz = float(f"{scan.lines_hz[-1] / steps[-1]:.7g}")
    on_grid = spacing_hz >= 0.05 and np.allclose(scan.lines_hz, steps * spacing_hz, rtol=0, atol=0.1 * spacing_hz)
    return {"resolution_hz": spacing_hz} if on_grid else {}


def _measurable_thirds(new: NewPartType, values: dict[str, Any], scan: Scan | None) -> list[int]:
    usual_low_hz, usual_high_hz = (0.0, np.inf) if scan else USUAL_HZ
    low_hz, high_hz = new.low_hz or usual_low_hz, new.high_hz or usual_high_hz
    thirds, why = [], f"no third octave between {low_hz:g} and {high_hz:g} Hz holds a line of the excitation"
    for number in _THIRDS:
        edges_hz = band_edges_hz(number)
        if edges_hz[1] <= low_hz or edges_hz[0] > high_hz:
            continue
        recipe = _with_bands(values, [number])
        try:
            if len(recipe.excitation.lines_hz([edges_hz])):
                if scan:
                    scan_problem(LoadedRecipe(recipe, "", Path(RECIPE_FILE)), scan)
                thirds.append(number)
        except (BadInput, ValueError) as error:
            if not scan or edges_hz[0] <= scan.lines_hz[-1]:
                why = f"no third octave can be measured: {error}"
    if not thirds:
        raise BadInput(why)
    return thirds
