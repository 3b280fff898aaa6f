"""What the pedigree adds to a run with `--out`, in time and in memory.

python tools/bench_pedigree.py [--world forage_10k] [--ticks 2000] [--repeats 3]
python tools/bench_pedigree.py --memory --world forage --ticks 500000
"""

import argparse
import importlib
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

import ecosim
from ecosim.output import results_in


def cpu_seconds(world: str, ticks: int, pedigree: bool, folder: Path) -> tuple[float, str]:
    """From opening the files to closing them, and the state hash."""
    simulation = ecosim.load(world, seed=1, overrides={"pedigree": pedigree}, threads=1)
    began = time.process_time()
    with results_in(folder, simulation):
        simulation.run(ticks)
    return time.process_time() - began, simulation.state_hash()


def compare(world: str, ticks: int, repeats: int, folder: Path) -> None:
    began = time.process_time()
    importlib.import_module("pyarrow.parquet")
    importing = time.process_time() - began
    cpu_seconds(world, min(ticks, 300), False, folder)  # loads the kernels
    added = []
    for _ in range(repeats):
        (without, plain), (kept, state) = (cpu_seconds(world, ticks, pedigree, folder) for pedigree in (False, True))
        if state != plain:
            sys.exit("the pedigree changed the run")
        added.append((kept + importing) / without - 1)
        print(f"{without:.2f} s without, {kept:.2f} s with, and {importing:.2f} s to import pyarrow: {added[-1]:+.1%}")
    size = (folder / "pedigree.parquet").stat().st_size
    print(f"median {statistics.median(added):+.1%}; the file has {size:,} bytes")


def follow_memory(world: str, ticks: int, folder: Path) -> None:
    simulation = ecosim.load(world, seed=1, threads=1)
    with results_in(folder, simulation):
        for _ in range(10):
            births = sum(simulation.run(ticks // 10).summary()["births"].values())
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
            print(f"tick {simulation.tick:9,}: {births:11,} births, peak memory {peak:.0f} MiB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--world", default="forage_10k")
    parser.add_argument("--ticks", type=int, default=2_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--memory", action="store_true", help="follow the peak memory of one long run instead")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if given.memory:
            follow_memory(given.world, given.ticks, Path(folder))
        else:
            compare(given.world, given.ticks, given.repeats, Path(folder))


if __name__ == "__main__":
    main()
