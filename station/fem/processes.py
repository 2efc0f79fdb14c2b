"""Solves in processes of this machine. They are killed at the end, so that stopping waits for no solve.

A pool of `multiprocessing` would leave its semaphores behind when the job that owns it is killed.
"""

import os
import pickle
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from queue import SimpleQueue
from subprocess import Popen
from typing import Any

from station.children import start_child, take_pipes
from station.errors import BadInput, StationFault
from station.fem.study import solve_part

Submit = Callable[..., Future[list[list[float]]]]  # takes the arguments of `solve_part`


@contextmanager
def local_solves(processes: int) -> Iterator[Submit]:
    idle: SimpleQueue[Popen[bytes]] = SimpleQueue()
    with ExitStack() as stack:
        threads = stack.enter_context(ThreadPoolExecutor(processes))
        for _ in range(processes):
            idle.put(child := start_child([__name__], {}, low_priority=False))
            stack.callback(_end, child)
        stack.callback(threads.shutdown, wait=False, cancel_futures=True)
        yield partial(threads.submit, _ask, idle)


def _ask(idle: SimpleQueue[Popen[bytes]], *arguments: Any) -> list[list[float]]:
    child = idle.get()
    assert child.stdin and child.stdout
    try:
        child.stdin.write(pickle.dumps(arguments))
        child.stdin.flush()
        answer: list[list[float]] | Exception = pickle.load(child.stdout)
    except (OSError, EOFError, pickle.UnpicklingError) as error:
        raise StationFault("a solving process died: is the mesh too fine for the memory?") from error
    finally:
        idle.put(child)
    if isinstance(answer, Exception):
        raise answer
    return answer


def _end(child: Popen[bytes]) -> None:
    with suppress(OSError), child:  # closes the pipes and waits; a request may be left unsent
        child.kill()


def _serve() -> None:
    from_parent, to_parent = take_pipes()
    requests: SimpleQueue[tuple[Any, ...]] = SimpleQueue()

    def listen() -> None:
        """In a thread, so that the process ends with its parent even in the middle of a solve."""
        with suppress(EOFError), os.fdopen(from_parent, "rb") as pipe:
            while True:
                requests.put(pickle.load(pipe))
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    with suppress(BrokenPipeError), os.fdopen(to_parent, "wb") as pipe:
        while True:
            pipe.write(pickle.dumps(_answer(requests.get())))
            pipe.flush()


def _answer(arguments: tuple[Any, ...]) -> list[list[float]] | Exception:
    try:
        return solve_part(*arguments)
    except BadInput as error:
        return error
    except Exception as error:  # NGSolve's own errors cannot be pickled
        return StationFault(f"a solve failed: {error!r}")


if __name__ == "__main__":
    _serve()
