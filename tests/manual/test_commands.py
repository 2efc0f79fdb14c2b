"""Runs the manual. A page's `sh` blocks go through one bash, in an empty folder; a block with a title is that file.

Each line must end with status 0, or with the one that its comment gives, as in `# exit 1`.
"""

import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.manual.pages import PAGES, blocks, commands, name
from tests.manual.samples import supply

TIMEOUT_S = 300
RUNNABLE = [page for page in PAGES if any(language == "sh" for language, _, _ in blocks(page))]
PRELUDE = """
set -o pipefail
trap 'kill $served 2>/dev/null && wait $served' EXIT
ended() { [ "$1" = "$2" ] || { echo "status $1, not $2: $3" >&2; exit 1; }; }
"""


def free_ports():
    """What stands in for the default ports, which may be taken."""
    with socket.create_server(("127.0.0.1", 0)) as http, socket.create_server(("127.0.0.1", 0)) as modbus:
        return http.getsockname()[1], modbus.getsockname()[1]


def checked(line, http, modbus):
    line = line.replace(":8000", f":{http}").replace("-p 5020", f"-p {modbus}")
    if serve := re.match(r"(station serve[^&]*)&", line):
        launch = f"exec 9< <(exec {serve[1]} --port {http} --modbus-port {modbus}); served=$!"
        return f"{launch}\ngrep -qm1 ^Ready <&9\nended $? 0 {shlex.quote(line)}"
    if until := re.search(r"# repeat until (\w+)", line):
        return f"until grep -qi {until[1]} <<<$({line.partition('#')[0]}); do sleep 0.05; done"
    status = re.search(r"#.*\bexit (\d)", line)
    return f"{line}\nended $? {status[1] if status else 0} {shlex.quote(line)}"


def script(page):
    ports = free_ports()
    yield PRELUDE
    for language, title, text in blocks(page):
        if title:
            yield f"printf %s {shlex.quote(text)} > {shlex.quote(title)}"
        elif language == "sh":
            yield from (checked(line, *ports) for line in commands(text))


@pytest.mark.parametrize("page", RUNNABLE, ids=name)
def test_a_pages_commands_work_in_order(page, tmp_path):
    text = "\n".join(script(page))
    for program in ("bash", *set(re.findall(r"\b(curl|mbpoll) ", text))):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    supply(text, tmp_path)
    (tmp_path / ".curlrc").write_text("fail-with-body\nno-progress-meter\n")  # so that a refusal is a failure
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "STATION_DATA": str(tmp_path / "station-data"),
        "CURL_HOME": str(tmp_path),
    }
    streams = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(["bash", "-c", text], cwd=tmp_path, env=environment, process_group=0, **streams) as bash:
        try:
            _, errors = bash.communicate(timeout=TIMEOUT_S)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(bash.pid, signal.SIGKILL)
    assert bash.returncode == 0, errors
    assert "Traceback" not in errors
