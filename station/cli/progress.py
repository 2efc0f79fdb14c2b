"""A progress bar for long work."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from station.cli.status import printable
from station.records.progress import Progress, unwatched


@contextmanager
def progress_bar(wanted: bool = True) -> Iterator[Progress]:
    """On standard error, if that is a terminal. It goes when the work ends."""
    if not (wanted and sys.stderr.isatty()):
        yield unwatched
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("")
        yield lambda share, message: bar.update(task, completed=100 * share, description=printable(message))
