"""Options and output that the commands share."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any

import click

from dtnd.progress import Progress

Result = tuple[Mapping[str, object], str]  # the facts for --json, and the words

FILE = click.Path(path_type=Path)

config_option = click.option(
    "--config", type=FILE, metavar="FILE", help="Settings file.  [default: plotter.toml if present]"
)
unread_config = click.option("--config", hidden=True, expose_value=False)
_json_option = click.option(
    "--json",
    is_flag=True,
    expose_value=False,
    callback=lambda ctx, _, is_given: is_given and ctx.meta.setdefault("as_json", True),
    help="Print one JSON object.",
)


def command(
    name: str, config: Any = config_option, cls: type[click.Command] = click.Command
) -> Callable[[Callable[..., Result | None]], click.Command]:
    """Make a command that takes --config and --json, and prints what its function returns."""

    def decorate(function: Callable[..., Result | None]) -> click.Command:
        @wraps(function)
        def run(**options: Any) -> None:
            if result := function(**options):
                emit(*result)

        made: click.Command = _json_option(config(click.command(name, cls)(run)))
        return made

    return decorate


def emit(facts: Mapping[str, object], text: str) -> None:
    """Print a command's result. Notes and progress go to standard error instead."""
    as_json = click.get_current_context().meta.get("as_json")
    click.echo(json.dumps(facts, allow_nan=False) if as_json else text)


def note(text: str) -> None:
    click.echo(text, err=True)


@contextmanager
def shown_progress(stage: str = "") -> Iterator[Progress]:
    """Notes, and on a terminal a bar below them."""
    if not sys.stderr.isatty():
        yield Progress(on_note=note)
        return
    from threading import Event, Thread

    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(desc=stage, total=1, leave=False, miniters=0, bar_format=layout) as bar:

        def show(stage: str, share: float) -> None:
            is_new, bar.n = stage != bar.desc, share
            bar.set_description_str(stage, refresh=is_new)
            bar.update(0)  # redraws, at most ten times a second

        def keep_time() -> None:
            """A library may work for many seconds between two steps."""
            while not is_over.wait(0.5):
                bar.refresh()

        is_over = Event()
        (clock := Thread(target=keep_time, daemon=True)).start()
        try:
            yield Progress(show, lambda text: bar.write(text, file=sys.stderr))
        finally:
            is_over.set()
            clock.join()
