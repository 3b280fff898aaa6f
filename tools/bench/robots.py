"""Robots beside neat-python, which drives the same compiled robot."""

import statistics
import time
from collections.abc import Iterator

from timing import Figure, Result, peer, rate, times

import ecosim

SEEDS = range(1, 6)
MAX_SECONDS = 30


def _until_arrival(seed: int) -> Result:
    """CPU seconds on one thread, without loading, as for the peer."""
    simulation = ecosim.load("robots", seed=seed, threads=1, overrides={"evolve.stop_on_arrival": True})
    began = time.process_time()
    summary = simulation.run(evaluations=400_000).summary()
    return summary | {"seconds": time.process_time() - began, "arrived": summary["best"]["reached"]}


def _medians(results: list[Result]) -> tuple[float, str]:
    """A run that gave up counts with the time that it had taken by then."""
    seconds, evaluations = (statistics.median(each[key] for each in results) for key in ("seconds", "evaluations"))
    arrived = sum(each["arrived"] for each in results)
    return seconds, f"{seconds:.2f} s and {evaluations:,} evaluations ({arrived} of {len(results)} arrived)"


def neat_python() -> Iterator[Figure]:
    _until_arrival(0)  # so that the kernels are loaded
    ours, theirs = [], []
    for seed in SEEDS:
        ours.append(_until_arrival(seed))
        theirs.append(peer("neat_robots", "--seed", seed, "--seconds", MAX_SECONDS))
    unit = "evaluations"
    what = "`robots` against neat-python with the same compiled robot, on one thread"
    yield times(what, rate(ours, unit), rate(theirs, unit), unit, minimum=10)
    (seconds, details), (their_seconds, their_details) = _medians(ours), _medians(theirs)
    details = f"{details} against {their_details}; medians of CPU time"
    yield Figure("The same: the time until a robot arrives", their_seconds / seconds, "{:.0f}x", details=details)
