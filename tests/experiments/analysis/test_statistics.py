import itertools

import numpy as np
import pytest
from scipy import stats

from ecosim.experiments.analysis import drift, grouping
from ecosim.experiments.analysis.claim_results import judge_claim
from ecosim.experiments.analysis.effect_sizes import LevelComparison, heat_map_means
from ecosim.experiments.analysis.effect_tests import find_effects
from ecosim.experiments.analysis.measures import Measure
from ecosim.experiments.analysis.number_format import format_number
from ecosim.experiments.analysis.results import read_results
from ecosim.experiments.analysis.sensitivity import RandomSamples
from ecosim.experiments.analysis.statistics import ERROR_RATE, estimate, holm, rate
from ecosim.experiments.analysis.time_series import mean_time_series
from ecosim.experiments.planning.claims import Claim
from ecosim.experiments.planning.manifest import SweepManifest
from ecosim.experiments.planning.variation import Variation
from tools.checks import false_alarms

NAN = np.nan


def manifest(combinations, seeds, **more):
    seeds = list(range(seeds))
    return SweepManifest(title="", world="", limit="", seeds=seeds, combinations=combinations, genes={}, **more)


def effect_of(grid, key, values):
    return find_effects(grid, [Measure("m", "m", np.array(values, float))])[key][0]


def rows_by(grid, key, values):
    return LevelComparison(grid, key).rows(effect_of(grid, key, values))


def verdicts(folder):
    results = read_results(folder / "out")
    return {each.gene: each for each in drift.verdicts(results, grouping.line_groups(results.manifest)[1])}


def test_an_interval_is_students_and_skips_what_is_missing():
    found = estimate(np.array([[1.0, 5], [2, NAN], [6, NAN]]))
    assert (found.low[0], found.high[0]) == pytest.approx(stats.ttest_1samp([1, 2, 6], 0).confidence_interval())
    assert (found.mean[1], found.seeds[1], np.isnan(found.low[1])) == (5, 1, True)


def test_no_extinction_in_eight_seeds_still_allows_a_third():
    found = rate(np.array([0] * 8 + [NAN]))
    assert (found.low, found.high) == pytest.approx((0, 1 - 0.025 ** (1 / 8)))


def test_holms_correction():
    assert holm(np.array([0.03, 0.01, 0.02, 0.9])) == pytest.approx([0.06, 0.04, 0.06, 0.9])


def test_numbers_get_three_significant_digits():
    assert [format_number(value) for value in (1234.5, 2.0, 0.01234, 1e-9)] == [
        "1,234",
        "2.00",
        "0.0123",
        "1e\N{MINUS SIGN}09",
    ]
    assert format_number(-0.00003, True, like=3) == "+0.00"


@pytest.mark.parametrize(
    "sizes", [[1] * 5, [1] * 6, [1, 1.1, 0.9, 1.2, 0.8, 1.05, 0.95], [0, 0, 1, 1, 1, 1, 2], range(1, 9)]
)
def test_over_all_possible_signs_the_error_rate_holds(sizes):
    """A t test alone fails on the first: it calls 1 in 16."""
    signs = itertools.product((-1.0, 1.0), repeat=len(sizes))
    called = [drift.gap_p_values([np.multiply(each, sizes)])[0] <= ERROR_RATE for each in signs]
    assert np.mean(called) <= ERROR_RATE
    assert any(called) == (np.count_nonzero(sizes) >= drift.MIN_SEEDS)


@pytest.mark.parametrize("name", false_alarms.DESIGNS)
def test_in_60_experiments_false_alarms_keep_to_the_stated_rate_and_real_effects_are_found(name):
    alarms, successes = false_alarms.count(false_alarms.DESIGNS[name], 60)
    assert alarms <= false_alarms.most_alarms(60)
    assert successes >= 57


@pytest.mark.parametrize("seed", range(5))
def test_shuffling_within_seeds_agrees_with_trying_every_order(seed):
    values = np.random.default_rng(seed).normal(size=(2, 9)) + np.array([[0], [0.5]])
    exact = stats.permutation_test([*values], lambda a, b: np.mean(a - b), permutation_type="samples").pvalue
    assert drift.gap_p_values([values[0] - values[1]])[0] == pytest.approx(exact, abs=4 * np.sqrt(exact / 1000))


def test_outcomes_of_yes_or_no_get_exact_intervals_and_tests():
    grid = manifest([{"a": a} for a in range(4)], 12)
    never, some, most, always = rows_by(grid, "a", [np.arange(12) < count for count in (0, 4, 10, 12)])
    assert (some.p, some.differs) == (pytest.approx(0.125), False)
    assert (most.value.low, most.value.high) == pytest.approx(tuple(stats.binomtest(10, 12).proportion_ci()))
    assert (always.p, always.differs, most.differs) == (pytest.approx(2 / 2**12), True, True)
    assert never.difference is None


def test_with_too_few_seeds_there_is_no_verdict_on_an_effect():
    def effect(seeds, high):
        return effect_of(manifest([{"a": 0}, {"a": 1}], seeds), "a", [[0] * seeds, [high] * seeds])

    assert not effect(2, 100).tested and not effect(5, 1).tested
    assert effect(4, 100).found and effect(6, 1).found


def test_sensitivity_indices_are_those_of_a_known_function():
    """For y = 2a + b + 3ab with a and b uniform on -1 to 1, the variances are 4/3, 1/3 and 1."""
    variation = Variation({key: {"random": [-1, 1]} for key in "abc"}, 200, 1)
    samples = RandomSamples(manifest(variation.combinations(), 1, sampled=variation.sampled))
    a, b, _ = samples.values.values()
    found = samples.sensitivity((2 * a + b + 3 * a * b)[:, None])
    assert found.first_order == pytest.approx({"a": 4 / 8, "b": 1 / 8, "c": 0}, abs=0.02)
    assert found.total == pytest.approx({"a": 7 / 8, "b": 4 / 8, "c": 0}, abs=0.02)
    noisy = samples.sensitivity((a + np.random.default_rng(1).uniform(-1, 1, 200))[:, None])
    assert (noisy.first_order["a"], noisy.unexplained) == pytest.approx((0.5, 0.5), abs=0.1)


def test_size_is_selected_but_a_gene_that_mutation_carries_off_its_bound_is_not(sweep, folder, rows):
    sweep("""
        world = "forage"
        ticks = 1500
        seeds = 10
        [set]
        prefabs.organism.genome.idle = { min = 0, max = 10, start = [0, 0.1], step = 2 }
    """)
    found = verdicts(folder)
    assert found["size"].label == "selected downwards"
    assert min(row["organism.idle.change"] for row in rows()) > 0.3
    assert found["idle"].label == found["control"].label == "within drift"


def test_a_trait_that_settles_while_its_neutral_gene_wanders_off_in_any_direction_is_held():
    random = np.random.default_rng(1)
    made_up = false_alarms.Sweep(random, 12)
    made_up.manifest = made_up.manifest.model_copy(update={"genes": {"p": ["speed"]}})
    own = np.minimum(np.arange(64) / 8, 1) + random.normal(0, 0.05, (1, 12, 64))
    neutral = np.linspace(0, 1, 64) * (1 + np.linspace(-1.5, 1.5, 12))[None, :, None]
    ends = {"p.speed.first": 0 * own[..., 0], "p.speed.change": own[..., -1], "p.speed.twin_change": neutral[..., -1]}
    results = made_up.results(ends, {"p.speed.mean": own, "p.speed.twin": neutral})
    [verdict] = drift.verdicts(results, grouping.line_groups(results.manifest)[1])
    assert (verdict.label, verdict.p > 0.5) == ("held by selection", True)


def test_extinct_runs_are_counted_in_verdicts_bands_and_claims(sweep, folder, rows):
    outcome = sweep("""
        world = "forage"
        ticks = 700
        seeds = 6
        set = { "food.count" = 0, "prefabs.organism.energy.level" = 60 }
        claims = [{ metric = "organism.size.mean", above = 0, at_least = 1 }]
    """)
    assert "organism: It died out in 6 of 6 runs." in outcome.out
    assert "true in 0 of 6 seeds; 6 had no value" in outcome.out
    assert len({row["ticks"] for row in rows()}) > 1
    assert (verdicts(folder)["speed"].gap.seeds, verdicts(folder)["speed"].extinct) == (6, 6)
    results = read_results(folder / "out")
    times, lines = mean_time_series(
        results, grouping.line_groups(results.manifest)[1], ["organism.population", "organism.size.mean"]
    )
    [population], [size] = lines.values()
    assert set(population.seeds) == {6}
    assert list(size.seeds) == [sum(row["ticks"] > time for row in rows()) for time in times]
    for time, mean in zip(times[:-1], population.mean, strict=False):
        counts = [row["organism.population"] for row in rows("out/series.parquet") if row["tick"] == time]
        assert mean == pytest.approx(sum(counts) / 6)


def test_an_effect_is_paired_by_seed_and_more_combinations_are_not_more_seeds():
    grid = manifest([{"a": a, "b": b} for a in (2, 1) for b in range(50)], 3)
    values = np.array([[0, 100, 200] + np.array([1, 2, 6]) * (each["a"] == 2) for each in grid.combinations], float)
    first, second = rows_by(grid, "a", values)
    assert (first.level.label, second.value.seeds, second.runs) == ("1", 3, 150)
    assert vars(second.difference) == pytest.approx(vars(estimate(np.array([1.0, 2, 6]))))


def test_the_baseline_is_a_level_that_has_values():
    grid = manifest([{"a": a} for a in (1, 2, 3)], 2)
    found = rows_by(grid, "a", np.array([[NAN, NAN], [1, 2], [4, 7]]))
    assert (found[0].difference.seeds, found[1].difference, found[2].difference.mean) == (0, None, 4)


def test_a_combination_that_died_out_is_not_mistaken_for_an_effect():
    grid = manifest([{"a": a, "b": b} for a in (1, 2) for b in (1, 2)], 2)
    values = np.array([[1, 1], [9, 9], [1, 1], [NAN, NAN]])
    last = rows_by(grid, "a", values)[1]
    assert (last.difference.mean, last.runs, last.out_of) == (0, 2, 4)
    means = heat_map_means(grouping.levels(grid, "a"), grouping.levels(grid, "b"), values)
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
    result = judge_claim(
        Claim(metric="m", **claim), [{"a.b": 1}, {"a.b": 2}], np.array([[1, 2, 3], [5, 2, NAN]]), np.ones((2, 3), bool)
    )
    assert (result.holds, result.seeds) == (holds, seeds)
