"""A gap under the probe. It weakens the noise as a harder steel would, but also the yoke's own flux in the coil."""

from collections.abc import Sequence

import numpy as np

from station.barkhausen.features import NAMES, Reading
from station.errors import NotTested

_CROSSINGS = 2  # the field crosses the gap to reach the walls, and their noise crosses it again
_MIN_FLUX_SHARE = 0.7
_TREND_REFERENCES = 8
_TREND_SD, _LEAST_TREND_DROP = 5.0, 0.08  # of the flux's logarithm, below the references' trend
_MAX_DROP_DB = 10.0
_RMS = NAMES.index("rms_db")


def gap_db(references: Sequence[Reading], reading: Reading, unseen_db: float) -> float:
    """How much noise a gap may have taken, or `unseen_db` without the flux. Raises NotTested for a plain lift-off."""
    volts, rms_db = np.array([(each.coupling_v, each.mean[_RMS]) for each in references]).T
    usual_v, sd, least_v = volts.min(), 0.0, _MIN_FLUX_SHARE * volts.min()
    if least_v and len(references) >= _TREND_REFERENCES:  # enough to tell how the flux goes with the noise
        design = np.column_stack([np.ones_like(rms_db), rms_db - rms_db.mean()])
        trend = np.linalg.lstsq(design, np.log(volts))[0]
        usual_v = np.exp(trend @ [1, reading.mean[_RMS].clip(rms_db.min(), rms_db.max()) - rms_db.mean()])
        sd = (np.log(volts) - design @ trend).std(ddof=2)
        least_v = max(least_v, usual_v * np.exp(-max(_TREND_SD * sd, _LEAST_TREND_DROP)))
    if reading.coupling_v < least_v:
        raise NotTested(
            f"the probe is lifted off: its coil sees {reading.coupling_v / usual_v:.0%} of the magnetising flux "
            "that it saw on the references"
        )
    if (drop_db := rms_db.min() - reading.mean[_RMS]) > _MAX_DROP_DB:
        raise NotTested(f"the noise is {drop_db:.0f} dB below every reference: is the probe lifted off?")
    if not least_v:
        return unseen_db
    # The references' own scatter of gaps is in the interval already.
    return _CROSSINGS * max(float(20 * np.log10(usual_v * np.exp(-sd) / reading.coupling_v)), 0.0)
