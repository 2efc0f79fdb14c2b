"""`station serve` in a process of its own, as a plant runs it."""

import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Self

import psutil

COMMAND = (sys.executable, "-c", "from station.cli.main import main; raise SystemExit(main())")
STOP_S = 60.0


class Served:
    """On free ports at first, and on the same ones after each restart."""

    def __init__(self, folder: Path, *options: str, stderr: IO[str] | None = None) -> None:
        self.url = ""
        self.modbus_port = self.opcua_port = 0
        self.setup_code: str | None = None
        self.options = options
        self._folder = folder
        self._stderr = stderr
        self._http_port = 0

    def __enter__(self) -> Self:
        self.launch()
        self.ready_s = self.until_ready()
        return self

    def __exit__(self, *_: object) -> None:
        with self._process:
            self._process.terminate()
            try:
                self.status = self._process.wait(STOP_S)
            finally:
                self._process.kill()

    def launch(self) -> None:
        ports = ("--port", str(self._http_port), "--modbus-port", str(self.modbus_port))
        self._launched_s = time.perf_counter()
        command = [*COMMAND, "serve", "--data", str(self._folder), *self.options, *ports]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=self._stderr, text=True)

    def until_ready(self) -> float:
        """Returns the seconds since the launch."""
        assert self._process.stdout
        for line in self._process.stdout:
            if http := re.match(r"HMI and REST: (\S+:(\d+))", line):
                self.url, self._http_port = http[1], int(http[2])
            elif modbus := re.match(r"PLC over modbus: \S+:(\d+)", line):
                self.modbus_port = int(modbus[1])
            elif opcua := re.match(r"PLC over opcua: \S+:(\d+)", line):
                self.opcua_port = int(opcua[1])
            elif setup := re.search(r"#setup=(\S+)", line):
                self.setup_code = setup[1]
            elif line.startswith(("Ready", "FAULT")):
                return time.perf_counter() - self._launched_s
        raise RuntimeError("the station ended before it was ready")

    def kill(self) -> None:
        with self._process:
            self._process.kill()

    def kill_worker(self) -> bool:
        """False if none runs just now."""
        for worker in self.processes()[1:]:
            with suppress(psutil.NoSuchProcess):
                if worker.status() != psutil.STATUS_ZOMBIE and "station.worker" in worker.cmdline():
                    worker.kill()
                    return True
        return False

    def processes(self) -> list[psutil.Process]:
        """The station's first."""
        station = psutil.Process(self._process.pid)
        return [station, *station.children()]
