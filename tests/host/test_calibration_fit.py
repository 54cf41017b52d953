"""The fit, on seeded true machines that share no code with it. The benchmark tries 300."""

import math
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.true_machine import BELTS, KIT
from benchmarks.wall_trial import measured
from dtnd.calibration.accuracy import grid
from dtnd.calibration.errors import ReadingsError
from dtnd.calibration.fit import fit
from dtnd.calibration.sheet import Reading, Sheet
from dtnd.calibration.update import setting_tables
from dtnd.errors import DtndError
from dtnd.settings import Gondola, Settings
from dtnd.settings_file import PRESETS, settings_from

SHEET = Sheet.blank(Settings())
PAIRS = SHEET.best_pairs()
BELT_SHEET = Sheet.blank(settings_from(PRESETS["belts"]), (841, 594))
VERSION_1_PAIRS = "AC AD AE AG BD BE BH CE CH DF DH EG EH FH".split()  # noqa: SIM905


def kit(seed, **changes):
    return replace(KIT.built(np.random.default_rng(seed)), **changes)


def ink(true, full_steps):
    return true.ink(*full_steps * (2 if true.spools[0].radius > 10 else 16))


def measure(true, seed=0, sheet=SHEET, pairs=None, noise_mm=None):
    sheet = sheet._replace(readings=tuple(Reading(*pair, 0) for pair in pairs or ()))
    noise_mm = sheet.ruler_mm if noise_mm is None else noise_mm
    return measured(
        sheet, ink(true, sheet.full_steps), np.random.default_rng(seed), noise_mm, pairs
    )


def error_mm(true, build, area=SHEET.paper):
    points = grid(area)
    errors = ink(true, build.full_steps(points)) - points @ [1, 1j]
    return abs(errors - errors.mean()).max()


def spoiled(sheet, errors_mm):
    readings = (r._replace(mm=r.mm + errors_mm.get(i, 0)) for i, r in enumerate(sheet.readings))
    return sheet._replace(readings=tuple(readings))


def accused(result):
    return [index for index, residual in enumerate(result.residuals) if residual.is_mistake]


@pytest.fixture(scope="module")
def study():
    return [(kit(seed), fit(measure(kit(seed), seed))) for seed in range(40)]


def test_kits_come_from_millimetres_to_tenths_and_none_is_accused(study):
    after = [error_mm(true, result.build) for true, result in study]
    assert np.median([error_mm(true, SHEET.drawn_with) for true, _ in study]) > 4
    assert np.median(after) <= 0.45
    assert np.percentile(after, 90) <= 0.7
    assert not any(result.mistakes for _, result in study)


@pytest.mark.parametrize("loosely", [False, True])
def test_belts_on_a1_however_the_span_and_drop_were_taken(loosely):
    errors_mm = []
    for seed in range(20):
        true = BELTS.built(np.random.default_rng(seed), loosely=loosely)
        result = fit(measure(true, seed, BELT_SHEET))
        errors_mm.append(error_mm(true, result.build, BELT_SHEET.paper))
    assert np.median(errors_mm) <= 0.8


def test_the_promise_is_kept_on_the_sheet_and_beyond_it(study):
    safe, ratios = Settings().safe_area.inset(20), []
    for true, result in study[:20]:
        trusted = result.belief.trusted_area(SHEET.paper, safe, 1.0)
        assert trusted.holds(SHEET.paper.inset(-10))
        assert safe.holds(trusted)
        ratios.append(
            [
                result.belief.expected_error_mm(area) / error_mm(true, result.build, area)
                for area in (SHEET.paper, trusted)
            ]
        )
    assert abs(np.log(np.median(ratios, axis=0))).max() < math.log(1.5)


def test_the_stated_uncertainties_match_the_real_errors(study):
    scores = [
        (result.build.span_mm - (true.anchors[1] - true.anchors[0]).real)
        / result.uncertainty.span_mm
        for true, result in study
    ]
    assert 0.5 < np.std(scores) < 1.4


def test_a_perfect_machine_is_left_alone_but_a_low_anchor_is_not():
    perfect = KIT.perfect()
    assert all(fit(measure(perfect, seed)).build == SHEET.drawn_with for seed in range(8))
    low = replace(perfect, anchors=(perfect.anchors[0] - 10j, perfect.anchors[1]))
    assert error_mm(low, SHEET.drawn_with) > 2
    assert np.median([error_mm(low, fit(measure(low, seed)).build) for seed in range(7)]) < 0.45


def test_bad_luck_with_a_tape_does_not_spoil_a_perfect_machine():
    """Of 3000 seeds, these look most like a fault."""
    for seed in (1122, 1860, 2149):
        assert fit(measure(BELTS.perfect(), seed, BELT_SHEET)).build == BELT_SHEET.drawn_with


def test_no_cord_of_a_fitted_kit_is_overloaded_or_slack_in_its_safe_area(study):
    for true, result in study:
        settings = settings_from(setting_tables(result.build, Settings()))
        steps = settings.steps_at(*np.array(settings.safe_area.outline(4)).T)
        tensions = np.array(true.tensions(*steps))
        assert 0.14 < tensions.min() < tensions.max() < 1.55


def test_a_fit_that_finds_no_gondola_does_not_raise_the_safe_area():
    uncalibrated, plain, full = (
        settings_from({"model": model}).safe_area.top_mm
        for model in ({}, {"right_rise_mm": 5}, {"cords_apart_mm": 25})
    )
    assert uncalibrated == plain < full - 50


def test_exact_readings_give_the_exact_machine_even_far_from_the_settings():
    perfect = KIT.perfect()
    spools = [one._replace(radius=r) for one, r in zip(perfect.spools, (18.5, 17), strict=True)]
    true = replace(perfect, anchors=(-260 + 410j, 300 + 425j), spools=spools)
    assert error_mm(true, fit(measure(true, noise_mm=0)).build) < 0.02


@pytest.mark.parametrize("seed", range(3))
def test_machines_beyond_the_usual_ranges_are_fitted_and_not_refused(seed):
    wide = kit(seed, cords_apart=40, pen_below=10, mass_below=0, stiffness=100)
    piled = [one._replace(gain_a_turn=0.5, layer_gain=0) for one in wide.spools]
    for true in (wide, kit(seed, spools=piled)):
        result = fit(measure(true, seed))
        assert error_mm(true, result.build) < 1.5
        assert not result.mistakes


def test_measurements_of_the_gondola_are_used():
    true = kit(0, cords_apart=55, pen_below=40, mass_below=5)
    sheet = measure(true)
    gondola = Gondola(cords_apart_mm=55, pen_below_mm=40, mass_below_mm=5)
    guessed, told = fit(sheet), fit(sheet, gondola=gondola)
    assert told.build.model.cords_apart_mm == pytest.approx(55, abs=3)
    assert told.uncertainty.model.cords_apart_mm < guessed.uncertainty.model.cords_apart_mm / 2
    assert error_mm(true, told.build) < 0.7


def test_readings_with_none_to_an_edge_fit_and_their_promise_admits_the_turn():
    promises_mm, errors_mm = [], []
    for seed in range(30):
        result = fit(measure(kit(seed), seed, pairs=VERSION_1_PAIRS))
        promises_mm.append(result.belief.expected_error_mm(SHEET.paper))
        errors_mm.append(error_mm(kit(seed), result.build))
    assert np.median(errors_mm) < 2
    assert 1 / 1.5 < np.median(promises_mm) / np.median(errors_mm) < 1.5


@pytest.mark.parametrize("edge", ["top", "left", "right"])
def test_any_edge_squares_the_drawing_whatever_the_papers_true_size(edge):
    pairs = [*PAIRS[:14], *((mark, edge) for mark in "JMSW")]
    errors_mm = []
    for seed in range(5):
        true = kit(seed, anchors=(-253 + 428j, 253 + 452j))  # which would turn it by 8 mm
        result = fit(spoiled(measure(true, seed, pairs=pairs), dict.fromkeys(range(14, 18), 8)))
        assert not result.mistakes
        errors_mm.append(error_mm(true, result.build))
    assert np.mean(errors_mm) < 0.7


@pytest.mark.parametrize("index", range(20))
def test_any_one_reading_10_mm_wrong_is_named_and_left_out(study, index):
    true, clean = study[index]
    result = fit(spoiled(clean.sheets[0], {index: 10 if index % 2 else -10}))
    assert accused(result) == [index]
    assert abs(result.mistakes[0].mm) == pytest.approx(10, abs=1.5)
    assert error_mm(true, result.build) < 1.1


@pytest.mark.parametrize("errors_mm", [{0: -189}, {5: 1700}, {2: 10, 16: 10}, {0: 9, 1: 9, 4: -20}])
def test_wild_and_several_mistakes_are_named(study, errors_mm):
    assert accused(fit(spoiled(study[0][1].sheets[0], errors_mm))) == list(errors_mm)


def test_a_shaky_hand_is_not_accused_and_is_promised_less(study):
    results = [fit(measure(kit(seed), seed, noise_mm=0.7)) for seed in range(10)]
    shaky_mm, careful_mm = (
        np.median([result.belief.expected_error_mm(SHEET.paper) for result in some])
        for some in (results, [result for _, result in study[:10]])
    )
    assert sum(bool(result.mistakes) for result in results) <= 1
    assert shaky_mm > 1.4 * careful_mm


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([], "Too few"),
        (PAIRS[:5] + PAIRS[14:], "Too few.*Also measure K-W"),
        (PAIRS[:2] * 7, "Too few"),
        (["AB", "AC", "AD", "BC", "BD", "CD", "EF", "EG", "EH", "FG"], "do not determine"),
        (["AC", "AD", "BD", "CH", "DH", "EG", "EH", "FH"], "checks [CD]-H"),
    ],
)
def test_readings_that_do_not_determine_the_answer_are_refused(pairs, message):
    with pytest.raises(ReadingsError, match=message) as refusal:
        fit(measure(kit(0), pairs=pairs))
    asked = measure(kit(0), pairs=pairs).best_pairs()
    assert set(refusal.value.missing) == set(asked) - set(map(tuple, pairs))


@pytest.mark.parametrize(
    ("factor", "message"), [(0.1, "centimetres"), (1 / 25.4, "inches"), (2, "microsteps")]
)
def test_a_wrong_unit_or_size_is_named(factor, message):
    sheet = measure(kit(0))
    with pytest.raises(DtndError, match=message):
        fit(sheet._replace(readings=tuple(r._replace(mm=r.mm * factor) for r in sheet.readings)))


@pytest.mark.parametrize("noise_mm", [4, 25])
def test_readings_that_contradict_each_other_are_refused(noise_mm):
    with pytest.raises(ReadingsError, match="contradict") as refusal:
        fit(measure(kit(0), noise_mm=noise_mm))
    assert len(refusal.value.suspects) == 3


def test_a_second_round_is_better_than_the_first(study):
    errors_mm = []
    for seed, (true, first) in enumerate(study[:16]):
        second = fit(
            measure(true, 100 + seed, SHEET._replace(drawn_with=first.build)), first.sheets
        )
        assert len(second.sheets) == 2
        errors_mm.append([error_mm(true, result.build) for result in (first, second)])
    first_mm, second_mm = np.mean(errors_mm, axis=0)
    assert second_mm < 0.85 * first_mm


def test_an_earlier_sheet_is_dropped_once_the_machine_has_changed(study):
    true, first = study[0]
    moved = replace(true, anchors=(true.anchors[0] + 8j, true.anchors[1]))
    second = fit(measure(moved, 1, SHEET._replace(drawn_with=first.build)), first.sheets)
    assert len(second.sheets) == 1
    assert error_mm(moved, second.build) < 0.7


def test_a_small_sheet_does_not_spoil_a_large_machine():
    small, errors_mm = Sheet.blank(settings_from(PRESETS["belts"])), []
    for seed in range(8):
        true = BELTS.built(np.random.default_rng(seed))
        builds = small.drawn_with, fit(measure(true, seed, small)).build
        errors_mm.append([error_mm(true, build, BELT_SHEET.paper) for build in builds])
    before_mm, after_mm = np.mean(errors_mm, axis=0)
    assert after_mm < before_mm / 2


def test_twenty_distances_fit_a_ruler(study):
    assert len(set(PAIRS)) == 20
    assert max(result.sheets[0].measured_mm.max() for _, result in study) < 300
