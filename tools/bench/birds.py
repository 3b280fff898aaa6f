"""Birds beside a plain Python loop, and where the time of jointed creatures goes."""

import ctypes
import statistics
import time
from collections.abc import Iterator
from typing import Any

import numba
import numpy as np
from timing import Figure, command, peer, rate, times

import ecosim
from ecosim.plugins.creatures import stepping

COUNTERS = 4093


def birds() -> Iterator[Figure]:
    ours, theirs = [], []
    for seed in (1, 2, 3):
        ours.append(command("birds", seed=seed))
        theirs.append(peer("python_birds", "--seed", seed, "--evaluations", 2_000))
    unit = "evaluations"
    yield times("`birds` against a plain Python loop", rate(ours, unit), rate(theirs, unit), unit, minimum=30)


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


def _share_in_step(nanoseconds: np.ndarray, seed: int) -> float:
    nanoseconds[:] = 0
    walking = ecosim.load("walkers", seed=seed).run(generations=10)
    return nanoseconds[:, 0].sum() / 1e9 / (walking.world.threads * walking.seconds)


def creatures() -> Iterator[Figure]:
    for world in ("walkers", "flyers"):
        yield Figure(f"`{world}`: the whole command", command(world)["wall"], "{:.0f} s", maximum=60)
    nanoseconds = np.zeros((COUNTERS, 8), np.int64)
    timed, usual = _timed_step(nanoseconds), stepping.CHIPMUNK[stepping.STEP]
    stepping.CHIPMUNK[stepping.STEP] = timed.address
    share = statistics.median(_share_in_step(nanoseconds, seed) for seed in (1, 2, 3))
    stepping.CHIPMUNK[stepping.STEP] = usual
    yield Figure("`walkers`: time inside pymunk's step, on all threads", share, "{:.0%}", minimum=0.7)
