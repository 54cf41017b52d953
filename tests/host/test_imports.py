"""Imports run one way: between the host's parts, and never from the firmware to the host."""

import ast
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def imported(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)


# From the bottom up. A part imports only from earlier rows. docs/tour.md describes each.
LAYERS = """
errors
progress
files
native
machine
geometry
mapping
settings
settings_file hardware
pathfile logfile
drawing
visibility
shading
planning
board calibration report
install emulator
simulation
virtual methods
serve
cli
__init__ __main__
"""
RANKS = {part: rank for rank, row in enumerate(LAYERS.splitlines()) for part in row.split()}


def _may_import(part, name):
    """Only a front end may use the everyday names, which reach into every layer."""
    return RANKS[name[1]] < RANKS[part] if name[1:] else part == "cli"


def test_each_part_imports_only_from_the_layers_below():
    package, upward = ROOT / "host" / "dtnd", []
    for file in package.rglob("*.py"):
        part = file.relative_to(package).parts[0].removesuffix(".py")
        assert part in RANKS, "give the new part a layer"
        upward += [
            f"{file.relative_to(package)} imports {'.'.join(name)}"
            for name in imported(file)
            if name[0] == "dtnd" and name[1:2] != [part] and not _may_import(part, name)
        ]
    assert upward == []


def test_one_import_gives_the_everyday_names_and_loads_nothing_heavy():
    program = """
import sys, dtnd
dtnd.Plotter, dtnd.Progress, dtnd.DtndError
assert not {"numpy", "matplotlib", "scipy"} & set(sys.modules)
assert all(callable(getattr(dtnd, name)) for name in dtnd.__all__) and "plan" in dtnd.__all__
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_planning_plain_strokes_loads_nothing_for_fills_css_or_the_board(tmp_path):
    (tmp_path / "a.svg").write_text('<svg><path d="M0 0H90V50" fill="none" stroke="black"/></svg>')
    program = """
import sys
from dtnd.cli.main import dtnd
dtnd(["plan", "a.svg"], standalone_mode=False)
loaded = {"shapely", "tinycss2", "PIL", "matplotlib", "dtnd.board.errors"} & set(sys.modules)
assert not loaded, loaded
"""
    subprocess.run([sys.executable, "-c", program], check=True, cwd=tmp_path)


def test_the_firmware_needs_nothing_of_the_host():
    names = {name[0] for file in (ROOT / "firmware").rglob("*.py") for name in imported(file)}
    assert "machine" in names
    assert not names & {"dtnd", "numpy"}


def test_only_the_front_ends_name_flags_or_commands_in_their_errors():
    package, naming = ROOT / "host" / "dtnd", []
    for file in package.rglob("*.py"):
        if file.relative_to(package).parts[0] not in ("cli", "serve"):
            for node in ast.walk(ast.parse(file.read_bytes())):
                is_error = isinstance(node, ast.Call) and ast.unparse(node.func).endswith("Error")
                if is_error and re.search(r"`dtnd |(?<!\w)--[a-z]", ast.unparse(node)):
                    naming.append(f"{file.name}:{node.lineno}")
    assert naming == []
