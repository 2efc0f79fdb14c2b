"""The manual's links and examples, without running anything."""

import ast
import re
import shlex
import tomllib

import pytest

from station.cli.arguments import parse
from tests.manual.pages import PAGES, ROOT, anchors, blocks, commands, links, name

each_page = pytest.mark.parametrize("page", PAGES, ids=name)


def targets(page):
    for link in links(page):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            yield link, (page.parent / path).resolve() if path else page, anchor


@each_page
def test_every_link_leads_somewhere(page):
    broken = [
        link for link, path, anchor in targets(page) if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert not broken


def test_the_readme_leads_to_every_page():
    assert not set(PAGES) - {ROOT / "README.md", *(path for _, path, _ in targets(ROOT / "README.md"))}


@each_page
def test_examples_are_well_formed(page):
    for language, _, text in blocks(page):
        if language == "toml":
            assert tomllib.loads(text)
        elif language == "python":
            compile(text, name(page), "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        elif language == "shell":  # needs a plant, or never ends
            for line in commands(text):
                if call := re.search(r"(?:^|bin/)station ([^|>&]*)", line):
                    assert parse(shlex.split(call[1], comments=True)).command
        elif language != "sh":
            assert not re.search(r"^station \w", text, re.MULTILINE), "fence commands as sh or shell"
