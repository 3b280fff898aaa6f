"""Dots beside a plain Python loop and DEAP."""

import math
import statistics
import time
from collections.abc import Iterator

from timing import Figure, command, peer, rate, times

import ecosim

SEEDS = range(1, 12)
# The longest way that the DEAP program's genomes can hold. The shortest on this course takes 131 steps.
MAX_STEPS = 400


def _time_to_arrive(seed: int) -> tuple[float, int]:
    """CPU seconds on one thread, loading included, and evaluations until a dot arrives within MAX_STEPS."""
    began = time.process_time()
    simulation = ecosim.load("dots", seed=seed, threads=1)
    while not simulation.run(generations=1).sample()["steps"] <= MAX_STEPS:
        if simulation.limit.is_reached(simulation.world):
            return math.inf, simulation.world.evaluations
    return time.process_time() - began, simulation.world.evaluations


def deap() -> Iterator[Figure]:
    """The two search in different ways, so their evaluations a second say nothing. The time to one result does."""
    _time_to_arrive(0)  # so that the kernels are loaded
    ours, theirs = [], []
    for seed in SEEDS:
        ours.append(_time_to_arrive(seed))
        result = peer("deap_dots", "--seed", seed, "--steps", MAX_STEPS)
        theirs.append((result["seconds"] if result["best_steps"] else math.inf, result["evaluations"]))
    (seconds, evaluations), (their_seconds, their_evaluations) = (
        map(statistics.median, zip(*results, strict=True)) for results in (ours, theirs)
    )
    details = (
        f"{1000 * seconds:,.0f} against {1000 * their_seconds:,.0f} ms of CPU time, "
        f"and {evaluations:,} against {their_evaluations:,} evaluations; medians of {len(SEEDS)} seeds"
    )
    what = f"`dots` against DEAP with a compiled fitness: the time to find a way of at most {MAX_STEPS} steps"
    yield Figure(what, their_seconds / seconds, "{:.1f}x", minimum=5, details=details)


def dots() -> Iterator[Figure]:
    ours, theirs = [], []
    for seed in (1, 2, 3):
        result = command("dots_classic", "--generations", 5, seed=seed)
        ours.append(result | {"steps": result["organism_ticks"]})
        theirs.append(peer("python_dots", "--seed", seed, "--generations", 5))
    yield times("`dots_classic` against a plain Python loop", rate(ours, "steps"), rate(theirs, "steps"), "steps", 30)
    for world in ("dots_classic", "dots"):
        crowd = command(world, "--generations", 3, "--set", "evolve.population=100000")
        what = f"`{world}` with 100,000 dots, 3 generations"
        yield Figure(what, crowd["seconds"], "{:.1f} s", details=f"{crowd['peak']:,.0f} MB")
