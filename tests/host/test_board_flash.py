import json
import random
import struct
import subprocess
import sys
import threading
import tomllib
from contextlib import suppress
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from dtnd.board import releases
from dtnd.board.stored_settings import config_bytes, stored_settings
from dtnd.errors import DtndError
from dtnd.hardware import uf2
from dtnd.hardware.catalog import load_board
from dtnd.hardware.littlefs_image import read_filesystem
from dtnd.install import bootloaders
from support.board_fixtures import alone, board  # noqa: F401
from support.fake_board import BUILD, PICO, path_bytes, run, settings_of

# ruff: noqa: F811

C3 = "ESP32C3 module with ESP32C3"
PICO_UF2 = uf2.encode(f"{BUILD}\0{PICO}".encode())


@pytest.fixture(scope="module")
def c3_image(tmp_path_factory):
    """A boot loader and an application, as esptool's own classes write them."""
    target = tmp_path_factory.mktemp("esp") / "part.bin"
    code = (
        "import sys; from esptool.bin_image import ESP32C3FirmwareImage, ELFSection\n"
        "image = ESP32C3FirmwareImage()\n"
        "for n in (1, 2): image.segments.append(\n"
        "    ELFSection(b'.data', 0x3FC80000 + 4096 * n, b'MicroPython!' * n, 0))\n"
        "image.save(sys.argv[1])"
    )
    subprocess.run([sys.executable, "-c", code, target], check=True)
    return target.read_bytes().ljust(0x10000, b"\xff") + target.read_bytes()


@pytest.fixture
def server(tmp_path, monkeypatch):
    """The folder behind a local stand-in for the download site."""
    folder = tmp_path / "site"
    folder.mkdir()
    site = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=site.serve_forever, args=(0.01,)).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(releases, "RELEASES_URL", f"http://127.0.0.1:{site.server_port}/")
    yield folder
    site.shutdown()
    site.server_close()


@pytest.fixture
def quick(monkeypatch):
    """One small module stands for the firmware's many."""
    package = {"dtnd_firmware/app.mpy": b"new"}
    monkeypatch.setattr("dtnd.install.bundle.compiled_package", lambda architecture: package)


def make_drive(name="RPI-RP2", board_id="RPI-RP2"):
    drive = Path("media", name)
    drive.mkdir(parents=True)
    (drive / "INFO_UF2.TXT").write_text(f"UF2 Bootloader v3.0\nBoard-ID: {board_id}\n")
    return drive


def test_a_release_is_downloaded_once(server):
    (server / "RPI_PICO-20250415-v1.25.0.uf2").write_bytes(PICO_UF2)
    assert releases.fetch("pico").read_bytes() == PICO_UF2
    (server / "RPI_PICO-20250415-v1.25.0.uf2").unlink()
    assert releases.fetch("pico").read_bytes() == PICO_UF2


def test_a_local_build_comes_before_any_download(server):
    Path("cache/micropython").mkdir(parents=True)
    Path("cache/micropython/pico.uf2").write_bytes(PICO_UF2)
    assert releases.fetch("pico").name == "pico.uf2"


@pytest.mark.parametrize(
    ("served", "complaint"),
    [
        (None, "Cannot download.*some other way"),
        (b"<html>Sign in</html>", "not a UF2"),
        (PICO_UF2[:-512], "cut short"),
        (PICO_UF2, "another board"),
        (PICO_UF2.replace(struct.pack("<I", 0xE48BFF56), struct.pack("<I", 0xE48BFF59)), "chip"),
    ],
    ids=["missing", "portal", "short", "plain Pico", "RP2350"],
)
def test_a_bad_download_is_refused_and_not_kept(server, served, complaint):
    if served:
        (server / load_board("pico-w").release).write_bytes(served)
    with pytest.raises(DtndError, match=complaint):
        releases.fetch("pico-w")
    assert not list(Path("cache").rglob("*.uf2"))


def test_an_esp32_image_must_be_whole_and_for_the_chip(c3_image):
    releases.check_image(c3_image, load_board("esp32-c3"), "x.bin")
    for data, name, complaint in [
        (c3_image, "esp32-s3", "another chip"),
        (c3_image[:-1], "esp32-c3", "cut short"),
        (c3_image[0x10000:], "esp32-c3", "cut short"),
        (c3_image.replace(b"!", b"?"), "esp32-c3", "damaged"),
        (PICO_UF2, "esp32-c3", "not a full ESP32 image"),
    ]:
        with pytest.raises(DtndError, match=complaint):
            releases.check_image(data, load_board(name), "x.bin")


def test_no_mutation_of_an_image_escapes_as_another_error(c3_image):
    generator = random.Random(1)
    for image, name in [(PICO_UF2, "pico"), (c3_image, "esp32-c3")] * 200:
        data = bytearray(image[: generator.choice([len(image), generator.randrange(50, 600)])])
        data[generator.randrange(48)] = generator.randrange(256)
        with suppress(DtndError):
            releases.check_image(bytes(data), load_board(name), "x")
            assert len(data) == len(image)


@pytest.mark.parametrize(("name", "files_kb"), [("pico", 1408), ("pico-w", 848)])
def test_an_image_is_one_unbroken_run_with_the_files_at_the_end(name, files_kb):
    program = load_board(name).uf2.banner.encode()
    Path("base.uf2").write_bytes(uf2.encode(program))
    Path("x.path").write_bytes(drawing := path_bytes())
    command = ["image", "--board", name, "--micropython", "base.uf2", "--path", "x.path", "-o"]
    assert "is an input too" in run(*command, "base.uf2").stderr
    assert run(*command, "x.uf2").exit_code == 0
    image = Path("x.uf2").read_bytes()
    blocks = [image[start : start + 512] for start in range(0, len(image), 512)]
    assert [struct.unpack_from("<4I", block, 12) for block in blocks] == [
        (0x10000000 + 256 * number, 256, number, 8192) for number in range(8192)
    ]
    flash = b"".join(block[32:288] for block in blocks)
    assert flash.startswith(program)
    files = read_filesystem(flash[-1024 * files_kb :])
    assert files["draw.path"] == drawing
    assert stored_settings(files["plotter.json"]) == settings_of(board={"name": name})


def rp2350_uf2(program, family=0xE48BFF59):
    """As picotool writes it: first an "absolute" block for the end of 16 MB, numbered 0 of 2."""

    def block(address, number, total, family, data):
        head = struct.pack(
            "<8I", 0x0A324655, 0x9E5D5157, 0x2000, address, 256, number, total, family
        )
        return head + data.ljust(476, b"\0") + struct.pack("<I", 0x0AB16F30)

    return block(0x10FFFF00, 0, 2, 0xE48BFF57, b"\xef" * 256) + block(
        0x10000000, 0, 1, family, program.encode()
    )


PICO_2 = "Raspberry Pi Pico2 with RP2350"
PICO_2_W = "Raspberry Pi Pico 2 W with RP2350"
RECENT = "3.4.0; MicroPython v1.27.0 on 2025-12-09"


@pytest.mark.parametrize(
    ("name", "machine", "files_kb"), [("pico2", PICO_2, 3072), ("pico2-w", PICO_2_W, 2560)]
)
def test_a_pico_2s_image_keeps_its_first_block_and_fills_four_megabytes(name, machine, files_kb):
    Path("base.uf2").write_bytes(base := rp2350_uf2(f"{RECENT}\0{machine}"))
    assert run("image", "--board", name, "--micropython", "base.uf2").exit_code == 0
    image = Path("plotter.uf2").read_bytes()
    assert image[:512] == base[:512]
    blocks = list(struct.iter_unpack("<12x5I256s224x", image[512:]))
    assert [block[:5] for block in blocks] == [
        (0x10000000 + 256 * number, 256, number, 16384, 0xE48BFF59) for number in range(16384)
    ]
    files = read_filesystem(b"".join(block[5] for block in blocks)[-1024 * files_kb :])
    assert stored_settings(files["plotter.json"]).board.name == name


@pytest.mark.parametrize(
    ("image", "complaint"),
    [
        (rp2350_uf2(f"{RECENT}\0{PICO_2}-RISCV", 0xE48BFF5A), "RISC-V"),
        (rp2350_uf2(f"{BUILD}\0{PICO_2}"), "older than MicroPython 1.26.0"),
        (rp2350_uf2(f"{RECENT}\0{PICO_2_W}"), "another board"),
        (rp2350_uf2("")[:512], "cut short"),
        (PICO_UF2, "another chip than the RP2350"),
    ],
    ids=["RISC-V", "1.25", "with a radio", "no program", "RP2040"],
)
def test_a_pico_2_gets_no_image_that_it_cannot_draw_with(image, complaint):
    with pytest.raises(DtndError, match=complaint):
        releases.check_image(image, load_board("pico2"), "x.uf2")


@pytest.mark.parametrize(("machine", "build"), [(PICO_2, BUILD), (f"{PICO_2}-RISCV", RECENT)])
def test_a_pico_2_on_an_unfit_micropython_gets_the_pinned_one(board, quick, server, machine, build):
    def enter_bootsel():
        make_drive("RP2350", "RP2350")
        board.machine, board.build = PICO_2, RECENT
        board.files["draw.path"] = b"\xef"  # the absolute block may land on it

    image = rp2350_uf2(f"{RECENT}\0{PICO_2}")
    (server / "RPI_PICO2-20251209-v1.27.0.uf2").write_bytes(image)
    board.machine, board.build, board.on_bootloader = machine, build, enter_bootsel
    board.files["draw.path"] = b"kept"
    assert json.loads(run("flash", "--json").stdout)["board"] == "pico2"
    assert Path("media/RP2350/micropython.uf2").read_bytes() == image
    assert board.files["draw.path"] == b"kept"


def test_a_blank_pico_gets_plain_micropython_and_then_the_firmware(board, quick, server):
    (server / "RPI_PICO-20250415-v1.25.0.uf2").write_bytes(PICO_UF2)
    drive, board.mode = make_drive(), "repl"
    board.files.clear()
    facts = json.loads(run("flash", "--board", "pico", "--drive", drive, "--json").stdout)
    assert (drive / "micropython.uf2").read_bytes() == PICO_UF2
    assert facts["wrote_micropython"]
    assert set(board.files) == {"boot.py", "main.py", "plotter.json", "dtnd_firmware/app.mpy"}


def test_an_old_micropython_is_replaced_under_the_owners_files(board, quick):
    def enter_bootsel():
        make_drive()
        board.build = BUILD

    board.build, board.on_bootloader = "3.4.0; MicroPython v1.22.2 on 2024-02-22", enter_bootsel
    board.files["draw.path"] = b"kept"
    Path("base.uf2").write_bytes(PICO_UF2)
    assert json.loads(run("flash", "--micropython", "base.uf2", "--json").stdout)[
        "wrote_micropython"
    ]
    assert Path("media/RPI-RP2/micropython.uf2").read_bytes() == PICO_UF2
    assert board.files["draw.path"] == b"kept"


def test_flash_refuses_an_image_that_would_replace_the_owners_files():
    Path("base.uf2").write_bytes(PICO_UF2)
    assert run("image", "--micropython", "base.uf2").exit_code == 0
    drive = make_drive()
    refused = run("flash", "--board", "pico", "--micropython", "plotter.uf2")
    assert "would replace the board's files" in refused.stderr
    assert not list(drive.glob("*.uf2"))


def test_the_wrong_or_an_unclear_drive_is_not_written():
    Path("base.uf2").write_bytes(PICO_UF2)
    command = ("flash", "--board", "pico", "--micropython", "base.uf2")
    assert "BOOTSEL" in run(*command).stderr
    make_drive("RP2350", "RP2350")
    assert "RP2350 chip, not an RP2040. Nothing was written. Use --board pico2 or pico2-w" in (
        run(*command).stderr
    )
    make_drive()
    assert "2 boards in BOOTSEL mode" in run(*command).stderr
    assert not list(Path("media").rglob("*.uf2"))


def test_an_update_keeps_the_owners_files_and_settings(board, quick):
    kept = {"draw.path": b"p", "draw.log": b"l", "draw.state": b"s"}
    kept["plotter.json"] = config_bytes(settings_of(machine={"span_mm": 600}))
    board.files |= kept | {"dtnd_firmware/app.py": b"shadow", "boot.py": b"import wifi"}
    assert "kept as boot.py.old" in run("flash").stderr
    assert board.files.items() >= (kept | {"boot.py.old": b"import wifi"}).items()
    assert "dtnd_firmware/app.py" not in board.files
    assert json.loads(run("flash", "--json").stdout)["files"] == []


def test_an_update_fits_beside_a_drawing_that_fills_the_flash(board, quick):
    board.files |= {"draw.path": b"p" * 1000, "dtnd_firmware/app.mpy": b"old" * 1000}
    board.flash_bytes = sum(map(len, board.files.values()))
    assert run("flash").exit_code == 0
    assert (board.files["dtnd_firmware/app.mpy"], len(board.files["draw.path"])) == (b"new", 1000)


def test_the_wrong_chip_is_named(board):
    board.machine = C3
    assert "not a Raspberry Pi Pico. Use --board esp32-c3" in run("flash", "--board", "pico").stderr


def test_flash_records_the_board_in_the_settings_file(board, quick):
    board.machine, board.build = C3, RECENT
    assert run("init").exit_code == 0
    assert run("flash", "--board", "esp32-c3").exit_code == 0
    assert tomllib.loads(Path("plotter.toml").read_text())["board"]["name"] == "esp32-c3"
    assert "exists already" in run("init").stderr


def test_a_failed_self_test_fails_the_flash(board, quick):
    board.status["outcome"] = "self-test"
    assert "installed, but cannot work" in run("flash").stderr


def test_the_real_esptool_accepts_the_command_line(c3_image, tmp_path):
    with pytest.raises(DtndError, match="busy or gone"):
        bootloaders.run_esptool(str(tmp_path / "tty"), load_board("esp32-c3"), c3_image, erase=True)


def test_esptools_wrong_chip_error_is_put_plainly(monkeypatch):
    said = "A fatal error occurred: This chip is ESP32-S3,\nnot ESP32. Wrong chip argument?"
    monkeypatch.setattr(bootloaders, "ESPTOOL", (sys.executable, "-c", f"exit({said!r})"))
    with pytest.raises(DtndError, match="is an ESP32-S3, not an ESP32"):
        bootloaders.run_esptool("COM9", load_board("esp32"), b"")
