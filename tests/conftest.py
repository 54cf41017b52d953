import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def micropython_uf2():
    """The Pico's MicroPython image. The tool holds a lock, so parallel workers build it once."""
    tool = Path(__file__).parents[1] / "tools" / "pico-micropython"
    result = subprocess.run([tool], capture_output=True, text=True)
    if result.returncode:
        pytest.fail(f"{tool.name} failed:\n{result.stderr}", pytrace=False)
    return Path(result.stdout.splitlines()[-1])
