"""The blows in a recording, and whether a strike is fit to be used."""

import numpy as np
from scipy.fft import rfft
from scipy.linalg import solve_toeplitz

from drivers.arrays import Floats, Ints

AUDIBLE = 7.0  # a blow's height over the noise's standard deviation; noise alone stays below
FIRM = 20.0
FORCE_BOUNCE = 0.15  # a second blow of this share of the first is a double hit
SOUND_BOUNCE = 0.22  # more, since an echo looks the same
BLOW_S = 0.002  # contact, and the first wave's way through the part
APART_S = 0.1  # blows that are closer belong to one strike
_PREDICTORS = ((1, 64), (4, 32), (16, 16))  # samples averaged into one, and how many of those predict the next
_SHORTEST = 512  # samples of free ringing


class Spoilt(Exception):
    """The strike cannot be used. The message says why, in a few words."""


def free_ringing(response: Floats, force: Floats | None, rate_hz: float, limit: float, firm: bool = True) -> Floats:
    """The response from the end of the blow on.

    Without `firm` a blow that hardly stands out of the noise will do, as it must where none can be struck again.
    """
    if not all(np.isfinite(each).all() for each in (response, force) if each is not None):
        raise Spoilt("invalid samples")
    if len(response) < _SHORTEST:
        raise Spoilt("too short")
    sound = _news(response)
    if firm or not sound.any():
        _require_firm(sound, "silence")
    blows = sound if force is None else _pulses(force)
    if force is not None:
        _require_firm(blows, "no force signal")
    if _clipped(response, limit) or (force is not None and _at_limit(force, limit) > 1):
        raise Spoilt("clipping")
    first = _starts(blows, force is not None, BLOW_S * rate_hz)
    if len(first) > 1:
        raise Spoilt("double hit")
    start = max(_onset(sound, response), 0 if force is None else int(blows.argmax())) + round(BLOW_S * rate_hz / 2)
    if len(response) - start < _SHORTEST:
        raise Spoilt("too short")
    return response[start:]


def split(response: Floats, force: Floats | None, rate_hz: float, ring_s: float) -> list[slice]:
    """Each strike of a recording, from a little before its blow. If no blow stands out, the loudest is taken."""
    if len(response) < _SHORTEST:
        return [slice(None)]
    blows = _news(response) if force is None else _pulses(force)
    starts = _starts(blows, force is not None, APART_S * rate_hz)
    starts = np.maximum(
        (starts if len(starts) else np.array([_onset(blows, response)])) - round(2 * BLOW_S * rate_hz), 0
    )
    ends = np.minimum(np.append(starts[1:], len(response)), starts + round(ring_s * rate_hz))
    return [slice(start, end) for start, end in zip(starts, ends, strict=True)]


def looks_like_force(samples: Floats) -> bool:
    """A hammer pushes one way, while ringing swings both ways."""
    low, high = np.abs(np.array([samples.min(), samples.max()]) - np.median(samples))
    return bool(min(low, high) < 0.3 * max(low, high))


def louder_of_pair(left: Floats, right: Floats) -> Floats | None:
    """Of a stereo recording, if the other side is quiet or rings at the same frequencies."""
    sides = sorted((left, right), key=lambda side: float(np.diff(side).var()))  # differences leave out hum
    start = max(int(np.abs(np.diff(sides[1])).argmax()) - 4096, 0)
    weak, loud = (np.abs(rfft(np.diff(side[start : start + 2**16]), 2**16)) for side in sides)
    alike = weak @ loud > 0.5 * np.linalg.norm(weak) * np.linalg.norm(loud)
    return sides[1] if alike or weak.max() < 0.1 * loud.max() else None


def _pulses(force: Floats) -> Floats:
    return np.abs(force - np.median(force))


def _news(response: Floats) -> Floats:
    """What the samples before do not predict. Free ringing is predictable, so this is noise except at a blow.

    Low modes start too gently to show from one sample to the next, so coarser samples are tried too.
    """
    tries = []
    for stride, order in _PREDICTORS:
        coarse = response[: len(response) // stride * stride].reshape(-1, stride).mean(axis=1)
        news = np.repeat(_unpredicted(coarse - coarse.mean(), order), stride)
        if news.max() >= 2 * FIRM * _noise(news):
            return news
        tries.append(news)
    return max(tries, key=lambda news: news.max() / _noise(news))


def _unpredicted(signal: Floats, order: int) -> Floats:
    start = max(int(np.abs(signal).argmax()) - 4096, 0)
    loudest = signal[start : start + 32768]
    # Faded out, or the cut through a part that still rings would count as a blow.
    faded = loudest * np.minimum(np.linspace(4, 0, len(loudest)), 1) ** 2
    lags = np.array([faded[lag:] @ faded[: len(faded) - lag] for lag in range(order + 1)])
    if not lags[0] > 0:
        return np.zeros(len(signal))
    weights = solve_toeplitz(lags[:-1] + 1e-7 * lags[0] * np.eye(order)[0], lags[1:])
    news, swings = np.abs(np.convolve(signal, np.append(1, -weights))[: len(signal)]), np.abs(np.diff(signal, 2))
    # Nothing predicts the first samples. They are a blow if the part rings there already, but not if it only hums.
    if swings[: 4 * order].max() < SOUND_BOUNCE * swings.max():
        news[:order] = 0
    return news


def _noise(blows: Floats) -> float:
    return float(np.median(blows)) / 0.6745


def _onset(blows: Floats, response: Floats) -> int:
    """The highest blow or, if the noise hides it, the response's highest swing."""
    return int((blows if blows.max() > AUDIBLE * _noise(blows) else _pulses(response)).argmax())


def _require_firm(blows: Floats, absent: str) -> None:
    if not blows.max() > AUDIBLE * _noise(blows) or blows.max() == 0:
        raise Spoilt(absent)
    if blows.max() < FIRM * _noise(blows):
        raise Spoilt("weak hit")


def _starts(blows: Floats, of_force: bool, gap: float) -> Ints:
    share = FORCE_BOUNCE if of_force else SOUND_BOUNCE
    loud = np.flatnonzero(blows > max(share * blows.max(), AUDIBLE * _noise(blows)))
    return loud[np.diff(loud, prepend=-np.inf) > gap]


def _at_limit(samples: Floats, limit: float) -> int:
    """A file may be scaled to touch the limit."""
    return int(np.count_nonzero(np.abs(samples) >= 0.999 * limit))


def _clipped(response: Floats, limit: float) -> bool:
    """At the converter's limit, or flat-topped by an amplifier before it."""

    def flat(swing: Floats) -> bool:
        # The crest of a slow tone rounds to one value too, but has more samples just below it.
        top, near = (
            np.count_nonzero(swing == swing.max()),
            np.count_nonzero(swing > swing.max() - 0.015 * np.ptp(swing)),
        )
        return bool(top >= 5 and 2 * top > near)

    return _at_limit(response, limit) >= 3 or flat(response) or flat(-response)
