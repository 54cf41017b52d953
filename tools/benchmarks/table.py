"""What a benchmark receives and yields, and how the rows are shown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    """The choices of one run of `tools/bench`."""

    seed: int
    quick: bool = False
    drawings: Path | None = None


@dataclass(frozen=True)
class Row:
    """One measured figure, and its peer's from the same run in the same unit."""

    key: str
    label: str
    value: float
    unit: str
    target: str = ""
    peer: str = ""
    peer_key: str = ""
    peer_value: float | None = None


def as_json(rows: Iterable[Row]) -> dict[str, float]:
    """Every figure that has a key, ours and the peers', in one flat object."""
    figures = {}
    for row in rows:
        figures[row.key] = float(row.value)
        if row.peer_key and row.peer_value is not None:
            figures[row.peer_key] = float(row.peer_value)
    return figures


def _quantity(value: float | None, unit: str) -> str:
    if value is None:
        return ""
    number = f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"
    return f"{number} {unit}".rstrip()


def as_table(rows: Sequence[Row]) -> str:
    """A Markdown table whose columns also line up in a terminal."""
    cells = [("Measure", "Result", "Target", "Peer", "Peer's result", "JSON keys")]
    for row in rows:
        ours, theirs = _quantity(row.value, row.unit), _quantity(row.peer_value, row.unit)
        keys = ", ".join(f"`{key}`" for key in (row.key, row.peer_key) if key)
        cells.append((row.label, ours, row.target, row.peer, theirs, keys))
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = [list(map(str.ljust, line, widths)) for line in cells]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
