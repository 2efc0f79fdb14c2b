"""The product as a user gets it: installed, and run away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(*command, cwd, **options):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, timeout=600, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


@pytest.fixture
def source(tmp_path):
    """The files that git would take, as they are now, but for the folders that no installation holds."""
    source = tmp_path / "source"
    for name in run("git", "ls-files", "-zco", "--exclude-standard", cwd=ROOT).stdout.split("\0"):
        if (ROOT / name).is_file() and not name.startswith(("tests/", "docs/", "benchmarks/")):
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, source / name)
    return source


def wheel(source):
    run(sys.executable, "-m", "build", "--no-isolation", cwd=source)  # through the source distribution
    return next(source.glob("dist/*.whl"))


def git_url(source):
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    run("git", *author, "commit", "-m", "Snapshot", cwd=source)
    return f"git+{source.as_uri()}"


def install(package, target):
    """Returns the files of the product's packages."""
    options = ("--no-deps", "--no-index", "--no-build-isolation", "--no-compile", "--target", target)
    run(sys.executable, "-m", "pip", "install", *options, package, cwd=target.parent)
    files = (path.relative_to(target) for path in target.rglob("*") if path.is_file())
    return {path: (target / path).read_bytes() for path in files if not path.parts[0].endswith(".dist-info")}


def test_a_wheel_and_a_git_url_install_the_same_station_and_it_gives_a_verdict(source, tmp_path):
    target = tmp_path / "installed"
    assert install(git_url(source), tmp_path / "from-git") == install(wheel(source), target)
    for folder in ("recipes", "config"):
        shipped = {path.name for path in (target / f"station_{folder}").iterdir()}
        assert shipped >= {path.name for path in (source / folder).iterdir()}
    shutil.rmtree(source, ignore_errors=True)

    # Without `site`, the dependencies are found but the checkout's editable install is not.
    dependencies = [entry for entry in sys.path if entry.endswith("-packages")]
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(target), *dependencies])}
    command = shutil.which("station", path=target / "bin")
    cycle = ("cycle", "--recipe", "steel-plate", "--serial", "A1", "--json", "--data", tmp_path / "data")
    result = run(sys.executable, "-S", command, *cycle, cwd=tmp_path, env=env)
    record = json.loads(result.stdout)
    assert (record["verdict"], record["erp"]["taught"], result.stderr) == ("pass", True, "")
