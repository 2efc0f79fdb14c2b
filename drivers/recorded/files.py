"""Hands a scan, a mesh or mode shapes to the reader for the file's format."""

from pathlib import Path

import numpy as np

from drivers.recorded import uff_datasets, uff_geometry
from drivers.recorded.cad import read_cad
from drivers.recorded.contents import MAX_FILE_BYTES, contents, text_lines
from drivers.recorded.mesh import Mesh
from drivers.recorded.scan import BadFile, Modes, Scan
from drivers.recorded.table import read_table
from drivers.recorded.uff_scan import read_uff_scan
from drivers.recorded.units import LENGTH_M
from drivers.recorded.workbook import is_workbook, worksheet

CAD_SUFFIXES = (".stl", ".obj")
MAX_CAD_BYTES = 200 * 10**6


def read_scan(path: str | Path) -> Scan:
    """A universal file, a CSV table or a workbook, told apart by content."""
    with contents(path) as data:
        if uff_datasets.OPENING.match(data) or Path(path).suffix.lower() in (".uff", ".unv"):
            return read_uff_scan(uff_datasets.split(data))
        if is_workbook(data):
            return read_table("\t".join(" ".join(cell.split()) for cell in row) + "\n" for row in worksheet(data))
        return read_table(text_lines(data))


def read_modes(path: str | Path) -> Modes:
    """Finite-element mode shapes from a universal file."""
    with contents(path) as data:
        return uff_geometry.read_mode_shapes(uff_datasets.split(data))


def read_mesh(path: str | Path, unit: str | None = None) -> Mesh:
    """A surface from an STL, OBJ or universal file. `unit` is for a file that states none."""
    suffix = Path(path).suffix.lower()
    with contents(path, MAX_CAD_BYTES if suffix in CAD_SUFFIXES else MAX_FILE_BYTES) as data:
        if suffix in CAD_SUFFIXES:
            if unit is None:
                raise BadFile('STL and OBJ files state no unit: set mesh_unit, such as "mm"')
            return read_cad(data, suffix[1:], LENGTH_M[unit])
        if not uff_datasets.OPENING.match(data):
            raise BadFile("a mesh must be an .stl, .obj or universal file (UFF)")
        datasets = uff_datasets.split(data)
        units = uff_geometry.read_units(datasets) or uff_geometry.Units(LENGTH_M[unit or "m"])
        if unit and not np.isclose(units.length_m, LENGTH_M[unit]):
            raise BadFile(f"the file's own unit is {units.length_m:g} m, but mesh_unit is {unit!r}")
        if mesh := uff_geometry.read_elements(datasets, uff_geometry.read_nodes(datasets, units.length_m)):
            return mesh
        raise BadFile("no surface elements: dataset 2412 with triangles or quadrilaterals is missing")
