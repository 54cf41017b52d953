"""Flashing stand-ins that act as MicroPython's and esptool's sources say that ESP32 boards do."""

import errno
import json
import re
import struct
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
import serial

from dtnd.board import errors, link, pairing, ports, releases
from dtnd.hardware.catalog import board_names, load_board
from dtnd.install import bootloaders, running
from dtnd.install.flashing import flash
from dtnd.progress import Progress
from dtnd.settings import Settings
from dtnd.virtual.board import VirtualPlotter
from dtnd_firmware import protocol
from support.board_fixtures import alone  # noqa: F401
from support.fake_board import FakeBoard, run

V1 = Path(__file__).parents[1] / "samples" / "v1"
SERIAL_JTAG, TINY_USB, BRIDGE = (0x303A, 0x1001), (0x303A, 0x4001), (0x10C4, 0xEA60)
CHIPS = {"esp32": "ESP32", "esp32-c3": "ESP32C3", "esp32-s3": "ESP32S3"}


def build_of(version):
    return f"3.4.0; MicroPython v{version} on 2025-01-01"


def image_of(name, version):
    layout = load_board(name).esptool
    part = struct.pack("<BB10xH9xB", 0xE9, 0, layout.image_chip_id, 0).ljust(32, b"\0")
    return part.ljust(0x10000 - layout.offset, b"\xff") + part + build_of(version).encode()


class Port(FakeBoard):
    def _hear_resetting(self, byte):
        raise ConnectionResetError

    def _hear_corrupted(self, byte):
        return b"The filesystem appears to be corrupted.\r\n" * (byte == b"\r")

    def _hear_leaving(self, byte):
        self.on_bootloader()
        raise ConnectionResetError


class Esp32:
    """A module, and esptool at work on it. `rom` is the boot loader's port."""

    def __init__(self, name, flash_mb=4, usb=SERIAL_JTAG):
        self.name, self.flash_mb, self.usb = name, flash_mb, usb
        self.rom = self.program = Port(machine=f"Generic {CHIPS[name]} module with {CHIPS[name]}")
        if name == "esp32-s3" and usb == SERIAL_JTAG:  # MicroPython moves to the other controller
            self.program = Port(machine=self.rom.machine)
        self.program.on_bootloader = self.enter_boot_loader
        self.listed = self.rom
        self.rom.mode = "resetting" if usb == SERIAL_JTAG else "silent"  # blank, it cannot boot
        self.files_end_mb = None  # where the filesystem that is in the flash ends
        self.is_boot_latched = False
        self.failures, self.calls = [], []

    def ports(self):
        vid, pid = self.usb if self.listed is self.rom else TINY_USB
        return [SimpleNamespace(device=self.listed.port, vid=vid, pid=pid)]

    def enter_boot_loader(self):
        self.listed, self.rom.mode = self.rom, "silent"

    def boot(self, version):
        is_sized = tuple(map(int, version.split("."))) >= (1, 26)
        end_mb = self.flash_mb if is_sized else 8 if self.name == "esp32-s3" else 4
        if end_mb > self.flash_mb:
            self.rom.mode = "resetting"
            return
        self.files_end_mb = self.files_end_mb or end_mb
        self.program.build = build_of(version)
        self.program.mode = "repl" if self.files_end_mb == end_mb else "corrupted"
        if self.program is not self.rom:
            self.rom.mode, self.rom.on_bootloader = "leaving", self.switch_controllers

    def switch_controllers(self):
        self.listed = self.program

    def esptool(self, command, **_):
        said = self.failures.pop(0) if self.failures else ""
        if f"--port={self.rom.port}" not in command or self.listed is not self.rom:
            self.enter_boot_loader()  # its port ends under esptool
            said = "A serial exception error occurred"
        self.calls.append(said or " ".join(command[10:-1]))
        if not said and "read-flash" in command:
            Path(command[-1]).write_bytes(b"littlefs" * (self.files_end_mb != -1))
        elif not said:
            if "--erase-all" in command:
                self.files_end_mb = None
                self.program.files.clear()
            reset = command[command.index("--after") + 1]
            if not self.is_boot_latched or reset == "watchdog-reset":
                self.boot(re.search(rb"v([\d.]+) on", Path(command[-1]).read_bytes())[1].decode())
        return subprocess.CompletedProcess(command, 2 * bool(said), said)

    def runs(self, version, files):
        self.program.files |= files
        self.boot(version)
        self.switch_controllers()
        return self


@pytest.fixture
def plug(alone, monkeypatch, tmp_path):  # noqa: F811
    made = []

    def plug_in(*given, **options):
        made.append(module := Esp32(*given, **options))
        monkeypatch.setattr(ports.list_ports, "comports", module.ports)
        monkeypatch.setattr(bootloaders.subprocess, "run", module.esptool)
        release = load_board(module.name).release
        (tmp_path / "releases").mkdir()
        version = re.search(r"-v(.*)\.bin", release)[1]
        (tmp_path / "releases" / release).write_bytes(image_of(module.name, version))
        return module

    package = {"dtnd_firmware/app.mpy": b"new"}
    monkeypatch.setattr("dtnd.install.bundle.compiled_package", lambda architecture: package)
    monkeypatch.setattr(link, "EMULATOR_PATIENCE_S", 0.6)
    monkeypatch.setattr(running, "REAPPEAR_S", 3)
    yield plug_in
    for module in made:
        module.rom.close()
        module.program.close()


def released_files():
    """Those of a board of release 0.1, paused part way through a drawing."""
    names = ("draw.path", "draw.state", "draw.log", "plotter.json")
    files = {name: (V1 / name).read_bytes() for name in names}
    return files | {"notes/pens.txt": b"0.5 mm", "wifi.json": b"secret"}


@pytest.mark.parametrize("name", board_names())
def test_each_boards_pinned_release_is_recent_enough(name):
    board = load_board(name)
    assert not board.is_too_old("MicroPython " + re.search(r"v[\d.]+\d", board.release)[0])
    assert board.is_too_old(f"MicroPython v{board.oldest_release}-preview.9")


@pytest.mark.parametrize("name", ["esp32-c3", "esp32-s3"])
def test_a_blank_4_mb_chip_that_keeps_resetting_is_flashed(plug, name):
    module, stages = plug(name), []
    module.failures = ["Could not open it, the port is busy or doesn't exist."]
    done = flash(name, progress=Progress(lambda stage, share: stages.append(stage)))
    assert (done.port, done.wrote_micropython) == (module.program.port, True)
    assert json.loads(module.program.files["plotter.json"])["output"] == "polled"
    assert stages.index("Writing MicroPython") < stages.index("Uploading")


def test_one_loose_moment_does_not_make_a_drawing_board_a_blank_one(plug):
    module = plug("esp32-c3").runs("1.27.0", {})
    module.rom.status["state"] = "drawing"
    module.rom.mode = "leaving"
    module.rom.on_bootloader = lambda: setattr(module.rom, "mode", "firmware")
    with pytest.raises(errors.WouldInterruptError):
        flash("esp32-c3")
    assert module.calls == []


@pytest.mark.parametrize("name", ["esp32-c3", "esp32-s3"])
def test_a_boot_loader_that_the_button_started_is_left(plug, name):
    module = plug(name)
    module.enter_boot_loader()
    module.is_boot_latched = True
    assert flash(name).port == module.program.port


@pytest.mark.parametrize(
    ("name", "version", "is_kept"),
    [
        ("esp32", "1.25.0", False),  # its PWM starts at half duty
        ("esp32-c3", "1.25.0", False),
        ("esp32-s3", "1.26.0", False),  # it damages what macOS sends
        ("esp32-s3", "1.26.1", True),
        ("esp32", "1.28.0", True),
    ],
)
def test_a_release_with_a_known_fault_is_replaced_and_refused(plug, name, version, is_kept):
    module = plug(name, usb=BRIDGE).runs(version, {})
    assert flash().wrote_micropython != is_kept
    assert module.program.build == build_of(version if is_kept else "1.27.0")
    if not is_kept:
        with pytest.raises(errors.DtndError, match="is older than MicroPython"):
            releases.check_image(image_of(name, version), load_board(name), "x.bin")


@pytest.mark.parametrize("has_leftovers", [False, True])
def test_the_flash_is_erased_only_if_it_holds_another_programs_data(plug, has_leftovers):
    module = plug("esp32", usb=BRIDGE)
    module.files_end_mb = -1 if has_leftovers else None
    assert run("flash", "--board", "esp32").exit_code == 0
    again = ["read-flash 0x200000 8192", "write-flash --erase-all 0x1000"]
    assert module.calls == ["write-flash 0x1000", *again * has_leftovers]


@pytest.mark.parametrize("flash_mb", [8, 16])
def test_an_upgrade_keeps_every_file_though_the_filesystem_grows(plug, flash_mb):
    module = plug("esp32-s3", flash_mb).runs("1.25.0", before := released_files())
    module.program.files = {"draw.path.new": b"half an upload"} | module.program.files
    flash("esp32-s3")
    assert any("--erase-all" in call for call in module.calls) == (flash_mb == 16)
    del before["plotter.json"]  # which is written anew
    assert module.program.files.items() >= before.items()
    assert not list(pairing.private_folder().iterdir())


def test_an_upgrade_that_fails_half_way_loses_no_file_and_guesses_no_place(plug):
    module = plug("esp32", 16, BRIDGE).runs("1.25.0", before := released_files())
    module.failures = ["", "Failed to connect"]
    assert "Hold its BOOT button" in run("flash").stderr
    (copy,) = pairing.private_folder().iterdir()
    assert copy.stat().st_mode & 0o077 == 0
    module.program.status["left_steps"] = 100
    assert "set home again" in run("flash", "--board", "esp32").stderr
    assert module.program.files["draw.state"] == before["draw.state"]
    assert protocol.LOSE_PLACE in module.program.commands()


def test_files_that_could_not_be_copied_first_are_erased_only_by_force(plug):
    module = plug("esp32", 16, BRIDGE).runs("1.25.0", released_files())
    module.enter_boot_loader()
    assert "To give them up, add --force" in run("flash", "--board", "esp32").stderr
    assert "draw.path" in module.program.files
    assert run("flash", "--board", "esp32", "--force").exit_code == 0


def test_a_released_picos_job_and_place_come_through_an_upgrade(plug):
    def status(files):
        files = {name: data for name, data in files.items() if "/" not in name}
        return VirtualPlotter(Settings(), files=files).app.status()

    plug("esp32")
    old = FakeBoard(released_files() | {"main.py": b"import dtnd_firmware"})
    old.mangle = lambda reply: (
        reply if "dtnd_firmware/app.mpy" in old.files else as_version_1(reply)
    )
    before = status(old.files)
    assert not flash(port=old.port).wrote_micropython
    old.close()
    assert status(old.files) == before
    assert before[0] == "paused"
    assert any(before[3:5])


def as_version_1(reply):
    sequence, _, state = reply.split()[2:5]
    result = b"ok" if state == b"ready" else b"bad-request"
    return b"@dtnd 1 %s %s paused paused 1 5 5 10 20 1000 0 1 0\r\n" % (sequence, result)


class WindowsPort(serial.SerialBase):
    """On most boards, RTS without DTR holds the chip in reset. Windows closes with DTR first."""

    resets = refusals = 0

    def open(self):
        if WindowsPort.refusals:
            WindowsPort.refusals -= 1
            raise OSError(errno.EBUSY, "busy")
        self.is_open = True

    def _update_dtr_state(self):
        WindowsPort.resets += self.rts and not self.dtr

    def close(self):
        if self.is_open:
            self.dtr = False
            self.rts = self.is_open = False

    _update_rts_state = _update_dtr_state

    def _reconfigure_port(self):
        pass


@pytest.mark.parametrize("refusals", [0, 1])
def test_closing_a_port_does_not_reset_the_board(monkeypatch, refusals):
    monkeypatch.setattr(serial, "Serial", WindowsPort)
    monkeypatch.setattr(WindowsPort, "refusals", refusals)
    monkeypatch.setattr(WindowsPort, "resets", 0)
    ports.close_port(ports.open_port("COM3"))
    assert WindowsPort.resets == 0
    serial.serial_for_url("COM3").close()
    assert WindowsPort.resets == 1
