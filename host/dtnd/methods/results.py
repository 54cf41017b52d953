"""What a paper's method yields, and how it is written to a folder."""

import json
import textwrap
from collections.abc import Mapping, Sequence
from io import StringIO
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from dtnd.files.disk import write_all
from dtnd.files.figures import figure_bytes
from dtnd.methods.checks import Array

Verdict = Literal["holds", "does not hold", "cannot be checked"]
UNCHECKABLE: Verdict = "cannot be checked"
_FORMAT_VERSION = 1


def verdict(holds: object) -> Verdict:
    return "holds" if holds else "does not hold"


class Claim(NamedTuple):
    """One statement of a paper, with the paper's value beside ours."""

    claim: str
    paper: str
    ours: str
    verdict: Verdict


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""

    @classmethod
    def of(cls, facts: Mapping[str, object], title: str = "Results") -> "Table":
        return cls(title, ("Name", "Value"), list(facts.items()))

    def markdown(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        body = "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)
        return "\n\n".join(filter(None, [f"## {self.title}", body, self.note]))


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:.2e}" if 0 < abs(value) < 0.01 else f"{value:.4g}"


def _csv(series: dict[str, Array]) -> str:
    blocks = {name: values.reshape(len(values), -1) for name, values in series.items()}
    names = [name.format(n + 1) for name, block in blocks.items() for n in range(block.shape[1])]
    text = StringIO()
    np.savetxt(
        text, np.hstack(list(blocks.values())), "%.9g", ",", header=",".join(names), comments=""
    )
    return text.getvalue().rstrip()


class Results(NamedTuple):
    name: str
    title: str
    facts: dict[str, object]
    claims: list[Claim]
    tables: list[Table]
    figures: dict[str, Figure]
    series: dict[str, Array] | None = None  # columns in time; {} in a name numbers several

    def as_json(self) -> dict[str, object]:
        claims = [claim._asdict() for claim in self.claims]
        return {"version": _FORMAT_VERSION, "paper": self.name, **self.facts, "claims": claims}

    def summary(self) -> str:
        """The claims and their verdicts, or else the facts, for a terminal."""
        lines = [self.title]
        if not self.claims:
            lines += [f"  {name}: {_cell(value)}" for name, value in self.facts.items()]
        for claim in self.claims:
            lines += ["", f"{claim.verdict.upper()}: {claim.claim}"]
            for label, text in (("  paper: ", claim.paper), ("  ours:  ", claim.ours)):
                lines += textwrap.wrap(text, 96, initial_indent=label, subsequent_indent=" " * 9)
        return "\n".join(lines)

    def write(self, folder: Path) -> list[Path]:
        """Write the tables, the facts and the figures: all of them, or none."""
        pictures = {f"{self.name}-{key}.png": figure for key, figure in self.figures.items()}
        claims = Table("Claims", ("Claim", "Paper", "Ours", "Verdict"), self.claims)
        page = [
            f"# {self.title}",
            *(table.markdown() for table in (claims, *self.tables) if table.rows),
        ]
        page += ["## Figures", *(f"![{name}]({name})" for name in pictures)]
        texts = {
            f"{self.name}.md": "\n\n".join(page),
            f"{self.name}.json": json.dumps(self.as_json(), indent=2, allow_nan=False),
        }
        if self.series:
            texts[f"{self.name}-motion.csv"] = _csv(self.series)
        files = {folder / name: f"{text}\n".encode() for name, text in texts.items()}
        files |= {folder / name: figure_bytes(figure) for name, figure in pictures.items()}
        folder.mkdir(parents=True, exist_ok=True)
        write_all(files)
        return list(files)
