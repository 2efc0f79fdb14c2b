"""`python -m tests.stored.write` adds a folder here, named after this version, with one of each thing that users keep.

Run it once for each release, and never change the folders of earlier ones.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path

import httpx

from benchmarks import served

PASSWORD = "only for this test"
RECIPE = """name = "lid"  # all three steps, each as small as it can be

[surface]
width_m = 0.2
height_m = 0.15
node_pitch_m = 0.025

[excitation]
resolution_hz = 20.0

[[erp.bands]]
low_hz = 400
high_hz = 500
limit_db = 90.0

[barkhausen]

[resonance]
max_hz = 30000.0
"""
ASKED = (
    "/recipes",
    "/recipes/lid/revisions/1",
    "/recipes/lid/revisions/2",
    "/cycles",
    "/users",
    "/tokens",
    "/metamodels/motor",
)
# Without the bundled recipes, whose models would be nine tenths of the folder.
COMMAND = (
    sys.executable,
    "-c",
    "import station.revisions.library as library; library.seed = lambda store: None; " + served.COMMAND[-1],
)


def station(*arguments, typed=None):
    command = [*COMMAND, *arguments, "--data", "data", "--config", "files/station.toml"]
    return subprocess.run(command, input=typed, stdout=subprocess.PIPE, text=True, check=True).stdout


def write_files():
    Path("files").mkdir()
    Path("files/station.toml").write_text('[station]\nname = "line 1"\n')
    Path("files/lid.toml").write_text(RECIPE)
    station("teach", "--recipe", "files/lid.toml", "--parts", "8", "--points", "32")
    shutil.rmtree("data")  # the teaching cycles would double the folder


def write_data():
    station("user", "add", "admin", typed=PASSWORD)
    token = station("token", "add", "mes", "--role", "administrator").strip()
    recipe = Path("files/lid.toml")
    for reason in ("first samples", "for the customer's audit"):
        recipe.write_text(f"# Saved: {reason}\n{recipe.read_text()}")
        station("recipe", "import", str(recipe), "--reason", reason)
        station("recipe", "activate", "lid")
    station("gauge", "register", "--recipe", "lid", "--good", "M1", "--bad", "M2-soft", "--reason", "first masters")
    rows = [
        f"{rpm},{hz},{60 + rpm / 400 - hz / 90 + rpm * hz % 7 / 9:.2f}"
        for rpm in range(900, 3000, 170)
        for hz in (125, 250, 500)
    ]
    Path("motor.csv").write_text("\n".join(["speed,frequency,level", *rows]))
    station("metamodel", "fit", "motor.csv")
    return token


def run_parts(client):
    for serial in ("A1", "Ä/2-soft", "M1"):
        order = {"serial": serial, "recipe": "lid", "wait": True, "batch": "B7", "conditions": {"speed_rpm": 1500}}
        client.post("/start", json=order).raise_for_status()
        client.post("/acknowledge")


def answers(client):
    cycles = [f"/cycles/{cycle['id']}" for cycle in client.get("/cycles").json()["items"]]
    asked = [*ASKED, *cycles, f"{cycles[0]}/points", f"{cycles[0]}/map"]
    return {path: client.get(path).raise_for_status().json() for path in asked}


def main():
    target = Path(__file__).parent / version("eol-station")
    os.environ["LOGNAME"] = "technician"  # the author of what the command line changes
    served.COMMAND = COMMAND
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        write_files()
        token = write_data()
        with served.Served(Path("data"), "--config", "files/station.toml") as running:
            headers = {"Authorization": f"Bearer {token}"}
            with httpx.Client(base_url=f"{running.url}/api/v1", headers=headers, timeout=120) as client:
                run_parts(client)
                kept = {"token": token, "answers": answers(client)}
        Path("answers.json").write_text(json.dumps(kept))
        station("recipe", "export", "lid", "--output", "files/lid.zip")
        station("backup", "backup.zip")
        shutil.copytree(".", target, ignore=shutil.ignore_patterns("*.log", "*.lock", "open", "revisions", "motor.csv"))


if __name__ == "__main__":
    main()
