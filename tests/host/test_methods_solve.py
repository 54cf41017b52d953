"""`dtnd solve`, judged from the files that it writes."""

import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from dtnd.cli.main import dtnd
from dtnd.errors import DtndError
from dtnd.methods.arm.solve import solve

ARM = "link_lengths_m = [0.4, 0.3, 0.2]\nmax_speeds_rad_s = 0.4\nmax_accelerations_rad_s2 = 2\n"
TIP = "t,x,y\n0,0.5,0.5\n2,0.4,0.5\n4,0.4,0.4\n"
ROBOT = """anchors_m = [[0, 0, 6], [8, 0, 6], [8, 8, 6], [0, 8, 6]]
mass_kg = 2
length_m = [2, 10]
tension_n = [0.5, 150]
corridor_m = 0.4
"""
REFERENCE = "t,x,y,z\n0,3,3,1\n2,5,3,2\n4,5,5,2.5\n6,3,5,2\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(paper, robot, path):
        Path("robot.toml").write_text(robot)
        Path("path.csv").write_text(path)
        result = CliRunner().invoke(dtnd, ["solve", paper, "robot.toml", "path.csv", "--json"])
        return json.loads(result.stdout)

    return run


def columns(paper, *names):
    table = np.genfromtxt(f"solution/{paper}-motion.csv", delimiter=",", names=True)
    return np.column_stack([table[name] for name in names])


@pytest.mark.parametrize(
    "path", [TIP, "My path\nTime (ms);X (mm);Y (mm)\n\n0;500;500\n2000;400;500,0\n4000;400;400"]
)
def test_the_arms_angles_put_the_tip_on_the_files_points(run, path):
    assert run("arm", ARM, path)["limit_violations"] == 0
    angles = columns("arm", "angle1_rad", "angle2_rad", "angle3_rad")
    tip = np.exp(1j * angles.cumsum(axis=1)) @ [0.4, 0.3, 0.2]
    assert tip[::2000] == pytest.approx([0.5 + 0.5j, 0.4 + 0.5j, 0.4 + 0.4j], abs=1e-5)
    assert np.abs(np.diff(angles, axis=0)).max() <= 0.4e-3


def test_the_cables_carry_the_platform_from_rest_to_rest(run):
    facts = run("spatial", ROBOT + "ramp_s = 0.5", REFERENCE)
    assert facts["plan_is_legal"]
    points = columns("spatial", "x_m", "y_m", "z_m")
    assert points[[0, 1, -2, -1]] == pytest.approx(
        np.repeat([(3, 3, 1), (3, 5, 2)], 2, 0), abs=1e-5
    )
    cables = [(0, 0, 6), (8, 0, 6), (8, 8, 6), (0, 8, 6)] - points[0]
    tensions = columns("spatial", *(f"tension{n}_n" for n in (1, 2, 3, 4)))[0]
    force = tensions / np.linalg.norm(cables, axis=1) @ cables
    assert force == pytest.approx([0, 0, 2 * 9.81], abs=1e-5)


@pytest.mark.parametrize(
    ("paper", "robot", "path", "message"),
    [
        ("arm", ARM + "step = 1", TIP, "robot.toml: step is not known. Did you mean step_s?"),
        ("arm", ARM + "step_s = 0,01", TIP, "robot.toml: line 4"),
        ("arm", ARM + "step_s = 1e-7", TIP, "limit of 1,000,000 steps"),
        ("arm", ARM + "version = 2", TIP, "robot.toml: it has version 2"),
        ("arm", ARM + "start_angles_rad = [0, 1, 1]", TIP, "from the tip"),
        ("arm", "", TIP, "robot.toml: it lacks link_lengths_m"),
        ("arm", ARM, TIP + "3,0,0", "path.csv: line 5: t is no later"),
        ("arm", ARM, "t,x,y\n0,500,500\n1,400,500", "in metres"),
        ("arm", ARM, "t,x,y\n0,0.5,0.5\n0.1,0,0.5", "Slow the path"),
        ("spatial", ROBOT, TIP, "path.csv"),
        ("spatial", ROBOT.replace("= 2", "= [2]"), REFERENCE, "robot.toml: mass_kg is wrong"),
        ("spatial", ROBOT.replace("[2, 10]", "[2, 6]"), REFERENCE, "longest cable"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(run, paper, robot, path, message):
    assert message in run(paper, robot, path)["error"]
    assert not Path("solution").exists()


_NUMBERS = st.sampled_from(["0", "-1", "0.02", "1", "inf", "nan", "1e300", '"a"', "true"])
_VALUES = _NUMBERS | st.lists(_NUMBERS, max_size=4).map(lambda each: f"[{', '.join(each)}]")
_NAMES = ["link_lengths_m", "min_angles_rad", "max_angles_rad", "start_angles_rad", "step_s"]


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from(_NAMES), _VALUES, min_size=1, max_size=2))
def test_any_arm_file_gives_a_motion_or_an_error(tmp_path_factory, changes):
    folder = tmp_path_factory.mktemp("arm")
    values = dict(line.split(" = ") for line in ARM.splitlines()) | {"step_s": "0.02"} | changes
    (folder / "a.toml").write_text("\n".join(map(" = ".join, values.items())))
    (folder / "a.csv").write_text(TIP)
    try:
        outcome = solve(folder / "a.toml", folder / "a.csv").facts["error_m"] < 0.01
    except DtndError as error:
        outcome = "a.toml" in str(error)
    assert outcome
