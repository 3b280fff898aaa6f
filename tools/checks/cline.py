"""Whether `cline` gives the same population, slope and variance as the same model in SLiM, which must be on the path.

python -m tools.checks.cline [SEEDS] [WIDTH]

With the usual 16 seeds and width of 45, it takes about a minute.
"""

import math
import shutil
import statistics
import sys

import ecosim
from tools.bench.timing import peer

TICKS, LOCI = 200, 64
MAX_ERRORS = 4


def measure(seed: int, width: int) -> dict[str, float]:
    population = ecosim.load("cline", seed=seed, overrides={"size": [width, width]}).run(TICKS).population()
    x, z = (population["body.position.x"] / width).tolist(), population["genome.z"].tolist()
    return {"population": len(z), "slope": statistics.linear_regression(x, z).slope, "variance": statistics.variance(z)}


def agrees(seeds: int = 16, width: int = 45) -> bool:
    ours = [measure(seed, width) for seed in range(1, seeds + 1)]
    theirs = [peer("slim_cline", seed, width, LOCI, TICKS) for seed in range(1, seeds + 1)]
    print(f"At tick {TICKS}: mean (sd) of {seeds} seeds in ecosim, the same in SLiM, and the gap in standard errors")
    gaps = []
    for name in ours[0]:
        both = [[run[name] for run in runs] for runs in (ours, theirs)]
        means, spreads = [*map(statistics.fmean, both)], [*map(statistics.stdev, both)]
        gaps.append((means[0] - means[1]) / (math.hypot(*spreads) / math.sqrt(seeds)))
        figures = "".join(f"{mean:12.3f} ({sd:6.3f})" for mean, sd in zip(means, spreads, strict=True))
        print(f"  {name:10}{figures}{gaps[-1]:+8.1f}")
    return all(abs(gap) <= MAX_ERRORS for gap in gaps)


if __name__ == "__main__":
    if not shutil.which("slim"):
        sys.exit("This needs SLiM 5: conda install -c conda-forge slim")
    sys.exit(
        None if agrees(*map(int, sys.argv[1:])) else f"a mean is more than {MAX_ERRORS} standard errors from SLiM's"
    )
