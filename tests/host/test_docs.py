"""The manual's commands and examples run, and its links and tables are true."""

import os
import pkgutil
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import msgspec
import pytest

from dtnd.cli.main import dtnd
from dtnd.settings import Settings

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RELEASED = ROOT / "tests/samples/v1/manual"  # the examples and names of release 0.1
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, *languages):
    return re.findall(rf"^```({'|'.join(languages)})\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "sh", "python")]
    + [pytest.param(page, marks=pytest.mark.long) for page in sorted(RELEASED.glob("*.md"))],
    ids=lambda page: f"{page.parent.name}/{page.name}",
)
def test_the_examples_run_in_an_empty_folder(page, tmp_path, micropython_uf2):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for language, code in blocks(page, "sh", "python"):
        program = ["bash", "-e"] if language == "sh" else [sys.executable]
        done = subprocess.run(
            [*program, "-c", code],
            cwd=tmp_path,
            env={**os.environ, "PATH": path},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, code + done.stderr


def test_the_names_that_the_released_manual_shows_are_still_there():
    for name in (RELEASED / "names.txt").read_text().split():
        assert pkgutil.resolve_name(name)


def test_the_commands_that_need_a_board_at_least_parse():
    lines = [
        line
        for page in PAGES
        for _, code in blocks(page, "console")
        for line in re.findall(r"^\$ dtnd (.*)", code, re.M)
    ]
    assert len(lines) > 15
    for line in lines:
        command, words = dtnd, shlex.split(line, comments=True)
        while isinstance(command, click.Group):
            command = command.get_command(None, words.pop(0))
        command.make_context("dtnd", words)


@each_page
def test_links_lead_somewhere(page):
    for target, _, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(#([^)]*))?\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_every_page_command_and_setting_is_listed():
    readme, reference = PAGES[0].read_text(), (ROOT / "docs/commands.md").read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    assert [name for name in dtnd.list_commands(None) if f"`dtnd {name}`" not in reference] == []
    for section, table in msgspec.to_builtins(Settings()).items():
        if section == "model":  # calibration writes it, and its page explains it
            continue
        for key, default in table.items() if isinstance(table, dict) else ():
            value = "" if default is None else f" | {msgspec.json.encode(default).decode()} |"
            assert f"`{section}.{key}`{value}" in reference
