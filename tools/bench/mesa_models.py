"""wolf_sheep and boids beside the last release, and beside Mesa's examples, whose time is stepping without set-up."""

from collections.abc import Iterator

from timing import RELEASE, Figure, command, peer, rate, released, times

STEPS = 100
TIMES_MESA = {"wolf_sheep": 450, "boids": 200}


def mesa_models() -> Iterator[Figure]:
    with released() as earlier:
        for world, minimum in TIMES_MESA.items():
            ours, before, theirs = [], [], []
            for version in (None, earlier):
                command(world, "--ticks", 1, version=version)  # so that it is compiled
            for turn in range(3):
                for seed in range(3 * turn + 1, 3 * turn + 4):
                    ours.append(command(world, "--ticks", STEPS, "--threads", 1, seed=seed))
                    before.append(command(world, "--ticks", STEPS, "--threads", 1, seed=seed, version=earlier))
                theirs.append(peer("mesa_examples", world, turn + 1, STEPS))
            speed, how = rate(ours, "ticks"), f"{STEPS} steps on one thread"
            yield times(f"`{world}` against Mesa's example, {how}", speed, rate(theirs, "ticks"), "steps", minimum)
            yield times(f"`{world}` against {RELEASE}, {how}", speed, rate(before, "ticks"), "steps", minimum=1)
