import json
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dtnd.board.errors import NoBoardError
from dtnd.board.plotter import Plotter
from dtnd.errors import DtndError
from dtnd.virtual.process import VirtualProcess
from support.board_fixtures import alone, plug_in, virtual  # noqa: F401
from support.fake_board import run, settings_of
from support.watched_board import facts, svg

# ruff: noqa: F811

pytestmark = pytest.mark.usefixtures("plug_in")


def test_the_command_serves_the_folders_settings_and_takes_presses(monkeypatch):
    Path("plotter.toml").write_text("[machine]\nspan_mm = 600")
    command = [sys.executable, "-m", "dtnd", "virtual", "--speed", "50"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as child:
        try:
            monkeypatch.setenv("DTND_PORT", url := child.stdout.readline().strip())
            assert url.startswith("socket://127.0.0.1:")
            run("plan", svg())
            assert not facts("upload", "x.path")["settings_changed"]
            print("\nnonsense", file=child.stdin, flush=True)
            with Plotter(url) as plotter:
                plotter.link.wait(lambda status: status.outcome == "finished")
            assert facts("flash")["files"] == []
            facts("pull")
            assert json.loads(run("plot", "draw.log", "--json").stdout)["files"] == ["draw.png"]
        finally:
            child.send_signal(signal.SIGINT)
        assert "Type one of these" in child.communicate(timeout=30)[1]
    assert child.returncode == 0


def test_python_starts_one_with_an_owners_hands():
    with VirtualProcess(settings_of(machine={"span_mm": 600}), speed=100) as board:
        plotter = Plotter(board.url)
        plotter.jog((30, 0))
        assert board.do("where")["x_mm"] == pytest.approx(30, abs=0.05)
        board.do("unplug")
        with pytest.raises(NoBoardError):
            plotter.status()
        board.do("plug")
        board.do("speed 1")
        plotter.jog((150, 0), wait=False)
        plotter.link.wait(lambda status: status.steps[0] > 700)
        board.do("cut")
        assert not plotter.status().homed
        board.do("carry 0,0")
        board.do("press 3")
        assert plotter.link.wait(lambda status: status.homed).steps == (0, 0)
        with pytest.raises(DtndError, match="speed must be"):
            board.do("speed 0")
    with pytest.raises(NoBoardError):
        plotter.status()


def test_at_speed_one_it_is_no_faster_than_a_real_plotter(plug_in):
    with Plotter(plug_in(speed=1).url) as plotter:
        start_s = time.monotonic()
        plotter.jog(cables_mm=(12, 0))
    assert time.monotonic() - start_s > 12 / 24


def test_several_programs_share_it_and_a_stray_one_does_no_harm(virtual):
    def poll(_):
        with Plotter(virtual.url) as plotter:
            return {plotter.status().result for _ in range(50)}

    address = ("127.0.0.1", int(virtual.url.rpartition(":")[2]))
    with socket.create_connection(address) as stray, ThreadPoolExecutor(3) as pool:
        stray.sendall(b"\r\x03\r\x01#dtnd 1 mo")
        polls = pool.map(poll, range(3))
        assert facts("draw", svg())["outcome"] == "finished"
        assert list(polls) == [{"ok"}] * 3
    assert virtual.true_steps == (0, 0)
