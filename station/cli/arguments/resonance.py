"""The commands for resonance recordings and training parts."""

from pathlib import Path

from station.cli.arguments.recordings import add_actions
from station.cli.arguments.shared import NewCommand, actions_of, add_recipe, count


def add(command: NewCommand) -> None:
    action = actions_of(command("resonance", "train the resonance step; inspect recordings, or teach and judge"))
    train = action("train", "calculate how the frequencies depend on the recipe's dimensions")
    add_recipe(train)
    source = train.add_mutually_exclusive_group()
    source.add_argument("--geometry", type=Path, metavar="FILE", help="a Python file with shape(mm); it is run")
    source.add_argument("--table", type=Path, metavar="FILE", help="dimensions and frequencies from another solver")
    where = train.add_mutually_exclusive_group()
    where.add_argument("--processes", type=count, metavar="N", help="solves at a time (default: one for each core)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="solve on this Dask cluster, such as tcp://host:8786")
    train.add_argument("--export", type=Path, metavar="CSV", help="also write the training parts there")
    train.add_argument("--json", action="store_true", help="print only one line of JSON")

    part = "a WAV, TDMS, CSV or MAT file, or a folder of them"
    inspect, teach, judge = add_actions(action, "eigenfrequencies and damping", part)
    inspect.add_argument("--ring", type=float, metavar="S", help="listening time after each strike (default: 0.25)")
    for parser in (inspect, teach, judge):
        parser.add_argument(
            "--response", dest="signal", metavar="CHANNEL", help="the microphone's or laser's, by name or from 1"
        )
        parser.add_argument("--force", dest="excitation", metavar="CHANNEL", help="the hammer's, if it was recorded")
    for parser in (teach, judge):
        parser.add_argument("--temperature", type=float, metavar="C", help="of the parts (default: the recipe's)")
