"""Whole `ecosim sweep` commands, with their start-up, beside Mesa's `batch_run`."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from timing import PEERS, Figure

FOOD = [40, 80]
# A process of its own, so that Mesa pays for its start-up too. Both keep a row of data for every 10 ticks.
MESA = """
import mesa, pandas
from mesa_forage import Forage

if __name__ == "__main__":
    given = dict(size=[(50, 50)], food={food}, ticks={ticks}, seed=range(1, 51))
    rows = mesa.batch_run(
        Forage, given, number_processes=2, data_collection_period=10, max_steps={ticks}, display_progress=False
    )
    assert pandas.DataFrame(rows)["RunId"].nunique() == 50 * len({food})
"""


def _timed(*arguments: str | Path) -> float:
    path = os.pathsep.join(filter(None, [str(PEERS), os.environ.get("PYTHONPATH")]))
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, env=os.environ | {"PYTHONPATH": path}
    )
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - began


def _sweep(workers: int, ticks: int, seeds: int, foods: object = FOOD) -> float:
    with tempfile.TemporaryDirectory() as folder:
        experiment = f'world = "forage"\nticks = {ticks}\nseeds = {seeds}\n[vary]\n"food.count" = {foods}'
        (file := Path(folder, "bench.toml")).write_text(experiment)
        return _timed("-m", "ecosim", "sweep", file, "--out", Path(folder, "out"), "--workers", str(workers))


def sweeps() -> Iterator[Figure]:
    _sweep(1, 500, 1)  # fills the cache of kernels
    one, two = (_sweep(workers, 3_000, 20) for workers in (1, 2))
    details = f"{two:.1f} against {one:.1f} s"
    yield Figure("A sweep of 40 runs: two workers against one", one / two, "{:.2f}x", minimum=1.7, details=details)
    # A thousand runs take as many seconds as one takes milliseconds.
    seeds, settings = _sweep(1, 1, 500), _sweep(1, 1, 1, "{ from = 1, to = 1000, step = 1 }")
    details = f"{seeds:.0f} ms if only the seed differs"
    yield Figure("A run of one tick, with a setting of its own", settings, "{:.0f} ms", maximum=20, details=details)


def batch_run() -> Iterator[Figure]:
    _sweep(1, 500, 1)
    ours = statistics.median(_sweep(2, 1_000, 50) for _ in range(3))
    with tempfile.TemporaryDirectory() as folder:
        (script := Path(folder, "batch.py")).write_text(MESA.format(food=FOOD, ticks=1_000))
        theirs = _timed(script)
    details = f"{ours:.1f} against {theirs:.0f} s, two workers each"
    yield Figure(
        "100 runs of 1,000 ticks against Mesa's `batch_run`", theirs / ours, "{:.1f}x", minimum=22, details=details
    )
