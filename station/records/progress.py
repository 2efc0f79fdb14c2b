"""How long work says how far it is."""

from collections.abc import Callable

Progress = Callable[[float, str], None]  # the share that is done, and what is going on


def unwatched(share: float, message: str) -> None:
    pass
