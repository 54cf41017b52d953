"""An owner's jobs in a real Chromium, from a new folder to a finished drawing."""

import json
import math
import shutil
import subprocess
import sys
import tomllib
from contextlib import closing
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from benchmarks.page_rig import DTND, SIZES, Served, wait_for
from benchmarks.true_machine import KIT
from dtnd.board.plotter import Plotter
from dtnd.board.stored_settings import config_bytes
from dtnd.emulator.decode import decode, signal_pins
from dtnd.emulator.pico import Pico
from dtnd.install.bundle import firmware_files
from dtnd.pathfile import PathFile
from dtnd.settings import Settings
from dtnd.settings_file import settings_from
from dtnd.simulation.emulated import check_steps
from dtnd.simulation.simulate import trace
from dtnd_firmware.protocol import PATH_FILE
from support.fake_board import FakeBoard
from support.page import Owner

TWO_PENS = """<svg xmlns="http://www.w3.org/2000/svg" width="120mm" height="80mm"
viewBox="0 0 120 80" fill="none" stroke-width="0.5"><rect x="10" y="10" width="100" height="60"
stroke="black"/><circle cx="60" cy="40" r="22" stroke="red"/></svg>"""
SQUARE = """<svg xmlns="http://www.w3.org/2000/svg" width="9mm" height="9mm" viewBox="0 0 9 9">
<path d="M2 2h4v4h-4z" fill="none" stroke="black" stroke-width="0.3"/></svg>"""
each_size = pytest.mark.parametrize("size", SIZES)


def written(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


def settings_in(folder):
    return tomllib.loads((folder / "plotter.toml").read_text())


def saved_path(owner):
    with owner.page.expect_download() as download:
        owner.press("Save the path file")
    return download.value.path().read_bytes()


def planned_by_the_command(folder, *words):
    subprocess.run([*DTND, "plan", *words, "-o", "theirs.path"], cwd=folder, check=True)
    return (folder / "theirs.path").read_bytes()


def red_pixels(owner):
    """On the screen, but for the pen's own tip."""
    surface = owner.page.locator(".surface")
    shot = surface.screenshot(mask=[surface.locator(".nib")], mask_color="#fff")
    red, green, _ = np.asarray(Image.open(BytesIO(shot)).convert("RGB"), int).transpose(2, 0, 1)
    return np.count_nonzero(red - green > 100)


def tap_the_wall(owner, served, x_mm, y_mm):
    """By the sheet on the screen, so this also checks that the picture is to scale."""
    left, bottom, right, top = served.until()["machine"]["sheet"]
    sheet = owner.page.locator("rect.paper").bounding_box()
    x = sheet["x"] + sheet["width"] * (x_mm - left) / (right - left)
    y = sheet["y"] + sheet["height"] * (top - y_mm) / (top - bottom)
    (owner.page.touchscreen.tap if owner.size == "phone" else owner.page.mouse.click)(x, y)


@each_size
def test_from_a_new_folder_to_a_finished_drawing(browser, served, board, size):
    folder = served.folder
    with Owner(browser, size, served.url) as owner:
        owner.sees("a drawing or a photo")
        assert served.token not in owner.page.url
        owner.look("compose-empty")
        owner.go("Draw")
        owner.sees("There is nothing on the sheet yet")
        owner.look("draw-empty")

        owner.go("Set up")
        owner.type("Span", "5100")
        owner.sees("Span cannot be “5100”")
        owner.look("machine-refused")
        owner.type("Span", "520,5 mm")
        owner.sees("520.5 mm wide")
        owner.look("machine")
        assert settings_in(folder)["machine"]["span_mm"] == 520.5

        owner.go("Compose")
        owner.field("Paper").select_option("A4")
        owner.add(written(folder, "badge.svg", TWO_PENS))
        owner.type("Width", 150)
        owner.type("Turn", 15)
        owner.type("Right of home", 120)
        owner.sees("badge.svg reaches beyond the sheet")
        owner.look("compose-refused")
        owner.press("Move it inside")
        owner.waits_for_the_plan()
        owner.type("Right of home", 20)
        wait_for(lambda: served.until()["composition"]["items"][0]["at"] == [20, 0])
        owner.waits_for_the_plan()
        owner.look("compose")
        path = saved_path(owner)
        assert path == planned_by_the_command(
            folder, "badge.svg", "--scale=1.5", "--rotate=15", "--at=20,0"
        )
        all_red = red_pixels(owner)
        owner.field("Time in the job").fill("100")
        wait_for(lambda: 0 < red_pixels(owner) < 0.8 * all_red)
        owner.look("compose-playing")

        owner.press("Go to Draw")
        owner.sees("put in the red pen")
        owner.look("draw-ready")
        owner.press("Outline")
        wait_for(lambda: board.do("where")["steps"] != [0, 0])
        owner.press("Stop")
        owner.sees("Ready")
        assert board.do("where")["steps"] != [0, 0]

        owner.press("Start")
        wait_for(lambda: is_drawing(served) and served.status()["done_s"] > 3)
        board.do("speed 0.01")
        wait_for(lambda: 0.1 * all_red < red_pixels(owner) < 0.9 * all_red)
        owner.look("draw-drawing")
        owner.press("Stop")
        wait_for(lambda: board.do("where")["state"] == "pausing")
        board.do("speed 1")
        owner.sees("The plotter has stopped")
        assert board.do("where")["state"] == "paused"
        owner.look("draw-stopped")
        board.do("speed 30")
        owner.press("Resume")
        owner.sees("Put in the black pen")
        owner.look("draw-pen-change")
        owner.page.reload()
        owner.sees("Put in the black pen")
        owner.page.evaluate("() => { OscillatorNode.prototype.start = () => window.chimed = true }")
        owner.page.evaluate("() => { OscillatorNode.prototype.stop = () => {} }")
        board.do("speed 1")
        owner.press("Resume")
        owner.button("Pause").wait_for()
        owner.go("Compose")
        board.do("speed 30")
        owner.sees("The drawing is finished.")
        assert owner.page.evaluate("window.chimed")
        owner.press("Show")
        owner.sees("Finished")
        assert board.do("where")["steps"] == [0, 0]
        owner.look("draw-finished")

        owner.press("Report")
        owner.sees("These are the model's errors")
        assert wait_for(
            lambda: owner.page.evaluate("document.querySelector('.report').naturalWidth")
        )
        owner.look("draw-report")
        owner.press("Close")

        # The middle of the frame's top edge, which is turned by 15 degrees.
        x_mm, y_mm = 20 - 45 * math.sin(math.radians(15)), 45 * math.cos(math.radians(15))
        tap_the_wall(owner, served, x_mm, y_mm)
        owner.sees("It needs the black pen")
        owner.look("draw-redo")
        board.do("speed 1")
        owner.page.get_by_role("button", name="Redo from").click()
        wait_for(lambda: is_drawing(served))
        first_s = served.status()["done_s"]
        assert first_s > served.until()["job"]["pens"][1]["start_s"]

        def distance_mm():
            place = board.do("where")
            return math.hypot(place["x_mm"] - x_mm, place["y_mm"] - y_mm)

        wait_for(lambda: distance_mm() < 4)
        owner.press("Stop")
        board.do("speed 30")
        owner.press("Give up the drawing")
        owner.sees("Given up before its end")
        assert board.do("where")["steps"] == [0, 0]
        owner.look("draw-given-up")


def is_drawing(served):
    return served.status()["state"] == "drawing"


@each_size
def test_setting_up_the_wiring_the_pen_and_home(browser, served, board, size):
    with Owner(browser, size, f"{served.url}#setup/wiring") as owner:
        owner.button("Motors").wait_for()
        owner.look("wiring")
        board.do("speed 10")
        owner.press("Motors")
        for question, answer in [
            ("Did the left cable get longer?", "Yes"),
            ("Did the right cable get longer?", "No"),
            ("Which motor turned?", "Right"),
        ]:
            owner.sees(question)
            owner.look("wiring-question")
            owner.press(answer)
        owner.sees("motors.invert_right = true")
        owner.look("wiring-found")
        owner.press("Save these settings")
        owner.sees("No fault was found")
        assert settings_in(served.folder)["motors"]["invert_right"] is True
        with Plotter(board.url) as plotter:
            wait_for(lambda: plotter.settings().motors.invert_right)
        served.act("machine/change", changes={"motors.invert_right": False})

        owner.go("Pen")
        owner.field("Up: clear of the wall").fill("1750")
        wait_for(lambda: settings_in(served.folder)["pen"]["up_us"] == 1750)
        owner.look("pen")

        owner.go("Home")
        owner.choose("25 mm")
        owner.press("Right")
        owner.sees("x 25, y 0 mm from home")
        assert board.do("where")["x_mm"] == pytest.approx(25, abs=0.1)
        owner.choose("Hold")
        owner.button("Up").hover()
        owner.page.mouse.down()
        wait_for(lambda: board.do("where")["y_mm"] > 20)
        owner.page.mouse.up()
        wait_for(lambda: board.do("where")["state"] == "ready")
        assert board.do("where")["y_mm"] < 70
        owner.look("home")

        owner.press("Go home")
        wait_for(lambda: board.do("where")["steps"] == [0, 0] and not served.status()["is_busy"])
        board.do("speed 0.2")
        owner.choose("25 mm")
        owner.press("Left")
        wait_for(lambda: board.do("where")["state"] == "moving")
        board.do("cut")
        owner.sees("The board does not know where the gondola is")
        owner.expects(owner.button("Up")).to_be_disabled()
        owner.look("home-unknown")
        owner.go("Draw")
        owner.look("draw-unknown")
        owner.press("Bring it home")
        board.do("carry 0,0")
        owner.press("The pen is at home now")
        owner.sees("Ready")

        board.do("unplug")
        owner.sees("No plotter")
        owner.look("unplugged")
        owner.go("Board")
        owner.look("board")
        board.do("plug")
        owner.sees("Ready")


def ruler_mm(pair, ends):
    """On the sheet of a kit that was built with ordinary care."""
    kit = KIT.built(np.random.default_rng(1))
    one, other = kit.ink(*Settings().steps_at(*np.transpose(ends)))  # as x + iy
    return round(2 * (one.imag - ends[1][1] if pair[1] == "bottom" else abs(one - other))) / 2


@each_size
def test_calibrating_with_a_mistyped_reading(browser, tmp_path, size):
    with Served(tmp_path, "--virtual") as served, Owner(browser, size, served.url) as owner:
        owner.go("Draw")
        owner.choose("100 times")
        owner.look("draw-virtual")
        owner.go("Set up")
        owner.go("Calibrate")
        owner.look("calibrate")
        owner.press("Begin")
        owner.sees("Tape a sheet of 297 × 210 mm")
        owner.look("calibrate-pattern")
        owner.press("Draw the pattern")
        wait_for(lambda: served.status()["outcome"] == "finished")

        distances = served.until()["calibration"]["pattern"]["distances"]
        lengths_mm = [ruler_mm(**one) for one in distances]
        wrong = int(np.argmax(lengths_mm))
        lengths_mm[wrong] += 20
        (theirs := tmp_path / "theirs").mkdir()
        shutil.copy(tmp_path / "plotter.toml", theirs)
        for index, length_mm in enumerate(lengths_mm):
            owner.sees(f"({index + 1} of {len(distances)})")
            if index in (2, len(distances) - 1):
                owner.look(f"calibrate-reading-{index}")
            typed = f"{length_mm:g}".replace(".", ",")
            owner.page.locator(".reading input").fill(typed)
            owner.page.keyboard.press("Enter")
        owner.sees(f"(1 of {len(distances)})")
        owner.press("Work it out")
        owner.sees("It is left out; measure it again")
        owner.expects(owner.page.locator(".readings .suspect")).to_have_text(str(wrong + 1))
        owner.look("calibrate-fit")
        owner.press("Save the calibration")
        owner.sees("Saved. Expect drawings to be true within about")
        owner.look("calibrate-saved")

    rows = [
        ",".join([*one["pair"], str(mm)]) for one, mm in zip(distances, lengths_mm, strict=True)
    ]
    written(theirs, "readings.csv", "\n".join(["from,to,mm", *rows]))
    subprocess.run([*DTND, "calibrate", "fit", "readings.csv"], cwd=theirs, check=True)
    assert settings_in(tmp_path) == settings_in(theirs)
    assert "model" in settings_in(tmp_path)


def test_a_short_drawing_on_the_emulated_pico(browser, tmp_path, micropython_uf2):
    pico = Pico(micropython_uf2, firmware_files(Settings()))
    pico.watch(*signal_pins(Settings()))
    pico.run(600)
    with (
        pico.serve() as port,
        Served(tmp_path, "--port", port) as served,
        Owner(browser, "desktop", served.url) as owner,
    ):
        owner.add(written(tmp_path, "square.svg", SQUARE))
        owner.type("Width", 4)
        owner.expects(owner.field("Scale")).to_have_value("100")
        owner.waits_for_the_plan()
        path = saved_path(owner)
        owner.press("Go to Draw")
        owner.press("Start")
        for _ in range(3):
            owner.expects(owner.page.get_by_role("status").first).to_have_text("Drawing")
            owner.page.reload()
        owner.sees("Finished")
    assert pico.read_file(PATH_FILE) == path
    recording = decode(pico.edges, Settings())
    check_steps(recording, trace(PathFile(path), Settings()))
    (stroke,) = recording.strokes
    np.testing.assert_allclose(np.abs(stroke).max(axis=1), 2, atol=0.15)
    np.testing.assert_allclose(
        [stroke.min(axis=0), stroke.max(axis=0)], [[-2, -2], [2, 2]], atol=0.1
    )


def test_joining_wifi_shows_the_password_to_no_page(browser, tmp_path):
    # The stand-in has a USB port but no radio, so nothing may look for it on a network.
    program = """import dtnd.install.wifi as wifi, dtnd.cli.main as cli
wifi._is_reachable = lambda name: True
cli.main()"""
    settings = settings_from({"board": {"name": "pico-w"}})
    pico_w = FakeBoard({"main.py": b"import dtnd_firmware", "plotter.json": config_bytes(settings)})
    pico_w.machine = "Raspberry Pi Pico W with RP2040"
    pico_w.reports["radio"] = {"state": "joined", "address": "127.0.0.1", "dbm": -61}
    with (
        closing(pico_w),
        Served(tmp_path, "--port", pico_w.port, dtnd=(sys.executable, "-c", program)) as served,
        Owner(browser, "phone", f"{served.url}#setup/board") as owner,
    ):
        owner.page.locator("summary", has_text="Wi-Fi").click()
        for password, answer in [("short", "8 to 63 characters"), ("open sesame", "is on attic")]:
            owner.field("Network").fill("attic")
            owner.page.get_by_label("Password").fill(password)
            owner.press("Join the network")
            owner.sees(answer)
            owner.look(f"wifi-{len(password)}")
        assert "sesame" not in str(served.until())
    assert json.loads(pico_w.files["wifi.json"])["password"] == "open sesame"
