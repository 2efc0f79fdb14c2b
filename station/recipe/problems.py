"""The estimator's problem, for a recipe on the bench or with a recorded scan."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from drivers.arrays import Complexes, Floats
from drivers.recorded import BadFile, Scan, read_scan
from station.erp.problem import Band, Problem
from station.erp.surface import Surface
from station.errors import BadInput
from station.recipe.loading import LoadedRecipe
from station.recipe.schema import Recipe
from station.recipe.surfaces import hidden, make_surface, recipe_surface

SILENT = 1e-30  # m/s; far below any sensor's noise
LEAST_GLANCES_ACROSS = 2  # with fewer there is no sweep, and a loose patch of any size could pass
EVEN_SHARE = 0.8  # lines on a grid with at least this share of single steps are an even grid with gaps


def load_scan(path: str | Path) -> Scan:
    try:
        return read_scan(path)
    except BadFile as error:
        raise BadInput(str(error)) from error


def bench_problem(loaded: LoadedRecipe) -> Problem:
    recipe = loaded.recipe
    try:
        lines_hz = recipe.excitation.lines_hz((band.low_hz, band.high_hz) for band in recipe.require_erp().limits)
    except ValueError as error:
        raise BadInput(f"excitation: {error}") from error
    for band in recipe.require_erp().limits:
        if not len(lines_hz[band.lines(lines_hz)]):
            spacing_hz = recipe.excitation.line_spacing_hz
            raise BadInput(f"{_name(band)} holds none of the excitation's lines, which are {spacing_hz:g} Hz apart")
    problem = _problem(recipe, recipe_surface(loaded), lines_hz)
    return replace(problem, placement_sd_m=recipe.surface.placement_sd_m)


def scan_problem(loaded: LoadedRecipe, scan: Scan) -> Problem:
    """The surface is the scan's, node for node, and the lines are those of its lines that lie in a band."""
    recipe = loaded.recipe
    if scan.rms and recipe.require_erp().amplitude != "rms":
        raise BadInput('the scan is labelled RMS, and would read 3 dB too quiet: set erp.amplitude = "rms"')
    out_of_reach = hidden(scan.patches.nodes_m, recipe.surface.unreachable)
    if scan.ends_early and not out_of_reach[~scan.measured].all():
        raise BadInput(
            f"the scan seems truncated: its last {(~scan.measured).sum()} node(s) have no data. If "
            "they were skipped on purpose, cover them with a [[surface.unreachable]] region in the recipe"
        )
    surface = make_surface(scan.patches, scan.measured & ~out_of_reach)

    sounding = np.abs(scan.velocity).max(axis=0, where=surface.reachable[:, None], initial=0) > SILENT
    if not sounding.any():
        raise BadInput("the scan is silent: every value is zero")
    used = np.zeros(len(scan.lines_hz), dtype=bool)
    grid = _even_grid(scan.lines_hz)
    for band in recipe.require_erp().limits:
        _require_covered(band, scan.lines_hz, grid)
        if not sounding[band.lines(scan.lines_hz)].any():
            raise BadInput(f"the scan is silent in {_name(band)}: every value there is zero")
        used[band.lines(scan.lines_hz)] = True
    if recipe.require_erp().quantity == "radiated" and (
        not scan.phased or _only_magnitudes(scan.velocity[np.ix_(surface.reachable, used)])
    ):
        raise BadInput(
            "the scan holds magnitudes with no phase, and radiated power depends on what cancels: export complex "
            'values against a phase reference, or set erp.quantity = "erp"'
        )
    return _problem(recipe, surface, scan.lines_hz[used])


def scan_spectra(recipe: Recipe, scan: Scan, lines_hz: Floats) -> tuple[Complexes, Floats | None]:
    """Velocity and noise variance (nodes, lines) on some of the scan's lines, as a bench gives them."""
    scale = recipe.excitation.reference_amplitude if scan.transfer else 1.0
    if recipe.require_erp().amplitude == "rms" and recipe.excitation.self_excited:
        scale *= math.sqrt(2)
    lines = np.searchsorted(scan.lines_hz, lines_hz)
    return scale * scan.velocity[:, lines], None if scan.noise_var is None else scale**2 * scan.noise_var[:, lines]


def _problem(recipe: Recipe, surface: Surface, lines_hz: Floats) -> Problem:
    erp = recipe.require_erp()
    if (erp.sweep_pitch_m or 0) > (most_m := math.sqrt(surface.area_m2) / LEAST_GLANCES_ACROSS):
        raise BadInput(f"erp.sweep_pitch_m is in metres, and leaves this surface unswept; use less than {most_m:.2g}")
    # A driven part's velocity is RMS if the reference amplitude is. A running part has no such reference:
    # the bench gives its peak values, and `scan_spectra` makes a scan's the same.
    mean_square = 1.0 if erp.amplitude == "rms" and not recipe.excitation.self_excited else 0.5
    return Problem(
        surface=surface,
        lines_hz=lines_hz,
        bands=erp.judged,
        quantity=erp.quantity,
        weighting=erp.weighting,
        power_factor=mean_square * erp.air_density_kg_m3 * erp.sound_speed_m_s,
        consumer_risk=erp.consumer_risk,
        producer_risk=erp.producer_risk,
        max_points=erp.max_points,
        gauge_sd_db=erp.gauge_sd_db,
        sweep_pitch_m=erp.sweep_pitch_m,
        max_unusualness=erp.max_unusualness,
        paper=erp.paper.method if erp.paper else None,
    )


def _only_magnitudes(velocity: Complexes) -> bool:
    """Whether all nodes are exactly in phase on every line, as only a rigid piston truly is."""
    in_phase = np.allclose(np.abs(velocity.sum(axis=0)), np.abs(velocity).sum(axis=0), rtol=1e-10, atol=0)
    return in_phase and not np.allclose(velocity, velocity[0], rtol=1e-4, atol=0)


def _even_grid(lines_hz: Floats) -> tuple[float, Floats] | None:
    """The spacing and each line's number on the grid; None for irregular lines."""
    if len(lines_hz) < 3:
        return None
    gaps_hz = np.diff(lines_hz)
    steps = np.round(gaps_hz / np.median(gaps_hz))
    numbers = np.r_[0, np.cumsum(steps)]
    spacing_hz = (lines_hz[-1] - lines_hz[0]) / numbers[-1]
    # Files round their frequencies, and the longer the run of lines, the less it can be chance.
    slack_hz = (0.1 if len(lines_hz) > 10 else 0.01) * spacing_hz
    on_grid = np.abs(lines_hz - lines_hz[0] - numbers * spacing_hz).max() <= slack_hz
    return (spacing_hz, numbers) if on_grid and np.mean(steps == 1) >= EVEN_SHARE else None


def _require_covered(band: Band, lines_hz: Floats, grid: tuple[float, Floats] | None) -> None:
    extent = f"the scan has {len(lines_hz)} line(s) from {lines_hz[0]:g} to {lines_hz[-1]:g} Hz"
    if not len(lines_hz[band.lines(lines_hz)]):
        raise BadInput(f"{_name(band)} lies outside the data: {extent}, and none in the band")
    if grid is None:
        return
    spacing_hz, numbers = grid
    # A line that rounding puts a hair below an edge is on that edge; 0 Hz is never needed.
    low, high = ((hz - lines_hz[0]) / spacing_hz - 1e-3 for hz in (max(band.low_hz, spacing_hz / 100), band.high_hz))
    first, end = math.ceil(low), math.ceil(high)
    present = numbers[(numbers >= first) & (numbers < end)]
    if len(present) < end - first:
        missing = np.setdiff1d(first + np.arange(len(present) + 1), present)[0]
        raise BadInput(
            f"{_name(band)} lies partly outside the data: {extent}, {spacing_hz:g} Hz apart, "
            f"but none at {lines_hz[0] + missing * spacing_hz:g} Hz"
        )


def _name(band: Band) -> str:
    return f"the band {band.low_hz:g} to {band.high_hz:g} Hz"
