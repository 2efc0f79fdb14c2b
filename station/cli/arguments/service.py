"""The commands that run the station."""

import argparse

from station.cli.arguments.shared import NewCommand, add_real_time, count


def add(command: NewCommand) -> None:
    demo = command("demo", "run a simulated line with its HMI: a PLC feeds good and defective parts")
    demo.add_argument("--parts", type=count, metavar="N", help="end after N parts (default: at Ctrl-C)")
    demo.add_argument("--json", action="store_true", help="print only one line of JSON for each part")
    serve = command("serve", "run the station for the PLC, REST and the HMI")
    for parser in (demo, serve):
        parser.add_argument("--port", type=_port, metavar="P", help="the port of REST and the HMI; 0 takes a free one")
        parser.add_argument("--modbus-port", type=_port, metavar="M", help="the port of Modbus TCP; 0 takes a free one")
        add_real_time(parser)


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) <= 65535):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)
