"""Check that memory is flat over 500,000 ticks with `--out`: python -m tools.checks.memory [WORLD]"""

import sys
import tempfile
from pathlib import Path

import psutil

import ecosim
from tools.results import results_in

STAGES, TICKS = 10, 50_000
MAX_GROWTH = 10  # MB, after the first stage

if __name__ == "__main__":
    simulation, sizes = ecosim.load(*sys.argv[1:2] or ["forage"], seed=1, threads=1), []
    with tempfile.TemporaryDirectory() as folder, results_in(Path(folder), simulation):
        for _ in range(STAGES):
            if ending := simulation.run(TICKS).ending:
                sys.exit(f"it ended at tick {simulation.tick:,}: {ending}")
            sizes.append(psutil.Process().memory_info().rss / 1e6)
            births = sum(table.births for table in simulation.organisms)
            print(f"tick {simulation.tick:7,}: {sizes[-1]:.1f} MB, {births:,} births", flush=True)
    sys.exit(f"it grew by more than {MAX_GROWTH} MB" if max(sizes) - sizes[0] > MAX_GROWTH else 0)
