"""Check over eight seeds that the dark allele of `moths` follows the bark, and that birds' eyes are the cause.

    python -m tools.checks.moths [--seeds N] [--first-seed N]

The allele must rise by at least 0.2 while the bark is dark, and fall by as much once it has cleared, in seven seeds of
eight, with moths and birds alive at the end. With no birds, and with birds that see every moth, it must only drift: the
99% interval (Student's, over seeds) of each change must hold 0, and lie within 0.2 of it. By chance alone, one of the
four intervals misses 0 in about 4% of sets of seeds. The exit code is 1 if any check misses.
"""

import argparse
import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

import ecosim

CLEAR_CHANGE = 0.2
CONTROLS = {"no birds": {"spawn.bird": 0}, "no camouflage": {"diet.camouflage.moth.strength": 0}}


class Outcome(NamedTuple):
    """How the dark allele's frequency changed from the soot to the clean air, and from then to the end."""

    while_dark: float
    while_pale: float
    fewest_moths: int
    fewest_birds: int


def dark_frequency(world: ecosim.World) -> float:
    dark = world.genes("moth")["colour"].allele_names.index("dark")
    return float((world.alleles("moth", "colour") == dark).mean())


def outcome(seed: int, overrides: Mapping[str, object]) -> Outcome:
    simulation = ecosim.load("moths", seed=seed, overrides=overrides)
    events = {event.name: event.tick for event in simulation.settings.events}
    ticks = events["soot"], events["clean_air"], simulation.settings.ticks
    frequencies = [dark_frequency(simulation.run(tick - simulation.tick).world) for tick in ticks]
    fewest = (int(simulation.metrics()[f"{species}.population"].min()) for species in ("moth", "bird"))
    return Outcome(*np.diff(frequencies), *fewest)


def follows_the_bark(seeds: Sequence[int]) -> bool:
    passed = 0
    for seed in seeds:
        while_dark, while_pale, moths, birds = outcome(seed, {})
        passed += while_dark >= CLEAR_CHANGE and while_pale <= -CLEAR_CHANGE and moths > 0 and birds > 0
        print(f"seed {seed}: {while_dark:+.2f}, then {while_pale:+.2f}; at least {moths} moths and {birds} birds")
    print(f"It rose and then fell in {passed} of {len(seeds)} seeds.")
    return passed >= 7 / 8 * len(seeds)


def only_drifts(seeds: Sequence[int], control: str) -> bool:
    changes, holds = np.array([outcome(seed, CONTROLS[control])[:2] for seed in seeds]), True
    for period, values in zip(("dark", "pale"), changes.T, strict=True):
        low, high = stats.ttest_1samp(values, 0).confidence_interval(0.99)
        holds &= bool(-CLEAR_CHANGE < low < 0 < high < CLEAR_CHANGE)
        print(f"With {control}, while the bark is {period}: {values.mean():+.3f} ({low:+.3f} to {high:+.3f})")
    return holds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--first-seed", type=int, default=201)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    results = [follows_the_bark(seeds), *(only_drifts(seeds, control) for control in CONTROLS)]
    print("All hold." if all(results) else "MISSED")
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
