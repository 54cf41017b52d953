"""Fixtures for the commands that talk to a board. None of them can reach a real one."""

import threading

import pytest

from dtnd.board import datagrams, link, ports, releases
from dtnd.board.stored_settings import config_bytes
from dtnd.files.disk import cache_folder
from dtnd.install import bootloaders, running
from dtnd.settings import Settings
from support.fake_board import FakeBoard
from support.watched_board import WatchedBoard

_KERNEL_CACHE = cache_folder()


@pytest.fixture(autouse=True)
def alone(tmp_path, monkeypatch):
    """An empty folder on a computer with no ports, drives or network, and little patience."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DTND_PORT", raising=False)
    monkeypatch.setenv("DTND_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(ports.list_ports, "comports", list)
    monkeypatch.setattr(ports, "BUSY_PATIENCE_S", 0.2)
    monkeypatch.setattr(bootloaders, "MOUNT_PATTERNS", [str(tmp_path / "media" / "*")])
    monkeypatch.setattr(releases, "RELEASES_URL", (tmp_path / "releases").as_uri() + "/")
    monkeypatch.setattr(running, "BLINK_S", 0.1)
    monkeypatch.setattr(running, "LOOK_S", 0.02)
    monkeypatch.setattr(datagrams, "BROADCAST", "127.0.0.1")
    monkeypatch.setattr(datagrams.socket, "gethostbyname", lambda name: "127.0.0.1")
    monkeypatch.setattr(link, "LIVE_EMULATOR_PATIENCE_S", 20)


@pytest.fixture
def board(monkeypatch):
    """A flashed board with the default settings, at the port that commands default to."""
    fake = FakeBoard({"main.py": b"import dtnd_firmware", "plotter.json": config_bytes(Settings())})
    monkeypatch.setenv("DTND_PORT", fake.port)
    yield fake
    fake.close()


@pytest.fixture
def plug_in(alone, monkeypatch):
    """Starts a virtual plotter, at the port that commands default to."""
    running = []

    def start(settings=None, speed=10_000, **options):
        server = WatchedBoard(settings or Settings(), speed, **options)
        monkeypatch.setenv("DTND_PORT", server.url)
        running.append((server, threading.Thread(target=server.run)))
        running[-1][1].start()
        return server

    monkeypatch.setenv("DTND_CACHE", str(_KERNEL_CACHE))
    monkeypatch.setattr(link, "SOONEST_POLL_S", 0.005)
    yield start
    for server, thread in running:
        server.close()
        thread.join()


@pytest.fixture
def virtual(plug_in):
    return plug_in()
