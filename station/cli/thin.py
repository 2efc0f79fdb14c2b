"""`station thin`."""

import argparse
import asyncio

from station.cli.progress import progress_bar
from station.cli.status import Status
from station.records.audit import command_line_user
from station.records.retention import thin
from station.records.store import Store, require_records


def run(args: argparse.Namespace) -> Status:
    require_records(args.data)
    with Store(args.data) as store, progress_bar() as progress:
        cycles = asyncio.run(thin(store, args.older_than_days, command_line_user(), progress))
    print(f"Thinned {cycles} cycle(s)")
    return Status.OK
