"""The page comes whole in the wheel, and asks nothing of any other server."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from benchmarks.page_rig import Served
from support.page import Owner

ROOT = Path(__file__).parents[2]


def test_the_page_draws_from_a_wheel_away_from_the_checkout(browser, tmp_path):
    pip = [sys.executable, "-m", "pip", "-q"]
    subprocess.run([*pip, "install", "--no-deps", "--target", tmp_path / "lib", ROOT], check=True)
    # -S skips the .pth file that points at the checkout.
    libraries = os.pathsep.join((str(tmp_path / "lib"), sysconfig.get_path("purelib")))
    dtnd, env = (sys.executable, "-S", "-m", "dtnd"), {**os.environ, "PYTHONPATH": libraries}
    with (
        Served(tmp_path, "--virtual", dtnd=dtnd, env=env) as served,
        Owner(browser, "desktop", served.url) as owner,
    ):
        owner.press("Try the rabbit")
        owner.press("Go to Draw")
        owner.press("Start")
        owner.sees("Finished")
        loaded = owner.page.evaluate("performance.getEntriesByType('resource').map((e) => e.name)")
    assert {url.split("/")[2] for url in loaded} == {served.host}
