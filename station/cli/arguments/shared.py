"""The options that several commands take."""

import argparse
from collections.abc import Callable
from pathlib import Path

ALL = "all"

NewCommand = Callable[[str, str], argparse.ArgumentParser]  # from its name and its summary


def common() -> argparse.ArgumentParser:
    """Accepted before or after the command. They have no default, which would hide a value given before."""
    parser = argparse.ArgumentParser(add_help=False, argument_default=argparse.SUPPRESS)
    parser.add_argument(
        "--data",
        type=Path,
        metavar="DIR",
        help="folder of the records and the log (default: $STATION_DATA, else the user's data folder)",
    )
    parser.add_argument(
        "--config", type=Path, metavar="F", help="the station's config, a TOML file (default: a simulated bench)"
    )
    return parser


def actions_of(family: argparse.ArgumentParser) -> NewCommand:
    """For a command such as `station user`, which is followed by an action such as `add`."""
    actions = family.add_subparsers(dest="action", metavar="ACTION", required=True)
    return lambda name, summary: actions.add_parser(name, help=summary, description=summary, parents=[common()])


def add_recipe(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--recipe", required=True, metavar="R", help="a file, or a name such as steel-plate")


def add_real_time(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--real-time",
        action=argparse.BooleanOptionalAction,
        help="whether the simulated bench takes as long as a real one",
    )


def add_verdict_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--untaught", action="store_true", help="ignore the taught model and max_unusualness")
    parser.add_argument("--json", action="store_true", help="print only one line of JSON for each part")


def add_conditions(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--condition",
        action="extend",
        nargs="+",
        default=[],
        type=_name_and_value,
        metavar="NAME=VALUE",
        help="an operating condition, such as speed_rpm=3000",
    )
    parser.add_argument("--batch", metavar="B", help="the name of the parts' batch")


def _name_and_value(text: str) -> tuple[str, str]:
    name, _, value = (each.strip() for each in text.rpartition("="))
    if not (name and value):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, value


def count(text: str) -> int:
    if not (text.isdecimal() and int(text) >= 1):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def count_or_all(text: str) -> int | str:
    return ALL if text == ALL else count(text)
