"""From sources to path files, in one call."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dtnd.drawing.model import LeftOut
from dtnd.drawing.painting import WHITE
from dtnd.files.disk import write_all
from dtnd.native.first_use import first_use
from dtnd.pathfile import PathFile
from dtnd.planning.colours import in_words
from dtnd.planning.compose import Ink, compose
from dtnd.planning.options import PlanOptions, Sources
from dtnd.planning.timing import plan_layers, plan_samples
from dtnd.planning.totals import Totals
from dtnd.progress import Progress
from dtnd.settings import Settings

__all__ = ["Plan", "PlanOptions", "plan", "plan_job", "plan_parts"]

_SETTINGS, _OPTIONS = Settings(), PlanOptions()
_NAMED_ITEMS = 3


@dataclass(frozen=True)
class Plan:
    """Path files to draw in order, each from home to home, and what the owner should know."""

    parts: tuple[PathFile, ...]
    notes: tuple[str, ...] = ()

    @property
    def totals(self) -> Totals:
        return Totals.of(self.parts)

    @property
    def left_out(self) -> list[str]:
        """The notes that tell of something that will not be drawn."""
        return [note for note in self.notes if isinstance(note, LeftOut)]

    def save(self, target: Path | str) -> list[Path]:
        """Write every part or none, and return their names. Several are numbered: X-1.path."""
        target, count, files = Path(target), len(self.parts), {}
        for number, part in enumerate(self.parts, 1):
            suffix = f"-{number:0{len(str(count))}}" if count > 1 else ""
            files[target.with_stem(target.stem + suffix)] = part.data
        write_all(files)
        return list(files)


def plan(
    source: Sources,
    settings: Settings = _SETTINGS,
    options: PlanOptions = _OPTIONS,
) -> PathFile:
    """Plan one path file. Its `notes` hold its size and lengths."""
    return plan_job(source, settings, options).parts[0]


def plan_parts(
    source: Sources,
    settings: Settings = _SETTINGS,
    options: PlanOptions = _OPTIONS,
    *,
    max_bytes: int | None,
) -> list[PathFile]:
    """Plan as many path files as it takes to keep each within a size."""
    return list(plan_job(source, settings, options, max_bytes=max_bytes).parts)


def plan_job(
    sources: Sources,
    settings: Settings = _SETTINGS,
    options: PlanOptions = _OPTIONS,
    progress: Progress | None = None,
    *,
    max_bytes: int | None = None,
) -> Plan:
    """Plan, in parts of at most `max_bytes`, and keep the notes. See `compose` for `sources`."""
    progress, settings = progress or Progress(), options.applied_to(settings)
    with first_use(progress, "dtnd.planning.rehearsal"):
        ink = compose(sources, settings, options, progress, refuse_outside=True)
        notes = _file_notes(ink, settings, options)
        if ink.timed:
            parts = [plan_samples(ink.timed, settings, options, notes, max_bytes)]
        else:
            parts = plan_layers(ink.layers, settings, options, progress, notes, max_bytes)
    return Plan(tuple(parts), ink.notes)


def _file_notes(ink: Ink, settings: Settings, options: PlanOptions) -> dict[str, Any]:
    """What a preview, a summary and a pause need to know."""
    names = [item.subject.name for item in ink.items]
    pens = in_words([layer.colour for layer in ink.layers])
    if ink.items[0].subject.has_stops and not ink.items[1:]:
        pens = [f"pen {n} ({one.name or one.colour})" for n, one in enumerate(ink.layers, 1)]
    notes: dict[str, Any] = {
        "name": ", ".join(names[:_NAMED_ITEMS] + ["..."] * (len(names) > _NAMED_ITEMS)),
        "paper_mm": options.paper(settings),
        "layers": [
            {"name": layer.name, "colour": layer.colour, "pen": pen}
            for layer, pen in zip(ink.layers, pens, strict=True)
        ],
    }
    if shading := [number for number, layer in enumerate(ink.layers) if layer.is_shading]:
        notes["shading_layers"] = shading
    if ink.paper != WHITE:
        notes["paper_colour"] = ink.paper
    if settings.pen.width_mm != _SETTINGS.pen.width_mm:
        notes["pen_width_mm"] = settings.pen.width_mm
    return notes
