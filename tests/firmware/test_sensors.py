"""Homing switches and the sensed supply. The firmware is in CPython."""

import numpy as np
import pytest

from dtnd.errors import DtndError
from dtnd.hardware.catalog import wiring
from dtnd.settings_file import settings_from
from dtnd_firmware import outcomes, protocol
from support import raw_paths as raw
from support.measure import furthest_mm, ink
from support.wall import DRIVERS, SWITCH_CORDS_MM, Wall, small_machine

WORDS = [*raw.line(0, -25, 700), *raw.triangle(20, 700), *raw.line(0, 25, 700)]
EXTENT = {"left_q16": -1 << 16, "right_q16": 22 << 16, "bottom_q16": -26 << 16, "top_q16": 1 << 16}
KINDS = ("beads", "counterweights")


def built(switches="beads", driver="half steps", **board):
    settings = small_machine(driver, switches, board)
    wall = Wall(raw.path_file(WORDS, settings, **EXTENT), settings, blocks=32)
    wall.ask("learn-switches")
    return wall


def most_tension(wall, request):
    tensions = []
    wall.on_time = lambda: (tensions.append(wall.tension()), Wall.on_time(wall))
    wall.ask(request)
    return max(tensions)


@pytest.mark.parametrize("switches", KINDS)
def test_homing_from_the_corners_of_the_area_ends_within_a_full_step(switches):
    wall = built(switches)
    for corner in wall.settings.safe_area.outline(1):
        wall.ask("lose-place")
        wall.carry_to(*corner)
        assert most_tension(wall, "find-home") < 1.51
        assert (wall.ask()["state"], wall.replies[-1]["left_steps"]) == (protocol.READY, "0")
        assert np.abs(wall.true_steps).max() <= 2


@pytest.mark.parametrize("switches", KINDS)
def test_the_slow_touch_makes_up_for_switches_that_are_seen_late(switches):
    """At the search's speed, 25 ms are six steps."""
    wall, agreed = built(switches), [(0, False), (0, False)]

    def is_seen_tripped(side):
        since_us, seen = agreed[side]
        is_tripped = Wall.is_switch_tripped(wall, side)
        if is_tripped == seen or wall.now_us - since_us >= 25_000:
            agreed[side] = wall.now_us, is_tripped
        return agreed[side][1]

    wall.is_switch_tripped = is_seen_tripped
    wall.ask("lose-place")
    wall.ask("find-home")
    assert (wall.ask()["homed"], np.abs(wall.true_steps).max() <= 2) == ("1", True)


@pytest.mark.parametrize("after_s", [0.5, 1.5, 2.5, 3])
def test_a_press_halts_a_search_and_no_switch_is_blamed(after_s):
    wall = built()
    wall.ask("lose-place")
    pressed_us = wall.now_us + after_s * 1e6
    status = wall.request("find-home").press(after_s=after_s).run().ask()
    assert (status["state"], status["outcome"]) == (protocol.INTERRUPTED, outcomes.NONE)
    assert wall.recording().time_us[-1] < pressed_us + 0.4e6


def test_noise_on_a_switch_is_not_taken_for_a_touch():
    wall = built()
    wall.ask("lose-place")
    for at_s in np.arange(0.4, 12, 0.13):
        wall.after(at_s, lambda: setattr(wall, "fault", (0, True)))
        wall.after(at_s + 0.015, lambda: setattr(wall, "fault", None))
    wall.ask("find-home")
    assert (wall.ask()["homed"], np.abs(wall.true_steps).max() <= 2) == ("1", True)


def test_a_search_from_an_unknown_place_is_as_long_as_the_farthest_corner_needs():
    wall = built()
    wall.ask("lose-place")
    wall.fault, wall.edges = (1, False), []
    wall.ask("find-home")
    corners = np.transpose(wall.settings.safe_area.outline(1))
    needed_mm = np.max(wall.settings.geometry.lengths(*corners)) - SWITCH_CORDS_MM["beads"]
    assert -wall.recording().right.net * wall.step_mm == pytest.approx(needed_mm + 15, abs=1)


def test_switches_are_not_learnt_from_an_unknown_place():
    wall = built()
    wall.ask("lose-place")
    wall.edges = []
    assert (wall.ask("learn-switches")["result"], wall.edges) == (protocol.NOT_HOMED, [])


def test_after_a_power_cut_one_press_homes_and_resumes():
    wanted = ink(built().press().run().recording())
    wall = built()
    wall.press().after(2, wall.power_cycle).run()
    wall.edges, start = [], wall.true_steps
    assert wall.press().run(idle_s=2.1).ask()["outcome"] == outcomes.FINISHED
    drawn = wall.recording(start_steps=start)
    assert furthest_mm(wanted, np.vstack(drawn.strokes)) < 0.7  # the first pattern is unseen
    assert np.abs(wall.true_steps).max() <= 2


def test_with_no_job_a_press_only_homes_and_two_or_three_move_nothing():
    wall = built()
    wall.ask("lose-place")
    wall.edges = []
    assert wall.press().press(after_s=1).run(idle_s=3).ask()["homed"] == "0"
    assert (wall.press_thrice().run(idle_s=3).ask()["homed"], wall.edges) == ("1", [])
    wall.ask("lose-place")
    assert wall.press().run(idle_s=3).ask()["state"] == protocol.READY
    assert (wall.recording().left.count.min() < -500, wall.recording().strokes) == (True, [])


@pytest.mark.parametrize("switches", KINDS)
@pytest.mark.parametrize("command", ["learn-switches", "find-home"])
@pytest.mark.parametrize(
    ("fault", "outcome"),
    [
        ((0, True), outcomes.LEFT_STUCK),
        ((1, True), outcomes.RIGHT_STUCK),
        ((0, False), outcomes.LEFT_MISSING),
        ((1, False), outcomes.RIGHT_MISSING),
        ("swapped", outcomes.SWAPPED),
    ],
)
def test_a_faulty_switch_is_named_and_never_passes_for_home(switches, command, fault, outcome):
    wall = built(switches)
    wall.fault = fault
    if command == "find-home":
        wall.ask("lose-place")
    assert most_tension(wall, command) < 1.5
    status = wall.ask()
    assert status["outcome"] == outcome
    believed = int(status["left_steps"]), int(status["right_steps"])
    assert status["homed"] == "0" or (believed == wall.true_steps and command != "find-home")
    wall.fault = None
    wall.ask("find-home")
    assert wall.ask()["outcome"] == outcomes.NONE
    assert np.abs(wall.true_steps).max() <= 2


def test_learning_stops_short_of_taut_even_with_no_beads_on_the_cords(monkeypatch):
    monkeypatch.setattr("support.wall.OVERTRAVEL_MM", 999)
    wall = Wall(settings=small_machine(switches="beads"))
    wall.is_switch_tripped = lambda side: False
    assert most_tension(wall, "learn-switches") < 1.5
    assert (wall.ask()["outcome"], wall.replies[-1]["switches"]) == (outcomes.LEFT_MISSING, "1")


def test_switches_are_used_only_when_wired_learnt_and_where_the_settings_say():
    assert Wall(settings=small_machine()).ask("find-home")["result"] == protocol.NO_SWITCHES
    wall = Wall(settings=small_machine(switches="beads"))
    assert wall.ask("find-home")["result"] == protocol.NOT_LEARNT
    wall.carry_to(0, 22)  # home is not where the board was told
    wall.ask("learn-switches")
    assert (wall.ask()["outcome"], wall.replies[-1]["switches"]) == (outcomes.MISPLACED, "1")


def test_a_new_home_forgets_the_switches_but_a_calibration_does_not():
    wall = built()
    wall.replace(small_machine(switches="beads", machine={"home_drop_mm": 163}))
    assert wall.ask("home")["switches"] == "2"
    wall.ask("move 50 50 100")
    assert wall.ask("home")["switches"] == "1"


def test_the_touch_after_a_drawing_logs_the_lost_steps_and_makes_them_good():
    wall = built(check_after_drawing=True)

    def slip():
        wall.motors[0].steps += 16
        wall.motors[1].steps -= 8

    status = wall.press().after(2, slip).run().ask()
    lost = int(status["lost_left"]), int(status["lost_right"])
    assert lost == pytest.approx((-16, 8), abs=1)
    assert (status["outcome"], wall.log().outcome) == (outcomes.FINISHED,) * 2
    assert wall.log().events[-1].detail == outcomes.LOST_STEPS % lost
    assert np.abs(wall.true_steps).max() <= 1


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize("after_s", [0.3, 0.9, 1.7, 2.61, 3.55, 4.3])
def test_a_failing_supply_costs_no_step_and_no_ink(driver, after_s):
    wanted = ink(built("none", driver).press().run().recording())
    wall = built("none", driver, supply_sense=True)
    wall.press().after(after_s, wall.cut_supply).after(after_s + 0.05, wall.power_cycle).run()
    status = wall.ask()
    assert (status["outcome"], status["state"]) == (outcomes.SUPPLY_LOST, protocol.PAUSED)
    assert (int(status["left_steps"]), int(status["right_steps"])) == wall.true_steps
    assert (wall.ask("resume")["result"], status["supply"]) == (protocol.NO_SUPPLY, "0")
    wall.supply_on = True
    assert wall.press().run().ask()["outcome"] == outcomes.FINISHED
    drawn = ink(wall.recording())
    assert max(furthest_mm(drawn, wanted), furthest_mm(wanted, drawn)) < 0.16
    assert wall.true_steps == (0, 0)


def test_a_supply_that_fails_in_a_speed_test_does_not_make_its_count_true():
    wall = built("none", supply_sense=True)
    wall.request(f"move 600 600 150 {protocol.TRIAL}")
    wall.after(0.7, wall.cut_supply).after(0.75, wall.power_cycle).run()
    status = wall.ask()
    assert (status["outcome"], status["homed"]) == (outcomes.SUPPLY_LOST, "0")


def test_a_supply_that_fails_unwatched_leaves_the_place_unknown_and_no_gap():
    wall = built("none", supply_sense=True)
    wall.press().after(2, lambda: (wall.cut_supply(), wall.pass_us(300_000)))
    status = wall.run().ask()
    assert (status["state"], status["outcome"]) == (protocol.INTERRUPTED, outcomes.POWER_CUT)
    assert 1400 < int(status["tick"]) < 1750  # the drawing began 0.25 s in
    assert not wall.recording().pen_down[-1]


@pytest.mark.parametrize("after_s", [2, 9], ids=["drawing", "at rest"])
def test_motors_with_no_gears_do_not_keep_their_place_without_the_supply(after_s):
    wall = built("none", "step/dir", supply_sense=True, holds_without_supply=None)
    wall.press().after(after_s, wall.cut_supply).after(after_s + 0.1, wall.power_cycle)
    wall.after(after_s + 0.1, lambda: setattr(wall, "supply_on", True))
    assert wall.run().ask()["state"] == protocol.INTERRUPTED


def test_a_move_that_ends_while_a_reply_blocks_is_not_trusted_without_the_supply():
    wall = built("none", supply_sense=True)
    wall.request("move 200 200 100").request("status", 0.4)
    wall.after(0.3, lambda: setattr(wall, "write_line", block))

    def block(line):
        del wall.write_line
        wall.cut_supply()
        wall.pass_us(500_000)

    assert wall.run().true_steps != (200, 200)
    assert wall.ask()["homed"] == "0"


def test_the_safe_area_keeps_clear_of_the_switches():
    for switches, cord_mm in (("beads", 300), ("counterweights", 700)):
        settings = settings_from({"board": {"switches": switches, "switch_cord_mm": cord_mm}})
        cords_mm = settings.geometry.lengths(*np.transpose(settings.safe_area.outline(50)))
        assert 19.9 < np.abs(np.subtract(cords_mm, cord_mm)).min() < 22


@pytest.mark.parametrize(
    ("board", "message"),
    [
        ({"switches": "beads"}, "switch_cord_mm must be from 284 to 419"),
        ({"switches": "beads", "switch_cord_mm": 260}, "switch_cord_mm must be from 284"),
        ({"switches": "counterweights", "switch_cord_mm": 520}, "must be from 548"),
        ({"check_after_drawing": True}, "needs board.switches"),
        ({"supply_sense": True, "supply_pin": 11}, "supply_pin: GPIO 11 .* cannot measure"),
        (
            {"name": "esp32-c3", "switches": "beads", "switch_cord_mm": 300},
            "left_switch_pin: GPIO 4 .* already in board.left_pins",
        ),
    ],
)
def test_sensors_that_cannot_work_are_refused_with_the_cure(board, message):
    with pytest.raises(DtndError, match=message):
        wiring(settings_from({"board": board}))
