"""Recordings in place of the bench: what the Barkhausen and resonance steps have in common."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np

from drivers.arrays import Floats
from drivers.recorded import BadFile
from drivers.recorded.waveform import Waveform, read_waveform
from station.cycle.job import Cycle, Step
from station.cycle.known import Known
from station.cycle.procedure import Learnt, Procedure
from station.cycle.verdict import Findings
from station.errors import BadInput

T = TypeVar("T")


@dataclass(frozen=True)
class Channels:
    """How to read a recording. What is None is found from the file."""

    signal: str | None = None  # the microphone, or the pickup coil
    excitation: str | None = None  # the hammer, or the magnetiser
    rate_hz: float | None = None


@dataclass(frozen=True, eq=False)
class Signals:
    """A file's channels, sorted by what the user said of them."""

    waveform: Waveform
    signal: Floats | None
    excitation: Floats | None
    unnamed: list[Floats]  # without those that are empty, and mono saved as stereo counts once


class Recordable(Procedure, Protocol):
    def recorded_step(self, path: Path, channels: Channels) -> Step: ...

    def learn_recordings(self, files: Iterable[tuple[str, Path]], channels: Channels, known: Known) -> Learnt:
        """From each reference's serial and file. It blocks."""


@dataclass(frozen=True)
class RecordedStep:
    """A recording is of a real part, so a model from the simulator cannot pass it."""

    procedure: Procedure
    step: Step

    async def run(self, cycle: Cycle) -> Findings:
        found = await self.step.run(cycle)
        if not self.procedure.model.simulated:
            return found
        cycle.notes.append(doubt := f"the {found.step} model was taught on the simulator: teach it on recordings")
        return replace(found, doubts=(*found.doubts, doubt))


def read_signals(path: Path, channels: Channels, use: Callable[[Signals], T]) -> T:
    """What `use` makes of the file. It may raise `BadFile`."""
    try:
        waveform = read_waveform(path, channels.rate_hz)
    except BadFile as error:
        raise BadInput(str(error)) from error
    try:
        return use(_sorted(waveform, channels))
    except BadFile as error:
        raise BadInput(f"{path}: {error}") from error


def _sorted(waveform: Waveform, channels: Channels) -> Signals:
    signal, excitation = (waveform.channel(name) if name else None for name in (channels.signal, channels.excitation))
    if signal is not None and signal is excitation:
        raise BadFile("the signal and the excitation must be different channels")
    rest = [samples for samples in waveform.channels.values() if samples is not signal and samples is not excitation]
    rest = [samples for samples in rest if np.ptp(samples)] or rest
    if all(np.array_equal(samples, rest[0]) for samples in rest[1:]):
        rest = rest[:1]
    return Signals(waveform, signal, excitation, rest)
