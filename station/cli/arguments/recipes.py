"""The commands for a station's recipes."""

import argparse
from pathlib import Path

from station.cli.arguments.shared import NewCommand, actions_of, count


def add(command: NewCommand) -> None:
    new_action = actions_of(command("recipe", "the station's recipes and their revisions"))

    def action(name: str, summary: str, *, reason: str | None = None) -> argparse.ArgumentParser:
        parser = new_action(name, summary)
        if name not in ("list", "import"):
            parser.add_argument("recipe", metavar="R", help="its name or its PLC number")
        if reason:
            parser.add_argument(
                "--reason", default=reason, metavar="TEXT", help="why, for the history and the audit log"
            )
        return parser

    def revision(parser: argparse.ArgumentParser, default: str = "the newest") -> None:
        parser.add_argument("--revision", type=count, metavar="N", help=f"default: {default}")

    listing = action("list", "each recipe with its PLC number and its active revision")
    listing.add_argument("--json", action="store_true", help="one line of JSON for each")

    show = action("show", "a recipe's history, and what stands against activating a revision")
    revision(show)
    show.add_argument("--json", action="store_true", help="as one line of JSON")

    importing = action("import", "make a draft of a recipe's file and the files beside it, or a zip", reason="imported")
    importing.add_argument("file", type=Path, metavar="FILE", help="its `name` says which recipe it is")
    importing.add_argument(
        "--based-on", type=count, metavar="N", help="refuse if this is no longer the newest revision"
    )
    importing.add_argument("--number", type=count, metavar="N", help="the PLC's number for a new part type")

    export = action("export", "write a revision as TOML, or as a zip with its mesh and models")
    revision(export)
    export.add_argument("--output", type=Path, metavar="FILE", help=".toml or .zip (default: TOML to standard output)")

    activate = action("activate", "put a revision into production", reason="activated from the command line")
    revision(activate)
    activate.add_argument(
        "--accept-hidden", metavar="WHY", help="accept that the laser cannot reach all of the surface"
    )

    rollback = action("rollback", "return to a revision that was active before", reason="rolled back")
    revision(rollback, "the one that the active one replaced")

    action("withdraw", "take a recipe out of production", reason="withdrawn")

    diff = action("diff", "what changed between two revisions")
    revision(diff)
    diff.add_argument("--against", type=count, metavar="N", help="default: the active revision, or else the parent")
