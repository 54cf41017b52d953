"""The owner's hands on a virtual plotter, as lines of words."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from dtnd.errors import DtndError
from dtnd.files.units import parse_place
from dtnd.geometry import Area
from dtnd.virtual.server import VirtualServer

HELP = """\
press [N]      press the button, N times; an empty line presses once
hold           hold the button for two seconds
cut            cut the power for a moment
supply off|on  switch the motors' supply
carry X,Y      move the gondola by hand, unknown to the board; 0,0 is home
unplug, plug   the USB cable
speed N        run N times as fast as a real plotter
where          show where the gondola truly is"""

Facts = dict[str, Any]


def obey(server: VirtualServer, line: str) -> Facts:
    """Act on one line, in the board's thread, and tell the true state of the machine."""
    match line.lower().split(maxsplit=1):
        case [] | ["press"]:
            server.press()
        case ["press", ("1" | "2" | "3") as times]:
            server.press(int(times))
        case ["hold"]:
            server.press(held_s=2.1)
        case ["cut"]:
            server.power_cycle()
        case ["supply", ("on" | "off") as position]:
            server.supply_on = position == "on"
        case ["carry", place]:
            _carry(server, *parse_place(place))
        case ["unplug"]:
            server.unplug()
        case ["plug"]:
            server.is_plugged_in = True
        case ["speed", number] if number.replace(".", "", 1).isdecimal():
            server.set_speed(float(number))
        case ["where"]:
            pass
        case _:
            raise DtndError(f"Type one of these:\n{HELP}")
    x_mm, y_mm = server.settings.position_at(*server.true_steps)
    return {"x_mm": x_mm, "y_mm": y_mm, "steps": server.true_steps, "state": server.app.state}


def obey_lines(
    server: VirtualServer, lines: Iterable[str], answer: Callable[[Facts], None]
) -> None:
    """For a thread of its own. A line that makes no sense is answered with its `error`."""
    for line in lines:
        try:
            answer(server.call(partial(obey, server, line.strip())).result())
        except DtndError as error:
            answer({"error": str(error)})


def _carry(server: VirtualServer, x_mm: float, y_mm: float) -> None:
    if not server.settings.safe_area.holds(Area(x_mm, y_mm, x_mm, y_mm)):
        raise DtndError("Carry it to a place in the safe area.")
    for motor, steps in zip(server.motors, server.settings.steps_at(x_mm, y_mm), strict=True):
        motor.steps = round(steps)
