"""Checks that runs are the same with pymunk built with and without fused multiply-add.

    python -m tools.checks.fused_arithmetic [WORLD ...] [--seeds 1] [--ticks 20000] [--builds FOLDER]

pymunk's wheel for Apple Silicon fuses a multiplication with an addition, which changes the last bit of some pushes.
This builds pymunk both ways, runs each world with both, and compares the hashes and the pushes before rounding.
A difference d crosses a boundary of a grid g with probability d / g, so the sum of those is a run's risk of diverging.
Finer grids are crossed often enough to check that estimate by counting.

It needs clang and uv, and an x86-64 processor that has these instructions. It exits with 1 if a pair of runs differs.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import numpy as np

import ecosim
from ecosim.kernels import kernel, pair_from_c
from ecosim.plugins.ecology import physics
from ecosim.plugins.ecology.physics import GET_POSITION

FLAGS = {"fused": "-mfma -ffp-contract=on", "plain": "-ffp-contract=off"}
FINER_GRIDS = (32, 40)


def build(folder: Path, flags: str) -> None:
    if not (folder / "pymunk").exists():
        command = ["uv", "pip", "install", "-q", "--no-cache", "--no-deps", "--no-binary", "pymunk"]
        command += ["--python", sys.executable, "--target", str(folder), f"pymunk=={version('pymunk')}"]
        compiler = {"CC": "clang", "LDSHARED": "clang -shared", "CFLAGS": f"-O2 -DNDEBUG {flags}"}
        subprocess.run(command, env=os.environ | compiler, check=True)


@kernel
def unrounded_pushes(count, chipmunk, handles, places):
    pushes = np.empty((count, 2))
    for slot in range(count):
        x, y = pair_from_c(chipmunk[GET_POSITION], handles[slot, 0])
        pushes[slot, 0], pushes[slot, 1] = x - places[slot, 0], y - places[slot, 1]
    return pushes


def run(world: str, seed: int, ticks: int, file: Path) -> None:
    """Save a run's last hash, and every push as pymunk gave it."""
    pushes, make_crowd = [np.empty((0, 2))], physics.BodyBuffer.__init__

    def make_threaded_crowd(crowd, *arguments):
        make_crowd(crowd, *arguments)
        crowd.has_threads = True

    def solve_and_keep(crowd, batches, walls):
        for batch in batches:
            pool, count = crowd.space_for(batch), crowd.bounds[batch + 1] - crowd.bounds[batch]
            physics.solve_batch(crowd, batch, pool, walls, *map(float, crowd.world.size))
            pushes.append(unrounded_pushes(count, pool.chipmunk, pool.handles, pool.places))

    # Only a large crowd with threads has its batches solved from Python, where the pushes can be read. Every crowd is
    # sent that way here, which gives the same run. With one thread, the batches come in order.
    physics.THREADS_FROM_BODIES = 0
    physics.BodyBuffer.__init__, physics.BodyBuffer._solve = make_threaded_crowd, solve_and_keep
    simulation = ecosim.load(world, seed=seed, threads=1).run(ticks)
    np.savez(file, hash=simulation.state_hash(), tick=simulation.tick, pushes=np.concatenate(pushes).ravel())


def run_with(build_folder: Path, world: str, seed: int, ticks: int) -> dict[str, np.ndarray]:
    """`run`, in a process that imports that build of pymunk."""
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "run.npz")
        code = f"import tools.checks.fused_arithmetic as check; check.run({world!r}, {seed}, {ticks}, {str(file)!r})"
        path = os.pathsep.join([str(build_folder), *sys.path])
        subprocess.run([sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": path}, check=True)
        with np.load(file) as saved:
            return dict(saved)


def compare(builds: Path, world: str, seed: int, ticks: int) -> bool:
    fused, plain = (run_with(builds / name, world, seed, ticks) for name in FLAGS)
    heading = f"{world}, seed {seed}, tick {plain['tick']}"
    if fused["hash"] != plain["hash"]:
        print(f"{heading}: DIFFERENT, {fused['hash']} and {plain['hash']}", flush=True)
        return False
    differences = np.abs(fused["pushes"] - plain["pushes"])
    if not differences.any():
        print(f"{heading}: no push differs before rounding, so this shows nothing", flush=True)
        return False
    print(f"{heading}: the same, {plain['hash']}")
    print(
        f"  {np.count_nonzero(differences):,} of {len(differences):,} numbers differ, by up to {differences.max():.1e}"
    )
    print(f"  risk of diverging: {differences.sum() / physics.PUSH_GRID:.1e}")
    for bits in FINER_GRIDS:
        crossed = np.count_nonzero(np.rint(fused["pushes"] * 2.0**bits) != np.rint(plain["pushes"] * 2.0**bits))
        print(
            f"  crossings of a grid of 2^-{bits}: {crossed}, of {differences.sum() * 2.0**bits:.3g} expected",
            flush=True,
        )
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("worlds", nargs="*", default=["forage", "predators"])
    parser.add_argument("--seeds", type=int, default=1, help="how many seeds, counting from 1")
    parser.add_argument("--ticks", type=int, default=20_000)
    parser.add_argument("--builds", type=Path, help="a folder that keeps the two builds for the next time")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        builds = (options.builds or Path(scratch)).absolute()
        for name, flags in FLAGS.items():
            build(builds / name, flags)
        seeds = range(1, options.seeds + 1)
        same = [compare(builds, world, seed, options.ticks) for world in options.worlds for seed in seeds]
    return 0 if all(same) else 1


if __name__ == "__main__":
    raise SystemExit(main())
