"""`station recipe`. It may run beside `station serve`, which uses an activation from the next part on."""

import argparse
import json
import sys

from drivers.interfaces import Bench
from station.cli.status import Status, printable
from station.config import load_config
from station.cycle.benches import make_line
from station.errors import BadInput
from station.recipe.atomic import replacing
from station.recipe.loading import parse_values
from station.recipe.radiation import compute_radiation
from station.records.audit import command_line_user
from station.records.store import Store
from station.revisions import (
    Blocked,
    Library,
    RecipeInfo,
    Signature,
    accept_hidden,
    activate,
    export_zip,
    review,
    roll_back,
    withdraw,
)
from station.revisions.activation import replaced_revision
from station.revisions.transfer import add_package, newest_revision, read_package


def run(args: argparse.Namespace) -> Status:
    with Store(args.data) as store:
        library = Library(store, args.data)
        if args.action == "list":
            _list(args, library)
        elif args.action == "import":
            _import(args, library)
        else:
            _ON_ONE[args.action](args, library, library.find(args.recipe))
    return Status.OK


def _list(args: argparse.Namespace, library: Library) -> None:
    if not args.json:
        print("Number  Active  Newest  Name")
    for recipe in library.recipes():
        row = f"{recipe.number:6}  {recipe.active or '-':>6}  {recipe.latest:6}  {printable(recipe.name)}"
        print(json.dumps(recipe.model_dump()) if args.json else row)


def _import(args: argparse.Namespace, library: Library) -> None:
    package = read_package(args.file)
    based_on = args.based_on or newest_revision(library, package)
    draft = add_package(library, package, _signed(args.reason), based_on, args.number)
    _say(f"Saved as revision {draft.revision} of recipe {draft.number}, {draft.name}. It is a draft until activated.")


def _show(args: argparse.Namespace, library: Library, recipe: RecipeInfo) -> None:
    history, found = library.revisions(recipe.number), review(library, recipe.number, args.revision, _bench(args))
    if args.json:
        revisions = [each.model_dump(mode="json") for each in history]
        print(json.dumps(recipe.model_dump() | {"revisions": revisions, "review": found.model_dump(mode="json")}))
        return
    _say(f"Recipe {recipe.number}, {recipe.name}")
    for each in history:
        _say(f"{each.revision:4}  {each.state:7}  {each.saved_at:%Y-%m-%d %H:%M} UTC  {each.author}: {each.reason}")
    print(f"\nRevision {found.revision}")
    for file in library.saved(recipe.number, found.revision)[1].files:
        _say(f"  File: {file.name}, {file.size_bytes} bytes")
    if erp := found.erp:
        print(f"  ERP: {'taught' if erp.taught else 'untaught'}; the laser reaches {erp.reachable_share:.1%}")
        size_mm = " x ".join(f"{1e3 * (side_m or 0):.0f}" for side_m in erp.size_m)
        print(f"  Surface: about {size_mm} mm; a loose patch under {1e3 * (erp.smallest_patch_m or 0):.0f} mm can pass")
        print(f"  Laser time: {erp.expected_cycle_s:.1f} s for a good part, and {erp.longest_cycle_s:.1f} s at most")
    if accepted := found.acceptance:
        _say(f"  Hidden surface accepted by {accepted.author}: {accepted.reason}")
    for obstacle in found.obstacles:
        _say(f"  Obstacle: {obstacle.message}" + (" (activating does it)" if obstacle.kind == "radiation" else ""))
    if not found.obstacles:
        print("  Fit for production on this bench")


def _export(args: argparse.Namespace, library: Library, recipe: RecipeInfo) -> None:
    zipped = args.output and args.output.suffix.lower() == ".zip"
    toml = library.saved(recipe.number, args.revision)[1].toml.encode()
    data = export_zip(library, recipe.number, args.revision) if zipped else toml
    if args.output is None:
        sys.stdout.buffer.write(data)  # a file's format, whatever the console's
        return
    with replacing(args.output) as file:
        file.write(data)


def _activate(args: argparse.Namespace, library: Library, recipe: RecipeInfo) -> None:
    revision, bench, by = args.revision or recipe.latest, _bench(args), _signed(args.reason)
    _compute_radiation(library, recipe, revision)
    try:
        _report(activate(library, recipe.number, revision, bench, by, based_on=recipe.active))
    except Blocked as blocked:
        if [obstacle.kind for obstacle in blocked.obstacles] != ["hidden-surface"]:
            raise
        if args.accept_hidden is None:
            raise BadInput(f"{blocked} (--accept-hidden WHY)") from blocked
        accept_hidden(library, recipe.number, revision, _signed(args.accept_hidden))
        _report(activate(library, recipe.number, revision, bench, by, based_on=recipe.active))


def _rollback(args: argparse.Namespace, library: Library, recipe: RecipeInfo) -> None:
    by = _signed(args.reason)
    _compute_radiation(library, recipe, args.revision or replaced_revision(library, recipe))
    _report(roll_back(library, recipe.number, _bench(args), by, based_on=recipe.active, revision=args.revision))


def _withdraw(args: argparse.Namespace, library: Library, recipe: RecipeInfo) -> None:
    _report(withdraw(library, recipe.number, _signed(args.reason), based_on=recipe.active))


def _diff(args: argparse.Namespace, library: Library, recipe: RecipeInfo) -> None:
    revision = library.revision(recipe.number, args.revision)
    against = args.against or (recipe.active if recipe.active != revision.revision else None) or revision.parent
    diff = library.diff(recipe.number, against, revision.revision)
    changes = [key.text for key in diff.keys] + [f"{file.name} is {file.change}" for file in diff.files]
    for line in [*(changes or ["No value and no file differs."]), "", *diff.text.expandtabs().splitlines()]:
        _say(line)


_ON_ONE = {
    "show": _show,
    "export": _export,
    "activate": _activate,
    "rollback": _rollback,
    "withdraw": _withdraw,
    "diff": _diff,
}


def _compute_radiation(library: Library, recipe: RecipeInfo, revision: int) -> None:
    compute_radiation(library.checkout(recipe.number, revision).loaded, library.data_dir)


def _bench(args: argparse.Namespace) -> Bench:
    """It is only asked what it can do, and never connected."""
    return make_line(load_config(args.config).bench, args.data).bench


def _signed(reason: str) -> Signature:
    return parse_values(Signature, {"author": command_line_user(), "reason": reason}, "the change")


def _report(recipe: RecipeInfo) -> None:
    state = "is out of production" if recipe.active is None else f"now runs revision {recipe.active}"
    _say(f"Recipe {recipe.number}, {recipe.name}, {state}.")


def _say(line: str) -> None:
    print(printable(line))
