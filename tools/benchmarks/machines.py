"""What the tools try the firmware on."""

import subprocess
from functools import cache
from pathlib import Path

from dtnd.settings import Limits, Machine, Motors, Settings

# 2 m wide, with belts at 80 steps a millimetre.
BELT_MACHINE = Settings(
    machine=Machine(span_mm=2000, home_drop_mm=1200),
    motors=Motors(driver="step_dir", steps_per_turn=200, microsteps=16, pulley_teeth=20),
    limits=Limits(speed_mm_s=150, acceleration_mm_s2=2000),
)


@cache
def pico_micropython(*options: str) -> Path:
    """The path that `tools/pico-micropython` prints."""
    tool = Path(__file__).parents[1] / "pico-micropython"
    return Path(subprocess.check_output([tool, *options], text=True).splitlines()[-1])
