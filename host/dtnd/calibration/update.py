"""From readings to a better settings file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import asdict

from dtnd.calibration import history
from dtnd.calibration.fit import Fit, fit
from dtnd.calibration.machine import Build
from dtnd.calibration.sheet import MOST_BACKLASH_MM, Reading, Sheet
from dtnd.errors import DtndError
from dtnd.files.disk import replacing
from dtnd.settings import Settings
from dtnd.settings_file import DEFAULT_FILE, changed, load_settings, update_settings

_LEAST_TRUSTED_MM = 1.0  # beyond the sheet: this, or twice the error on it


def setting_values(build: Build, settings: Settings) -> dict[str, Any]:
    """A build as the settings file spells it, with spools relative to the file's nominal one."""
    nominal_mm = Build.of(settings).left_full_step_mm / settings.motors.left_scale
    values = {
        "machine.span_mm": build.span_mm,
        "machine.home_drop_mm": build.home_drop_mm,
        "machine.home_offset_mm": build.home_offset_mm,
        "motors.left_scale": build.left_full_step_mm / nominal_mm,
        "motors.right_scale": build.right_full_step_mm / nominal_mm,
        **{f"model.{key}": value for key, value in asdict(build.model).items()},
    }
    # Each last digit moves the pen by under a hundredth of a millimetre.
    return {
        key: (np.round(value, 2 if key.endswith(("_mm", "remainder")) else 6) + 0.0).tolist()
        for key, value in values.items()
    }


def setting_tables(build: Build, settings: Settings) -> dict[str, dict[str, object]]:
    """The same values, table by table."""
    tables: dict[str, dict[str, object]] = {}
    for name, value in setting_values(build, settings).items():
        section, key = name.split(".")
        tables.setdefault(section, {})[key] = value
    return tables


@dataclass(frozen=True)
class Calibration:
    """One fit of one settings file: what was there before, and where the result goes."""

    config: Path | None  # the settings in use
    source: Path | None
    target: Path
    settings: Settings
    earlier: tuple[Sheet, ...]
    backlash_mm: float | None = None
    ruler_mm: float | None = None

    def __post_init__(self) -> None:
        is_ruler = self.ruler_mm is None or 0.05 <= self.ruler_mm <= 5
        if not (0 <= (self.backlash_mm or 0) <= MOST_BACKLASH_MM and is_ruler):
            raise DtndError("The backlash must be 0 to 5 mm, and the ruler's error 0.05 to 5 mm.")

    @classmethod
    def of(
        cls,
        config: Path | None = None,
        target: Path | None = None,
        backlash_mm: float | None = None,
        ruler_mm: float | None = None,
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
        earlier = [old.on(self.settings) for old in self.earlier if not old.is_like(sheet)]
        return fit(
            sheet.on(self.settings),
            earlier,
            backlash_mm=self._backlash_mm,
            ruler_mm=self.ruler_mm,
            gondola=self.settings.gondola,
        )

    def save(self, result: Fit | None) -> dict[str, Any]:
        """Write the settings, or with no fit the backlash alone, and return `facts`."""
        facts = self.facts(result)
        if result is None:
            update_settings(self.source, self.target, self._changes(None))
            return facts
        with replacing(history.history_file(self.target)) as scratch:
            written = update_settings(self.source, self.target, self._changes(result))
            scratch.write_bytes(history.encode_history(Build.of(written), result.sheets))
        return facts

    def facts(self, result: Fit | None) -> dict[str, Any]:
        """What `save` would change, and how true drawings would then be. Nothing is written."""
        facts = {"file": str(self.target), "backlash_mm": self._backlash_mm}
        if result is None:
            return facts
        return facts | self._values(result) | self._readings(result) | self._accuracy(result)

    def _changes(self, result: Fit | None) -> dict[str, dict[str, object]]:
        changes = setting_tables(result.build, self.settings) if result else {}
        if self.backlash_mm is not None:
            changes.setdefault("machine", {})["backlash_mm"] = self.backlash_mm
        return changes

    @property
    def _backlash_mm(self) -> float:
        return self.settings.machine.backlash_mm if self.backlash_mm is None else self.backlash_mm

    def _values(self, result: Fit) -> dict[str, object]:
        before, after, sigmas = (
            setting_values(one, self.settings)
            for one in (result.sheets[-1].drawn_with, result.build, result.uncertainty)
        )
        return {
            "values": {
                key: {"before": before[key], "value": after[key], "uncertainty": sigmas[key]}
                for key in after
                if "remainder" not in key and (before[key] or after[key] or "model" not in key)
            },
            "is_unchanged": before == after,
        }

    def _readings(self, result: Fit) -> dict[str, object]:
        others = sum(not old.is_like(result.sheets[-1]) for old in self.earlier)
        return {
            "residuals": [
                {"from": start, "to": end, "mm": mm, "residual_mm": round(mm - fitted_mm, 3)}
                for (start, end, mm), fitted_mm, _ in result.residuals
            ],
            "outliers": [
                {"from": start, "to": end, "mm": mm, "expected_mm": round(fitted_mm, 1)}
                for (start, end, mm), fitted_mm, _ in result.mistakes
            ],
            "scatter_mm": round(result.scatter_mm, 3),
            "sheets_used": len(result.sheets),
            "sheets_dropped": others + 1 - len(result.sheets),
            "is_square": any(sheet.shows_the_turn for sheet in result.sheets),
        }

    def _accuracy(self, result: Fit) -> dict[str, object]:
        sheet, belief = result.sheets[-1], result.belief
        safe = changed(self.settings, self._changes(result), str(self.target)).safe_area
        expected_mm = round(belief.expected_error_mm(sheet.paper), 3)
        trusted_mm = round(max(_LEAST_TRUSTED_MM, 2 * expected_mm), 1)
        before_mm = belief._replace(build=sheet.drawn_with).expected_error_mm(sheet.paper)
        return {
            "error_before_mm": round(before_mm, 3),
            "expected_error_mm": expected_mm,
            "error_after_mm": expected_mm,
            "error_in_safe_area_mm": round(belief.expected_error_mm(safe), 3),
            "trusted_error_mm": trusted_mm,
            "trusted_area": belief.trusted_area(sheet.paper, safe, trusted_mm)._asdict(),
        }
