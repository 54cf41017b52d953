import pytest
from playwright.sync_api import sync_playwright

from benchmarks.page_rig import Served, launch_chromium
from dtnd.virtual.process import VirtualProcess


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def board():
    with VirtualProcess(speed=1) as board:
        yield board


@pytest.fixture
def served(tmp_path, board):
    """A server in a new folder, with a virtual board that the test can reach behind its back."""
    with Served(tmp_path, "--port", board.url) as served:
        served.until(lambda state: state["board"]["status"])
        yield served
