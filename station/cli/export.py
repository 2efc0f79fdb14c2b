"""`station export`."""

import argparse
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import ValidationError

from station.cli.progress import progress_bar
from station.cli.status import Status, tell
from station.errors import BadInput
from station.recipe.atomic import replacing
from station.records.export import export
from station.records.queries import EVERYTHING, Filter
from station.records.store import Store, has_records


def run(args: argparse.Namespace) -> Status:
    where = _filter(args)
    if (args.format == "uff") != (args.cycle is not None) or (args.cycle is not None and where != EVERYTHING):
        raise BadInput("--format uff goes with --cycle ID, and the other formats with the filters")
    if args.output and args.output.exists():
        raise BadInput(f"{args.output} exists already; name a new file")
    with ExitStack() as stack:
        # Where there are no records, an empty store elsewhere stands in, so that reading creates nothing.
        folder = args.data if has_records(args.data) else Path(stack.enter_context(TemporaryDirectory()))
        store = stack.enter_context(Store(folder))
        out = stack.enter_context(replacing(args.output)) if args.output else sys.stdout.buffer
        if args.format == "uff":
            from station.records.uff import export_uff

            out.write(export_uff(store.record(args.cycle), store.measurements(args.cycle)))
        else:
            if not store.search(where, limit=1).items:
                tell(f"no cycle in {args.data} matches" if folder == args.data else f"{args.data} holds no records")
            with progress_bar(wanted=not out.isatty()) as progress:
                out.writelines(export(store, where, args.format, progress))
    return Status.OK


def _filter(args: argparse.Namespace) -> Filter:
    try:
        return Filter(**{name: getattr(args, name) for name in Filter.model_fields})
    except ValidationError as error:
        fault = error.errors()[0]
        raise BadInput(f"--{str(fault['loc'][0]).replace('_', '-')}: {fault['msg']}") from error
