"""`cline` beside the same model in SLiM: at three sizes, with and without ancestry, and with a long genome."""

import json
import math
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from timing import Figure, command, peer, rate, run

TICKS, LOCI, MANY_LOCI = 200, 64, 10_000
# For each population, the width of the arena that holds it, and how many seeds are timed.
SIZES = {2_000: (21, 5), 10_000: (46, 3), 100_000: (146, 1)}
TIMES_SLIM = 4


def settings(width: int, loci: int = LOCI, ancestry: bool = False) -> dict[str, Any]:
    """More loci have smaller effects and are more closely linked, so the variance and the crossovers stay the same."""
    return {
        "size": [width, width],
        "ticks": TICKS,
        "prefabs.organism.genome.z.loci": loci,
        "prefabs.organism.genome.z.max": math.sqrt(loci),
        "prefabs.organism.genome.z.min": -math.sqrt(loci),
        "prefabs.organism.inheritance.chromosomes.first.recombination": 1 / (loci - 1),
    } | ({"ancestry": True, "pedigree": False} if ancestry else {})


def timed(seed: int, threads: int, overrides: dict[str, Any], *folder: str) -> dict[str, Any]:
    return run(
        "-m", "tools.bench.cline_run", seed, threads, json.dumps(overrides), *folder, version=Path(__file__).parents[2]
    )


def against_slim(population: int, loci: int, ancestry: bool, seeds: int, minimum: float = -math.inf) -> Figure:
    width, ours, theirs = SIZES[population][0], [], []
    overrides = settings(width, loci, ancestry)
    options = [word for key, value in overrides.items() for word in ("--set", f"{key}={json.dumps(value)}")]
    with tempfile.TemporaryDirectory() as folder:
        out, trees = [str(Path(folder, "out"))] * ancestry, [Path(folder, "slim.trees")] * ancestry
        for seed in range(1, seeds + 1):
            ours.append(timed(seed, 1, overrides, *out))
            theirs.append(peer("slim_cline", seed, width, loci, TICKS, *trees))
        whole = command("cline", "--threads", 1, *options, *["--out", Path(folder, "whole")] * ancestry)["wall"]
    details = (
        f"{1e9 / rate(ours):,.0f} against {1e9 / rate(theirs):,.0f} ns an organism-tick; "
        f"whole commands {whole:.1f} against {statistics.median(each['wall'] for each in theirs):.1f} s"
    )
    what = f"`cline` against SLiM: {population:,} organisms, {loci:,} loci{', with ancestry' * ancestry}"
    return Figure(what, rate(ours) / rate(theirs), "{:.1f}x", minimum, details=details)


def cline() -> Iterator[Figure]:
    if not shutil.which("slim"):
        print("`cline` is skipped, because it needs SLiM 5: conda install -c conda-forge slim", file=sys.stderr)
        return
    for ancestry in (False, True):
        for population, (_, seeds) in SIZES.items():
            yield against_slim(population, LOCI, ancestry, seeds, TIMES_SLIM)
    yield against_slim(10_000, MANY_LOCI, False, 1)
    two, one = (rate([timed(1, threads, settings(SIZES[100_000][0]))]) for threads in (2, 1))
    yield Figure("`cline` with 100,000 organisms: two threads against one", two / one, "{:.2f}x", minimum=1)
