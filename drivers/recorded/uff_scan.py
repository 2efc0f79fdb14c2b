"""A scan from the datasets of a universal file."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from drivers.arrays import Bools, Complexes, Floats, Ints
from drivers.recorded.mesh import share_elements, span_points
from drivers.recorded.scan import BadFile, Scan, require_few_values, require_finite
from drivers.recorded.uff_datasets import COMPLEX, Dataset
from drivers.recorded.uff_geometry import (
    Nodes,
    Units,
    read_area_vectors,
    read_elements,
    read_nodes,
    read_units,
    require_geometry,
)
from drivers.recorded.uff_selection import QUANTITIES, Kind, select_motion
from drivers.recorded.units import is_rms, motion_unit, seems_not_si

_FORCES = (9, 13)  # quantity codes


@dataclass(frozen=True, eq=False)
class _Channels:
    """One row for each node and axis that has data, in SI units."""

    nodes: Ints  # (channels,)
    axes: Ints  # (channels,) 0 to 2 for x to z
    lines_hz: Floats
    values: Complexes  # (channels, lines)
    doubts: tuple[str, ...] = ()


def read_uff_scan(datasets: list[Dataset]) -> Scan:
    require_geometry(datasets)
    kind, chosen = select_motion(datasets)
    units = read_units(datasets)
    nodes = read_nodes(datasets, (units or Units()).length_m)
    require_few_values(len(nodes.labels), chosen[0].fields.get("num_pts", len(chosen)))
    channels = _from_55(chosen, nodes, units) if kind.dataset == 55 else _from_58(chosen, kind, nodes, units)

    if not np.isfinite(channels.lines_hz).all():
        raise BadFile("a frequency is NaN or infinite")
    lines = np.argsort(channels.lines_hz)
    lines = lines[channels.lines_hz[lines] > 0]  # nothing radiates at 0 Hz, and nothing can be integrated there
    lines_hz = channels.lines_hz[lines].round(9)
    if not len(lines_hz) or not np.diff(lines_hz).all():
        raise BadFile("the frequencies must be above 0 Hz and differ from each other")

    if mesh := read_elements(datasets, nodes):
        patches = share_elements(mesh)
    elif stated := read_area_vectors(datasets, nodes, (units or Units()).length_m):
        patches = stated
    else:
        patches = span_points(nodes.positions_m, "export the surface elements (dataset 2412) too")
    measured = np.isin(np.arange(len(nodes.labels)), channels.nodes)
    keep = patches.areas_m2 > 0
    if not measured[keep].any():
        raise BadFile("no node of the surface elements has data")

    weights = _normal_weights(channels, nodes, patches.normals)
    to_nodes = csr_array((weights, (channels.nodes, np.arange(len(weights)))), shape=(len(keep), len(weights)))
    velocity, doubts = to_nodes[np.flatnonzero(keep)] @ channels.values, channels.doubts
    del channels  # a scan may take gigabytes, so only two copies of it are held at a time
    velocity = velocity.take(lines, axis=1)
    require_finite(velocity, nodes.labels[keep], lines_hz)
    velocity *= kind.quantity.to_velocity(lines_hz)
    return Scan(
        patches[keep],
        measured[keep],
        lines_hz,
        velocity,
        transfer=kind.transfer,
        ends_early=kind.dataset == 58 and _ends_early(measured[keep], nodes.labels[keep]),
        doubts=doubts,
        phased=all(each.fields["data_type" if kind.dataset == 55 else "ord_data_type"] in COMPLEX for each in chosen),
        rms=not kind.transfer and is_rms(chosen[0].fields.get("ordinate_axis_units_lab", "")),
    )


def _from_55(datasets: list[Dataset], nodes: Nodes, units: Units | None) -> _Channels:
    """Each dataset is one line at every node."""
    columns: dict[float, Complexes] = {}
    first = np.sort(datasets[0].at_nodes()[0])
    if not np.diff(first).all():
        raise datasets[0].damaged("it lists a node twice")
    for dataset in datasets:
        labels, values = dataset.at_nodes()
        order, line_hz = np.argsort(labels), dataset.fields["freq"]
        if (
            not np.array_equal(labels[order], first)
            or dataset.fields["n_data_per_node"] != datasets[0].fields["n_data_per_node"]
        ):
            raise dataset.damaged(f"its nodes at {line_hz:g} Hz are not those at {datasets[0].fields['freq']:g} Hz")
        columns[line_hz] = _one_of(columns.get(line_hz), values[order], f"{line_hz:g} Hz")
    cube = np.stack(list(columns.values()), axis=2)
    # The format has room for three directions, and a single laser fills only one.
    filled = np.flatnonzero(cube.any(axis=(0, 2)))
    axes = filled if len(filled) == 1 else np.arange(cube.shape[1])
    return _Channels(
        np.repeat(nodes.find(first, "the data"), len(axes)),
        np.tile(axes, len(first)),
        np.array(list(columns)),
        _scaled(cube[:, axes].reshape(-1, len(columns)), (units or Units()).length_m),
    )


def _from_58(datasets: list[Dataset], kind: Kind, nodes: Nodes, units: Units | None) -> _Channels:
    """Each dataset is every line at one node, in one direction."""
    rows: dict[tuple[int, int], int] = {}  # by node label and axis
    doubts = set()
    lines_hz = datasets[0].function()[0]
    table = np.empty((len(datasets), len(lines_hz)), dtype=np.complex128)
    for dataset in datasets:
        label, direction = dataset.fields["rsp_node"], dataset.fields["rsp_dir"]
        own_hz, values = dataset.function()
        if own_hz.shape != lines_hz.shape or (np.abs(own_hz - lines_hz) > 1e-5 * np.abs(lines_hz)).any():
            raise BadFile(f"node {label} has other frequencies than node {datasets[0].fields['rsp_node']}")
        scale, doubt = _si_scale(dataset.fields, kind, units)
        doubts.add(doubt)
        channel = (label, (abs(direction) - 1) % 3)  # a scalar, direction 0, is taken as z
        values = _scaled(values, math.copysign(scale, direction))
        known = table[rows[channel]] if channel in rows else None
        table[rows.setdefault(channel, len(rows))] = _one_of(known, values, f"node {label}")
    labels, axes = np.array(list(rows)).T
    return _Channels(nodes.find(labels, "the data"), axes, lines_hz, table[: len(rows)], tuple(sorted(doubts - {""})))


def _scaled(values: Complexes, factor: float) -> Complexes:
    with np.errstate(all="ignore"):  # NaN and infinity are reported later, with their node
        return values * factor


def _one_of(known: Complexes | None, values: Complexes, where: str) -> Complexes:
    """Two functions with the same codes must be the same, unless one is the other's autopower."""
    if known is None:
        return values
    with np.errstate(all="ignore"):
        for motion, other in ((known, values), (values, known)):
            if any(np.allclose(other, twin, rtol=1e-4, atol=0, equal_nan=True) for twin in (motion, abs(motion) ** 2)):
                return motion
    raise BadFile(f"{where} has several different functions of one kind; export one measurement and one reference")


def _si_scale(fields: dict[str, Any], kind: Kind, units: Units | None) -> tuple[float, str]:
    """The factor to SI, and a doubt if the function's own label is unknown or disagrees with dataset 164."""
    system = units or Units()
    motion, reference, doubt = system.length_m, 1.0, ""
    if kind.transfer and fields["orddenom_spec_data_type"] in _FORCES:
        reference = system.force_n
    elif kind.transfer and fields["orddenom_spec_data_type"] in QUANTITIES:
        reference = system.length_m

    label = fields["ordinate_axis_units_lab"]
    if re.search(r"\bdB", f"{label} {fields['ordinate_axis_lab']}", re.IGNORECASE):
        raise BadFile(f"node {fields['rsp_node']} is labelled in decibels; export linear values")
    quantity, labelled, per = (known := motion_unit(label)) or (kind.quantity, motion, None)
    if not known and seems_not_si(label):
        doubt = f"the scan's unit {label!r} is not known; export it in a unit such as m/s"
    elif quantity != kind.quantity:
        doubt = f"the scan's code says {kind.quantity.name.lower()}, but its label says {label!r}"
    elif not math.isclose(labelled, motion, rel_tol=1e-3):
        if units:
            doubt = f"the scan's units (dataset 164) disagree with its label {label!r}"
        if motion == 1:  # SI is what a writer states by default; anything else was meant
            motion = labelled
    if kind.transfer and per and not units:
        reference = per
    return motion / reference, doubt


def _normal_weights(channels: _Channels, nodes: Nodes, normals: Floats) -> Floats:
    """What each channel adds to its node's normal velocity."""
    counts = np.bincount(channels.nodes)[channels.nodes]
    along = normals[channels.nodes, channels.axes]
    if counts.max() == 1:
        # On a box, each face has its own axis, and half of them point inwards.
        return np.where((along < 0) & (np.ptp(channels.axes) > 0), -1.0, 1.0)
    if counts.min() < 3:
        label = nodes.labels[channels.nodes[counts.argmin()]]
        raise BadFile(
            f"node {label} has {counts.min()} direction(s), but a scan needs one at every node or three at "
            "every node; is the file truncated?"
        )
    nodes.require_common_axes()
    return along


def _ends_early(measured: Bools, labels: Ints) -> bool:
    count = int(measured.sum())
    return count < len(measured) and bool(measured[:count].all() or measured[np.argsort(labels)][:count].all())
