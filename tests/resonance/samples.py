"""The recordings that the manual's pages on resonance and Barkhausen noise name. None is from the simulator."""

import numpy as np
import soundfile

from tests.barkhausen.sounds import bursts
from tests.resonance.sounds import RATE_HZ, ring

BRACKET_HZ = np.array([1234.0, 3310.0, 3342.0, 6480.0, 10_720.0, 15_890.0])
PIN_HZ = np.array([2200.0, 6000.6, 11_600.6])  # at 120 mm
PINS_MM = {"pin1": 119.8, "pin2": 120.0, "pin3": 120.2, "pin": 120.05}


def write_recordings(folder):
    rings = {f"ring{n}": BRACKET_HZ * (1 + 0.001 * (n - 3)) for n in range(1, 6)} | {"bracket": BRACKET_HZ}
    rings |= {name: 1.01 * PIN_HZ * (120 / mm) ** 2 for name, mm in PINS_MM.items()}
    for seed, (name, hz) in enumerate(rings.items()):
        soundfile.write(folder / f"{name}.wav", ring(hz, volts=0.1, seed=seed).response_v, int(RATE_HZ), "PCM_16")
    for seed, name in enumerate(("master1", "master2", "master3", "shaft")):
        soundfile.write(folder / f"{name}.wav", bursts(seed, rate_hz=192_000), 192_000, "PCM_16")
