"""The benchmark of the interfaces leaves none out, and takes no time from a call that failed."""

import argparse
import re
import subprocess
import sys
from pathlib import Path
from string import Formatter

import pytest

from benchmarks.interfaces import USUAL, Pair, commands, pages, routes
from benchmarks.interfaces.meter import Failed, Meter, Timing, until
from benchmarks.interfaces.plant import Plant
from station import hmi
from station.api.app import PREFIX, build
from station.cli.arguments import build_parser, parse

COMMANDS = [case for group in commands.GROUPS.values() for case in group]
ROUTES = [case for group in routes.GROUPS.values() for case in group]


def leaves(parser):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            return {(name, *rest) for name, below in action.choices.items() for rest in leaves(below)}
    return {()}


def test_every_command_has_a_case_that_parses():
    lines = ("".join(text + "1" * bool(name) for text, name, *_ in Formatter().parse(case.line)) for case in COMMANDS)
    parsed = [vars(parse(line.split())) for line in lines if not line.startswith("--")]
    assert {tuple(args[key] for key in ("command", "action") if key in args) for args in parsed} == leaves(
        build_parser()
    )


def test_every_route_has_a_case_or_a_reason():
    paths = build().openapi()["paths"]
    offered = {f"{method.upper()} {path.removeprefix(PREFIX)}" for path, methods in paths.items() for method in methods}
    assert {case.route for case in ROUTES} | set(routes.NOT_TIMED) == offered


@pytest.mark.parametrize(
    ("file", "table", "prefix"),
    [
        ("pages.js", "pages", ""),
        ("quality/index.js", "TABS", "quality/"),
        ("recipes/recipe.js", "SHOW", "recipes/[^/]+/"),
    ],
)
def test_every_page_has_a_case(file, table, prefix):
    source = (Path(hmi.__file__).parent / "static" / file).read_text(encoding="utf-8")
    names = re.findall(r'^  "?([\w-]*)"?:', re.search(rf"const {table} = {{(.*?)^}};", source, re.S | re.M)[1], re.M)
    assert len(names) > 3
    assert not [name for name in names if not any(re.match(rf"{prefix}{name}([/?]|$)", each) for each in pages.PAGES)]


def test_every_size_is_one_that_grows():
    assert {case.size for case in COMMANDS + ROUTES} | set(pages.PAGES.values()) == {"", *USUAL}


def test_a_command_that_fails_is_not_timed(tmp_path, monkeypatch):
    monkeypatch.setitem(commands.GROUPS, "wrong", [commands.Command("no-such-command")])
    monkeypatch.setattr(Plant, "data", lambda _: tmp_path)
    meter = Meter()
    with pytest.raises(Failed, match="no-such-command: status 2"):
        commands.time_commands("wrong", Plant(tmp_path, USUAL, 1), meter)
    assert meter.timings == []


def test_memory_is_that_of_the_children():
    code = "import sys; held = b'x' * 100_000_000; print(flush=True); sys.stdin.read()"
    meter = Meter()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as child, meter("hold", "nodes"):
        until(child.stdout.readline)
    assert meter.timings[0].peak_mb > 100


def test_growth_is_of_time_and_of_memory_and_ignores_hiccups():
    pair = Pair(Timing("a", "nodes", 0.5, peak_mb=100), Timing("a", "nodes", 10.0, peak_mb=300))
    assert (pair.time_growth, pair.memory_growth) == (20, 3)
    assert Pair(Timing("a", "nodes", 0.001), Timing("a", "nodes", 0.02)).time_growth == 2
