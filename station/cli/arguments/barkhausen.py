"""The commands for Barkhausen recordings."""

from station.cli.arguments.recordings import add_actions
from station.cli.arguments.shared import NewCommand, actions_of


def add(command: NewCommand) -> None:
    action = actions_of(command("barkhausen", "inspect Barkhausen recordings, or teach and judge from them"))
    inspect, teach, judge = add_actions(action, "features", "a WAV, TDMS, CSV or MAT file")
    inspect.add_argument("--frequency", type=float, metavar="HZ", help="of the magnetising field (default: as found)")
    for parser in (inspect, teach, judge):
        parser.add_argument("--pickup", dest="signal", metavar="CHANNEL", help="the coil's, by name or from 1")
        parser.add_argument("--excitation", metavar="CHANNEL", help="the magnetising signal's, if it was recorded")
