"""The commands for stored cycles."""

import argparse
from datetime import datetime
from pathlib import Path

from station.cli.arguments.shared import NewCommand, count


def add(command: NewCommand) -> None:
    export = command("export", "write the stored cycles to standard output")
    export.add_argument(
        "--format",
        choices=("json", "csv", "csv-eu", "dfq", "uff"),
        default="json",
        help="csv-eu has semicolons and decimal commas; dfq is for Q-DAS (default: %(default)s)",
    )
    export.add_argument("--output", type=Path, metavar="FILE", help="a new file, in place of standard output")
    export.add_argument("--cycle", metavar="ID", help="for uff: the cycle whose points are written")
    only = export.add_argument_group("filters")
    only.add_argument("--serial", metavar="S")
    only.add_argument("--serial-prefix", metavar="S")
    only.add_argument("--recipe", metavar="NAME")
    only.add_argument("--revision", type=count, metavar="N")
    only.add_argument("--verdict", type=str.lower, metavar="V", help="pass, fail, inconclusive, aborted or error")
    only.add_argument("--reason-code", type=int, metavar="N")
    only.add_argument("--purpose", type=str.lower, metavar="P", help="such as production or teaching")
    only.add_argument("--simulated", action=argparse.BooleanOptionalAction)
    only.add_argument("--first-verdict", action=argparse.BooleanOptionalAction, help="of each production part")
    only.add_argument("--batch", metavar="B")
    only.add_argument("--since", type=moment, metavar="T", help="started at or after T, such as 2027-03-01T06:00")
    only.add_argument("--until", type=moment, metavar="T", help="started before T; both are local time by default")

    backup = command("backup", "copy the data folder into one file, even while the station runs")
    backup.add_argument("file", type=Path, metavar="FILE")

    restore = command("restore", "fill the data folder from a backup")
    restore.add_argument("file", type=Path, metavar="FILE")
    restore.add_argument("--replace", action="store_true", help="even if the folder has records that the backup lacks")

    thin = command("thin", "delete the raw spectra of old cycles; their records and field maps stay")
    thin.add_argument("--older-than-days", type=count, required=True, metavar="N")


def moment(text: str) -> datetime:
    try:
        stated = datetime.fromisoformat(text)
        return stated if stated.tzinfo else stated.astimezone()
    except (ValueError, OverflowError, OSError):
        raise argparse.ArgumentTypeError(f"{text!r} is not a time such as 2027-03-01 or 2027-03-01T06:00") from None
