"""Imports run one way: between the host's parts, and never from the firmware to the host."""

import ast
import graphlib
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[2]


def imported(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)


def test_the_hosts_parts_form_no_cycle():
    needs, package = defaultdict(set), ROOT / "host" / "dtnd"
    for file in package.rglob("*.py"):
        part = file.relative_to(package).parts[0].removesuffix(".py")
        needs[part] |= {name[1] for name in imported(file) if name[0] == "dtnd"} - {part}
    order = list(graphlib.TopologicalSorter(needs).static_order())
    assert order.index("drawing") < order.index("planning") < order.index("cli")


def test_the_firmware_needs_nothing_of_the_host():
    names = {name[0] for file in (ROOT / "firmware").rglob("*.py") for name in imported(file)}
    assert "machine" in names
    assert not names & {"dtnd", "numpy"}
