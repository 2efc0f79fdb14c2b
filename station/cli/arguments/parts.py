"""The commands that test or teach parts, one run at a time."""

from pathlib import Path

from station.cli.arguments.shared import (
    NewCommand,
    add_conditions,
    add_real_time,
    add_recipe,
    add_verdict_options,
    count,
    count_or_all,
)


def add(command: NewCommand) -> None:
    cycle = command("cycle", "test one part on the bench")
    add_recipe(cycle)
    cycle.add_argument(
        "--serial",
        required=True,
        metavar="S",
        help="the part's serial; on the simulated bench an ending such as -loose-patch gives it that defect",
    )
    add_conditions(cycle)
    cycle.add_argument(
        "--purpose",
        choices=("production", "master-good", "master-bad", "study"),
        default="production",
        help="a master or a study is no product; a master's exit status is 0 if its check holds",
    )
    add_real_time(cycle)
    add_verdict_options(cycle)

    replay = command("replay", "test recorded scans, as if each were a part on the bench")
    add_recipe(replay)
    replay.add_argument("scans", nargs="+", type=Path, metavar="SCAN", help="a UFF or CSV file")
    replay.add_argument(
        "--points", type=count_or_all, metavar="N|all", help="for studies: exactly this many, and no sweep"
    )
    add_verdict_options(replay)

    teach = command("teach", "learn a part type from good parts, in scans or on the bench")
    add_recipe(teach)
    teach.add_argument("scans", nargs="*", type=Path, metavar="SCAN", help="a full scan of a good part")
    live = teach.add_mutually_exclusive_group()
    live.add_argument("--serial", nargs="+", action="extend", metavar="S", help="measure these parts instead")
    live.add_argument("--parts", type=count, metavar="N", help="measure N parts, numbered by the station")
    teach.add_argument(
        "--points", type=count, metavar="N", help="to measure on each part on the bench; more teach better"
    )
    teach.add_argument(
        "--known", type=Path, metavar="TABLE", help="the parts' hardness, dimensions and the like, by serial"
    )
    teach.add_argument("--resume", action="store_true", help="take parts that were measured before from the records")
    teach.add_argument("--modes", type=Path, metavar="FILE", help="finite-element mode shapes (UFF)")
    teach.add_argument("--accept-limits", action="store_true", help="write the proposed limits to the recipe")
    teach.add_argument("--json", action="store_true", help="print the report as one line of JSON")
    add_real_time(teach)
