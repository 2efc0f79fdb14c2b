"""`station restore`."""

import argparse

from station.cli.progress import progress_bar
from station.cli.status import Status, printable
from station.records.audit import command_line_user
from station.records.backup import restore


def run(args: argparse.Namespace) -> Status:
    with progress_bar() as progress:
        restored = restore(args.file, args.data, command_line_user(), progress, replace=args.replace)
    print(printable(f"Restored {restored.cycles} cycle(s) into {args.data}"))
    if restored.replaced:
        print(printable(f"What was there before is now in {restored.replaced}"))
    return Status.OK
