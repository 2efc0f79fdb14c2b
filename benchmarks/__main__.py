"""`python -m benchmarks NAME [--quick]` prints tables and, last, one line of JSON."""

import argparse
import importlib
import json
import os
from pathlib import Path

from station.worker.process import ENVIRONMENT

NAMES = (
    "accuracy",
    "risk",
    "speed",
    "soak",
    "latency",
    "history",
    "resonance",
    "barkhausen",
    "hmi",
    "metamodel",
    "quality",
    "paper",
    "interfaces",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("name", choices=NAMES)
    parser.add_argument("--quick", action="store_true", help="fewer parts, in under five minutes")
    parser.add_argument("--plots", type=Path, metavar="DIR", help="also draw the manual's plots there")
    parser.add_argument("--development", action="store_true", help="risk: the families that may be tuned on")
    parser.add_argument("--only", nargs="+", metavar="GROUP", help="interfaces: such as routes or commands/records")
    parser.add_argument("--seed", type=int, help="interfaces: the inputs of an earlier run (default: fresh ones)")
    options = parser.parse_args()
    # Before numpy and torch load. Every method gets one thread, and processes started from here run as a worker does.
    os.environ.update(ENVIRONMENT, OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    print(json.dumps(importlib.import_module(f"benchmarks.{options.name}").run(options), allow_nan=False))


if __name__ == "__main__":
    main()
