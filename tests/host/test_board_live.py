"""Drawing, pausing and redoing through the commands, judged at the virtual plotter's pins."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtnd.board.amount import Amount
from dtnd.board.plotter import Plotter
from dtnd.errors import CancelledError, DtndError
from dtnd.pathfile import PathFile, read_path
from dtnd.progress import Progress
from support.board_fixtures import alone, plug_in, virtual  # noqa: F401
from support.fake_board import run, settings_of
from support.watched_board import LINE, facts, paused_half_way, svg

# ruff: noqa: F811

TWO_PENS = '<path d="M0 0H100" stroke="red"/><path d="M0 9H100" stroke="blue"/>'


def test_draw_plans_for_the_boards_own_settings_and_keeps_the_path_file(plug_in):
    board = plug_in(settings_of(machine={"span_mm": 600}))
    result = run("draw", svg(), "--json")
    assert json.loads(result.stdout)["outcome"] == "finished"
    assert "100.0 x 0.0 mm" in result.stderr
    assert "Pen: black" in result.stderr
    ink = board.places(only_ink=True)
    assert (ink[:, 0].min(), ink[:, 0].max()) == pytest.approx((-50, 50), abs=0.2)
    assert abs(ink[:, 1]).max() < 0.2
    assert Path("x.path").read_bytes() == board.file("draw.path")
    assert read_path(Path("x.path")).geometry.span_mm == 600


def test_the_kept_path_file_replaces_no_other(virtual):
    assert run("plan", svg(), "--fit", "9x9mm").exit_code == 0
    planned = Path("x.path").read_bytes()
    facts("draw", "x.svg", "--fit", "5x5mm")
    assert Path("x.path").read_bytes() == planned
    assert [file.read_bytes() for file in Path().glob("x-*.path")] == [virtual.file("draw.path")]


def test_draw_takes_text_and_several_files(virtual):
    facts("draw", svg(), svg(name="y.svg"), "--text", "I", "--fit", "30x30mm")
    assert PathFile(virtual.file("draw.path")).notes["strokes"] >= 3


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_in_a_terminal_draw_asks_first_if_something_is_left_out(virtual):
    svg(LINE + '<foreignObject width="9" height="9"><p>words</p></foreignObject>')
    near, far = os.openpty()
    os.write(near, b"n\n")
    command = [sys.executable, "-m", "dtnd", "draw", "x.svg"]
    asked = subprocess.run(command, stdin=far, capture_output=True, text=True)
    os.close(near)
    os.close(far)
    assert "Left out:" in asked.stderr
    assert "Draw it all the same?" in asked.stderr
    assert (asked.returncode, virtual.trail) == (1, [(0, 0, 0)])
    assert "Left out:" in run("draw", "x.svg").stderr
    assert len(virtual.places(only_ink=True))


def test_a_pause_names_the_next_pen(virtual):
    facts("draw", svg(TWO_PENS), "--no-wait")
    virtual.wait_for(lambda: virtual.app.state == "paused")
    assert facts("status")["next_pen"].startswith("blue")
    assert "Change the pen to blue" in run("status").stdout
    assert facts("resume", "--wait")["outcome"] == "finished"
    assert "for the pen blue" in run("draw", "--from", "80%").stderr


def test_draw_watches_through_a_pen_change(virtual):
    virtual.once(lambda: virtual.app.state == "paused", lambda: virtual.after(0.5, virtual.press))
    result = run("draw", svg(TWO_PENS), "--json")
    assert "the pen to blue" in result.stderr
    assert json.loads(result.stdout)["outcome"] == "finished"


def test_five_lines_draw_a_file_with_progress_and_cancelling(plug_in):
    board, stages = plug_in(speed=10), set()

    def on_step(stage, share):
        stages.add(stage)
        if stage == "Drawing" and share > 0.3:
            progress.cancel()

    progress = Progress(on_step)
    with Plotter(board.url) as plotter:
        with pytest.raises(CancelledError):
            plotter.draw(svg(), progress=progress)
        assert plotter.pause().state == "paused"
    assert stages >= {"Reading", "Uploading", "Drawing"}
    assert board.pulse_us == 1600


def test_resume_back_draws_the_last_stretch_again(virtual):
    paused_half_way(virtual)
    paused_x = virtual.place()[0]
    direction = 1 if virtual.places(only_ink=True)[0, 0] < 0 else -1
    virtual.trail.clear()
    facts("resume", "--back", "2s", "--wait")
    ink = direction * virtual.places(only_ink=True)[:, 0]
    assert 2 * 24 < direction * paused_x - ink.min() < 2 * 50  # between a cable's and a pen's speed
    assert ink.max() == pytest.approx(150, abs=0.2)


@pytest.mark.parametrize("redo", [["resume", "--wait", "--back", "50%"], ["draw", "--from", "50%"]])
def test_a_finished_drawing_can_be_redone_from_part_way(virtual, redo):
    facts("draw", svg())
    virtual.trail.clear()
    assert facts(*redo)["outcome"] == "finished"
    ink = abs(virtual.places(only_ink=True)[:, 0])
    assert (ink.min(), ink.max()) == (pytest.approx(0, abs=5), pytest.approx(50, abs=0.2))
    assert len({x > 0 for x in virtual.places(only_ink=True)[:, 0] if abs(x) > 5}) == 1


def test_draw_from_needs_no_force_in_a_pause_but_drops_no_other_drawing(virtual):
    paused_half_way(virtual)
    assert "dtnd resume" in run("draw").stderr
    assert "would drop" in run("draw", "--text", "A", "--from", "10%").stderr
    assert facts("draw", "--from", "90%")["outcome"] == "finished"


def test_a_start_past_the_end_moves_nothing(virtual):
    assert "lasts only" in run("draw", svg(), "--from", "2h").stderr
    assert virtual.trail == [(0, 0, 0)]


def test_the_pen_moves_and_takes_a_new_height_during_a_pause(virtual):
    Path("plotter.toml").write_text("[pen]\nup_us = 1600  # felt tip\n")
    paused_half_way(virtual)
    assert facts("pen", "down")["pulse_us"] == virtual.pulse_us == 1150
    assert facts("pen", "down", "--pulse", "1100")["pulse_us"] == virtual.pulse_us == 1100
    assert "down_us = 1100" in Path("plotter.toml").read_text()
    assert "# felt tip" in Path("plotter.toml").read_text()
    assert facts("pen", "up")["state"] == "paused"
    assert virtual.pulse_us == 1600
    virtual.trail.clear()
    assert facts("resume", "--wait")["outcome"] == "finished"
    assert min(pulse for *_, pulse in virtual.trail) == 1100


def test_a_running_drawing_is_not_interrupted_unasked(plug_in):
    board = plug_in(speed=1)
    facts("draw", svg(), "--no-wait")
    for command in (["upload", "x.path"], ["draw", "x.path"], ["pull"], ["flash"]):
        assert "would interrupt" in run(*command).stderr
    for command in (["jog", "-x", "1"], ["pen", "up"], ["home"]):
        assert "is moving" in run(*command).stderr
    assert not Path("draw.log").exists()
    with Plotter(board.url) as plotter:
        assert plotter.drawing().data == Path("x.path").read_bytes()
        assert plotter.settings() == board.settings
        assert (plotter.status().state, plotter.status().underruns) == ("drawing", 0)


def test_after_a_power_cut_nothing_is_drawn_or_lost_until_home_is_set(virtual):
    virtual.at_share(0.5, virtual.power_cycle)
    assert "dtnd home" in run("draw", svg()).stderr
    stranded, drawing = virtual.true_steps, virtual.file("draw.path")
    for command in (["resume"], ["draw", "--text", "A", "--force"], ["draw", "x.svg", "--outline"]):
        assert "does not know where" in run(*command).stderr
    assert "No such option" in run("home", "--rewind").stderr
    assert (virtual.true_steps, virtual.file("draw.path")) == (stranded, drawing)


def test_draw_fails_with_the_boards_reason(virtual):
    assert "dtnd upload" in run("draw").stderr
    assert "dtnd draw" in run("resume").stderr


def test_planning_options_are_not_ignored(virtual):
    run("plan", svg())
    assert "planned already" in run("draw", "x.path", "--fit", "a4").stderr
    assert "need something to draw" in run("draw", "--fit", "a4").stderr


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("10min", Amount(600)),
        (" 10 MIN", Amount(600)),
        ("1h30min", Amount(5400)),
        ("1,5 hours", Amount(5400)),
        ("0:01:30", Amount(90)),
        ("40 %", Amount(share=0.4)),
    ],
)
def test_an_amount_is_a_time_or_a_share(text, amount):
    assert Amount.parse(text) == amount


@pytest.mark.parametrize("text", ["", "10", "1:30", "101%", "-5s", "10mm", "9999h", "nan%"])
def test_an_unclear_amount_is_refused(text):
    with pytest.raises(DtndError):
        Amount.parse(text)


@settings(derandomize=True)
@given(st.text("0123456789.,:%hmins ", max_size=14))
def test_any_amount_that_parses_is_one_that_the_board_takes(text):
    try:
        milliseconds, millionths = Amount.parse(text).numbers
    except DtndError:
        return
    assert 0 <= milliseconds < 1 << 30
    assert 0 <= millionths <= 1_000_000
