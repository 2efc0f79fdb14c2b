"""A surface from another solver's table, whose modes are usually in ascending order in each row."""

import numpy as np

from drivers.arrays import Floats
from station.errors import BadInput
from station.resonance.surface import Surface, fit_surface

MAX_ERROR = 0.005  # of log frequency
_ROUNDS = 10


def surface_from_table(mm: Floats, hz: Floats, centre_mm: Floats, reach_mm: Floats) -> Surface:
    """From (parts, dimensions) and (parts, modes). Modes that cannot be followed through the table are left out."""
    log_hz = _untangled((mm - centre_mm) / reach_mm, np.log(hz))
    for _ in range(_ROUNDS):
        surface = fit_surface(mm, log_hz, centre_mm, reach_mm)
        ranks = surface.log_hz(mm).argsort(axis=1).argsort(axis=1)
        log_hz, before = np.take_along_axis(np.sort(log_hz, axis=1), ranks, axis=1), log_hz
        if np.array_equal(log_hz, before):
            break
    smooth = np.flatnonzero(surface.error_sd <= MAX_ERROR)
    if 2 * len(smooth) < hz.shape[1]:
        raise BadInput(
            f"the frequencies do not follow from the dimensions to within {100 * MAX_ERROR:g} %: "
            "does something else vary, or is the mesh too coarse?"
        )
    return surface.of_modes(smooth)


def _untangled(u: Floats, log_hz: Floats) -> Floats:
    """Where two modes cross, their distance has a kink. With the right sign in each row, it is a plane again."""
    design = np.column_stack([np.ones(len(u)), u])
    inverse, log_hz = np.linalg.pinv(design), log_hz.copy()
    for _ in range(_ROUNDS):
        order = np.argsort(log_hz.mean(axis=0))
        for pair in (pair for skip in (1, 2) for pair in zip(order, order[skip:], strict=False)):
            gap = log_hz[:, pair[1]] - log_hz[:, pair[0]]
            # Tried: the rows as they are, and a crossing where the trend of the squared gap says that it is narrow.
            trend = design @ (inverse @ gap**2)
            bend = u @ np.linalg.eigh(u.T * (gap**2 - (gap**2).mean()) @ u)[1][:, -1]
            cuts = [each > np.quantile(each, share) for each in (trend, bend) for share in (0.1, 0.3, 0.5, 0.7, 0.9)]
            signed = np.column_stack([gap, *(np.where(cut, 1, -1) * np.abs(gap) for cut in cuts)])
            for _ in range(20):
                signed[:, 1:] = np.copysign(gap[:, None], design @ (inverse @ signed[:, 1:]))
            errors = (signed - design @ (inverse @ signed)).std(axis=0)
            if errors.min() < 0.9 * errors[0]:
                swapped = np.flatnonzero(signed[:, errors.argmin()] * gap < 0)
                log_hz[np.ix_(swapped, pair)] = log_hz[np.ix_(swapped, pair[::-1])]
    return log_hz
