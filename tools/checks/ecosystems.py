"""Check over eight seeds that `predators`, `split` and `brains` do what their descriptions say.

    python -m tools.checks.ecosystems [WORLD]... [--first-seed N]

Each world runs to its own limit. Intervals are Student's, over seeds, and are widened for the number of traits
compared (Bonferroni), so that the three together hold at 95%. The exit code is 1 if any check misses.
"""

import argparse
import sys
import time
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import stats

import ecosim

SEEDS = 8
TRAITS = ("speed", "size", "sense")
EQUAL_HALVES = {"regions.areas.east.costs.moving": 1}
# Nothing is born and nothing starves, so what is gathered depends on the brains alone.
TEST_ARENA = {"spawn.organism": 0, "food.count": 100, "food.rate": False, "reproduction": False, "metabolism": False}
TESTED, TEST_TICKS = 100, 1_000


def differing(differences: Mapping[str, Sequence[float]]) -> list[str]:
    """Print each trait's mean difference with its interval, and return those whose interval leaves out 0."""
    found = []
    for trait, values in differences.items():
        low, high = stats.ttest_1samp(values, 0).confidence_interval(1 - 0.05 / len(differences))
        found += [trait] * bool(low > 0 or high < 0)
        print(f"  {trait:6}{np.mean(values):+7.2f}  ({low:+.2f} to {high:+.2f}){'  differs' * (trait in found)}")
    return found


def settled(metrics: Mapping[str, np.ndarray], column: str) -> float:
    """The mean over the last quarter of a run."""
    return float(metrics[column][metrics["tick"] >= 0.75 * metrics["tick"][-1]].mean())


def predators(seeds: Sequence[int], ticks: int | None = None) -> bool:
    lasted, differences = 0, {trait: [] for trait in TRAITS}
    for seed in seeds:
        hunted = ecosim.load("predators", seed=seed).run(ticks)
        control = ecosim.load("predators", seed=seed, overrides={"spawn.hunter": 0}).run(ticks).metrics()
        metrics = hunted.metrics()
        counts = {name: metrics[f"{name}.population"] for name in ("prey", "hunter")}
        lasted += all(count[-1] > 0 for count in counts.values())
        lives = "; ".join(f"{name} {count[-1]:.0f}, at least {count.min():.0f}" for name, count in counts.items())
        print(f"seed {seed}, tick {hunted.tick:,}: {lives}", flush=True)
        for trait in TRAITS if counts["prey"][-1] else ():
            differences[trait].append(settled(metrics, f"prey.{trait}.mean") - settled(control, f"prey.{trait}.mean"))
    print(f"Both species lasted in {lasted} of {len(seeds)} seeds. Prey with hunters, less prey without:")
    return bool(differing(differences)) and lasted >= 7 / 8 * len(seeds)


def halves(seeds: Sequence[int], overrides: Mapping[str, object], ticks: int | None) -> list[str]:
    runs = [ecosim.load("split", seed=seed, overrides=overrides).run(ticks).metrics() for seed in seeds]
    columns = {trait: (f"east.organism.{trait}.mean", f"west.organism.{trait}.mean") for trait in TRAITS}
    return differing(
        {trait: [settled(run, east) - settled(run, west) for run in runs] for trait, (east, west) in columns.items()}
    )


def split(seeds: Sequence[int], ticks: int | None = None) -> bool:
    print("East less west, as shipped:")
    unequal = halves(seeds, {}, ticks)
    print("With equal settings:")
    return not halves(seeds, EQUAL_HALVES, ticks) and bool(unequal)


def gathered(genes: Mapping[str, np.ndarray], seed: int, ticks: int = TEST_TICKS) -> float:
    """Food items that each gathers in the test arena. A gene that is not given is drawn as a founder's is."""
    arena = ecosim.load("brains", seed=seed, overrides=TEST_ARENA)
    with arena.esper():
        arena.world.spawn("organism", TESTED, genes=genes)
    return arena.run(ticks).world.entities.table("food").deaths.get("eaten", 0) / TESTED


def brains(seeds: Sequence[int], ticks: int | None = None) -> bool:
    """Evolved and random brains are tested in the same evolved bodies, drawn at random from the living."""
    passed = 0
    for seed in seeds:
        began = time.process_time()
        run = ecosim.load("brains", seed=seed).run(ticks)
        took, (genome,) = time.process_time() - began, run.columns(ecosim.Genome)
        if not len(genome.ids):
            print(f"seed {seed}: died out at tick {run.tick:,}")
            continue
        rows = np.random.default_rng(seed).integers(len(genome.ids), size=TESTED)
        bodies = {trait: genome[trait][rows] for trait in TRAITS}
        evolved, random = gathered(bodies | {"weights": genome.weights[rows]}, seed), gathered(bodies, seed)
        metrics = run.metrics()
        late = metrics["tick"] >= 0.75 * run.tick
        least, born = metrics["organism.population"][late].min(), np.ptp(metrics["organism.births"][late])
        passed += evolved >= 3 * random and born >= least
        print(
            f"seed {seed}, tick {run.tick:,} after {took:.0f} s of CPU time: evolved gather {evolved:.1f}, random "
            f"{random:.1f} ({evolved / random:.1f} times); last quarter: at least {least:.0f} alive, {born:.0f} born",
            flush=True,
        )
    print(f"{passed} of {len(seeds)} seeds gather 3 times as much, and replace their population in the last quarter.")
    return passed >= 7 / 8 * len(seeds)


CHECKS = {check.__name__: check for check in (predators, split, brains)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("worlds", nargs="*", metavar="WORLD", help=f"any of {', '.join(CHECKS)}; all by default")
    parser.add_argument("--first-seed", type=int, default=1)
    given = parser.parse_args()
    if unknown := [name for name in given.worlds if name not in CHECKS]:
        parser.error(f"unknown world '{unknown[0]}'; the choices are {', '.join(CHECKS)}")
    missed = False
    for name in given.worlds or CHECKS:
        holds = CHECKS[name](range(given.first_seed, given.first_seed + SEEDS))
        print(f"{name}: {'holds' if holds else 'MISSES'}\n", flush=True)
        missed |= not holds
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
