import json

import numpy as np
import pytest
from click.testing import CliRunner

from dtnd.cli.main import dtnd
from dtnd.errors import DtndError
from dtnd.files.figures import new_figure
from dtnd.methods.results import Results
from dtnd.methods.tracking import Tracking
from dtnd.methods.tracking.reproduce import MAX_GROWTH
from dtnd.methods.tracking.runs import Experiment


def reproduced(paper, folder):
    result = CliRunner().invoke(dtnd, ["reproduce", paper, "--out", str(folder), "--json"])
    assert result.exit_code == 0, result.output
    facts = json.loads(result.stdout)
    assert sorted(facts["files"]) == sorted(map(str, folder.iterdir()))
    facts["verdicts"] = {claim["verdict"] for claim in facts["claims"]}
    page = (folder / f"{paper}.md").read_text(encoding="utf-8")
    assert all(claim["ours"] in page for claim in facts["claims"])
    return facts


def test_tracking_is_of_second_order(tmp_path):
    facts = reproduced("tracking", tmp_path)
    assert facts["order"] == pytest.approx(2, abs=0.1)
    assert facts["settled_error_mm"]["DTND, firmware's fixed point"][-1] < 1e-3
    assert facts["unstable_from_tick_s"] == pytest.approx(0.122, abs=1e-3)
    assert facts["limit_violations"] == 0
    verdicts = [(one["verdict"], "ID-DTRNN" in one["claim"]) for one in facts["claims"]]
    assert verdicts[:6] == [("holds", False)] * 2 + [("cannot be checked", True)] * 4


def test_a_start_up_spike_does_not_hide_a_drifting_error():
    times = np.linspace(0, 100, 1001)

    def growth(errors):
        errors[1] = 1000
        run = Tracking(None, None, np.column_stack([errors, 0 * errors]))
        return Experiment(0.1, times, None, {"it": run}, 0).growth("it")

    assert growth(2 + np.sin(times)) < MAX_GROWTH < growth(times.copy())


def test_the_improved_arm_beats_the_paper(tmp_path):
    facts = reproduced("arm", tmp_path)
    assert facts["paper_method_error_m"] < 4e-5
    assert facts["best_error_m"] < 1e-7
    assert facts["limit_violations"] == 0 < facts["paper_method_limit_violations"]
    assert facts["final_joint_speed_rad_s"] < 1e-5
    assert facts["verdicts"] == {"holds", "cannot be checked"}
    for timing in facts["solver_timing"].values():
        assert timing["apart_rad_s2"] < 1e-4


def test_the_spline_beats_the_genetic_algorithm(tmp_path):
    facts = reproduced("spatial", tmp_path)
    assert facts["reference_cost"] == pytest.approx(719_400, rel=1e-3)
    assert facts["best_cost"] <= facts["paper_method_cost"] / 4
    assert facts["best_cost"] <= facts["genetic_same_cost"] / 2 < 550_000 / 2
    assert facts["best_is_legal"]
    assert facts["best_is_legal_between_samples"]
    assert facts["reference_roughness"] == pytest.approx({"sine": 1.14, "cosine": 14.44}, abs=0.01)
    # Legal at its samples, the genetic algorithm's path is not between them.
    assert facts["paper_method_is_legal"]
    assert facts["paper_method_least_slack_between_samples"] < 0
    assert facts["verdicts"] == {"cannot be checked"}


def test_a_failure_to_write_one_file_leaves_the_folder_as_it_was(tmp_path):
    (tmp_path / "arm.md").write_text("earlier")
    (tmp_path / "arm-eight.png").mkdir()
    with pytest.raises(DtndError, match="Cannot write"):
        Results("arm", "Title", {}, [], [], {"eight": new_figure(1, 1)}).write(tmp_path)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["arm-eight.png", "arm.md"]
    assert (tmp_path / "arm.md").read_text() == "earlier"
