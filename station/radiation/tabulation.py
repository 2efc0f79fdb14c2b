"""From a way to solve one frequency to a `Radiation` for all lines: which to solve, and what to keep."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array
from scipy.special import spherical_jn

from drivers.arrays import Floats
from station.radiation.matrix import Radiation, Unsuitable, blend

Progress = Callable[[int, int], None]  # the frequencies that are solved, and how many are planned

MAX_RANK = 1000
NEGLIGIBLE = 1e-7  # a radiation efficiency, against the best on its line
STEP = 1.2  # between anchors, in radians across the part
RATIO = 1.4  # between anchors at most, where the part is small against the wavelength
ROUGH = 0.03  # an anchor that the others predict worse than this gets nearer neighbours
MULTIPOLES = 5  # the first anchors interpolate fields that cancel up to this order...
MULTIPOLE_ERROR, QUIETEST = 0.02, 1e-5  # ...to this share of their power, down to this share of a monopole's
NODES_PER_WAVELENGTH = 3
PROBES = 8


def require_resolved(areas_m2: Floats, top_hz: float, sound_speed_m_s: float) -> None:
    """A node radiates as a point, so it must be small against the wavelength in air."""
    pitch_m, most_m = np.sqrt(areas_m2.max()), sound_speed_m_s / top_hz / NODES_PER_WAVELENGTH
    if pitch_m > most_m:
        raise Unsuitable(
            f"nodes up to {1e3 * pitch_m:.3g} mm apart are too coarse for sound of {top_hz:g} Hz, which needs "
            f"{1e3 * most_m:.3g} mm: lower surface.node_pitch_m, scan more finely, or drop the top bands"
        )


def require_rank(rank: int) -> None:
    if rank > MAX_RANK:
        raise Unsuitable(
            f"the part is so many wavelengths across that it has over {MAX_RANK} ways to radiate: drop the top "
            "bands, or judge ERP, which is close to the radiated power well above coincidence"
        )


def tabulate(
    sources: Floats | csr_array,
    coupling: Callable[[float], Floats],
    areas_m2: Floats,
    lines_hz: Floats,
    crossing_s: float,
    progress: Progress | None,
) -> Radiation:
    """R = sources · coupling(hz) · sourcesᵀ, with `sources` (nodes, n). Sound takes `crossing_s` to cross the part."""
    # In shapes that are orthonormal over the surface, R's eigenvalues are radiation efficiencies.
    gram = sources.T @ (sources / areas_m2[:, None])
    sizes, axes = _leading(gram if isinstance(gram, np.ndarray) else gram.toarray(), 1e-13)
    into = axes * sizes

    solved: dict[int, Floats] = {}
    wanted = _first_anchors(lines_hz, crossing_s)
    while wanted:
        planned = len(solved) + len(wanted)
        for line in wanted:
            if progress:
                progress(len(solved), planned)
            roots, modes = _leading(into.T @ coupling(float(lines_hz[line])) @ into, NEGLIGIBLE)
            solved[line] = modes * roots
        solved = dict(sorted(solved.items()))
        wanted = _further_anchors(lines_hz, solved)
    if progress:
        progress(len(solved), len(solved))

    alike = np.hstack([factor / np.linalg.norm(factor[:, 0]) for factor in solved.values()])
    _, shared = _leading(alike @ alike.T, NEGLIGIBLE)
    require_rank(shared.shape[1])
    basis = sources @ (axes / sizes @ shared)
    return Radiation.of(basis, lines_hz[list(solved)], [shared.T @ factor for factor in solved.values()])


def _leading(matrix: Floats, least: float) -> tuple[Floats, Floats]:
    """The roots of the eigenvalues down to `least` of the greatest, descending, and their vectors."""
    values, vectors = np.linalg.eigh(matrix)
    keep = np.flatnonzero(values > least * values[-1])[::-1]
    return np.sqrt(values[keep]), vectors[:, keep]


def _first_anchors(lines_hz: Floats, crossing_s: float) -> list[int]:
    """Even steps, and more where those would miss a field that mostly cancels: in a narrow band, or beside a gap."""
    lines, step_hz = [0], STEP / (2 * np.pi * crossing_s)
    while lines[-1] < len(lines_hz) - 1:
        last_hz = lines_hz[lines[-1]]
        furthest = int(np.searchsorted(lines_hz, min(last_hz + step_hz, RATIO * last_hz), side="right")) - 1
        lines.append(max(furthest, lines[-1] + 1))

    # What a body of this size radiates through all the multipoles above each order.
    orders = np.arange(MULTIPOLES)[:, None]
    above = 1 - np.cumsum((2 * orders + 1) * spherical_jn(orders, np.pi * crossing_s * lines_hz) ** 2, axis=0)
    while True:
        found = (above * lines_hz**2)[:, lines] @ blend(lines_hz[lines], lines_hz) / lines_hz**2
        errors = (np.abs(found - above) / (above + QUIETEST)).max(0)
        if errors.max() <= MULTIPOLE_ERROR:
            return lines
        lines = sorted([*lines, int(errors.argmax())])


def _further_anchors(lines_hz: Floats, solved: dict[int, Floats]) -> list[int]:
    """Lines beside the anchors where R is not smooth, as at the resonance of a cavity that is open to the air."""
    lines = list(solved)
    anchors_hz = lines_hz[lines]
    probes = np.random.default_rng(0).standard_normal((len(solved[0]), PROBES))
    probed = np.array([(factor @ (factor.T @ probes)).ravel() for factor in solved.values()])
    rough = set()
    for anchor in range(1, len(lines) - 1):
        predicted = blend(np.delete(anchors_hz, anchor), anchors_hz[[anchor]]).T @ np.delete(probed, anchor, axis=0)
        if np.linalg.norm(predicted - probed[anchor]) > ROUGH * np.linalg.norm(probed[anchor]):
            rough.add(lines[anchor])
    gaps = [gap for gap in pairwise(lines) if len(lines) < 3 or rough.intersection(gap)]
    return [(low + high) // 2 for low, high in gaps if high - low > 1]
