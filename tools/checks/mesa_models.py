"""Whether wolf_sheep and boids behave as Mesa's own examples do. It needs the `bench` extra, and takes minutes.

python -m tools.checks.mesa_models [MESA'S SEEDS]
"""

import math
import statistics
import sys

import ecosim
from tools.bench.timing import peer

STEPS = (10, 25, 50, 100)
OUR_SEEDS = 200
MAX_ERRORS = 4


def agrees(world: str, seeds: int) -> bool:
    theirs = [peer("mesa_examples", world, seed, STEPS[-1])["metrics"] for seed in range(1, seeds + 1)]
    ours = []
    for seed in range(1, OUR_SEEDS + 1):
        simulation = ecosim.load(world, seed=seed)
        ours.append({str(step): simulation.run(step - simulation.tick).sample() for step in STEPS})
    print(f"{world}: mean (sd) of {OUR_SEEDS} seeds, of Mesa's {seeds}, and the gap in standard errors")
    gaps = []
    for metric in theirs[0]["1"]:
        for step in map(str, STEPS):
            both = [[run[step][metric] for run in runs] for runs in (ours, theirs)]
            means, spreads = [*map(statistics.fmean, both)], [*map(statistics.stdev, both)]
            gaps.append((means[0] - means[1]) / math.sqrt(spreads[0] ** 2 / OUR_SEEDS + spreads[1] ** 2 / seeds))
            figures = "".join(f"{mean:12.2f} ({sd:6.2f})" for mean, sd in zip(means, spreads, strict=True))
            print(f"  {metric:17} at {step:>3}{figures}{gaps[-1]:+8.1f}", flush=True)
    return all(abs(gap) <= MAX_ERRORS for gap in gaps)


if __name__ == "__main__":
    verdicts = [agrees(world, int(sys.argv[1]) if sys.argv[1:] else 12) for world in ("wolf_sheep", "boids")]
    sys.exit(None if all(verdicts) else f"a mean is more than {MAX_ERRORS} standard errors from Mesa's")
