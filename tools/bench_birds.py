"""Measures the birds and the jointed creatures, over the seeds 1 to 10.

`flight`, `walkers` and `flyers` give the same figures on any run. `speed`, `share` and `minute` are timings, so
run them on an idle machine.
"""

import argparse
import ctypes
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable
from typing import Any

import numba
import numpy as np
from peers import python_birds

import ecosim
from ecosim.plugins.creatures import stepping

EXAMPLE = [[6, 229, 164, 32, 64, 112, 70, 171, 164], [3, 95, 18, 76, 140, 18]]
COUNTERS = 4093


def show(name: str, values: Iterable[float], form: str = ",.2f") -> float:
    values = list(values)
    middle = statistics.median(values)
    print(f"{name}: median {middle:{form}} ({min(values):{form}} to {max(values):{form}})", flush=True)
    return middle


def best_of(simulation: ecosim.Simulation) -> dict[str, Any]:
    return simulation.summary()["best"]


def alone(world: str, dna: list[Any], **creatures: Any) -> dict[str, Any]:
    overrides = {"evolve.population": 1, "evolve.founders": [dna]}
    overrides |= {f"creatures.{key}": value for key, value in creatures.items()}
    return best_of(ecosim.load(world, overrides=overrides).run(generations=1))


def flight(seeds: range) -> None:
    """How high the birds get, beside the plain loop's own classic birds."""
    print(f"the example DNA: {alone('birds_classic', EXAMPLE)['fitness']:.2f}")
    medians = {}
    for world, stops in (("birds_classic", (500, 5_000)), ("birds", (500, 5_000, 50_000))):
        runs = [ecosim.load(world, seed=seed) for seed in seeds]
        for stop in stops:
            peaks = [best_of(run.run(evaluations=stop - run.world.evaluations))["fitness"] for run in runs]
            medians[world, stop] = show(f"{world} after {stop:,}", peaks, ",.0f")
    print(f"birds over birds_classic after 500: {medians['birds', 500] / medians['birds_classic', 500]:.2f}")
    show("the plain loop after 500", (python_birds.evolve(seed, 500)["peak"] for seed in seeds), ",.0f")


def speed(seeds: range) -> None:
    """Evaluations a second, against the plain loop. They take turns, so that both meet the same load."""
    ecosim.load("birds").run(generations=2)
    ours, theirs = [], []
    for seed in seeds:
        run, plain = ecosim.load("birds", seed=seed).run().summary(), python_birds.evolve(seed, 2_000)
        ours.append(run["evaluations"] / run["seconds"])
        theirs.append(plain["evaluations"] / plain["seconds"])
    print(f"ratio: {show('birds, a second', ours, ',.0f') / show('the plain loop, a second', theirs, ',.0f'):.1f}")


def _evolve(world: str, seeds: range, **tests: dict[str, Any]) -> list[dict[str, Any]]:
    """Each seed's champion, with its fitness at half the time step and under each of the tests."""
    champions = []
    for seed in seeds:
        run = ecosim.load(world, seed=seed).run()
        best, halved = best_of(run), {"substeps": 2 * run.resolved()["creatures"]["substeps"]}
        best |= {
            name: alone(world, best["dna"], **test)["fitness"] for name, test in (tests | {"half": halved}).items()
        }
        champions.append(best | {"first": run.metrics()["best"][0]})
        print(json.dumps({"seed": seed} | champions[-1]), file=sys.stderr, flush=True)
    show("the first generation's best, m", (each["first"] for each in champions))
    show("the champion, m", (each["fitness"] for each in champions))
    show("share kept at half the time step", (each["half"] / each["fitness"] for each in champions))
    for name in tests:
        show(f"with {name.replace('_', ' ')}, m", (each[name] for each in champions))
    return champions


def walkers(seeds: range) -> None:
    """The gaits at the world's own limit."""
    champions = _evolve("walkers", seeds, motors_off={"strength": 0})
    show("body lengths", (each["body_lengths"] for each in champions))
    show("times the first generation's best", (each["fitness"] / each["first"] for each in champions))


def flyers(seeds: range) -> None:
    """The climbs at the world's own limit."""
    champions = _evolve("flyers", seeds, no_air={"air": 0}, motors_off={"strength": 0})
    still = ([[1, 1, 0, 0], [1, 1, 0, 0], each["dna"][-1]] for each in champions)
    show("with its wings held out still, m", (alone("flyers", dna)["fitness"] for dna in still))


def minute(seeds: range) -> None:
    """Wall time of the whole command, start-up included, for the first seed."""
    for world in ("walkers", "flyers"):
        ecosim.load(world).run(generations=2)
        for threads in (1, 2):
            command = [sys.executable, "-m", "ecosim", world, "--headless", "--json", f"--seed={seeds[0]}"]
            began = time.perf_counter()
            run = json.loads(subprocess.run([*command, f"--threads={threads}"], capture_output=True, check=True).stdout)
            print(f"{world}, {threads} threads: {time.perf_counter() - began:.1f} s, hash {run['state_hash']}")


def _timed_step(nanoseconds: np.ndarray) -> Any:
    """A stand-in for cpSpaceStep that calls it between two readings of the clock. Each space has its own counter."""
    step = ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_double)(int(stepping.CHIPMUNK[stepping.STEP]))
    clock = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_int64)(("clock_gettime", ctypes.CDLL(None)))
    base, monotonic = nanoseconds.ctypes.data, time.CLOCK_MONOTONIC
    as_pointer = numba.extending.intrinsic(
        lambda _, address: (
            numba.types.voidptr(address),
            lambda context, builder, signature, given: builder.inttoptr(given[0], numba.core.cgutils.voidptr_t),
        )
    )

    @numba.cfunc("void(int64, float64)")
    def timed(space: int, dt: float) -> None:
        own = base + space % COUNTERS * 64
        cells = numba.carray(as_pointer(own), 5, np.int64)
        clock(monotonic, own + 8)
        step(space, dt)
        clock(monotonic, own + 24)
        cells[0] += (cells[3] - cells[1]) * 1_000_000_000 + cells[4] - cells[2]

    return timed


def share(seeds: range) -> None:
    """The share of a run's time, on all of its threads, that is spent inside pymunk's step; over 10 generations."""
    nanoseconds = np.zeros((COUNTERS, 8), np.int64)
    timed = _timed_step(nanoseconds)
    stepping.CHIPMUNK[stepping.STEP] = timed.address
    ecosim.load("walkers").run(generations=2)
    for threads in (1, 2):
        shares = []
        for seed in seeds:
            nanoseconds[:] = 0
            seconds = ecosim.load("walkers", seed=seed, threads=threads).run(generations=10).seconds
            shares.append(nanoseconds[:, 0].sum() / 1e9 / (threads * seconds))
        show(f"inside pymunk's step, {threads} threads", shares, ".1%")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (flight, walkers, flyers, speed, share, minute)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    for name in options.parts:
        parts[name](range(1, options.seeds + 1))
