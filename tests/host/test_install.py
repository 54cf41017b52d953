"""The built wheel works by itself, away from the checkout."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def check_demo_and_image(dtnd, folder, micropython_uf2, **popen):
    def run(*words):
        return json.loads(subprocess.check_output([*dtnd, *words, "--json"], cwd=folder, **popen))

    assert run("demo")["outcome"] == "finished"
    run("image", "-o", "x.uf2", "--micropython", micropython_uf2, "--path", "dtnd-demo/rabbit.path")
    assert (folder / "x.uf2").stat().st_size > micropython_uf2.stat().st_size


def test_the_wheel_carries_the_firmware_and_the_boards(tmp_path, micropython_uf2):
    pip = [sys.executable, "-m", "pip", "-q"]
    subprocess.run([*pip, "install", "--no-deps", "--target", tmp_path / "lib", ROOT], check=True)
    # -S skips the .pth file that points at the checkout.
    libraries = os.pathsep.join((str(tmp_path / "lib"), sysconfig.get_path("purelib")))
    env = {**os.environ, "PYTHONPATH": libraries}
    check_demo_and_image([sys.executable, "-S", "-m", "dtnd"], tmp_path, micropython_uf2, env=env)


@pytest.mark.long
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_new_environment_with_no_cache_needs_nothing_else(tmp_path, micropython_uf2, source):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    pip, wanted = [tmp_path / "env/bin/pip", "-q"], f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "-w", tmp_path, ROOT], check=True)
        (wanted,) = tmp_path.glob("*.whl")
    subprocess.run([*pip, "install", wanted], check=True)
    env = {**os.environ, "DTND_CACHE": str(tmp_path / "cache")}
    check_demo_and_image([tmp_path / "env/bin/dtnd"], tmp_path, micropython_uf2, env=env)
