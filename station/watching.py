"""Work in a thread that says how far it is, and stops when whoever awaits it is cancelled."""

import asyncio
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from station.records.progress import Progress, unwatched

T = TypeVar("T")


@dataclass(frozen=True)
class Watch:
    report: Progress = unwatched
    over: threading.Event = field(default_factory=threading.Event)  # nobody waits for the result any more

    def tell(self, share: float, message: str) -> None:
        """Ends the work, if it is over."""
        if self.over.is_set():
            raise asyncio.CancelledError
        self.report(share, message)


async def watched(work: Callable[[Watch], T], report: Progress) -> T:
    """`report` is called in the event loop, and never after this has ended."""
    loop, over = asyncio.get_running_loop(), threading.Event()

    def deliver(share: float, message: str) -> None:
        if not over.is_set():
            report(share, message)

    def relay(share: float, message: str) -> None:
        loop.call_soon_threadsafe(deliver, share, message)

    try:
        return await asyncio.to_thread(work, Watch(relay, over))
    finally:
        over.set()
