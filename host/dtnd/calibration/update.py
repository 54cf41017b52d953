"""From readings to a better settings file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dtnd.calibration import history
from dtnd.calibration.accuracy import expected_error_mm, worst_error_mm
from dtnd.calibration.fit import Fit, fit
from dtnd.calibration.machine import Build
from dtnd.calibration.sheet import MOST_BACKLASH_MM, RULER_ERROR_MM, Reading, Sheet
from dtnd.errors import DtndError
from dtnd.files.disk import replacing
from dtnd.settings import Settings
from dtnd.settings_file import DEFAULT_FILE, load_settings, update_settings

_DECIMALS = {
    "machine.span_mm": 2,
    "machine.home_drop_mm": 2,
    "machine.home_offset_mm": 2,
    "motors.left_scale": 6,
    "motors.right_scale": 6,
}


def setting_values(build: Build, settings: Settings) -> dict[str, float]:
    """A build as the settings file spells it, with spools relative to the file's nominal one."""
    motors = settings.motors
    nominal_mm = Build.of(settings).left_full_step_mm / motors.left_scale
    values = (*build[:3], *(step_mm / nominal_mm for step_mm in build[3:]))
    return {
        key: round(value, decimals) + 0.0
        for (key, decimals), value in zip(_DECIMALS.items(), values, strict=True)
    }


@dataclass(frozen=True)
class Calibration:
    """One fit of one settings file: what was there before, and where the result goes."""

    config: Path | None  # the settings in use
    source: Path | None
    target: Path
    settings: Settings
    earlier: tuple[Sheet, ...]
    backlash_mm: float | None = None
    ruler_mm: float = RULER_ERROR_MM

    def __post_init__(self) -> None:
        if not (0 <= (self.backlash_mm or 0) <= MOST_BACKLASH_MM and 0.05 <= self.ruler_mm <= 5):
            raise DtndError("The backlash must be 0 to 5 mm, and the ruler's error 0.05 to 5 mm.")

    @classmethod
    def of(
        cls,
        config: Path | None = None,
        target: Path | None = None,
        backlash_mm: float | None = None,
        ruler_mm: float = RULER_ERROR_MM,
    ) -> "Calibration":
        """Start from `config`, or else from the file that is to be updated, or else the default."""
        target = target or config or DEFAULT_FILE
        source = config or next((file for file in (target, DEFAULT_FILE) if file.is_file()), None)
        settings = load_settings(source)
        earlier = history.read_history(source, Build.of(settings)) if source else ()
        return cls(config, source, target, settings, earlier, backlash_mm, ruler_mm)

    def blank_sheet(self, paper_mm: tuple[float, float] | None = None) -> Sheet:
        """The sheet for readings that name no settings. Two files that differ leave it in doubt."""
        builds = [Build.of(self.settings), *(sheet.drawn_with for sheet in self.earlier[-1:])]
        if not any(map(Build.of(load_settings(self.config)).is_same, builds)):
            raise DtndError(
                f"{self.target} holds another geometry than the settings in use. Name the "
                f"settings that drew the pattern, such as {self.target}."
            )
        return Sheet.blank(self.settings, paper_mm)

    def sheet_of(self, blank: Sheet, readings: tuple[Reading, ...]) -> Sheet:
        """Readings that name no settings are of the present sheet, unless they repeat one."""
        return history.recognise(blank._replace(readings=readings), self.earlier)

    def fit(self, sheet: Sheet) -> Fit:
        """Fit a sheet, which takes the place of any earlier readings of it."""
        if not sheet.drawn_with.is_same(Build.of(self.settings)):
            history.check_not_stale(sheet, self.earlier)
        earlier = [old for old in self.earlier if not old.is_like(sheet)]
        return fit(sheet, earlier, backlash_mm=self._backlash_mm, ruler_mm=self.ruler_mm)

    def save(self, result: Fit | None) -> dict[str, Any]:
        """Write the settings, or with no fit the backlash alone, and return what to report."""
        values = setting_values(result.build, self.settings) if result else {}
        if self.backlash_mm is not None:
            values["machine.backlash_mm"] = self.backlash_mm
        changes: dict[str, dict[str, object]] = {}
        for name, value in values.items():
            section, key = name.split(".")
            changes.setdefault(section, {})[key] = value
        facts: dict[str, Any] = {"file": str(self.target), "backlash_mm": self._backlash_mm}
        if result is None:
            update_settings(self.source, self.target, changes)
            return facts
        with replacing(history.history_file(self.target)) as scratch:
            written = update_settings(self.source, self.target, changes)
            scratch.write_bytes(history.encode_history(Build.of(written), result.sheets))
        return facts | self._facts(result, written)

    @property
    def _backlash_mm(self) -> float:
        return self.settings.machine.backlash_mm if self.backlash_mm is None else self.backlash_mm

    def _facts(self, result: Fit, written: Settings) -> dict[str, object]:
        sheet, build = result.sheets[-1], result.build
        before, after, sigmas = (
            setting_values(one, self.settings)
            for one in (sheet.drawn_with, build, result.uncertainty)
        )
        others = sum(not old.is_like(sheet) for old in self.earlier)
        return {
            "values": {
                key: {"before": before[key], "value": after[key], "uncertainty": sigmas[key]}
                for key in after
            },
            "residuals": [
                {"from": start, "to": end, "mm": mm, "residual_mm": round(mm - fitted_mm, 3)}
                for (start, end, mm), fitted_mm, _ in result.residuals
            ],
            "outliers": [
                {"from": start, "to": end, "mm": mm, "expected_mm": round(fitted_mm, 1)}
                for (start, end, mm), fitted_mm, _ in result.mistakes
            ],
            "scatter_mm": round(result.scatter_mm, 3),
            "error_before_mm": round(worst_error_mm(build, sheet.drawn_with, sheet.paper), 3),
            "error_after_mm": round(expected_error_mm(build, result.covariance, sheet.paper), 3),
            "error_in_safe_area_mm": round(
                expected_error_mm(build, result.covariance, written.safe_area), 3
            ),
            "sheets_used": len(result.sheets),
            "sheets_dropped": others + 1 - len(result.sheets),
        }
