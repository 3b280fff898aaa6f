"""Check Fisher's sex ratio and spatial sorting in the shipped worlds `sex_ratio` and `invasion`.

    python -m tools.checks.life_cycles [--replicates N] [--first-seed S]

Each figure is a mean over replicates, with its standard error. An equality holds if it is within four standard errors,
and a difference if it is beyond four. The exit code is 1 if any result misses.
"""

import argparse
import sys
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

import ecosim

STANDARD_ERRORS = 4
# The front and the core are each this many organisms.
GROUP = 100


class Result(NamedTuple):
    """A figure for each replicate, whose mean should be `expected`, or with `is_above`, greater than that."""

    name: str
    values: Sequence[float]
    expected: float
    is_above: bool = False

    @property
    def mean(self) -> float:
        return float(np.mean(self.values))

    @property
    def tolerance(self) -> float:
        return STANDARD_ERRORS * float(np.std(self.values, ddof=1)) / len(self.values) ** 0.5

    @property
    def holds(self) -> bool:
        excess = self.mean - self.expected
        return excess > self.tolerance if self.is_above else abs(excess) <= self.tolerance


def late_mean(metric: str, seed: int, ticks: int, overrides: dict[str, object]) -> float:
    """The mean of a metric of `sex_ratio` over the last third of a run."""
    metrics = ecosim.load("sex_ratio", seed=seed, overrides=overrides, threads=1).run(ticks).metrics()
    return float(metrics[f"organism.{metric}"][metrics["tick"] > 2 * ticks / 3].mean())


def sex_ratio(seeds: range, ticks: int = 30_000) -> list[Result]:
    """In the control the gene sets nothing, and so it should stay where it began."""
    results = []
    for start in (0.2, 0.8):
        begun: dict[str, object] = {"prefabs.organism.genome.sons.start": start}
        results.append(
            Result(f"Share of males, from {start}", [late_mean("sex_ratio", s, ticks, begun) for s in seeds], 0.5)
        )
    cut: dict[str, object] = {"prefabs.organism.sex.male_chance": 0.5}
    return [
        *results,
        Result("Control: the gene, if it sets nothing", [late_mean("sons.mean", s, ticks, cut) for s in seeds], 0.2),
    ]


def front_minus_core(x: np.ndarray, dispersal: np.ndarray) -> float:
    from_core_to_front = dispersal[np.argsort(x)]
    return float(from_core_to_front[-GROUP:].mean() - from_core_to_front[:GROUP].mean())


def invade(seed: int, overrides: dict[str, object]) -> tuple[np.ndarray, np.ndarray]:
    living = ecosim.load("invasion", seed=seed, overrides=overrides, threads=1).run().population("organism")
    return living["body.position.x"], living["genome.dispersal"]


def spatial_sorting(seeds: range) -> list[Result]:
    """In the control the gene sets nothing, so that only drift can tell the front from the core."""
    ends, shuffle = [invade(seed, {}) for seed in seeds], np.random.default_rng(seeds[0]).permutation
    controls = [invade(seed, {"prefabs.organism.offspring.dispersal": 1.5}) for seed in seeds]
    return [
        Result("Dispersal, front minus core", [front_minus_core(*end) for end in ends], 0, is_above=True),
        Result("The same, with positions shuffled", [front_minus_core(shuffle(x), gene) for x, gene in ends], 0),
        Result("Control: the gene, if it sets nothing", [front_minus_core(*end) for end in controls], 0),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--replicates", type=int, default=32)
    parser.add_argument("--first-seed", type=int, default=201)
    given = parser.parse_args()
    warnings.filterwarnings("ignore", "the gene .* has had no effect")  # in the controls
    seeds, missed = range(given.first_seed, given.first_seed + given.replicates), False
    print(f"{'':40}{'expected':>10}{'4 s.e.':>10}{'measured':>10}")
    for check in (sex_ratio, spatial_sorting):
        for result in check(seeds):
            expected = f"{'> ' * result.is_above}{result.expected:g}"
            figures = f"{expected:>10}{result.tolerance:10.3f}{result.mean:10.3f}"
            print(f"{result.name:40}{figures}  {'holds' if result.holds else 'MISSES'}", flush=True)
            missed |= not result.holds
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
