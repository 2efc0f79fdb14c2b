"""Units, nodes, elements and mode shapes of a universal file."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from drivers.arrays import Floats, Ints
from drivers.recorded.mesh import Mesh, Patches, require_part_sized
from drivers.recorded.scan import BadFile, Modes, require_few_values
from drivers.recorded.uff_datasets import Dataset

AREA_VECTORS = "Node area vectors"  # names the dataset 55 with which `station export` states a surface
_SHELLS = range(41, 97)  # element descriptors of membranes, plates and shells
_BEAMS = range(11, 33)  # these have three more numbers before their nodes
_NODES = (15, 2411)
_FRAMES = (18, 2420)  # datasets that define local coordinate systems
_MODAL_ANALYSES = (2, 3, 7)


@dataclass(frozen=True)
class Units:
    """One of the file's units, in SI."""

    length_m: float = 1.0
    force_n: float = 1.0


@dataclass(frozen=True, eq=False)
class Nodes:
    labels: Ints  # in the file's order
    positions_m: Floats
    local_axes: bool  # directions are along axes that differ from node to node

    def find(self, labels: Ints, user: str) -> Ints:
        order = np.argsort(self.labels)
        index = order[np.searchsorted(self.labels, labels, sorter=order).clip(max=len(order) - 1)]
        if len(unknown := labels[self.labels[index] != labels]):
            raise BadFile(f"{user} refer to node {unknown[0]}, which has no coordinates")
        return index

    def require_common_axes(self) -> None:
        if self.local_axes:
            raise BadFile("directions are in local coordinate systems; export them in the global one")


def read_units(datasets: list[Dataset]) -> Units | None:
    stated = {(d.fields["length"], d.fields["force"]) for d in datasets if d.kind == 164}
    if not stated:
        return None
    length, force = stated.pop()
    if stated or not (1e-12 < length < 1e12 and 1e-12 < force < 1e12):
        raise BadFile("the units (dataset 164) must be one system with positive factors")
    return Units(1 / length, 1 / force)


def require_geometry(datasets: list[Dataset]) -> None:
    if not any(dataset.kind in _NODES for dataset in datasets):
        raise BadFile("no geometry: the node coordinates (dataset 15 or 2411) are missing")


def read_nodes(datasets: list[Dataset], length_m: float) -> Nodes:
    require_geometry(datasets)
    has_frames = any(dataset.kind in _FRAMES for dataset in datasets)
    tables = []
    for dataset in (d for d in datasets if d.kind in _NODES):
        rows = dataset.rows(7)  # label, the systems of its coordinates and of its directions, colour, x, y, z
        if has_frames and dataset.kind == 15 and len(set(rows[:, 1])) > 1:
            raise BadFile("the nodes are in local coordinate systems; export them in the global one")
        tables.append(np.column_stack([dataset.labels(rows[:, 0]), rows[:, 4:], rows[:, 2]]))
    table = np.concatenate(tables)
    require_part_sized(table[:, 1:4] * length_m)

    # Some exports list the same nodes twice, in single and in double precision.
    _, first, same = np.unique(table[:, 0], return_index=True, return_inverse=True)
    moved = np.abs(table[:, 1:4] - table[first[same], 1:4]).max(axis=1) > 1e-4 * np.abs(table[:, 1:4]).max()
    if moved.any():
        raise BadFile(f"node {table[moved, 0][0]:.0f} is listed twice, at different places")
    table = table[np.sort(first)]
    return Nodes(table[:, 0].astype(np.int64), table[:, 1:4] * length_m, has_frames and np.ptp(table[:, 4]) > 0)


def read_elements(datasets: list[Dataset], nodes: Nodes) -> Mesh | None:
    """The surface elements, if there are any. Beams and solids are left out."""
    by_size: dict[int, dict[tuple[int, ...], tuple[int, ...]]] = defaultdict(dict)
    for dataset in (d for d in datasets if d.kind == 2412 and d.body):
        for labels in _shells(dataset):
            by_size[len(labels)][tuple(sorted(labels))] = labels  # an element listed twice counts once
    elements = [
        _around_edge(nodes.find(np.array(list(group.values())), "the elements"), nodes.positions_m)
        for group in by_size.values()
    ]
    return Mesh(nodes.positions_m, tuple(elements)) if elements else None


def read_area_vectors(datasets: list[Dataset], nodes: Nodes, length_m: float) -> Patches | None:
    """Each node's area times its normal, if the file states them."""
    stated = next((d for d in datasets if d.kind == 55 and d.fields["id1"] == AREA_VECTORS), None)
    if stated is None:
        return None
    labels, values = stated.at_nodes()
    areas_m2 = np.linalg.norm(values.real, axis=1)
    sound = values.shape[1] == 3 and np.isfinite(areas_m2).all() and areas_m2.all()
    if not (sound and np.array_equal(labels, nodes.labels)):
        raise stated.damaged("it must give each node an area, in the nodes' order")
    return Patches(nodes.positions_m, areas_m2 * length_m**2, values.real / areas_m2[:, None])


def read_mode_shapes(datasets: list[Dataset]) -> Modes:
    modal = [
        dataset.at_nodes()
        for dataset in datasets
        if dataset.kind in (55, 2414)
        and dataset.fields["analysis_type"] in _MODAL_ANALYSES
        and dataset.fields.get("dataset_location", 1) == 1
        and dataset.fields.get("data_ch", dataset.fields.get("data_characteristic")) in (2, 3)  # vectors
        and dataset.fields.get("spec_data_type", dataset.fields.get("result_type")) in (0, 1, 8, 11, 12)
    ]
    if not modal:
        raise BadFile("no mode shapes: expected a modal analysis with translations (dataset 55 or 2414)")
    nodes = read_nodes(datasets, (read_units(datasets) or Units()).length_m)
    nodes.require_common_axes()
    require_few_values(len(nodes.labels), 3 * len(modal))
    shapes = np.zeros((len(nodes.labels), 3, len(modal)))
    listed = np.zeros(len(nodes.labels), dtype=bool)
    for mode, (labels, values) in enumerate(modal):
        if values.shape[1] != 3 or not np.isfinite(values).all():
            raise BadFile(f"mode {mode + 1} holds NaN, or lacks one of its three translations")
        index = nodes.find(labels, "the mode shapes")
        # A complex mode is turned to the phase at which most of it is real.
        shapes[index, :, mode] = (values * np.exp(-0.5j * np.angle(np.sum(values**2)))).real
        listed[index] = True
    return Modes(nodes.positions_m[listed], shapes[listed])


def _shells(dataset: Dataset) -> Iterator[tuple[int, ...]]:
    """The node labels of each surface element. A record has six numbers, of which the last counts the nodes."""
    numbers, at = dataset.labels(dataset.rows(1)[:, 0]).tolist(), 0
    while at < len(numbers):
        number, descriptor, _, _, _, count = (numbers[at : at + 6] + [0] * 5)[:6]
        first = at + (9 if descriptor in _BEAMS else 6)
        at = first + count
        if not 0 < count <= (8 if descriptor in _SHELLS else 64) or at > len(numbers):
            raise dataset.damaged(f"element {number} lacks nodes, or has too many")
        labels = tuple(dict.fromkeys(numbers[first:at]))  # a quad with a repeated node is a triangle
        if descriptor in _SHELLS and len(labels) >= 3:
            yield labels


def _around_edge(elements: Ints, nodes_m: Floats) -> Ints:
    """The standard alternates corner and mid-side nodes, but some writers put the corners first."""
    if elements.shape[1] not in (6, 8):
        return elements
    woven = elements[:, np.arange(elements.shape[1]).reshape(2, -1).T.ravel()]
    as_listed, as_woven = (
        np.linalg.norm(nodes_m[ring] - nodes_m[np.roll(ring, 1, axis=1)], axis=2).sum(axis=1, keepdims=True)
        for ring in (elements, woven)
    )
    return np.where(as_woven < as_listed, woven, elements)
