"""How often a report calls a gene with no effect selected, over many small experiments in forage.

Besides the control gene, each run carries `edge`, which begins at its lower bound, so mutation alone raises it.
It fails if one or the other is called selected more often than the stated rate makes plausible.
"""

import argparse
import sys
import tempfile
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from scipy import stats

from ecosim.cli import main as ecosim
from ecosim.experiments.analysis.overview import Analysis
from ecosim.experiments.analysis.results import SweepResults, read_results
from ecosim.experiments.analysis.statistics import ERROR_RATE
from ecosim.kernels import Array
from tools.checks.false_alarms import most_alarms

NEUTRAL = "control", "edge"
EXPERIMENT = """
world = "forage"
ticks = {ticks}
seeds = {seeds}
[set]
metrics.every = 100
prefabs.organism.genome.edge = {{ min = 0, max = 10, start = [0, 0.5], step = 2 }}
"""


def experiment(results: SweepResults, series: list[Mapping[str, Array]], seeds: slice) -> SweepResults:
    """Some of the seeds of a sweep with one setting, as a sweep of their own."""
    manifest = results.manifest.model_copy(update={"seeds": results.manifest.seeds[seeds]})
    metrics = {name: values[:, seeds] for name, values in results.metrics.items()}
    rows = [row | {"run": run} for run, row in enumerate(results.rows[seeds])]
    return SweepResults(manifest, metrics, rows, results.series_names, lambda _: enumerate(series[seeds]))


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
        series = [columns for _, columns in results.series(results.series_names)]
    selected, by_t_test, alarms = Counter[str](), Counter[str](), 0
    for first in range(0, len(series), given.seeds):
        part = experiment(results, series, slice(first, first + given.seeds))
        called = {each.gene for each in Analysis(part).verdicts if each.selected}
        selected.update(called)
        alarms += not called.isdisjoint(NEUTRAL)
        for gene in results.manifest.genes["organism"]:
            by_t_test[gene] += stats.ttest_1samp(part.metric(f"organism.{gene}.change")[0], 0).pvalue <= ERROR_RATE
    print(f"\nOf {given.experiments} experiments:")
    print(f"{'gene':10}{'called selected':>16}{'by a t test against no change':>32}")
    for gene, count in by_t_test.items():
        print(f"{gene:10}{selected[gene]:16}{count:32}")
    print(f"Any false alarm: {alarms}. A rate of {ERROR_RATE:.0%} allows {most_alarms(given.experiments)}.")
    return int(alarms > most_alarms(given.experiments))


if __name__ == "__main__":
    sys.exit(main())
