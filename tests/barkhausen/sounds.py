"""Barkhausen noise that owes nothing to the simulator: white noise under Gaussian windows."""

import numpy as np

RATE_HZ = 96_000


def bursts(
    seed,
    hz=50.0,
    seconds=0.5,
    volts=0.1,
    falling=1.0,
    peaks=((0.6, 0.1, 1.0),),
    quiet_s=(0, 0),
    flux_v=0.0,
    rate_hz=RATE_HZ,
):
    """The pickup and the excitation. Each peak has its place and width in the packet, and its height."""
    rng, times_s = np.random.default_rng(seed), np.arange(round(seconds * rate_hz)) / rate_hz
    turns = hz * times_s + rng.random()
    packet, place = np.divmod(2 * turns + 0.5, 1)
    window = sum(height * np.exp(-0.5 * ((place - centre) / width) ** 2) for centre, width, height in peaks)
    on = (quiet_s[0] <= times_s) & (times_s <= seconds - quiet_s[1])
    noise, floor = rng.standard_normal((2, len(times_s)))
    pickup_v = volts * np.where(packet % 2, falling, 1) * window * noise + flux_v * np.cos(2 * np.pi * turns)
    return np.column_stack([on * pickup_v + 0.002 * floor + 0.05, 0.5 * on * np.sin(2 * np.pi * turns)])
