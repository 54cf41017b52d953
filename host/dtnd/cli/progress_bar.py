"""A long call's progress, on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from dtnd.cli.common import note
from dtnd.progress import Progress


@contextmanager
def shown_progress() -> Iterator[Progress]:
    """Notes, and on a terminal a bar below them."""
    if not sys.stderr.isatty():
        yield Progress(on_note=note)
        return
    from tqdm import tqdm

    with tqdm(total=1, leave=False, bar_format="{desc} {percentage:3.0f}%|{bar}|") as bar:

        def show(stage: str, share: float) -> None:
            bar.n = share
            bar.set_description_str(stage)

        yield Progress(show, lambda text: bar.write(text, file=sys.stderr))
