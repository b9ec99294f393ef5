"""The manual's links lead somewhere, and the commands and source files that it names exist."""

import argparse
import importlib
import re
import shlex
from functools import cache
from pathlib import Path

import pytest

from geneloom.cli import COMMANDS

ROOT = Path(__file__).parents[1]
MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [ROOT / "README.md", ROOT / "config/README.md", ROOT / "resources/README.md", *MANUAL]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
OTHER_PROGRAMS_FLAGS = {"--gpus", "--gres", "--configfile", "--first-seed"}
OTHER_PROGRAMS_FLAGS |= {"--forcerun", "--delete-all-output", "--touch", "--rerun-triggers"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@cache
def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def links(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def commands(page):
    """The words of each `geneloom COMMAND ...`, in the text or in a block for the shell."""
    blocks = [text for kind, text in FENCED.findall(page.read_text("utf-8")) if kind in ("", "sh")]
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    for line in (*lines, *re.findall(r"`([^`]+)`", prose(page))):
        if found := re.search(rf"\bgeneloom ((?:{'|'.join(COMMANDS)}) .*)", line):
            yield shlex.split(found[1].partition(" -- ")[0], comments=True)


@cache
def flags_of(command):
    parser = argparse.ArgumentParser()
    importlib.import_module(f"geneloom.cli.{command}").add_arguments(parser)
    return {flag for action in parser._actions for flag in action.option_strings}


@each_page
def test_links_and_their_anchors_resolve(page):
    for name, anchor in links(page):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_changelogs_links_resolve():
    test_links_and_their_anchors_resolve(ROOT / "CHANGELOG.md")


def test_the_readme_leads_to_every_page():
    assert set(MANUAL) <= {ROOT / name for name, _ in links(ROOT / "README.md")}


@each_page
def test_commands_have_the_flags_that_they_are_given(page):
    for command, *words in commands(page):
        assert {word for word in words if word.startswith("--")} <= flags_of(command), words


@each_page
def test_a_flag_in_the_text_belongs_to_some_command(page):
    known = OTHER_PROGRAMS_FLAGS.union(*map(flags_of, COMMANDS))
    assert set(re.findall(r"`(--[a-z][a-z0-9-]*)", prose(page))) <= known


def test_the_walk_through_s_commands_are_found():
    assert any("--sum-by" in words for words in commands(ROOT / "docs/shotgun-study.md"))


@pytest.mark.parametrize("page", ["architecture.md", "performance.md"])
def test_source_files_exist(page):
    folders = (ROOT / top for top in ("workflow", "benchmarks", "tests"))
    sources = [path.as_posix() for folder in folders for path in folder.rglob("*.*")]
    for name in re.findall(r"[`\s]([\w/]+\.(?:py|cu|cuh|cpp|smk))\b", prose(ROOT / "docs" / page)):
        assert any(source.endswith(f"/{name}") for source in sources), name
