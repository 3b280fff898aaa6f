"""How often a report's verdicts are false alarms, and how often they find what is there, in simulated experiments.

    python -m tools.checks.false_alarms [--experiments N] [DESIGN]...

Each design makes up the results of a sweep in which it is known what has an effect, and hands them to the analysis
that a report uses. An experiment counts as a false alarm if any one of its verdicts is wrong.
"""

import argparse
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

from ecosim.experiments.analysis.overview import Analysis
from ecosim.experiments.analysis.results import SweepResults
from ecosim.experiments.analysis.statistics import ERROR_RATE
from ecosim.experiments.planning.manifest import SweepManifest
from ecosim.experiments.planning.variation import Variation
from ecosim.kernels import Array

DRAWN = {"random": [0, 1]}


class Truth(NamedTuple):
    """Pairs of a key and a metric, or of a gene and a test. One that is in neither set has no effect."""

    results: SweepResults
    must_find: set[tuple[str, str]]
    may_find: set[tuple[str, str]] = set()  # noqa: RUF012


class Sweep:
    """A design, and random numbers in the shape of its results. Every setting has the same seeds."""

    def __init__(self, random: np.random.Generator, seeds: int, samples: int | None = None, **vary: Any) -> None:
        variation = Variation(vary, samples, int(random.integers(2**31)))
        self.random, self.combinations = random, variation.combinations()
        self.shape = len(self.combinations), seeds
        about = {"title": "", "world": "", "limit": "", "genes": {}, "seeds": list(range(seeds))}
        self.manifest = SweepManifest(combinations=self.combinations, sampled=variation.sampled, **about)

    def __getitem__(self, key: str) -> Array:
        return np.array([[values[key]] for values in self.combinations], float)

    def luck(self, *keys: str) -> Array:
        """Normal noise that is drawn afresh for each seed and each value of these keys, or else for every run."""
        if not keys:
            return self.random.normal(size=self.shape)
        _, cells = np.unique(np.hstack([self[key] for key in keys]), axis=0, return_inverse=True)
        return self.random.normal(size=self.shape)[cells.ravel()]

    def by_seed(self) -> Array:
        return self.random.normal(size=self.shape[1])

    def results(self, metrics: dict[str, Array], series: dict[str, Array] | None = None) -> SweepResults:
        """Each of `series` has a last axis for time."""
        rows = [{"run": run, "error": None, "ending": None, "extinct": False} for run in range(self.manifest.runs)]
        columns = {name: values.reshape(len(rows), -1) for name, values in (series or {}).items()}
        runs = [(row["run"], {name: values[row["run"]] for name, values in columns.items()}) for row in rows]
        return SweepResults(self.manifest, metrics, rows, list(columns), lambda _: iter(runs))


def grid(random: np.random.Generator) -> Truth:
    """Two listed keys, and seeds that differ far more than settings do."""
    sweep = Sweep(random, 8, real=[0, 1, 2], idle=[0, 1, 2])
    outcome = 1.5 * sweep["real"] + 10 * sweep.by_seed() + sweep.luck()
    return Truth(sweep.results({"y": outcome, "noise": sweep.luck()}), {("real", "y")})


def skewed_grid(random: np.random.Generator) -> Truth:
    """Log-normal outcomes whose spread grows with the real key. Runs that differ only in a third key are copies."""
    sweep = Sweep(random, 10, real=[0, 1, 2], idle=[0, 1], inert=[0, 1, 2])
    outcome = np.exp(2 * sweep["real"] + sweep.by_seed() + (0.5 + sweep["real"] / 2) * sweep.luck("real", "idle"))
    return Truth(sweep.results({"y": outcome, "noise": np.exp(2 * sweep.luck("idle"))}), {("real", "y")})


def only_noisier(random: np.random.Generator) -> Truth:
    """A listed key and a drawn one each make an outcome up to 27 times as noisy, and leave its mean alone."""
    sweep = Sweep(random, 10, 16, listed=[0, 1, 2, 3], drawn=DRAWN)
    outcomes = {"one": 3 ** sweep["listed"] * sweep.luck(), "other": 27 ** sweep["drawn"] * sweep.luck()}
    return Truth(sweep.results({"y": sweep["listed"] + sweep.luck(), **outcomes}), {("listed", "y")})


def few_seeds(random: np.random.Generator) -> Truth:
    """Two values of each key in five seeds, with one outcome that has two peaks."""
    sweep = Sweep(random, 5, real=[0, 1], idle=[0, 1])
    peaks = 10 * (sweep.luck("idle") > 0) + sweep.luck() / 10
    return Truth(sweep.results({"y": 10 * sweep["real"] + sweep.luck(), "peaks": peaks}), {("real", "y")})


def many_measures(random: np.random.Generator) -> Truth:
    """Four keys and eight measures, of which one pair has an effect."""
    sweep = Sweep(random, 10, real=[0, 1], a=[0, 1], b=[0, 1], c=[0, 1])
    noise = {f"noise{number}": sweep.luck() for number in range(7)}
    return Truth(sweep.results({"y": 2 * sweep["real"] + sweep.luck(), **noise}), {("real", "y")})


def yes_or_no(random: np.random.Generator) -> Truth:
    """Outcomes of yes or no: one that a key decides, a rare one and an even one."""
    sweep = Sweep(random, 12, real=[0, 1, 2], idle=[0, 1])
    chances = {"y": special.expit(2.5 * sweep["real"] - 2.5 + sweep.by_seed() / 2), "rare": 0.08, "even": 0.5}
    outcomes = {name: 1.0 * (special.ndtr(sweep.luck()) < chance) for name, chance in chances.items()}
    return Truth(sweep.results(outcomes), {("real", "y")})


def extinctions(random: np.random.Generator) -> Truth:
    """Most runs of the harshest setting die out and have no trait. The other key shifts the trait, and kills too."""
    sweep = Sweep(random, 12, harsh=[0, 1, 2], real=[0, 1])
    died = special.ndtr(sweep.luck()) < 0.35 * sweep["harsh"] + 0.15 * sweep["real"]
    trait = np.where(died, np.nan, 4 * sweep["real"] + sweep.luck())
    must = {("harsh", "died"), ("real", "trait")}
    return Truth(sweep.results({"died": 1.0 * died, "trait": trait}), must, {("real", "died")})


def random_samples(random: np.random.Generator) -> Truth:
    """Twenty samples. The real key has a steep, curved effect, and the idle one does not even change the luck."""
    sweep = Sweep(random, 8, 20, real=DRAWN, idle=DRAWN)
    outcome = 30 * sweep["real"] ** 4 + 5 * sweep.by_seed() + (0.2 + 3 * sweep["real"]) * sweep.luck("real")
    return Truth(sweep.results({"y": outcome, "noise": np.exp(sweep.luck())}), {("real", "y")})


def hidden_by_another(random: np.random.Generator) -> Truth:
    """Thirty samples of four keys in one seed. A weak key with a peak stands beside one that is ten times as strong."""
    sweep = Sweep(random, 1, 30, strong={"random": [0.001, 1], "log": True}, weak=DRAWN, a=DRAWN, b=DRAWN)
    outcome = 3 * np.log(sweep["strong"]) - 8 * (sweep["weak"] - 0.5) ** 2 + sweep.luck() / 5
    return Truth(sweep.results({"y": outcome}), {("strong", "y"), ("weak", "y")})


def repeated_draws(random: np.random.Generator) -> Truth:
    """A key is drawn from three whole numbers, and only changes the luck. Samples with the same value share it."""
    sweep = Sweep(random, 6, 20, real=DRAWN, idle={"random": [1, 3], "whole": True})
    return Truth(sweep.results({"y": 5 * sweep["real"] + sweep.luck("idle")}), {("real", "y")})


def sampled_yes_or_no(random: np.random.Generator) -> Truth:
    """Samples that die out as a drawn key rises, and a trait that only the survivors have."""
    sweep = Sweep(random, 6, 24, harsh=DRAWN, idle=DRAWN)
    died = special.ndtr(sweep.luck()) < special.expit(8 * sweep["harsh"] - 4)
    trait = np.where(died, np.nan, 2 * sweep.by_seed() + sweep.luck())
    return Truth(sweep.results({"died": 1.0 * died, "trait": trait}), {("harsh", "died")})


def mixed(random: np.random.Generator) -> Truth:
    """Listed and drawn keys together, two of which interact."""
    sweep = Sweep(random, 8, 12, listed=[0, 1], idle=[0, 1], drawn=DRAWN, unused=DRAWN)
    outcome = (1 + sweep["listed"]) * np.exp(2 * sweep["drawn"]) + sweep.by_seed() + sweep.luck()
    return Truth(
        sweep.results({"y": outcome, "noise": sweep.luck("idle", "unused")}), {("listed", "y"), ("drawn", "y")}
    )


def selection(random: np.random.Generator) -> Truth:
    """Five genes in two settings. One is moved, one is moved and comes back, one is kept narrow, and two are neutral.

    All of them and their twins take random walks with skewed steps, which mutation carries upwards.
    """
    sweep = Sweep(random, 10, setting=[0, 1])
    pulls = {"moved": np.linspace(0, 3, 16), "returning": 1.5 * (np.arange(16) // 4 == 1), "narrow": 0, "a": 0, "b": 0}
    sweep.manifest = sweep.manifest.model_copy(update={"genes": {"p": list(pulls)}})
    metrics, series = {}, {}
    for gene, pull in pulls.items():
        steps = random.exponential(0.1, (2, *sweep.shape, 16)) + random.normal(0, 0.02, (2, 1, sweep.shape[1], 1))
        (own, twin), (spread, twin_spread) = steps.cumsum(axis=3), np.exp(random.normal(0, 0.5, steps.shape))
        own, spread = own + pull, spread / (4 if gene == "narrow" else 1)
        ends = {"first": np.zeros(sweep.shape), "change": own[..., -1], "twin_change": twin[..., -1]}
        courses = {"mean": own, "twin": twin, "sd": spread, "twin_sd": twin_spread}
        metrics |= {f"p.{gene}.{name}": values for name, values in ends.items()}
        series |= {f"p.{gene}.{name}": values for name, values in courses.items()}
    must = {("moved", "end"), ("returning", "way"), ("narrow", "spread")}
    return Truth(sweep.results(metrics, series), must, {("moved", "way")})


DESIGNS = {
    design.__name__: design
    for design in (
        *(grid, skewed_grid, few_seeds, many_measures, yes_or_no, extinctions),
        *(random_samples, hidden_by_another, repeated_draws, sampled_yes_or_no, mixed, only_noisier, selection),
    )
}


def found_in(results: SweepResults) -> set[tuple[str, str]]:
    analysis = Analysis(results)
    found = {(key, each.measure.name) for key, effects in analysis.effects.items() for each in effects if each.found}
    for each in analysis.verdicts:
        p_values = {"end": each.p, "way": each.trajectory_p, "spread": each.spread_p}
        found |= {(each.gene, test) for test, p in p_values.items() if p <= ERROR_RATE}
    return found


def count(design: Callable[[np.random.Generator], Truth], experiments: int) -> tuple[int, int]:
    """The experiments with any false alarm, and those in which every real effect was found."""
    alarms = successes = 0
    for seed in range(experiments):
        truth = design(np.random.default_rng(seed))
        found = found_in(truth.results)
        alarms += bool(found - truth.must_find - truth.may_find)
        successes += found >= truth.must_find
    return alarms, successes


def most_alarms(experiments: int) -> int:
    """A true rate of exactly the stated one gives more than this in fewer than one count in a hundred."""
    return int(stats.binom.ppf(0.99, experiments, ERROR_RATE))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("designs", nargs="*", metavar="DESIGN", help=", ".join(DESIGNS))
    parser.add_argument("--experiments", type=int, default=1000)
    given, passed = parser.parse_args(), True
    if unknown := set(given.designs) - DESIGNS.keys():
        parser.error(f"unknown design {min(unknown)}; choose from {', '.join(DESIGNS)}")
    print("| Design | Any false alarm | Every real effect found |\n|---|---|---|")
    for name in given.designs or DESIGNS:
        alarms, successes = count(DESIGNS[name], given.experiments)
        print(f"| `{name}` | {alarms / given.experiments:.1%} | {successes / given.experiments:.1%} |", flush=True)
        passed &= alarms <= most_alarms(given.experiments)
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
