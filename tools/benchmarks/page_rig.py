"""`dtnd serve` in a process of its own, and a real Chromium. The tests use them too."""

import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import httpx
from websockets.sync.client import connect

DTND = (sys.executable, "-m", "dtnd")
PATIENCE_S = 180  # a first plan compiles its kernels
SIZES = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {
        "viewport": {"width": 360, "height": 720},
        "device_scale_factor": 2,
        "is_mobile": True,
        "has_touch": True,
    },
}
_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def launch_chromium(playwright):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "The page's tests need Chromium on the PATH."
    return playwright.chromium.launch(executable_path=chromium, args=_OFFLINE)


def wait_for(condition, patience_s=PATIENCE_S):
    deadline = time.monotonic() + patience_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came to that"
        time.sleep(0.05)
    return value


class Served:
    def __init__(self, folder, *options, dtnd=DTND, **popen):
        self.folder = Path(folder)
        command = [*dtnd, "serve", "--no-browser", "--json", *options]
        self.process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, **popen)
        self.printed = json.loads(self.process.stdout.readline())
        self.url = self.printed["url"]
        address = urlsplit(self.url)
        self.host, (self.token,) = address.netloc, parse_qs(address.query)["token"]
        self.http = httpx.Client(
            base_url=f"http://{self.host}",
            headers={"Authorization": f"Bearer {self.token}"},
            timeout=PATIENCE_S,
            trust_env=False,
            verify=False,  # there is no TLS, so no certificates need loading
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        """As the owner does, with Ctrl-C."""
        self.http.close()
        self.process.send_signal(signal.SIGINT)
        try:
            assert self.process.wait(30) == 0
        finally:
            self.process.kill()
            self.process.stdout.close()

    def socket(self, **options):
        return connect(f"ws://{self.host}/api/live?token={self.token}", proxy=None, **options)

    def until(self, condition=lambda _: True):
        """The state that pages are sent, once it meets a condition."""
        state, deadline = {}, time.monotonic() + PATIENCE_S
        with self.socket() as socket:
            while not (state and condition(state)):
                assert time.monotonic() < deadline, {**state, "choices": "..."}
                state |= json.loads(socket.recv(PATIENCE_S))
        return state

    def planned(self):
        plan = self.until(lambda state: state["plan"]["job"] or state["plan"]["problem"])["plan"]
        assert plan["job"], plan["problem"]
        return plan["job"]

    def status(self):
        return self.http.get("/api/status").json()

    def act(self, action, **arguments):
        response = self.http.post(f"/api/{action}", json=arguments)
        assert response.status_code == 200, response.text
        return response.json()["result"]

    def upload(self, name, data):
        return self.http.post("/api/files", params={"name": name}, content=data).json()["result"]
