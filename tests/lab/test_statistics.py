import itertools

import numpy as np
import pytest
from scipy import stats

from ecosim.lab import drift, grouping
from ecosim.lab.claims import Claim, judge
from ecosim.lab.courses import courses
from ecosim.lab.design import Design
from ecosim.lab.effects import effects, surface
from ecosim.lab.results import read_results
from ecosim.lab.statistics import estimate, figure, holm, rate

NAN = np.nan


def design(combinations, seeds, **more):
    seeds = list(range(seeds))
    return Design(title="", world="", limit="", seeds=seeds, combinations=combinations, genes={}, **more)


def verdicts(folder):
    results = read_results(folder / "out")
    return {each.gene: each for each in drift.verdicts(results, grouping.lines(results.design)[1])}


def test_an_interval_is_students_and_skips_what_is_missing():
    found = estimate(np.array([[1.0, 5], [2, NAN], [6, NAN]]))
    assert (found.low[0], found.high[0]) == pytest.approx(stats.ttest_1samp([1, 2, 6], 0).confidence_interval())
    assert (found.mean[1], found.seeds[1], np.isnan(found.low[1])) == (5, 1, True)


def test_no_extinction_in_eight_seeds_still_allows_a_third():
    found = rate(np.array([0] * 8 + [NAN]))
    assert (found.low, found.high) == pytest.approx((0, 1 - 0.025 ** (1 / 8)))


def test_holms_correction():
    assert holm(np.array([0.03, 0.01, 0.02, 0.9])) == pytest.approx([0.06, 0.04, 0.06, 0.9])


def test_figures():
    assert [figure(value) for value in (1234.5, 2.0, 0.01234, 1e-9)] == [
        "1,234",
        "2.00",
        "0.0123",
        "1e\N{MINUS SIGN}09",
    ]
    assert figure(-0.00003, True, like=3) == "+0.00"


@pytest.mark.parametrize(
    "sizes", [[1] * 5, [1] * 6, [1, 1.1, 0.9, 1.2, 0.8, 1.05, 0.95], [0, 0, 1, 1, 1, 1, 2], range(1, 9)]
)
def test_over_all_signs_that_chance_could_give_the_error_rate_holds(sizes):
    """A t test alone fails on the first: it calls 1 in 16."""
    signs = itertools.product((-1.0, 1.0), repeat=len(sizes))
    called = [drift.p_of([np.multiply(each, sizes)])[0] <= drift.ERROR_RATE for each in signs]
    assert np.mean(called) <= drift.ERROR_RATE
    assert any(called) == (np.count_nonzero(sizes) >= drift.FEWEST_SEEDS)


def test_many_verdicts_do_not_make_a_false_one_likely():
    chance = np.random.default_rng(1)
    alarms = [(drift.p_of(list(chance.normal(size=(12, 10)))) <= drift.ERROR_RATE).any() for _ in range(100)]
    assert sum(alarms) <= stats.binom.ppf(0.99, 100, drift.ERROR_RATE)


def test_size_is_selected_but_a_gene_that_mutation_carries_off_its_bound_is_not(sweep, folder, rows):
    sweep("""
        world = "forage"
        ticks = 1500
        seeds = 10
        [set]
        prefabs.organism.genome.idle = { min = 0, max = 10, start = [0, 0.1], step = 2 }
    """)
    found = verdicts(folder)
    assert found["size"].word == "selected downwards"
    assert min(row["organism.idle.change"] for row in rows()) > 0.3
    assert found["idle"].word == found["control"].word == "within drift"


def test_extinct_runs_are_counted_in_verdicts_bands_and_claims(sweep, folder, rows):
    outcome = sweep("""
        world = "forage"
        ticks = 700
        seeds = 6
        set = { "food.count" = 0, "prefabs.organism.energy.level" = 60 }
        claims = [{ metric = "organism.size.mean", above = 0, at_least = 1 }]
    """)
    assert "6 went extinct" in outcome.out
    assert "true in 0 of 6 seeds; 6 had no value" in outcome.out
    assert len({row["ticks"] for row in rows()}) > 1
    assert (verdicts(folder)["speed"].gap.seeds, verdicts(folder)["speed"].extinct) == (6, 6)
    results = read_results(folder / "out")
    times, lines = courses(results, grouping.lines(results.design)[1], ["organism.population", "organism.size.mean"])
    [population], [size] = lines.values()
    assert set(population.seeds) == {6}
    assert list(size.seeds) == [sum(row["ticks"] > time for row in rows()) for time in times]
    for time, mean in zip(times[:-1], population.mean, strict=False):
        counts = [row["organism.population"] for row in rows("out/series.parquet") if row["tick"] == time]
        assert mean == pytest.approx(sum(counts) / 6)


def test_an_effect_is_paired_by_seed_and_more_settings_are_not_more_seeds():
    grid = design([{"a": a, "b": b} for a in (2, 1) for b in range(50)], 3)
    values = np.array([[0, 100, 200] + np.array([1, 2, 6]) * (each["a"] == 2) for each in grid.combinations], float)
    first, second = effects(grid, "a", grouping.levels(grid, "a"), values)
    assert (first.level.label, second.value.seeds, second.runs) == ("1", 3, 150)
    assert vars(second.difference) == pytest.approx(vars(estimate(np.array([1.0, 2, 6]))))


def test_the_baseline_is_a_level_that_has_values():
    grid = design([{"a": a} for a in (1, 2, 3)], 2)
    found = effects(grid, "a", grouping.levels(grid, "a"), np.array([[NAN, NAN], [1, 2], [4, 7]]))
    assert (found[0].difference.seeds, found[1].difference, found[2].difference.mean) == (0, None, 4)


def test_a_setting_that_died_out_is_not_mistaken_for_an_effect():
    grid = design([{"a": a, "b": b} for a in (1, 2) for b in (1, 2)], 2)
    values = np.array([[1, 1], [9, 9], [1, 1], [NAN, NAN]])
    last = effects(grid, "a", grouping.levels(grid, "a"), values)[1]
    assert (last.difference.mean, last.runs, last.out_of) == (0, 2, 4)
    means = surface(grouping.levels(grid, "a"), grouping.levels(grid, "b"), values)
    np.testing.assert_equal(means, [[1, 1], [9, NAN]])


@pytest.mark.parametrize(
    ("claim", "holds", "seeds"),
    [
        ({"above": 0}, False, 2),
        ({"above": 0, "at_least": 2}, True, 2),
        ({"above": 1, "where": {"a.b": 1.0}}, False, 2),
        ({"below": 4, "where": {"a": {"b": 1}}}, True, 3),
        ({"above": {"a.b": 1}}, False, 1),
        ({"below": {"a.b": 2}, "where": {"a.b": 1}, "at_least": 1}, True, 1),
    ],
)
def test_claims(claim, holds, seeds):
    finding = judge(Claim(metric="m", **claim), [{"a.b": 1}, {"a.b": 2}], [[1, 2, 3], [5, 2, NAN]])
    assert (finding.holds, finding.seeds) == (holds, seeds)
