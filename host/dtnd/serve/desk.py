"""Slow calls that no newer change cancels, as a `Worker` runs them."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from dtnd.calibration import pattern as patterns
from dtnd.calibration.fit import Fit
from dtnd.calibration.sheet import Reading, Sheet
from dtnd.calibration.sheet_file import parse_distance
from dtnd.calibration.update import Calibration
from dtnd.files.units import parse_size
from dtnd.logfile import parse_log
from dtnd.pathfile import PathFile
from dtnd.progress import Progress
from dtnd.serve.ink import drawable_of
from dtnd.serve.results import Distance, Drawable, Pattern
from dtnd.settings import Settings


def drawable(path: bytes, progress: Progress) -> Drawable:
    return drawable_of([PathFile(path)])


def report(log_data: bytes, path: bytes | None, progress: Progress) -> tuple[list[str], bytes]:
    from dtnd.report.log_report import report_bytes
    from dtnd.report.log_summary import describe

    log, drawn = parse_log(log_data), PathFile(path) if path else None
    is_its_path = drawn and drawn.header["crc"] == log.path_crc
    return describe(log), report_bytes(log, drawn if is_its_path else None)


def pattern(settings: Settings, paper: str, progress: Progress) -> tuple[Pattern, Drawable]:
    made = patterns.Pattern.of(settings, parse_size(paper) if paper else None)
    drawn, sheet = drawable_of([made.path]), made.sheet
    distances = [Distance(pair, sheet.ends(pair)) for pair in made.pairs]
    return Pattern(drawn.job, sheet.paper, distances, list(patterns.gauge_places(sheet))), drawn


def distance_mm(text: str, progress: Progress) -> float:
    return parse_distance(text)


def fit(
    file: Path,
    drawn_with: Settings,
    paper: str,
    readings: tuple[tuple[str, str, float], ...],
    backlash_mm: float | None,
    save: bool,
    progress: Progress,
) -> dict[str, Any]:
    calibration = Calibration.of(file, backlash_mm=backlash_mm)
    blank = Sheet.blank(drawn_with, parse_size(paper) if paper else None)
    result = _fit(calibration, blank._replace(readings=tuple(map(Reading._make, readings))))
    return calibration.save(result) if save else calibration.facts(result)


@lru_cache(1)  # saving follows looking
def _fit(calibration: Calibration, sheet: Sheet) -> Fit:
    return calibration.fit(sheet)
