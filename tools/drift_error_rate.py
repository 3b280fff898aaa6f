"""How often a report calls a gene with no effect selected, over many small experiments in forage.

Besides the control gene, each run carries `edge`, which begins at its lower bound, so mutation alone raises it.
It fails if either is called selected more often than the stated rate makes plausible.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import stats

from ecosim.cli import main as ecosim
from ecosim.lab import drift
from ecosim.lab.results import read_results

EXPERIMENT = """
world = "forage"
ticks = {ticks}
seeds = {seeds}
[set]
metrics.every = 100
prefabs.organism.genome.edge = {{ min = 0, max = 10, start = [0, 0.5], step = 2 }}
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experiments", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=8, help="in each experiment; no two experiments share one")
    parser.add_argument("--ticks", type=int, default=1000)
    parser.add_argument("--workers", default="1")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        file, out = Path(scratch, "all.toml"), Path(scratch, "out")
        file.write_text(EXPERIMENT.format(ticks=given.ticks, seeds=given.experiments * given.seeds))
        if code := ecosim(["sweep", str(file), "--out", str(out), "--workers", given.workers]):
            return code
        results = read_results(out)
    genes = results.design.genes["organism"]
    shape = given.experiments, given.seeds
    changes = np.array([results.metric(f"organism.{gene}.change").reshape(shape) for gene in genes])
    gaps = changes - np.array([results.metric(f"organism.{gene}.twin_change").reshape(shape) for gene in genes])
    in_report = np.array([drift.p_of(list(gaps[:, each])) for each in range(given.experiments)]) <= drift.ERROR_RATE
    allowed, passed = int(stats.binom.ppf(0.95, given.experiments, drift.ERROR_RATE)), True
    print(f"\nOf {given.experiments} experiments, called selected (a rate of {drift.ERROR_RATE:.0%} allows {allowed}):")
    print(f"{'gene':10}{'by the report':>16}{'if judged alone':>18}{'by a t test against no change':>32}")
    for number, gene in enumerate(genes):
        alone = sum(drift.p_of([each])[0] <= drift.ERROR_RATE for each in gaps[number])
        naive = (stats.ttest_1samp(changes[number], 0, axis=1).pvalue <= drift.ERROR_RATE).sum()
        print(f"{gene:10}{in_report[:, number].sum():16}{alone:18}{naive:32}")
        passed &= gene not in ("control", "edge") or in_report[:, number].sum() <= allowed
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
