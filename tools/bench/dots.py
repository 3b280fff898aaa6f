"""Dots beside a plain Python loop and DEAP."""

from collections.abc import Iterator

from timing import Figure, command, peer, rate, times


def dots() -> Iterator[Figure]:
    for world, other, title, unit, limit, least in (
        ("dots_classic", "python_dots", "a plain Python loop", "steps", ("--generations", 5), 30),
        ("dots", "deap_dots", "DEAP with a compiled fitness", "evaluations", ("--evaluations", 50_000), 5),
    ):
        ours, theirs = [], []
        for seed in (1, 2, 3):
            result = command(world, *limit, seed=seed)
            ours.append(result | {"steps": result["organism_ticks"]})
            theirs.append(peer(other, "--seed", seed, *limit))
        yield times(f"`{world}` against {title}", rate(ours, unit), rate(theirs, unit), unit, least)
    for world in ("dots_classic", "dots"):
        crowd = command(world, "--generations", 3, "--set", "evolve.population=100000")
        what = f"`{world}` with 100,000 dots, 3 generations"
        yield Figure(what, crowd["seconds"], "{:.1f} s", behind=f"{crowd['peak']:,.0f} MB")
