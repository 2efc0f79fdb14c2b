"""Every command, REST route, HMI page and PLC exchange, on a usual input and on one ten times as large."""

import argparse
import secrets
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.interfaces import commands, pages, plc, routes
from benchmarks.interfaces.meter import Failed, Meter, Timing
from benchmarks.interfaces.plant import Plant
from benchmarks.interfaces.running import Station, running
from benchmarks.report import Figures, table

USUAL = {
    "clients": 4,  # connected at once
    "cycles": 3000,  # stored
    "entries": 4000,  # of the audit log
    "lines": 50,  # of a scan
    "marks": 6,  # of an alignment
    "nodes": 2000,  # of a mesh or a scan
    "parts": 5,  # scans, recordings, or cycles with raw spectra
    "readings": 45,  # of a gauge study
    "recipes": 5,
    "revisions": 10,  # of one recipe
    "rows": 300,  # of a table
    "samples": 400_000,  # of a Barkhausen recording
    "strikes": 3,  # in a resonance recording
    "users": 20,  # and as many tokens
}
QUICK = USUAL | {"cycles": 1000, "lines": 20, "nodes": 500, "samples": 200_000}
FLOOR_S = 0.01  # a shorter call counts as this long, or one hiccup would pass for growth

SERVED: dict[str, Callable[[Station, Meter], None]] = {
    **{f"routes/{group}": partial(routes.time_routes, group) for group in routes.GROUPS},
    "pages": pages.time_pages,
    **{f"plc/{name}": partial(plc.time_exchanges, name) for name in plc.LINKS},
}
GROUPS = (*(f"commands/{group}" for group in commands.GROUPS), *SERVED)


@dataclass(frozen=True)
class Pair:
    small: Timing
    large: Timing

    @property
    def time_growth(self) -> float:
        return max(self.large.seconds, FLOOR_S) / max(self.small.seconds, FLOOR_S)

    @property
    def memory_growth(self) -> float:
        """A process may end before the first look at it."""
        return self.large.peak_mb / self.small.peak_mb if self.small.peak_mb else 1.0


def run(options: argparse.Namespace) -> Figures:
    groups = [group for group in GROUPS if group.startswith(tuple(options.only or GROUPS))]
    if not groups:
        raise SystemExit(f"--only takes the beginnings of {', '.join(GROUPS)}")
    sizes, seed = QUICK if options.quick else USUAL, options.seed or 1 + secrets.randbelow(10**6)
    print(f"Seed {seed}\n", flush=True)
    small, large = (_time(groups, {size: scale * n for size, n in sizes.items()}, seed) for scale in (1, 10))
    kinds: dict[str, list[Pair]] = defaultdict(list)
    for group in groups:
        kinds[group.partition("/")[0]] += map(Pair, small[group], large[group])
    for kind, pairs in kinds.items():
        _show(kind, pairs, sizes)
    table(("Not timed", "Why"), list((commands.NOT_TIMED | routes.NOT_TIMED).items()))
    return {"seed": seed, **_figures(kinds)}


def _time(groups: list[str], sizes: dict[str, int], seed: int) -> dict[str, list[Timing]]:
    """A failure ends its group, and the run once the other groups have had their turn."""
    timings: dict[str, list[Timing]] = {}
    failures = []
    with TemporaryDirectory() as folder, ExitStack() as stack:
        plant, meter, station = Plant(Path(folder), sizes, seed), Meter(), None
        for group in groups:
            meter.timings = timings[group] = []
            try:
                if group in SERVED:
                    station = station or stack.enter_context(running(plant, meter))
                    SERVED[group](station, meter)
                else:
                    commands.time_commands(group.partition("/")[2], plant, meter)
            except (Failed, TimeoutError) as failure:
                print(f"FAILED in {group}: {failure!r}", file=sys.stderr, flush=True)
                failures.append(group)
                stack.close()  # the station may be left in any state
                station = None
    if failures:
        raise SystemExit(f"failed: {', '.join(failures)}")
    return timings


def _show(kind: str, pairs: list[Pair], sizes: dict[str, int]) -> None:
    rows = [
        (
            pair.small.name,
            f"{sizes[pair.small.size]} {pair.small.size}" if pair.small.size else "",
            *(pair.small.seconds, pair.large.seconds, pair.time_growth),
            *(f"{pair.small.cpu_s:.2f}", f"{pair.large.cpu_s:.2f}"),
            *(round(pair.small.peak_mb), round(pair.large.peak_mb)),
            "" if kind == "commands" else round(1e3 * max(pair.small.stall_s, pair.large.stall_s)),
        )
        for pair in pairs
    ]
    table(
        (kind.capitalize(), "Input", "s", "s, ×10", "Growth", "CPU s", "CPU s, ×10", "MB", "MB, ×10", "Stall, ms"), rows
    )


def _figures(kinds: dict[str, list[Pair]]) -> Figures:
    pairs = [pair for each in kinds.values() for pair in each]
    slowest_s = {pair.small.name: max(pair.small.seconds, pair.large.seconds) for pair in pairs}
    figures: Figures = {"cases": len(pairs)}
    figures |= {"help_s": slowest_s.get(commands.HELP.name), "ready_s": slowest_s.get(commands.SERVE.name)}

    def worst(key: str, unit: str, among: list[Pair], value: Callable[[Pair], float]) -> None:
        pair = max(among, key=value)
        figures[key + unit] = round(value(pair), 3)
        figures[f"{key}_of"] = f"{pair.small.name} ({pair.small.size})"

    worst("worst_growth", "", pairs, lambda pair: max(pair.time_growth, pair.memory_growth))
    worst("worst_memory_growth", "", pairs, lambda pair: pair.memory_growth)
    worst("peak", "_mb", pairs, lambda pair: pair.large.peak_mb)
    worst("worst_stall", "_s", pairs, lambda pair: max(pair.small.stall_s, pair.large.stall_s))
    for kind, each in kinds.items():
        worst(f"slowest_{kind.removesuffix('s')}", "_s", each, lambda pair: pair.large.seconds)
    return figures
