"""The actions that the commands for Barkhausen and resonance recordings share."""

from argparse import ArgumentParser
from pathlib import Path

from station.cli.arguments.shared import NewCommand, add_recipe


def add_actions(action: NewCommand, findings: str, part: str) -> tuple[ArgumentParser, ArgumentParser, ArgumentParser]:
    inspect = action("inspect", f"show the {findings} of recordings, with no recipe and nothing taught")
    teach = action("teach", "learn from recordings of reference parts")
    judge = action("judge", "test recordings, as if each were a part on the bench")
    inspect.add_argument("--band", type=float, nargs=2, metavar=("LOW", "HIGH"), help="what is analysed, in Hz")
    add_recipe(teach)
    teach.add_argument("--known", type=Path, metavar="TABLE", help="the references' serials and measured values")
    add_recipe(judge)
    for parser in (inspect, teach, judge):
        parser.add_argument("parts", nargs="+", type=Path, metavar="PART", help=part)
        parser.add_argument("--rate", type=float, metavar="HZ", help="the sample rate, if the file does not state it")
        parser.add_argument("--json", action="store_true", help="print only JSON, one line for each result")
    return inspect, teach, judge
