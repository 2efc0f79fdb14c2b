"""The time and memory of one call, over every process that the benchmark has started."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from threading import Event, Thread
from typing import TypeVar

import psutil

LOOK_S = 0.05
DEADLINE_S = 120.0

T = TypeVar("T")


class Failed(Exception):
    """A call did not do its work, so its time means nothing."""


@dataclass
class Timing:
    name: str
    size: str  # what grows tenfold; empty if nothing can
    seconds: float = 0.0
    cpu_s: float = 0.0
    peak_mb: float = 0.0
    stall_s: float = 0.0  # the longest that the station kept another client waiting meanwhile


class Meter:
    """`ping` asks a running station for something trivial."""

    def __init__(self) -> None:
        self.timings: list[Timing] = []
        self.ping: Callable[[], object] | None = None

    @contextmanager
    def __call__(self, name: str, size: str) -> Iterator[None]:
        timing, ended = Timing(name, size), Event()
        watcher = Thread(target=self._watch, args=(timing, ended))
        cpu_s = _usage()[0]
        watcher.start()
        start_s = time.perf_counter()
        try:
            yield
            timing.seconds = time.perf_counter() - start_s
        except Exception as error:
            raise Failed(f"{name}: {error}") from error
        finally:
            ended.set()
            watcher.join()
        used_s, last_mb = _usage()
        timing.cpu_s, timing.peak_mb = used_s - cpu_s, max(timing.peak_mb, last_mb)
        self.timings.append(timing)
        print(f"{timing.seconds:8.3f} s  {name}", file=sys.stderr, flush=True)

    def _watch(self, timing: Timing, ended: Event) -> None:
        while not ended.wait(LOOK_S):
            timing.peak_mb = max(timing.peak_mb, _usage()[1])
            if self.ping:
                start_s = time.perf_counter()
                self.ping()
                timing.stall_s = max(timing.stall_s, time.perf_counter() - start_s)


def expect(holds: object, otherwise: object) -> None:
    if not holds:
        raise Failed(f"{otherwise!s:.1000}")


def until(look: Callable[[], T], pause_s: float = 0.02) -> T:
    """The first answer that is true."""
    deadline_s = time.monotonic() + DEADLINE_S
    while not (found := look()):
        expect(time.monotonic() < deadline_s, f"it has not ended after {DEADLINE_S:g} s")
        time.sleep(pause_s)
    return found


def _usage() -> tuple[float, float]:
    """CPU seconds so far, and resident MB now."""
    own = psutil.Process()
    cpu_s, resident = sum(own.cpu_times()[2:4]), 0  # of the children that have ended
    for child in own.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            cpu_s += sum(child.cpu_times()[:4])
            resident += child.memory_info().rss
    return cpu_s, resident / 1e6
