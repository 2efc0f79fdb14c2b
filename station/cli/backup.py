"""`station backup`."""

import argparse

from station.cli.progress import progress_bar
from station.cli.status import Status, printable
from station.records.backup import back_up


def run(args: argparse.Namespace) -> Status:
    with progress_bar() as progress:
        cycles = back_up(args.data, args.file, progress)
    print(printable(f"Saved {cycles} cycle(s) and the rest of {args.data} in {args.file}"))
    return Status.OK
