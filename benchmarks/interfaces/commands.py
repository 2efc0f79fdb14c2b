"""Each command in a fresh process, from its launch to its end."""

import re
import subprocess
from dataclasses import dataclass
from threading import Timer

from benchmarks.interfaces.meter import DEADLINE_S, Meter, expect
from benchmarks.interfaces.plant import DOUBTED, PASSWORD, Plant
from benchmarks.served import COMMAND

NOT_TIMED = {
    "resonance train --geometry": "finite elements take minutes; `python -m benchmarks resonance` times them",
}


@dataclass(frozen=True)
class Command:
    line: str  # `{0.mesh}` is the plant's
    size: str = ""
    verdict: bool = False  # status 1 is an answer too
    until: str = ""  # for one that never ends: what it says once it is ready

    @property
    def name(self) -> str:
        return re.sub(r"\{0\.(?:sizes\[)?(\w+)\]?\}", lambda name: name[1].upper(), self.line.replace(f" {PORTS}", ""))


PORTS = "--port 0 --modbus-port 0"
HELP = Command("--help")
SERVE = Command(f"serve {PORTS}", "cycles", until="Ready")

# Within a group, a case may need what the ones before it made.
GROUPS = {
    "service": (
        HELP,
        Command("--version"),
        SERVE,
        Command(f"demo {PORTS} --no-real-time --parts {{0.sizes[parts]}}", "parts", verdict=True),
        Command("worker --bind 127.0.0.1:0", until="worker ready"),
        Command("keys line-1"),
        Command("check", "cycles"),
        Command("align {0.marks}", "marks"),
    ),
    "parts": (
        Command("cycle --recipe {0.dome} --serial A1", "nodes"),
        Command("cycle --recipe {0.radiator} --serial A2", "nodes"),
        Command("replay --recipe {0.plate} {0.fine_scan}", "nodes"),
        Command("replay --recipe {0.plate} {0.long_scan}", "lines"),
        Command("teach --recipe {0.plate} {0.scans}", "parts"),
        Command("teach --parts 3 --recipe {0.dome}", "nodes"),
    ),
    "steps": (
        Command("barkhausen inspect {0.long_bursts}", "samples"),
        Command("barkhausen teach --recipe {0.shaft} {0.shafts}", "parts"),
        Command("barkhausen judge --recipe {0.shaft} {0.shafts}", "parts", verdict=True),
        Command("resonance inspect {0.long_ring}", "strikes"),
        Command("resonance train --table {0.solved_rods} --recipe {0.rod}", "rows"),
        Command("resonance teach --recipe {0.rod} --known {0.rod_sizes} {0.rods}", "parts"),
        Command("resonance judge --recipe {0.rod} {0.rods}", "parts", verdict=True),
    ),
    "recipes": (
        Command("recipe list", "recipes"),
        Command("recipe show dome", "nodes"),
        Command("recipe export dome --output dome.zip", "nodes"),
        Command("recipe import dome.zip", "nodes"),
        Command("recipe diff plate --against 1", "revisions"),
        Command("recipe activate dome --revision 1", "nodes"),
        Command("recipe activate plate --revision 1", "revisions"),
        Command("recipe activate plate", "revisions"),
        Command("recipe rollback plate", "revisions"),
        Command("recipe withdraw plate", "revisions"),
    ),
    "records": (
        Command("export", "cycles"),
        Command("export --format csv", "cycles"),
        Command("export --format dfq --recipe steel-plate", "cycles"),
        Command("export --format uff --cycle {0.cycle}"),
        Command("backup all.backup", "cycles"),
        Command("restore all.backup --data restored", "cycles"),
        Command("thin --older-than-days 7", "parts"),
    ),
    "quality": (
        Command("quality drift --recipe steel-plate", "cycles", verdict=True),
        Command("quality renew --recipe steel-plate --parts last --reason tooling", "cycles"),
        Command("quality yield --recipe steel-plate", "cycles"),
        Command("quality capability --recipe steel-plate --plot capability.html", "cycles"),
        Command("quality audits --recipe steel-plate", "parts"),
        Command("gauge register --recipe steel-plate --good G --bad B --reason new", "cycles"),
        Command("gauge masters", "cycles", verdict=True),
        Command(f"gauge suspects --recipe {DOUBTED}", "cycles"),
        Command("gauge study {0.study}", "readings"),
    ),
    "metamodel": (
        Command("metamodel fit {0.levels}", "rows"),
        Command("metamodel predict motors --condition speed=2500 load=50", "rows"),
        Command("metamodel show motors", "rows"),
        Command("metamodel list", "rows"),
        Command("metamodel delete motors", "rows"),
    ),
    "access": (
        Command("user add newcomer --role operator", "users"),
        Command("user list", "users"),
        Command("user password user-1", "users"),
        Command("user role user-1 technician", "users"),
        Command("user remove user-1", "users"),
        Command("token add mes", "users"),
        Command("token list", "users"),
        Command("token revoke token-1", "users"),
    ),
}


def time_commands(group: str, plant: Plant, meter: Meter) -> None:
    data = plant.data()
    for case in GROUPS[group]:
        command = [*COMMAND, "--data", str(data), *case.line.format(plant).split()]
        if case.until:
            _time_start(case, command, meter)
            continue
        with (plant.folder / "output").open("wb") as output, meter(case.name, case.size):
            ended = subprocess.run(
                command,
                cwd=plant.folder,
                input=PASSWORD,
                stdout=output,
                stderr=subprocess.PIPE,
                text=True,
                timeout=DEADLINE_S,
            )
            answered = ended.returncode == 1 and case.verdict and "Traceback" not in ended.stderr
            expect(ended.returncode == 0 or answered, f"status {ended.returncode}: {ended.stderr[-900:]}")


def _time_start(case: Command, command: list[str], meter: Meter) -> None:
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        deadline = Timer(DEADLINE_S, process.kill)
        deadline.start()
        try:
            with meter(case.name, case.size):
                said = (line for line in process.stdout or () if case.until in line or line.startswith("FAULT"))
                expect(case.until in (line := next(said, "it ended")), line)
        finally:
            deadline.cancel()
            process.terminate()
