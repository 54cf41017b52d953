"""What the server keeps, and what it leaves alone."""

import json
import subprocess
import time

import pytest

from benchmarks.page_rig import DTND, Served, wait_for
from dtnd.settings_file import PRESETS, load_settings, settings_from
from dtnd.virtual.process import VirtualProcess

LINE = b"x,y\n0,0\n150,0\n"


def dtnd(served, board, *words):
    command = [*DTND, *words, "--port", board.url, "--json"]
    return json.loads(subprocess.check_output(command, cwd=served.folder))


def test_a_drawing_and_the_composition_outlast_the_server(served, board):
    served.upload("line.csv", LINE)
    text = served.act("compose/add_text", text="Hi")
    served.planned()
    served.act("compose/change", id=text, changes={"at": [0, 40], "rotate": 30})
    served.act("compose/remove", id=served.upload("dropped.csv", LINE + b"150,9\n"))
    job, composition = served.planned(), served.until()["composition"]
    served.act("board/start", crc=job["parts"][0])
    wait_for(lambda: served.status()["state"] == "drawing")
    served.close()
    assert board.do("where")["state"] == "drawing"

    with Served(served.folder, "--port", board.url) as again:
        assert again.token != served.token
        assert again.until()["composition"] == composition
        assert again.planned() == again.until(lambda state: state["job"])["job"] == job
        assert len(list(served.folder.glob("dtnd-page/files/*"))) == 1
        board.do("speed 100")
        wait_for(lambda: again.status()["outcome"] == "finished")


def test_commands_in_a_terminal_still_work_and_the_page_follows_them(served, board):
    (served.folder / "line.csv").write_bytes(LINE)
    dtnd(served, board, "draw", "line.csv", "--no-wait")
    assert served.until(lambda state: state["job"])["job"]["name"] == "line"
    assert dtnd(served, board, "pause")["state"] == "paused"
    wait_for(lambda: served.status()["state"] == "paused")

    served.act("compose/add_example")
    served.act("board/start", crc=served.planned()["parts"][0])
    problem = served.until(lambda state: state["task"]["problem"])["task"]["problem"]
    assert "would drop the unfinished drawing" in problem["message"]
    assert board.do("where")["state"] == "paused"
    served.act(problem["cures"][-1]["action"], **problem["cures"][-1]["arguments"])
    served.until(lambda state: state["job"] and state["job"]["name"] == "rabbit")

    (served.folder / "plotter.toml").write_text("[machine]\nspan_mm = wide\n")
    served.until(lambda state: state["machine"]["problem"])
    served.act("board/halt")
    wait_for(lambda: board.do("where")["state"] == "paused")
    refused = served.http.post("/api/board/jog", json={"jog": {"wall": [1, 0]}, "mm": 5})
    assert "plotter.toml: line 2" in refused.json()["message"]


def test_a_plan_that_another_page_has_changed_is_not_started(served, board):
    rabbit = served.act("compose/add_example")
    (seen,) = served.planned()["parts"]
    served.act("compose/change", id=rabbit, changes={"scale": 2})
    for _ in ("while it plans", "afterwards"):
        assert served.http.post("/api/board/start", json={"crc": seen}).status_code == 409
        served.planned()
    assert board.do("where")["steps"] == [0, 0]


@pytest.mark.parametrize("ending", ["the socket closes", "the page falls silent", "Stop"])
def test_a_held_jog_ends(served, board, ending):
    def renew():
        socket.send(json.dumps({"wall": [1, 0], "press": 1}))
        return board.do("where")

    with served.socket() as socket:
        wait_for(lambda: renew()["x_mm"] > 20)  # further than one renewal goes
        if ending == "Stop":
            served.act("board/halt")
            wait_for(lambda: renew()["state"] == "ready")
            for _ in range(5):
                time.sleep(0.05)
                assert renew()["state"] == "ready"
        elif ending == "the socket closes":
            socket.close()
        wait_for(lambda: board.do("where")["state"] == "ready")
    assert board.do("where")["x_mm"] < 80  # the safe area ends at 190


def test_the_kits_sizes_are_never_saved_by_the_way(tmp_path):
    """They would replace those of the board that is plugged in later."""
    with VirtualProcess(settings_from(PRESETS["belts"])) as board:
        board.do("unplug")
        with Served(tmp_path, "--port", board.url) as served:
            assert served.http.get("/api/status").status_code == 503
            paper = {"changes": {"sheet.size": "a1"}}
            assert served.http.post("/api/machine/change", json=paper).status_code == 409
            board.do("plug")
            served.until(lambda state: state["board"]["status"])
            served.act("machine/change", **paper)
    saved = load_settings(tmp_path / "plotter.toml")
    assert (saved.sheet.size, saved.machine.span_mm) == ("a1", 1500)


def test_stop_overtakes_a_start_that_is_on_its_way(served, board):
    served.act("compose/add_example")
    (crc,) = served.planned()["parts"]
    for delay_s in (0, 0.02, 0.05, 0.1):
        served.act("board/start", crc=crc, force=True)
        time.sleep(delay_s)
        served.act("board/halt")
        served.until(lambda state: not state["task"]["is_running"])
        wait_for(lambda: board.do("where")["state"] in ("ready", "paused"), patience_s=10)
        assert served.status()["progress"] < 0.5


def test_a_virtual_plotter_leaves_the_real_ones_settings_alone(tmp_path):
    (tmp_path / "plotter.toml").write_text(own := "[machine]\nspan_mm = 600\n")
    with Served(tmp_path, "--virtual") as served:
        served.act("machine/change", changes={"pen.down_us": 1000})
    assert (tmp_path / "plotter.toml").read_text() == own
    tried = load_settings(tmp_path / "dtnd-page" / "virtual.toml")
    assert (tried.machine.span_mm, tried.pen.down_us) == (600, 1000)
