"""What recording costs, and how quickly a long replay opens, seeks and resumes.

python tools/bench_replay.py [cost] [long] [--repeats N]

Each figure is from a process of its own. Runs with and without --record take turns, and the best of each counts.
It exits with 1 if a target is missed.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import ecosim

CASES = [("forage", 300), ("forage", 5_000), ("forage_10k", 200), ("forage_10k", 1_200)]
MOST_ADDED, MOST_BYTES, MOST_SEEK, MOST_GROWTH = 0.25, 3.0, 0.1, 1.1
LONG = 100_000


def run(world: str, ticks: int, *options: object) -> dict:
    """The summary, with the process's peak memory in MB."""
    command = [sys.executable, "-m", "ecosim", world, "--headless", "--json", "--seed", 1, "--ticks", ticks, *options]
    with subprocess.Popen([*map(str, command)], stdout=subprocess.PIPE) as process:
        summary = json.load(process.stdout)
        return summary | {"memory": os.wait4(process.pid, 0)[2].ru_maxrss / 1024}


def cost(file: Path, repeats: int) -> bool:
    print("| World | Ticks | Threads | Plain, s | Recorded, s | Added | Bytes an organism-tick |\n" + "|---" * 7 + "|")
    met = True
    for world, ticks in CASES:
        for threads in ([], ["--threads", 1]):
            plain, recorded = [], []
            for _ in range(repeats):
                plain.append(run(world, ticks, *threads))
                file.unlink(missing_ok=True)
                recorded.append(run(world, ticks, *threads, "--record", file))
            without, with_it = (min(each["seconds"] for each in runs) for runs in (plain, recorded))
            added, size = with_it / without - 1, file.stat().st_size / recorded[-1]["organism_ticks"]
            met &= added <= MOST_ADDED and size <= MOST_BYTES
            figures = f"{without:.4f} | {with_it:.4f} | {added:.0%} | {size:.2f}"
            print(f"| {world} | {ticks:,} | {1 if threads else 'default'} | {figures} |", flush=True)
    return met


def bytes_read() -> int:
    return int(Path("/proc/self/io").read_text().split()[1])


def long(file: Path, _: int) -> bool:
    short, whole = (run("forage", ticks, "--record", file, "--force") for ticks in (LONG // 5, LONG))
    size = file.stat().st_size
    print(f"forage, {whole['ticks']:,} ticks: {size / 1e6:.1f} MB, {size / whole['organism_ticks']:.2f} bytes each")
    print(f"peak memory: {short['memory']:.0f} MB for {short['ticks']:,} ticks, and {whole['memory']:.0f} MB for all")
    ecosim.resume(file, 1)  # loads the kernels
    before, began, seeks, resumes = bytes_read(), time.perf_counter(), [], []
    with ecosim.open_replay(file) as replay:
        print(f"opening: {(time.perf_counter() - began) * 1e3:.0f} ms, {(read := bytes_read() - before):,} bytes read")
        for tick in random.Random(1).sample(range(LONG + 1), 300):
            began = time.perf_counter()
            replay.seek(tick)
            replay.frame()
            replay.metrics()
            seeks.append(time.perf_counter() - began)
    print(f"seeking, with charts: {sum(seeks) / len(seeks) * 1e3:.1f} ms on average, {max(seeks) * 1e3:.1f} ms at most")
    for tick in random.Random(2).sample(range(LONG + 1), 10):
        began = time.perf_counter()
        ecosim.resume(file, tick)
        resumes.append(time.perf_counter() - began)
    print(f"resuming: {max(resumes):.2f} s at most")
    flat = whole["memory"] < MOST_GROWTH * short["memory"]
    return whole["ticks"] == LONG and flat and max(seeks) < MOST_SEEK and read < size / 10


def main() -> int:
    parts = {"cost": cost, "long": long}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=[*parts], help="cost, long or both")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        met = [parts[name](Path(folder, "run.ecosim"), arguments.repeats) for name in arguments.parts]
    print("Every target is met." if all(met) else "A target is missed.")
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
