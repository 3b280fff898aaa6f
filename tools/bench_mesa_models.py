"""wolf_sheep and boids beside Mesa's own examples, over 100 steps on one thread. It needs the `bench` extra and an
idle machine.

python tools/bench_mesa_models.py [wolf_sheep | boids]...
"""

import sys

from timing import compare, ecosim, peer, rate

STEPS = 100


def bench(world: str) -> None:
    ours, theirs = [], []
    ecosim(world, "--ticks", 1)  # so that the kernels are compiled
    for turn in range(3):
        ours += [ecosim(world, "--seed", 3 * turn + seed, "--ticks", STEPS, "--threads", 1) for seed in (1, 2, 3)]
        theirs.append(peer("mesa_examples", world, turn + 1, STEPS))
    compare(f"{world} and Mesa", "ticks", rate(ours, "ticks"), rate(theirs, "ticks"))
    spans = [sorted(1e3 * run["seconds"] for run in runs) for runs in (ours, theirs)]
    print("  a run takes " + " against ".join(f"{times[0]:,.1f} to {times[-1]:,.1f} ms" for times in spans))


if __name__ == "__main__":
    for name in sys.argv[1:] or ("wolf_sheep", "boids"):
        bench(name)
