"""The entry point. Commands are imported only when they are used, so that all start quickly."""

import atexit
import gc
import json
import os
import sys
from importlib import import_module

import click

from dtnd.errors import NO_MEMORY, DtndError

# Each module of dtnd.cli defines `<name>_command` for its names. The order is the owner's.
_COMMANDS = {
    "demo": "simulate",
    "serve": "serve",
    "virtual": "virtual",
    "init": "setup",
    "flash": "setup",
    "image": "setup",
    "wifi": "wifi",
    "doctor": "doctor",
    "check": "setup",
    "jog": "move",
    "home": "move",
    "pen": "move",
    "calibrate": "calibrate",
    "map": "calibrate",
    "plan": "plan",
    "preview": "plan",
    "simulate": "simulate",
    "upload": "transfer",
    "draw": "draw",
    "status": "live",
    "pause": "live",
    "resume": "live",
    "stop": "live",
    "pull": "transfer",
    "plot": "simulate",
    "reproduce": "reproduce",
    "solve": "reproduce",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = import_module(f"dtnd.cli.{_COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def invoke(self, ctx: click.Context) -> object:
        wants_json = "--json" in ctx.args
        try:
            return super().invoke(ctx)
        except (DtndError, OSError, MemoryError) as error:
            from dtnd.cli.cures import message_for

            message = NO_MEMORY if isinstance(error, MemoryError) else message_for(error)
            if wants_json:
                click.echo(json.dumps({"error": message}))
            raise click.ClickException(message) from error


@click.group("dtnd", cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="dtnd-plotter")
def dtnd() -> None:
    """Plan drawings for a two-cable wall plotter, run its board and read its logs."""


def main() -> None:
    # Our matrices are tiny: a pool of BLAS threads only slows the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A large file makes millions of objects that all stay alive, and collecting passes over them.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)  # nor need Python search them all for cycles as it exits
    # A Windows pipe cannot carry every letter of a file's name.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    dtnd()
