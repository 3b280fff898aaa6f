"""wolf_sheep and boids beside Mesa's own examples, whose time is their stepping without set-up."""

from collections.abc import Iterator

from timing import Figure, command, peer, rate, times

STEPS = 100


def mesa_models() -> Iterator[Figure]:
    for world in ("wolf_sheep", "boids"):
        ours, theirs = [], []
        command(world, "--ticks", 1)  # so that the kernels are compiled
        for turn in range(3):
            ours += [command(world, "--ticks", STEPS, "--threads", 1, seed=3 * turn + seed) for seed in (1, 2, 3)]
            theirs.append(peer("mesa_examples", world, turn + 1, STEPS))
        what = f"`{world}` against Mesa's example, {STEPS} steps on one thread"
        yield times(what, rate(ours, "ticks"), rate(theirs, "ticks"), "steps", least=200)
