"""Check the tree sequence: that two genomes share an ancestor 2N generations ago, and that memory stays flat.

    python -m tools.checks.ancestry [--quick]

The exit code is 1 if either misses.
"""

import argparse
import sys
from typing import NamedTuple

import numpy as np
import psutil

import ecosim

# Two lineages have still not met after this many times N generations with a chance of e^-12.
GENERATIONS_PER_ORGANISM = 24
STANDARD_ERRORS = 4
MAX_GROWTH_MB = 10


class Estimate(NamedTuple):
    mean: float
    tolerance: float

    def agrees_with(self, expected: float) -> bool:
        return abs(self.mean - expected) <= self.tolerance


def time_to_common_ancestor(size: int, replicates: int, ploidy: int = 2) -> Estimate:
    """In generations of a Wright-Fisher population, as the mean over all pairs of genomes and 20 linked sites."""
    overrides = {
        "ancestry": True,
        "events": [],
        "metrics.every": 1_000,
        "spawn.organism": size,
        "wright_fisher.population.organism": size,
        "prefabs.organism.inheritance.ploidy": ploidy,
        "prefabs.organism.inheritance.chromosomes.first": {"sites": 20, "recombination": 0.05},
    }
    times = []
    for seed in range(replicates):
        simulation = ecosim.load("bottleneck", seed=seed, overrides=overrides, threads=1)
        trees = simulation.run(GENERATIONS_PER_ORGANISM * size).result("ancestry.trees")
        # The branches between two genomes go up to their ancestor and down again.
        times.append(trees.diversity(mode="branch") / 2)
    return Estimate(float(np.mean(times)), STANDARD_ERRORS * float(np.std(times, ddof=1)) / replicates**0.5)


def memory_is_flat(ticks: int) -> bool:
    """Run a small `cline`, and compare the memory of the process with what it was after the first fifth."""
    overrides = {"ancestry": True, "size": [10, 10], "metrics.every": ticks // 10}
    simulation, sizes = ecosim.load("cline", seed=1, overrides=overrides, threads=1), []
    for _ in range(10):
        edges = simulation.run(ticks // 10).result("ancestry.trees").num_edges
        sizes.append(psutil.Process().memory_info().rss / 1e6)
        births = simulation.world.births("organism")
        print(f"tick {simulation.tick:7,}: {sizes[-1]:.1f} MB, {births:,} births, {edges:,} edges", flush=True)
    return simulation.tick == ticks and max(sizes[1:]) - sizes[1] <= MAX_GROWTH_MB


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--quick", action="store_true", help="a tenth of the replicates and of the ticks")
    scale = 10 if parser.parse_args().quick else 1
    is_flat, size = memory_is_flat(100_000 // scale), 50
    print(f"Memory {'is flat' if is_flat else 'GROWS'}.")
    measured = time_to_common_ancestor(size, 400 // scale)
    holds = measured.agrees_with(2 * size) and not measured.agrees_with(size)
    print(
        f"Two genomes share an ancestor {measured.mean:.1f} +- {measured.tolerance:.1f} generations ago. Theory gives "
        f"{2 * size}, and for haploids {size}: it {'holds' if holds else 'MISSES'}."
    )
    sys.exit(not (is_flat and holds))


if __name__ == "__main__":
    main()
