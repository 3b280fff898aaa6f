"""Whether walkers with senses go further on unseen bumps than walkers with a fixed rhythm.

    python -m tools.checks.hikers [--seeds FIRST COUNT] [--set KEY=VALUE]

All have the body, the budget and, seed by seed, the training grounds of the world `hikers`. There are two kinds of
fixed rhythm: the curves of `walkers`, bred as they are there, and a brain that has only its clock. Each champion is
then tried on 40 patterns of bumps that no training has. The exit status is 1 unless the senses beat both kinds.
"""

import argparse
import sys
import tomllib
import warnings
from typing import Any

import numpy as np
from scipy.stats import ttest_rel

import ecosim
from ecosim.files import shipped
from ecosim.files.toml_text import parse_assignment

PATTERNS = range(1, 41)
WALKERS = tomllib.loads(shipped.worlds()["walkers"].read_text(encoding="utf-8"))
METHODS = {
    "senses": {},
    "curves": {
        "brains": False,
        "creatures.curves": WALKERS["creatures"]["curves"],
        "evolve": {"strategy": "classic"} | WALKERS["evolve"],
    },
    "clock": {"creatures.senses.inputs": ["clock"]},
}


def distances(settings: dict[str, Any], seeds: range, evaluations: int) -> np.ndarray:
    """For each seed, the mean metres that its champion goes on the unseen patterns."""
    runs = (ecosim.load("hikers", seed=seed, overrides=settings).run(evaluations=evaluations) for seed in seeds)
    champions = [run.summary()["best"]["dna"] for run in runs]
    grounds = ({"creatures.ground.fresh": False, "creatures.ground.pattern": pattern} for pattern in PATTERNS)
    return np.mean([ecosim.evaluate("hikers", champions, overrides=settings | each)["distance"] for each in grounds], 0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, nargs=2, default=(201, 10), metavar=("FIRST", "COUNT"))
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    warnings.simplefilter("ignore", ecosim.EcosimWarning)  # curves have no use for the settings of senses and CMA-ES
    overrides, seeds = dict(map(parse_assignment, options.set)), range(options.seeds[0], sum(options.seeds))
    evaluations = ecosim.load("hikers", overrides=overrides).resolved()["evaluations"]
    found, is_ahead = {}, True
    for method, settings in METHODS.items():
        found[method] = metres = distances(overrides | settings, seeds, evaluations)
        print(f"{method}: {metres.mean():.1f} m, from {metres.min():.1f} to {metres.max():.1f}", flush=True)
        if method != "senses":
            low, high = ttest_rel(found["senses"], metres).confidence_interval()
            print(f"  the senses go {low:.1f} to {high:.1f} m further (95% interval)")
            is_ahead &= low > 0
    return int(not is_ahead)


if __name__ == "__main__":
    sys.exit(main())
