"""Time whole `ecosim sweep` commands: two workers against one, the cost of a tiny run, and Mesa's `batch_run`.

Run it on an idle machine with two cores. Each time includes start-up, but not compiling.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FOOD = [40, 80]
# A process of its own, so that Mesa pays for its start-up too. Both keep a row of data for every 10 ticks.
MESA = """
import mesa, pandas
from mesa_forage import Forage

if __name__ == "__main__":
    given = dict(size=[(50, 50)], food={food}, ticks={ticks}, seed=range(1, {seeds} + 1))
    rows = mesa.batch_run(
        Forage, given, number_processes={workers}, data_collection_period=10, max_steps={ticks}, display_progress=False
    )
    assert pandas.DataFrame(rows)["RunId"].nunique() == {seeds} * len({food})
"""


def timed(title: str, *arguments: str | Path) -> float:
    path = os.pathsep.join(filter(None, [str(Path(__file__).with_name("peers")), os.environ.get("PYTHONPATH")]))
    began, before = time.perf_counter(), os.times()
    done = subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, env=os.environ | {"PYTHONPATH": path}
    )
    if done.returncode:
        sys.exit(done.stderr)
    seconds, after = time.perf_counter() - began, os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    print(f"  {title:48}{seconds:7.1f} s, {cpu:6.1f} s of CPU", flush=True)
    return seconds


def sweep(title: str, workers: int, ticks: int, seeds: int, vary: str = f'"food.count" = {FOOD}') -> float:
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "bench.toml")).write_text(
            f'world = "forage"\nticks = {ticks}\nseeds = {seeds}\n[vary]\n{vary}'
        )
        return timed(title, "-m", "ecosim", "sweep", file, "--out", Path(folder, "out"), "--workers", str(workers))


def scaling(ticks: int) -> None:
    one, two = (sweep(f"40 runs of {ticks:,} ticks, --workers {count}", count, ticks, 20) for count in (1, 2))
    print(f"Two workers are {one / two:.2f} times as fast as one (target: 1.7)")


def overhead() -> None:
    seeds = sweep("1,000 seeds of 1 tick, --workers 1", 1, 1, 500)
    values = sweep("1,000 settings of 1 tick, --workers 1", 1, 1, 1, '"food.count" = { from = 1, to = 1000, step = 1 }')
    print(f"A tiny run costs {seeds:.1f} ms, or {values:.1f} ms with a setting of its own (target: 20)")


def against_mesa(ticks: int, workers: int) -> None:
    ours = sweep(f"100 runs of {ticks:,} ticks, --workers {workers}", workers, ticks, 50)
    with tempfile.TemporaryDirectory() as folder:
        (script := Path(folder, "batch.py")).write_text(MESA.format(food=FOOD, ticks=ticks, seeds=50, workers=workers))
        theirs = timed("the same in Mesa", script)
    print(f"A sweep is {theirs / ours:.1f} times as fast as batch_run (target: 10)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("scaling", "overhead", "mesa"))
    parser.add_argument("--ticks", type=int, default=3000, help="of each run, for the scaling")
    parser.add_argument("--mesa-ticks", type=int, default=1000, help="of each run, against Mesa")
    parser.add_argument("--mesa-workers", type=int, default=2, help="processes on both sides")
    given = parser.parse_args()
    sweep("filling the cache of kernels", 1, 500, 1)
    if given.only in (None, "scaling"):
        scaling(given.ticks)
    if given.only in (None, "overhead"):
        overhead()
    if given.only in (None, "mesa"):
        against_mesa(given.mesa_ticks, given.mesa_workers)


if __name__ == "__main__":
    main()
