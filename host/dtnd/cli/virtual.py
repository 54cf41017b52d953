"""`dtnd virtual`."""

import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

import dtnd
from dtnd.cli.common import command, emit, note


@command("virtual")
@click.option(
    "--speed", type=float, default=1.0, metavar="N", help="Move N times as fast as a real plotter."
)
def virtual_command(speed: float, config: Path | None) -> None:
    """Run a plotter with no hardware, and print the port to give the other commands.

    It is the real firmware, with your settings, at home. Enter presses its button, and Ctrl-C
    ends it.
    """
    from dtnd.virtual.console import HELP, obey_lines
    from dtnd.virtual.server import VirtualServer

    def obey_the_keyboard() -> None:
        # Unbuffered, as a thread that holds the lock of `sys.stdin` would spoil Python's exit.
        with suppress(OSError), open(0, "rb", buffering=0, closefd=False) as keyboard:
            obey_lines(server, (line.decode(errors="replace") for line in keyboard), _show)

    server = VirtualServer(dtnd.load_settings(config), speed)
    signal.signal(signal.SIGINT, lambda *_: server.close())
    emit({"url": server.url}, server.url)
    if sys.stderr.isatty():
        note(f"In another terminal, set DTND_PORT to that, or give it as --port. Here:\n{HELP}")
    if sys.platform != "win32":
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)  # run with &, it must not stop to read
    threading.Thread(target=obey_the_keyboard, daemon=True).start()
    server.run()


def _show(facts: dict[str, Any]) -> None:
    note(facts.get("error") or "The gondola is at x {x_mm:z.1f}, y {y_mm:z.1f} mm.".format(**facts))
