"""Overlapping bodies are pushed apart by pymunk, the heavier one less. Walls stop a push as they stop a step.

Few bodies touch anything, so a kernel finds the clusters that do, and only those are lent to a small pymunk
space, a batch at a time. The space keeps nothing from one batch to the next, which makes a tick depend on the
columns alone: there is no hidden state to save.
"""

import math
from collections import defaultdict
from typing import Annotated, Any

import numpy as np
import pymunk

import ecosim
from ecosim import Body, setting
from ecosim.kernels import (
    Array,
    Grid,
    Walls,
    addresses,
    build_grid,
    call_c,
    flag_crowded,
    functions,
    in_place,
    kernel,
    pair_from_c,
    pair_to_c,
    slide,
    subroutine,
    touching_bodies,
    uniform,
)

BATCH = 512
PER_CELL = 0.5
ROWS_PER_THREAD = 5_000
# This bounds the memory that pools keep. A larger cluster is cut into bands, at other places in each tick.
LARGEST_CLUSTER = 4_096
# In the space, lengths are scaled so that a typical radius is 1 and none is above LARGEST_RADIUS.
LARGEST_RADIUS = 16.0
CELL = 12.0
PARKING_GAP = 3 * CELL

# The key, ids, position, radius, mass, dominance, walls, width and height.
Bodies = tuple[int, Array, Array, Array, Array, int, Walls, float, float]


cp: Any = pymunk.cp

# pymunk's own C functions, for the kernels. Calling them from Python would cost more than the step itself.
_FUNCTIONS = (
    *("cpCircleShapeSetRadius", "cpBodySetMass", "cpBodySetPosition"),
    *("cpSpaceStep", "cpBodyUpdatePosition", "cpBodyGetPosition"),
)
CHIPMUNK = functions(pymunk.ffi, cp, _FUNCTIONS)
SET_RADIUS, SET_MASS, SET_POSITION, STEP, UPDATE_POSITION, GET_POSITION = range(len(_FUNCTIONS))


@subroutine
def _lend_bodies(
    members: Array,
    key: int,
    ids: Array,
    position: Array,
    radius: Array,
    mass: Array,
    dominance: int,
    chipmunk: Array,
    handles: Array,
    places: Array,
) -> float:
    """Make a pool's bodies stand for the members, and park the rest. Return the scale of lengths in the space.

    It is 0 if some body is unfit to be simulated, since Chipmunk would abort the whole process.
    """
    total = largest = heaviest = 0.0
    for row in members:
        afield = abs(position[row, 0]) + abs(position[row, 1]) < 1e5
        if not (afield and 0 <= radius[row] < 1e100 and 1e-100 < mass[row] < 1e100):
            return 0.0
        total, largest, heaviest = total + radius[row], max(largest, radius[row]), max(heaviest, mass[row])
    scale = 1 / max(total / len(members), largest / LARGEST_RADIUS, 1e-4)
    for slot, row in enumerate(members):
        # Without the nudge, bodies on one point would always part along the x axis, the one listed first leftwards.
        for axis in range(2):
            places[slot, axis] = position[row, axis] * scale + 1e-6 * (uniform(key, ids[row], axis) - 0.5)
        # Only ratios matter, and the plain power could overflow. A whole power is made of multiplications.
        weight = max(mass[row] * (mass[row] / heaviest) ** (dominance - 1), 1e-200)
        pair_to_c(chipmunk[SET_POSITION], handles[slot, 0], places[slot, 0], places[slot, 1])
        call_c(chipmunk[SET_MASS], handles[slot, 0], weight)
        call_c(chipmunk[SET_RADIUS], handles[slot, 1], radius[row] * scale)
    for slot in range(len(members), len(places)):
        pair_to_c(chipmunk[SET_POSITION], handles[slot, 0], -(slot + 0.5) * PARKING_GAP, -1.5 * PARKING_GAP)
        call_c(chipmunk[SET_RADIUS], handles[slot, 1], 0.0)
    return scale


@in_place
def push_apart(
    touching: Array,
    start: int,
    stop: int,
    key: int,
    ids: Array,
    position: Array,
    radius: Array,
    mass: Array,
    dominance: int,
    walls: Walls,
    width: float,
    height: float,
    chipmunk: Array,
    space: int,
    handles: Array,
    places: Array,
) -> bool:
    """Solve one batch in a pool's space. Return whether its bodies were fit for that."""
    members = touching[start:stop]
    scale = _lend_bodies(members, key, ids, position, radius, mass, dominance, chipmunk, handles, places)
    if not scale:
        return False
    call_c(chipmunk[STEP], space, 1.0)
    for slot, row in enumerate(members):
        # Chipmunk would keep the push to itself until the next step.
        call_c(chipmunk[UPDATE_POSITION], handles[slot, 0], 1.0)
        pushed_x, pushed_y = pair_from_c(chipmunk[GET_POSITION], handles[slot, 0])
        dx, dy = (pushed_x - places[slot, 0]) / scale, (pushed_y - places[slot, 1]) / scale
        x, y = position[row, 0], position[row, 1]
        position[row, 0], position[row, 1] = slide(walls, width, height, x, y, dx, dy, radius[row])
    return True


class Pool:
    """A pymunk space with a fixed number of bodies. They never have a velocity, so no impulse is carried over.

    It is made with pymunk's C functions, since its Python objects are slow to make, and is never freed.
    """

    def __init__(self, count: int) -> None:
        self.space = space = cp.cpSpaceNew()
        cp.cpSpaceUseSpatialHash(space, CELL, 2 * count)
        cp.cpSpaceSetCollisionSlop(space, 0.0)
        cp.cpSpaceSetCollisionBias(space, 0.0)  # no overlap remains after a step
        cp.cpSpaceSetCollisionPersistence(space, 1)
        handles = []
        for slot in range(count):
            body = cp.cpSpaceAddBody(space, cp.cpBodyNew(1.0, math.inf))
            cp.cpBodySetPosition(body, (slot * PARKING_GAP, 0))
            circle = cp.cpSpaceAddShape(space, cp.cpCircleShapeNew(body, 1.0, (0, 0)))
            handles.append(addresses(pymunk.ffi, (body, circle)))
        self.iterations = 0
        self.parts = CHIPMUNK, int(addresses(pymunk.ffi, [space])[0]), np.array(handles), np.empty((count, 2))


# Pools remember nothing and are slow to make, so all simulations share those not in use, by size.
_IDLE: defaultdict[int, list[Pool]] = defaultdict(list)
# A replay saves the variables of a mod, as which a copy of this file may serve. These hold addresses in this process.
transient = ("_IDLE", "CHIPMUNK")


@kernel
def cut_clusters(grid: Grid, radius: Array, flags: Array, key: int) -> tuple[Array, Array]:
    """The rows of the bodies that overlap, and the bounds of their batches."""
    members, bounds = touching_bodies(grid, radius, flags, BATCH)
    cuts, count = np.zeros(2 * len(bounds) + len(members) // LARGEST_CLUSTER, np.int64), 1
    for index in range(1, len(bounds)):
        if bounds[index] - bounds[index - 1] > LARGEST_CLUSTER:
            first = bounds[index - 1] + 1 + int(uniform(key, 0, index) * LARGEST_CLUSTER)
            for cut in range(first, bounds[index], LARGEST_CLUSTER):
                cuts[count], count = cut, count + 1
        cuts[count], count = bounds[index], count + 1
    return members, cuts[:count]


@kernel
def clusters(position: Array, radius: Array, key: int) -> tuple[Array, Array]:
    grid, flags = build_grid(position, PER_CELL), np.empty(len(radius), np.bool_)
    flag_crowded(0, len(radius), grid, radius, flags)
    return cut_clusters(grid, radius, flags, key)


class Pushing(ecosim.System):
    # Chipmunk aborts the process at a bad value, so these come from the checked settings and never from a replay.
    transient = ("iterations", "dominance")

    def __init__(self, iterations: int, dominance: int) -> None:
        self.iterations = iterations
        self.dominance = dominance

    def process(self, dt: float) -> None:
        bodies = self.columns(Body)
        if len(bodies) == 1:
            self.push(bodies[0].ids, bodies[0].position, bodies[0].radius, bodies[0].mass)
        elif bodies:
            columns = zip(*((body.ids, body.position, body.radius, body.mass) for body in bodies), strict=True)
            ids, position, radius, mass = map(np.concatenate, columns)
            self.push(ids, position, radius, mass)
            for body in bodies:
                body.position, position = position[: len(body.ids)], position[len(body.ids) :]

    def push(self, ids: Array, position: Array, radius: Array, mass: Array) -> None:
        world = self.world
        key = world.key
        if len(ids) < 2 * ROWS_PER_THREAD:
            touching, bounds = clusters(position, radius, key)
        else:
            grid, flags = build_grid(position, PER_CELL), np.empty(len(ids), bool)
            world.parallel(flag_crowded, len(ids), grid, radius, flags, least=ROWS_PER_THREAD)
            touching, bounds = cut_clusters(grid, radius, flags, key)
        bodies = key, ids, position, radius, mass, self.dominance, world.walls, *world.size
        world.parallel(self.solve, len(bounds) - 1, bounds.tolist(), touching, bodies, least=1)

    def solve(self, first: int, last: int, bounds: list[int], touching: Array, bodies: Bodies) -> None:
        """Push apart some of the batches. No body is in two, so threads can share them out."""
        for batch in range(first, last):
            start, stop = bounds[batch], bounds[batch + 1]
            # The pool's size can change the order of the contacts, so it depends on nothing but the batch's.
            grain = 1 << max((stop - start).bit_length() - 2, 3)
            idle = _IDLE[size := -((start - stop) // grain) * grain]
            try:
                pool = idle.pop()
            except IndexError:
                pool = Pool(size)
            if pool.iterations != self.iterations:
                cp.cpSpaceSetIterations(pool.space, self.iterations)
                pool.iterations = self.iterations
            fit = push_apart(touching, start, stop, *bodies, *pool.parts)
            idle.append(pool)
            if not fit:
                raise ecosim.RunError("a body is off the field, or has a negative radius or no mass")


def plugin(
    app: ecosim.App,
    iterations: Annotated[int, setting("Passes of the solver; more make a crowd firmer", min=1, max=1000)] = 5,
    dominance: Annotated[
        int, setting("A push is shared by mass to this power; at 100 the heavier hardly yields", min=1, max=100)
    ] = 1,
) -> None:
    app.add_system(Pushing(iterations, dominance), phase="collide", reseed=False)
