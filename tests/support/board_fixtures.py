"""Fixtures for the commands that talk to a board. None of them can reach a real one."""

import pytest

from dtnd.board import link, ports, releases
from dtnd.board.stored_settings import config_bytes
from dtnd.install import bootloaders
from dtnd.settings import Settings
from support.fake_board import FakeBoard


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
    monkeypatch.setattr(link, "LIVE_EMULATOR_PATIENCE_S", 20)


@pytest.fixture
def board(monkeypatch):
    """A flashed board with the default settings, at the port that commands default to."""
    fake = FakeBoard({"main.py": b"import dtnd_firmware", "plotter.json": config_bytes(Settings())})
    monkeypatch.setenv("DTND_PORT", fake.port)
    yield fake
    fake.close()
