"""Copy a file with stock mpremote, press the button, and read the drawing back from the pins."""

import json
import subprocess

import numpy as np

from dtnd.settings_file import settings_from
from dtnd.simulation.emulated import ask
from dtnd_firmware import outcomes, protocol
from support import raw_paths as raw
from support.measure import assert_same_drawing, densely, furthest_mm, ink
from support.rig import BELTS, BUTTON, DTND, LED, MPREMOTE, SERVO, Rig

SVG = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="-8 -5 16 10" width="16mm" height="10mm">
<g fill="none" stroke="black"><circle cx="-4" cy="0" r="4"/><path d="M2 5L5 -5L8 5"/>
<path d="M3.5 2h3"/></g></svg>"""
TURN = np.linspace(0, 2 * np.pi, 2000)
WANTED = [
    np.column_stack((4 * np.cos(TURN) - 4, 4 * np.sin(TURN))),
    np.array([[2.0, -5], [5, 5], [8, -5]]),
    np.array([[3.5, -2], [6.5, -2]]),
]
TRIANGLE = raw.path_file(raw.triangle(12, 700))


def dtnd(folder, *words):
    done = subprocess.run([*DTND, *words, "--json"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_from_svg_to_report_with_only_mpremote_and_the_button(micropython_uf2, tmp_path):
    (tmp_path / "x.svg").write_text(SVG)
    dtnd(tmp_path, "plan", "x.svg", "-o", "x.path")
    rig = Rig(micropython_uf2)
    assert rig.host(*MPREMOTE, "cp", "x.path", ":draw.path", cwd=tmp_path).returncode == 0
    rig.run(200)
    rig.tap().run(700)
    assert rig.wait_for_rest()["outcome"] == outcomes.FINISHED

    drawn, wanted = rig.recording(), densely(WANTED)
    assert len(drawn.strokes) == 3
    assert furthest_mm(ink(drawn), wanted) < 0.12
    assert furthest_mm(wanted, ink(drawn)) < 0.12
    assert (drawn.left.net, drawn.right.net) == (0, 0)
    assert (drawn.left.released, drawn.right.released, rig.level(SERVO)) == (True, True, 0)

    pulled = rig.host(*DTND, "pull", "--port", "PORT", cwd=tmp_path, timeout_s=400)
    assert pulled.returncode == 0, pulled.stderr
    dtnd(tmp_path, "plot", "draw.log", "-o", "report.png")
    assert (tmp_path / "report.png").read_bytes().startswith(b"\x89PNG")
    dtnd(tmp_path, "simulate", "x.path", "-o", "cpython.log")
    assert (tmp_path / "draw.log").read_bytes() == (tmp_path / "cpython.log").read_bytes()


def test_simulate_gives_users_the_same_rig(micropython_uf2, tmp_path):
    words = [*raw.triangle(1), raw.PAUSE, *raw.line(1, 0, 100), *raw.line(-1, 0, 100)]
    (tmp_path / "x.path").write_bytes(raw.path_file(words))
    facts = dtnd(tmp_path, "simulate", "x.path", "--emulate", "--micropython", micropython_uf2)
    assert (facts["outcome"], facts["emulated"]) == (outcomes.FINISHED, True)


def test_mpremote_interrupts_a_drawing_and_the_button_finishes_it(micropython_uf2):
    unbroken = Rig(micropython_uf2, TRIANGLE).tap()
    unbroken.wait_for_rest()
    rig = Rig(micropython_uf2, TRIANGLE).tap()
    rig.run(500)
    listing = rig.host(*MPREMOTE, "ls")
    assert protocol.PATH_FILE in listing.stdout, listing.stderr
    paused = rig.recording()
    assert (len(paused.strokes), paused.pen_down[-1], paused.left.released) == (1, False, True)
    assert rig.log().outcome == outcomes.CTRL_C
    rig.tap().run(700)
    assert rig.wait_for_rest()["outcome"] == outcomes.FINISHED
    assert len(rig.recording().strokes) == 2
    assert_same_drawing(rig.recording(), unbroken.recording())


def test_a_press_during_boot_starts_and_a_long_press_stops_and_returns_home(micropython_uf2):
    rig = Rig(micropython_uf2, TRIANGLE, boot_ms=200).tap()
    rig.run(700)
    rig.press(BUTTON, 2000)
    assert rig.wait_for_rest()["outcome"] == outcomes.STOPPED
    drawn = rig.recording()
    assert (len(drawn.strokes), drawn.left.net, drawn.right.net) == (1, 0, 0)


def test_an_exception_lifts_the_pen_stops_the_motors_and_is_recorded(micropython_uf2):
    main = b"""
from dtnd_firmware import sampler, wake
fill = sampler.Sampler.fill
def failing(self, *block):
    if self.tick() > 1500:
        raise OSError(5)
    return fill(self, *block)
sampler.Sampler.fill = failing
wake.run()
"""
    rig = Rig(micropython_uf2, TRIANGLE, files={"main.py": main}).tap()
    assert rig.wait_for_rest()["state"] == protocol.INTERRUPTED
    drawn = rig.recording()
    assert (len(drawn.strokes), drawn.pen_down[-1], drawn.left.released) == (1, False, True)
    assert rig.log().events[-1][::2] == (outcomes.CRASHED, "OSError(5,)")


def test_bad_paths_move_nothing_blink_and_tell_the_host_why(micropython_uf2):
    words = raw.triangle()
    bad = {
        outcomes.TRUNCATED: TRIANGLE[:-10],
        outcomes.CORRUPT: TRIANGLE[:-4] + b"\x01" + TRIANGLE[-3:],
        outcomes.TOO_NEW: raw.path_file(words, version=9),
        outcomes.OUTSIDE_AREA: raw.path_file(words, top_q16=400 << 16),
        outcomes.TOO_FAST: raw.path_file(words, speed_um_s=30_000),
    }
    rig = Rig(micropython_uf2)
    for outcome, data in bad.items():
        rig.exec(f"with open('draw.path', 'wb') as file: file.write({data!r})")
        rig.tap()
        rig.run_until(lambda: rig.level(LED), 1000)
        assert rig.wait_for_rest()["outcome"] == rig.log().outcome == outcome
        since_us = rig.now_us
        rig.run(5500)
        lit_us = [edge.time_us for edge in rig.edges if edge.level and edge.time_us > since_us]
        (gaps,) = np.nonzero(np.diff(lit_us) > 1e6)
        assert gaps[1] - gaps[0] == outcomes.BLINKS[outcome]
        assert {edge.pin for edge in rig.edges} == {LED}
    assert "exceeds the speed" in rig.host(*DTND, "status", "--port", "PORT").stdout


def test_ungeared_motors_keep_their_place_through_a_soft_reset_but_not_without_power(
    micropython_uf2,
):
    belts = settings_from(BELTS)
    rig = Rig(micropython_uf2, settings=belts)
    ask(rig, "move 400 400 100")
    rig.run(1500)
    rig.exec("pass")
    rig.write(b"\x02\x04")  # leave the raw REPL, and reset softly
    rig.run(600)
    assert ask(rig)["state"] == protocol.READY
    again = Rig(micropython_uf2, settings=belts, filesystem=rig.filesystem())
    assert ask(again)["state"] == protocol.INTERRUPTED
