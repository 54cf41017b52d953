import subprocess
from pathlib import Path
from uuid import uuid4

import pytest


@pytest.fixture(autouse=True)
def unpaired(monkeypatch, tmp_path_factory):
    """No test can reach a plotter that this computer is paired with."""
    monkeypatch.setenv("DTND_KEYS", str(tmp_path_factory.getbasetemp() / f"keys-{uuid4()}"))


@pytest.fixture(scope="session")
def micropython_uf2():
    """The Pico's MicroPython image."""
    return _built()


@pytest.fixture(scope="session")
def micropython_unix():
    """MicroPython as a program for this computer."""
    return _built("--unix")


def _built(*options):
    """The tool holds a lock, so parallel workers build each thing once."""
    tool = Path(__file__).parents[1] / "tools" / "pico-micropython"
    result = subprocess.run([tool, *options], capture_output=True, text=True)
    if result.returncode:
        pytest.fail(f"{tool.name} failed:\n{result.stderr}", pytrace=False)
    return Path(result.stdout.splitlines()[-1])
