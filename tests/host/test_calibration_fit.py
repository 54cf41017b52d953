"""The fit, on seeded kits whose marks come from independent kinematics."""

import math

import numpy as np
import pytest

from dtnd.calibration.accuracy import expected_error_mm
from dtnd.calibration.fit import fit
from dtnd.calibration.machine import Build
from dtnd.calibration.sheet import Reading, Sheet
from dtnd.errors import DtndError
from dtnd.settings import Settings
from support.kits import A4_POINTS, Kit, ruler

SHEET = Sheet.blank(Settings())
PAIRS = SHEET.best_pairs()
FULL_STEP_MM = math.pi * 35 / 2048


def kit_of(build):
    span, drop, offset, left, right = build
    lengths = math.hypot(span / 2 + offset, drop), math.hypot(span / 2 - offset, drop)
    return Kit(span, *lengths, left / FULL_STEP_MM, right / FULL_STEP_MM)


def measure(kit, rng=None, sheet=SHEET, pairs=PAIRS, noise_mm=0.25):
    ink = kit.draws(list(sheet.marks.values()), kit_of(sheet.drawn_with))
    rows = ruler(sheet.marks, ink, pairs, rng, noise_mm)
    return sheet._replace(readings=tuple(Reading(*row) for row in rows))


def spoiled(sheet, errors_mm):
    readings = (r._replace(mm=r.mm + errors_mm.get(i, 0)) for i, r in enumerate(sheet.readings))
    return sheet._replace(readings=tuple(readings))


def accused(result):
    return [index for index, residual in enumerate(result.residuals) if residual.is_mistake]


@pytest.fixture(scope="module")
def study():
    rng = np.random.default_rng(5)
    kits = [Kit.random(rng) for _ in range(300)]
    return [(kit, fit(measure(kit, rng))) for kit in kits]


@pytest.mark.parametrize("points", [A4_POINTS, A4_POINTS[:, ::-1]], ids=["lying", "upright"])
def test_300_kits_come_from_millimetres_to_tenths(study, points):
    before = [kit.error_mm(Kit(), points) for kit, _ in study]
    after = [kit.error_mm(kit_of(result.build), points) for kit, result in study]
    assert np.median(before) > 3
    assert np.median(after) <= 0.3
    assert np.percentile(after, 90) <= 0.45


def test_good_readings_are_rarely_accused(study):
    assert sum(bool(result.mistakes) for _, result in study) <= 2


def test_the_stated_uncertainties_match_the_real_errors(study):
    scores = [
        np.subtract(result.build, Build.of(kit.settings())) / result.uncertainty
        for kit, result in study
    ]
    assert np.std(scores, axis=0) == pytest.approx(np.ones(5), abs=0.2)
    expected = [expected_error_mm(r.build, r.covariance, SHEET.paper) for _, r in study[:40]]
    real = [kit.error_mm(kit_of(result.build)) for kit, result in study]
    assert np.median(expected) == pytest.approx(np.median(real), rel=0.2)


def test_exact_readings_give_the_exact_machine():
    kit = Kit(560, 490, 530, 1.06, 0.97)
    assert kit_of(fit(measure(kit)).build) == pytest.approx(kit, rel=1e-4)


def test_any_one_reading_10_mm_wrong_is_named_and_left_out(study):
    errors_mm = []
    for trial, (kit, clean) in enumerate(study[:56]):
        index = trial % 14
        result = fit(spoiled(clean.sheets[0], {index: 10 if trial % 28 < 14 else -10}))
        assert accused(result) == [index]
        errors_mm.append(kit.error_mm(kit_of(result.build)))
    assert np.median(errors_mm) < 0.3


@pytest.mark.parametrize("errors_mm", [{0: -189}, {5: 1700}, {2: 10, 9: 10}, {0: 9, 1: 9, 4: -20}])
def test_wild_and_several_mistakes_are_named(study, errors_mm):
    assert accused(fit(spoiled(study[0][1].sheets[0], errors_mm))) == list(errors_mm)


def test_a_shaky_hand_is_not_accused_and_gets_wider_uncertainties(study):
    rng = np.random.default_rng(1)
    results = [fit(measure(kit, rng, noise_mm=0.5)) for kit, _ in study[:20]]
    assert sum(bool(result.mistakes) for result in results) <= 1
    careful_mm = np.median([result.uncertainty.span_mm for _, result in study])
    assert np.median([result.uncertainty.span_mm for result in results]) > 1.4 * careful_mm


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([], "Too few"),
        (PAIRS[:5], "Too few.*Also measure B-E"),
        (PAIRS[:2] * 7, "Too few"),
        (["AB", "AC", "AD", "BC", "BD", "CD", "EF", "EG", "EH", "FG"], "do not determine"),
        (["AC", "AD", "BD", "CH", "DH", "EG", "EH", "FH"], "checks C-H"),
    ],
)
def test_readings_that_do_not_determine_the_answer_are_refused(pairs, message):
    with pytest.raises(DtndError, match=message):
        fit(measure(Kit(), pairs=pairs))


@pytest.mark.parametrize(
    ("factor", "message"), [(0.1, "centimetres"), (1 / 25.4, "inches"), (2, "microsteps")]
)
def test_a_wrong_unit_or_size_is_named(factor, message):
    sheet = measure(Kit())
    with pytest.raises(DtndError, match=message):
        fit(sheet._replace(readings=tuple(r._replace(mm=r.mm * factor) for r in sheet.readings)))


def test_readings_that_contradict_each_other_are_refused():
    with pytest.raises(DtndError, match="contradict"):
        fit(measure(Kit(), np.random.default_rng(0), noise_mm=4))


def test_a_second_round_is_better_than_either_sheet_alone(study):
    rng, errors_mm = np.random.default_rng(2), []
    for kit, first in study[:40]:
        second = fit(measure(kit, rng, SHEET._replace(drawn_with=first.build)), first.sheets)
        errors_mm.append([kit.error_mm(kit_of(result.build)) for result in (first, second)])
    first_mm, second_mm = np.mean(errors_mm, axis=0)
    assert second_mm < 0.85 * first_mm


def test_an_earlier_sheet_is_dropped_once_the_machine_has_changed(study):
    kit, first = study[0]
    moved = kit._replace(left=kit.left + 8)
    second = fit(measure(moved, None, SHEET._replace(drawn_with=first.build)), first.sheets)
    assert len(second.sheets) == 1
    assert moved.error_mm(kit_of(second.build)) < 0.01


def test_a_small_sheet_does_not_spoil_a_large_machine_and_a_large_one_mends_it():
    rng, nominal = np.random.default_rng(3), Kit(2000, 1560, 1560)
    errors_mm = []
    for _ in range(8):
        kit = Kit(*(np.array(nominal) + Kit.random(rng) - Kit()))
        builds = []
        for paper_mm in (None, (1189, 841)):
            sheet = Sheet.blank(nominal.settings(), paper_mm)
            builds.append(kit_of(fit(measure(kit, rng, sheet, sheet.best_pairs())).build))
        errors_mm.append([kit.error_mm(one, 4 * A4_POINTS) for one in (nominal, *builds)])
    before_mm, small_mm, large_mm = np.mean(errors_mm, axis=0)
    assert small_mm < before_mm / 3
    assert large_mm < 0.4


def test_the_chosen_distances_fit_a_ruler_and_beat_other_choices():
    assert len(set(PAIRS)) == 14
    rng = np.random.default_rng(4)
    assert max(r.mm for _ in range(300) for r in measure(Kit.random(rng)).readings) < 300
    marks = SHEET.marks
    spanned = [
        (a, b) for a in marks for b in marks if a < b and math.dist(marks[a], marks[b]) < 286
    ]

    def error_mm(pairs):
        result = fit(measure(Kit(), pairs=pairs))
        return expected_error_mm(result.build, result.covariance, SHEET.paper)

    others = [error_mm([spanned[i] for i in rng.permutation(len(spanned))[:14]]) for _ in range(10)]
    assert error_mm(PAIRS) < min(others)
