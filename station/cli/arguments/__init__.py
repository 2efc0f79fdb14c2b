"""The command line. Only the standard library is imported, so that help comes at once."""

import argparse
from difflib import get_close_matches
from typing import Any

from station.cli.arguments import (
    access,
    barkhausen,
    bench,
    metamodel,
    parts,
    quality,
    recipes,
    records,
    resonance,
    service,
    worker,
)
from station.cli.arguments.shared import common

FAMILIES = (service, parts, barkhausen, resonance, recipes, records, quality, metamodel, access, bench, worker)


class _Parser(argparse.ArgumentParser):
    """A mistyped command, action or choice is answered with the nearest one."""

    def _check_value(self, action: argparse.Action, value: Any) -> None:
        names = list(map(str, action.choices or ()))
        if str(value) not in names and (nearest := get_close_matches(str(value), names, 1, 0.7)):
            raise argparse.ArgumentError(action, f"invalid choice: {value!r}; did you mean {nearest[0]!r}?")
        super()._check_value(action, value)


def build_parser() -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = _Parser(
        prog="station",
        description="End-of-line test station: is a part's Equivalent Radiated Power within its limits? "
        "Try `station demo` first. `station COMMAND --help` lists a command's options.",
        epilog="Exit status: 0 every part passed, 1 some part failed or was inconclusive, 2 bad input, "
        "3 station fault or abort.",
        parents=[common()],
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, parents=[common()])

    for family in FAMILIES:
        family.add(command)
    return parser


def parse(argv: list[str] | None) -> argparse.Namespace:
    parser = build_parser()
    args = parser.parse_args(argv)
    if args.command is None and not args.version:
        parser.exit(2, f"{parser.format_help()}\nstation: name a command\n")
    return argparse.Namespace(**{"data": None, "config": None} | vars(args))
