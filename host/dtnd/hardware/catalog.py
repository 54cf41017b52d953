"""The boards in `boards/`, and which pin does what on each."""

import re
from functools import cache
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from dtnd.errors import DtndError
from dtnd.files.disk import DATA_ROOT
from dtnd.settings import Section, Settings

BOARDS_FOLDER = DATA_ROOT / "boards"
OUT_REGISTER_PINS = 32


class Uf2Layout(Section, frozen=True):
    """Where the official MicroPython build that shows this banner keeps its files."""

    banner: str
    filesystem_offset: int
    filesystem_blocks: int


class EsptoolLayout(Section, frozen=True):
    """Where an image goes, and the number by which its header names the chip."""

    offset: int
    image_chip_id: int
    # Over a chip's own USB, a hard reset stays in a boot loader that the BOOT button started.
    reset: Literal["hard-reset", "watchdog-reset"] = "hard-reset"


class Pins(Section, frozen=True):
    """The default pins, and those that cannot be used."""

    count: int
    coils: tuple[tuple[int, ...], tuple[int, ...]]
    step_dir: tuple[tuple[int, ...], tuple[int, ...]]
    enable: int
    servo: int
    button: int
    led: int | str
    switches: tuple[int, int]
    supply: int
    analog: tuple[int, ...]  # those that can measure a voltage while the radio is on
    button_only: tuple[int, ...] = ()  # a load to ground here stops the board from booting
    reserved: dict[str, tuple[int, ...]] = {}  # noqa: RUF012 (msgspec copies it)


class BoardSpec(Section, frozen=True):
    """One file of `boards/`."""

    version: Literal[1]
    name: str
    title: str
    chip: str
    architecture: str  # mpy-cross's -march
    output: Literal["pio", "polled"]
    gpio_out_register: int
    machine_pattern: str  # matches MicroPython's `sys.implementation._machine`
    release: str  # the pinned download's file name
    pins: Pins
    oldest: tuple[int, int, int] = (1, 25, 0)  # the earliest MicroPython that works
    has_radio: bool = False
    uf2: Uf2Layout | None = None
    esptool: EsptoolLayout | None = None

    @property
    def oldest_release(self) -> str:
        return ".".join(map(str, self.oldest))

    def is_too_old(self, text: str) -> bool:
        """Whether the text names a MicroPython before the oldest, or a preview of that."""
        if not (found := re.search(r"MicroPython v(\d+)\.(\d+)(?:\.(\d+))?(-preview)?", text)):
            return False
        version = tuple(int(number or 0) for number in found.groups()[:3])
        return version < self.oldest or (version == self.oldest and bool(found[4]))


class Wiring(NamedTuple):
    """GPIO numbers. A motor has IN1 to IN4, or STEP and DIR."""

    left: tuple[int, ...]
    right: tuple[int, ...]
    enable: int | None
    servo: int
    button: int
    led: int | str
    left_switch: int | None = None
    right_switch: int | None = None
    supply: int | None = None


def board_names() -> list[str]:
    return sorted(file.stem for file in BOARDS_FOLDER.glob("*.toml"))


@cache
def load_board(name: str) -> BoardSpec:
    if name not in board_names():
        raise DtndError(
            f"There is no board named {name!r}. Use one of: {', '.join(board_names())}."
        )
    source = BOARDS_FOLDER / f"{name}.toml"
    try:
        return msgspec.convert(
            {**msgspec.toml.decode(source.read_bytes()), "name": name}, BoardSpec
        )
    except msgspec.DecodeError as error:
        raise DtndError(f"{source}: {error}") from error


def identify(machine: str) -> BoardSpec | None:
    """The board that MicroPython's own name for it stands for."""
    boards = map(load_board, board_names())
    return next((board for board in boards if re.search(board.machine_pattern, machine)), None)


def wiring(settings: Settings) -> Wiring:
    """The board's default pins for the driver with the owner's changes, checked."""
    owner, board = settings.board, load_board(settings.board.name)
    has_coils = settings.motors.driver == "uln2003"
    if has_coils and owner.enable_pin is not None:
        raise DtndError('board.enable_pin is only for motors.driver = "step_dir". Remove it.')
    left, right = board.pins.coils if has_coils else board.pins.step_dir
    left_switch, right_switch = (
        None if owner.switches == "none" else default if pin is None else pin
        for pin, default in zip(
            (owner.left_switch_pin, owner.right_switch_pin), board.pins.switches, strict=True
        )
    )
    supply = board.pins.supply if owner.supply_pin is None else owner.supply_pin
    chosen = Wiring(
        left if owner.left_pins is None else owner.left_pins,
        right if owner.right_pins is None else owner.right_pins,
        None if has_coils else board.pins.enable if owner.enable_pin is None else owner.enable_pin,
        board.pins.servo if owner.servo_pin is None else owner.servo_pin,
        board.pins.button if owner.button_pin is None else owner.button_pin,
        board.pins.led if owner.led_pin is None else owner.led_pin,
        left_switch,
        right_switch,
        supply if owner.supply_sense else None,
    )
    users: dict[int, str] = {}
    for role, pins in chosen._asdict().items():
        is_motor = isinstance(pins, tuple)
        key = f"board.{role}_pins" if is_motor else f"board.{role}_pin"
        if is_motor:
            _check_motor(board, key, pins, has_coils)
        for pin in pins if is_motor else [pins] if isinstance(pins, int) else []:
            if problem := _problem(board, pin, role) or users.get(pin):
                raise DtndError(
                    f"{key}: GPIO {pin} of the {board.title} {problem}. Choose another pin."
                )
            users[pin] = f"is already in {key}"
    return chosen


def with_board(settings: Settings, name: str | None) -> Settings:
    """The same settings on another board, whose pins they must suit."""
    settings = replace(settings, board=replace(settings.board, name=name or settings.board.name))
    wiring(settings)
    return settings


def _problem(board: BoardSpec, pin: int, role: str) -> str | None:
    if pin >= board.pins.count:
        return "does not exist"
    if role == "supply":
        return None if pin in board.pins.analog else "cannot measure a voltage"
    if pin in board.pins.button_only and role != "button":
        return "selects the boot mode, so only the button may use it"
    return next((why for why, pins in board.pins.reserved.items() if pin in pins), None)


def _check_motor(board: BoardSpec, key: str, pins: tuple[int, ...], has_coils: bool) -> None:
    if len(pins) != (4 if has_coils else 2):
        wanted = "four pins, IN1 to IN4" if has_coils else "two pins, STEP and DIR"
        raise DtndError(f"{key} must list {wanted}, for this motors.driver.")
    if max(pins) >= OUT_REGISTER_PINS:
        raise DtndError(
            f"{key} must be below {OUT_REGISTER_PINS}, so that one write can change them all."
        )
    if has_coils and board.output == "pio" and max(pins) - min(pins) > 3:
        raise DtndError(
            f"{key} must be four consecutive GPIOs on the {board.title}, in any order, "
            "such as [2, 3, 4, 5]."
        )
