"""Files to and from the real firmware, on the virtual plotter's littlefs."""

import json
import random
import re
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from dtnd.board.files import Files, escaped
from dtnd.board.link import Link
from dtnd.board.plotter import Plotter
from dtnd.board.stored_settings import config_bytes
from dtnd.errors import CancelledError, DtndError
from dtnd.hardware.littlefs_image import read_filesystem
from dtnd.progress import Progress
from dtnd_firmware import protocol, transfer, viper
from support.board_fixtures import alone, board, plug_in, virtual  # noqa: F401
from support.fake_board import path_bytes, run, settings_of
from support.watched_board import facts, paused_half_way, svg

# ruff: noqa: F811

WIDE = settings_of(machine={"span_mm": 600})
OLD = path_bytes(b"old!")


def save_path(size=5000, settings=None):
    data = path_bytes(random.Random(size).randbytes(size), settings)
    Path("x.path").write_bytes(data)
    return data


def names(virtual):
    return set(virtual.do(virtual.flash.files.listdir, "/")) - {"draw.state", protocol.USED_FILE}


def tap_data(virtual, spoil=lambda buffer: None):
    """Returns the length of each block of data that reaches the board, after spoiling it."""
    lengths, read_block = [], virtual.read_block

    def tapped(buffer):
        read_block(buffer)
        lengths.append(len(buffer))
        spoil(buffer)

    virtual.read_block = tapped
    return lengths


def upload_half(virtual):
    progress = Progress(lambda _, share: share > 0.5 and progress.cancel())
    with Plotter(virtual.url) as plotter, pytest.raises(CancelledError):
        plotter.upload(Path("x.path"), progress=progress)


def test_upload_copies_the_file_once(virtual):
    data = save_path()
    assert not facts("upload", "x.path")["skipped"]
    assert virtual.file("draw.path") == data
    blocks = tap_data(virtual)
    assert facts("upload", "x.path")["skipped"]
    assert (blocks, names(virtual)) == ([], {"plotter.json", "draw.path"})


@pytest.mark.parametrize("mishap", ["nothing", "power cut", "another file"])
def test_a_broken_upload_keeps_the_old_drawing_and_goes_on_where_it_can(plug_in, mishap):
    virtual, data = plug_in(files={"draw.path": OLD}), save_path(60_000)
    upload_half(virtual)
    if mishap == "power cut":
        virtual.do(virtual.power_cycle)
    elif mishap == "another file":
        data = save_path(60_002)
    assert facts("status")["state"] == "ready"
    assert virtual.file("draw.path") == OLD
    blocks = tap_data(virtual)
    facts("upload", "x.path")
    assert virtual.file("draw.path") == data
    assert (sum(blocks) < len(data)) == (mishap == "nothing")


def test_a_press_waits_for_an_upload_until_its_host_falls_silent(virtual):
    facts("draw", svg(), "--fit", "5x5mm")
    save_path(60_000)
    upload_half(virtual)
    virtual.trail.clear()
    virtual.do(virtual.press)
    virtual.wait_for(lambda: virtual.app.gestures.presses and not virtual.button_down)
    assert (facts("status")["state"], len(virtual.places(only_ink=True))) == ("ready", 0)
    virtual.do(virtual.skip_s, transfer.SILENCE_S)
    virtual.do(virtual.after, 0.1, virtual.press)
    virtual.wait_for(lambda: len(virtual.places(only_ink=True)) and not virtual.app.is_busy())
    assert "draw.path.new" not in names(virtual)


def test_a_drawing_that_a_press_began_first_is_not_stalled_by_the_upload(virtual):
    facts("draw", svg())
    save_path(60_000)
    upload_half(virtual)
    writes_in_motion = []
    virtual.flash.on_write = lambda *_: virtual.output.channels and writes_in_motion.append(1)
    assert virtual.do(virtual.app.obey, "draw", []) == "ok"  # as the button's release does
    virtual.wait_for(lambda: not virtual.app.is_busy())
    assert not writes_in_motion
    facts("upload", "x.path")


def test_a_power_cut_at_any_write_leaves_the_old_drawing_or_the_new(plug_in):
    virtual, data = plug_in(files={"draw.path": OLD}, blocks=40), save_path(7000)
    cuts = []

    def on_write(address, torn):
        image = bytearray(virtual.flash.buffer)
        image[address : address + len(torn)] = torn
        cuts.append(image)

    virtual.flash.on_write = on_write
    facts("upload", "x.path")
    cuts.append(virtual.flash.buffer)
    assert {read_filesystem(bytes(image))["draw.path"] for image in cuts} == {OLD, data}


def test_a_noisy_line_only_slows_a_transfer(virtual):
    generator, data, write_line = random.Random(2), save_path(40_000), virtual.write_line

    def spoil(buffer):
        if generator.random() < len(buffer) / 18000:
            buffer[generator.randrange(len(buffer))] = generator.randrange(256)

    def spoil_reply(line):
        is_spoilt = len(line) > 1000 and generator.random() < 0.3
        write_line(line[:500] + generator.choice(["", "AAAAA", " "]) * is_spoilt + line[500:])

    blocks, virtual.write_line = tap_data(virtual, spoil), spoil_reply
    facts("upload", "x.path")
    assert len(set(blocks)) > 2
    with Plotter(virtual.url) as plotter:
        assert plotter.drawing().data == data


def test_a_size_that_lost_a_digit_cuts_no_file_short(plug_in):
    virtual = plug_in(files={"draw.log": bytes(20_000)})
    write_line, spoilt = virtual.write_line, ["2000 ", "20000 "]
    virtual.write_line = lambda line: (
        write_line(line.replace("20000 ", spoilt[0], 1)) or spoilt.reverse()
    )
    with Plotter(virtual.url) as plotter:
        plotter.status()
        assert plotter.pull() == bytes(20_000)


def test_a_damaged_transfer_replaces_neither_drawing_nor_settings(plug_in):
    virtual = plug_in(files={"draw.path": OLD})
    Path("plotter.toml").write_text("[machine]\nspan_mm = 600")
    save_path(settings=WIDE)
    blocks = tap_data(virtual, lambda buffer: len(blocks) > 1 and buffer.reverse())
    assert "damaged on its way" in run("upload", "x.path").stderr
    assert virtual.file("draw.path") == OLD
    assert virtual.file("plotter.json") == config_bytes(virtual.settings)


def test_the_board_verifies_what_its_flash_holds(plug_in):
    virtual = plug_in(files={"draw.path": OLD, "draw.path.new": b"something else"})
    with Link(virtual.url) as link:
        assert link.exchange("file", "commit", 0, "draw.path", 12345).result == "damaged"
    assert virtual.file("draw.path") == OLD


def test_no_request_about_files_harms_the_board_or_reaches_another_file(plug_in):
    virtual, generator = plug_in(files={"main.py": b"secret"}), random.Random(3)
    verbs = ["list", "sum", "get", "put", "commit", "remove", "?"]
    words = ["draw.path", "draw.log", "draw.path.new", "main.py", "../main.py", "draw.state", "x"]
    words += ["0", "1", "-1", "4096", "9" * 12, "4:AAAA", "0:", "-4:AAAA", "99999:A"]
    with Link(virtual.url) as link:
        for _ in range(600):
            request = [generator.choice(verbs), *generator.choices(words, k=generator.randrange(5))]
            reply = link.exchange("file", *request)
            assert reply.result != "ok" or request[0] == "list" or "main.py" not in request[1:2]
        assert link.status().state == "ready"
    assert virtual.file("main.py") == b"secret"
    assert virtual.trail == [(0, 0, 0)]


@settings(derandomize=True, deadline=None)
@given(st.binary(max_size=300), st.integers(1, 60))
@example(bytes(range(256)), 60)
@example(bytes(sorted(2 * bytes(range(256)))) + b"!", 30)
@example(b"", 1)
def test_escaped_data_is_harmless_bounded_and_comes_back(pattern, times):
    chunk = (pattern * times)[: transfer.PUT_BYTES]
    head, _, text = escaped(chunk).partition(":")
    (key, length), data = map(int, head.split()), bytearray(text, "latin-1")
    assert len(data) == length <= protocol.MOST_DATA_BYTES
    assert not re.search(rb"[\1-\6\10-\13\r\16\20\25\27\33\177#]", data), "the keys of readline.c"
    assert data[: transfer.unescape(data, 0, length, key)] == chunk


@settings(derandomize=True, deadline=None)
@given(st.binary(max_size=300), st.integers(0, 0xFFFF))
def test_any_data_is_unescaped_within_its_buffer(data, key):
    """Viper checks no index, so CPython's check stands in."""
    unescape = next(each for each in viper.KERNELS if each.__name__ == "unescape")
    assert 0 <= unescape(bytearray(data), 0, len(data), key) < max(1, len(data))


def test_upload_brings_the_boards_settings_in_step(virtual):
    Path("plotter.toml").write_text("[machine]\nspan_mm = 600")
    save_path(settings=WIDE)
    assert "settings are updated" in run("upload", "x.path").stdout
    assert virtual.app.plotter.config["span_q16"] == 600 << 16


def test_without_a_settings_file_the_boards_settings_hold(plug_in):
    virtual = plug_in(WIDE)
    save_path()
    assert "geometry" in run("upload", "x.path").stderr
    assert "draw.path" not in names(virtual)
    save_path(settings=WIDE)
    facts("upload", "x.path")
    assert virtual.file("plotter.json") == config_bytes(WIDE)


def test_a_path_that_misses_the_sheet_is_refused(virtual):
    Path("x.path").write_bytes(path_bytes(notes={"ink_mm": [-74, -105, 74, 105]}))
    Path("plotter.toml").write_text('[sheet]\nsize = "a5"\nx_mm = 5')
    assert "beside the sheet" in run("upload", "x.path").stderr
    Path("plotter.toml").write_text('[sheet]\nsize = "a5"')
    assert not facts("upload", "x.path")["skipped"]


def test_damaged_settings_are_mended_by_an_upload(plug_in):
    virtual = plug_in(files={"plotter.json": b"{"})
    save_path()
    assert "folder of your plotter.toml" in run("upload", "x.path").stderr
    Path("plotter.toml").write_text("[pen]\nup_us = 1700")
    facts("upload", "x.path")
    assert facts("pen", "up")["pulse_us"] == virtual.pulse_us == 1700


def test_settings_for_another_chip_never_reach_the_board(virtual):
    Path("plotter.toml").write_text("[pen]\nup_us = 1700")
    virtual.identity = "Generic ESP32S3 module with ESP32S3"
    save_path()
    assert 'name = "esp32-s3"' in run("upload", "x.path").stderr
    assert json.loads(virtual.file("plotter.json"))["pen_up_us"] == 1600


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda data: data[:-1], "truncated"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "corrupt"),
        (lambda data: b"<svg/>", "not a path file"),
    ],
)
def test_a_bad_file_is_refused_before_a_board_is_looked_for(spoil, complaint):
    Path("x.path").write_bytes(spoil(save_path()))
    assert complaint in run("upload", "x.path").stderr


def test_an_unfinished_drawing_is_replaced_only_by_force(virtual):
    paused_half_way(virtual)
    assert facts("upload", "x.path")["skipped"]
    data = save_path(20)
    assert "would drop the unfinished drawing" in run("upload", "x.path").stderr
    assert virtual.file("draw.path") != data
    facts("upload", "x.path", "--force")
    assert (virtual.file("draw.path"), facts("status")["state"]) == (data, "ready")


def test_a_paused_drawing_takes_new_pen_heights_but_no_new_spool(virtual):
    paused_half_way(virtual)
    Path("plotter.toml").write_text("[motors]\nspool_diameter_mm = 36")
    assert "These settings would drop" in run("upload", "x.path").stderr
    Path("plotter.toml").write_text("[pen]\ndown_us = 1100")
    facts("upload", "x.path")
    assert json.loads(virtual.file("plotter.json"))["pen_down_us"] == 1100
    assert facts("status")["state"] == "paused"


def test_the_old_drawing_goes_first_when_both_do_not_fit(plug_in):
    virtual, data = plug_in(blocks=32, files={"draw.path": bytes(80_000)}), save_path(30_000)
    assert "old one goes first" in run("upload", "x.path").stderr
    assert virtual.file("draw.path") == data


def test_a_drawing_that_leaves_no_room_for_its_log_is_refused(plug_in):
    virtual = plug_in(blocks=32, files={"draw.path": OLD})
    save_path(60_000)
    assert "--split" in run("upload", "x.path").stderr
    assert virtual.file("draw.path") == OLD


def test_the_last_log_makes_room_only_by_force(plug_in):
    virtual = plug_in(blocks=32, files={"draw.log": bytes(80_000)})
    save_path(30_000)
    assert "dtnd pull" in run("upload", "x.path").stderr
    assert "draw.log" in names(virtual)
    facts("upload", "x.path", "--force")


def test_a_flash_that_fills_up_is_named(plug_in):
    virtual = plug_in(blocks=16, files={"draw.path": OLD})
    with Link(virtual.url) as link, pytest.raises(DtndError, match="flash is full"):
        Files(link).write({"draw.path": bytes(90_000)})
    assert virtual.file("draw.path") == OLD


def test_pull_fetches_every_byte_or_leaves_the_old_file(virtual):
    run("plan", svg())
    run("simulate", "x.path", "-o", "draw.log")
    earlier = Path("draw.log").read_bytes()
    assert "no draw.log yet" in run("pull").stderr
    assert Path("draw.log").read_bytes() == earlier
    facts("draw", svg())
    assert facts("pull")["bytes"] > transfer.GET_BYTES
    assert Path("draw.log").read_bytes() == virtual.file("draw.log")


def test_pull_reaches_the_log_of_a_firmware_that_does_not_start(board):
    board.files, board.mode = {"draw.log": bytes(range(256)) * 30}, "repl"
    facts("pull")
    assert Path("draw.log").read_bytes() == board.files["draw.log"]
