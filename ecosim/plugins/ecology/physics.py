"""Overlapping bodies are pushed apart by pymunk, the heavier one less. Walls stop a push as they stop a step.

Few bodies touch anything, so a kernel finds the clusters that do, and only those are lent to a small pymunk
space, a batch at a time. The space keeps nothing from one batch to the next, which makes a tick depend on the
columns alone: there is no hidden state to save.
"""

import math
import weakref
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import Annotated, Any

import numpy as np
import pymunk

import ecosim
from ecosim import Body, Context, Query, RunError, Vector, setting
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

BATCH = 128
PER_CELL = 1.0
THREADS_FROM_BODIES = 10_000
# This bounds the memory that pools keep. A larger cluster is cut into bands, at other places in each tick.
LARGEST_CLUSTER = 4_096
# In the space, lengths are scaled so that a typical radius is 1 and none is above LARGEST_RADIUS.
LARGEST_RADIUS = 16.0
CELL = 12.0
PARKING_GAP = 3 * CELL
# Each push is rounded to a multiple of this length in the space. Builds of pymunk that fuse a multiplication with an
# addition, as Apple Silicon's does, differ from the others in the last bit, and a run would soon magnify that.
PUSH_GRID = 2.0**-16


cp: Any = pymunk.cp

# pymunk's own C functions, for the kernels. Calling them from Python would cost more than the step itself.
_FUNCTIONS = (
    *("cpCircleShapeSetRadius", "cpBodySetMass", "cpBodySetPosition"),
    *("cpSpaceStep", "cpBodyUpdatePosition", "cpBodyGetPosition"),
)
CHIPMUNK = functions(pymunk.ffi, cp, _FUNCTIONS)
SET_RADIUS, SET_MASS, SET_POSITION, STEP, UPDATE_POSITION, GET_POSITION = range(len(_FUNCTIONS))


class Pool(ecosim.Struct):
    """A pymunk space with a fixed number of bodies. They never have a velocity, so no impulse is carried over.

    It is made with pymunk's C functions, since its Python objects are slow to make, and is never freed.
    """

    chipmunk: Array = ecosim.shared(np.empty(0, np.int64))
    space: int = ecosim.shared(0)
    # For each body: its address and that of its circle; and where it was put.
    handles: Array = ecosim.shared(np.empty((0, 2), np.int64))
    places: Array = ecosim.shared(np.empty((0, 2)))

    def __init__(self, count: int) -> None:
        self.pointer = space = cp.cpSpaceNew()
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
        self.chipmunk, self.space = CHIPMUNK, int(addresses(pymunk.ffi, [space])[0])
        self.handles, self.places = np.array(handles), np.empty((count, 2))


# Pools remember nothing and are slow to make, so all simulations share those not in use, by size.
_IDLE: defaultdict[int, list[Pool]] = defaultdict(list)
# A replay saves the variables of a mod, as which a copy of this file may serve. These hold addresses in this process.
transient = ("_IDLE", "CHIPMUNK")


def _borrow(size: int, iterations: int) -> Pool:
    try:
        pool = _IDLE[size].pop()
    except IndexError:
        pool = Pool(size)
    cp.cpSpaceSetIterations(pool.pointer, iterations)
    return pool


def _give_back(pools: Iterable[Pool]) -> None:
    for pool in pools:
        _IDLE[len(pool.places)].append(pool)


class Crowd(ecosim.Struct):
    """The bodies of every prefab side by side, and the batches of those that overlap."""

    is_scratch = True
    ids: Array = ecosim.shared(np.empty(0, np.int64))
    position: Array = ecosim.shared(np.empty((0, 2)))
    radius: Array = ecosim.shared(np.empty(0))
    mass: Array = ecosim.shared(np.empty(0))
    # The overlapping bodies, and where each batch of them begins.
    members: Array = ecosim.shared(np.empty(0, np.int64))
    bounds: Array = ecosim.shared(np.empty(0, np.int64))
    key: int = ecosim.shared(0)
    dominance: int = ecosim.shared(1)
    has_threads: bool = ecosim.shared(False)
    # The pools that it has borrowed, for as long as it lasts.
    pools: tuple[Pool, ...] = ecosim.shared([Pool])

    def __init__(self, world: ecosim.World, iterations: int, dominance: int) -> None:
        self.world, self.iterations, self.dominance = world, iterations, dominance
        self.has_threads = world.threads > 1
        self._borrowed: list[Pool] = []
        weakref.finalize(self, _give_back, self._borrowed)

    @ecosim.in_python
    def make_room(self, count: int) -> None:
        self.ids, self.members, self.bounds = np.empty((3, 2 * count + 1), np.int64)
        self.position, (self.radius, self.mass) = np.empty((2 * count + 1, 2)), np.empty((2, 2 * count + 1))

    def pool_size(self, batch: int) -> int:
        """It can change the order of the contacts, so it depends on nothing but the batch."""
        bodies, grain = int(self.bounds[batch + 1] - self.bounds[batch]), 8
        while 4 * grain <= bodies:
            grain *= 2
        return -(-bodies // grain) * grain

    def pool_for(self, batch: int) -> Pool:
        size = self.pool_size(batch)
        for pool in self.pools:
            if len(pool.places) == size:
                return pool
        self._add_pool(size)
        return self.pools[-1]

    @ecosim.in_python
    def _add_pool(self, size: int) -> None:
        self._borrowed.append(_borrow(size, self.iterations))
        self.pools = tuple(self._borrowed)

    @ecosim.in_python
    def push_on_threads(self, count: int) -> int:
        """Do for a large crowd what `push_apart` does for a small one. Return how many bodies overlap."""
        world, radius = self.world, self.radius[:count]
        grid, flags = build_grid(self.position[:count], PER_CELL), np.empty(count, bool)
        world.parallel(flag_crowded, count, grid, radius, flags)
        batches = cut_clusters(self, grid, radius, flags)
        # No body is in two batches, so each thread takes the next one whenever it is free.
        solve = partial(self._solve, iter(range(batches)), world.walls)
        world.parallel(lambda *_: solve(), batches, least=1)
        return int(self.bounds[batches])

    def _solve(self, batches: Iterable[int], walls: Walls) -> None:
        for batch in batches:
            pool = _borrow(self.pool_size(batch), self.iterations)
            solve_batch(self, batch, pool, walls, *map(float, self.world.size))
            _give_back([pool])


@kernel
def cut_clusters(crowd: Crowd, grid: Grid, radius: Array, flags: Array) -> int:
    """Write the crowd's members and bounds, and count its batches."""
    members, bounds = touching_bodies(grid, radius, flags, BATCH)
    for place in range(len(members)):
        crowd.members[place] = members[place]
    crowd.bounds[0], batches = 0, 0
    for index in range(1, len(bounds)):
        if bounds[index] - bounds[index - 1] > LARGEST_CLUSTER:
            first = bounds[index - 1] + 1 + int(uniform(crowd.key, 0, index) * LARGEST_CLUSTER)
            for cut in range(first, bounds[index], LARGEST_CLUSTER):
                crowd.bounds[batches + 1], batches = cut, batches + 1
        crowd.bounds[batches + 1], batches = bounds[index], batches + 1
    return batches


@subroutine
def _lend_bodies(crowd: Crowd, members: Array, pool: Pool) -> float:
    """Make a pool's bodies stand for the members, and park the rest. Return the scale of lengths in the space."""
    position, radius, mass = crowd.position, crowd.radius, crowd.mass
    chipmunk, handles, places = pool.chipmunk, pool.handles, pool.places
    total = largest = heaviest = 0.0
    for row in members:
        afield = abs(position[row, 0]) + abs(position[row, 1]) < 1e5
        # Chipmunk would abort the whole process.
        if not (afield and 0 <= radius[row] < 1e100 and 1e-100 < mass[row] < 1e100):
            raise RunError("a body is off the field, or has a negative radius or no mass")
        total, largest, heaviest = total + radius[row], max(largest, radius[row]), max(heaviest, mass[row])
    scale = 1 / max(total / len(members), largest / LARGEST_RADIUS, 1e-4)
    for slot, row in enumerate(members):
        # Without the nudge, bodies on one point would always part along the x axis, the one listed first leftwards.
        for axis in range(2):
            places[slot, axis] = position[row, axis] * scale + 1e-6 * (uniform(crowd.key, crowd.ids[row], axis) - 0.5)
        # Only ratios matter, and the plain power could overflow. A whole power is made of multiplications.
        weight = max(mass[row] * (mass[row] / heaviest) ** (crowd.dominance - 1), 1e-200)
        pair_to_c(chipmunk[SET_POSITION], handles[slot, 0], places[slot, 0], places[slot, 1])
        call_c(chipmunk[SET_MASS], handles[slot, 0], weight)
        call_c(chipmunk[SET_RADIUS], handles[slot, 1], radius[row] * scale)
    for slot in range(len(members), len(places)):
        pair_to_c(chipmunk[SET_POSITION], handles[slot, 0], -(slot + 0.5) * PARKING_GAP, -1.5 * PARKING_GAP)
        call_c(chipmunk[SET_RADIUS], handles[slot, 1], 0.0)
    return scale


@in_place
def solve_batch(crowd: Crowd, batch: int, pool: Pool, walls: Walls, width: float, height: float) -> None:
    members, chipmunk = crowd.members[crowd.bounds[batch] : crowd.bounds[batch + 1]], pool.chipmunk
    scale = _lend_bodies(crowd, members, pool)
    call_c(chipmunk[STEP], pool.space, 1.0)
    for slot, row in enumerate(members):
        # Chipmunk would keep the push to itself until the next step.
        call_c(chipmunk[UPDATE_POSITION], pool.handles[slot, 0], 1.0)
        pushed_x, pushed_y = pair_from_c(chipmunk[GET_POSITION], pool.handles[slot, 0])
        dx = np.rint((pushed_x - pool.places[slot, 0]) / PUSH_GRID) * PUSH_GRID / scale
        dy = np.rint((pushed_y - pool.places[slot, 1]) / PUSH_GRID) * PUSH_GRID / scale
        x, y = crowd.position[row, 0], crowd.position[row, 1]
        crowd.position[row, 0], crowd.position[row, 1] = slide(walls, width, height, x, y, dx, dy, crowd.radius[row])


@ecosim.system
def push_apart(bodies: Query[Body], ctx: Context, crowd: Crowd) -> None:
    count = len(bodies)
    if count >= len(crowd.ids):
        crowd.make_room(count)
    ids, position, radius, mass = crowd.ids, crowd.position, crowd.radius, crowd.mass
    # A pile is taken apart in the order of these arrays, so the list begins at a random body to favour none.
    row = ctx.integer(max(count, 1))
    for body in bodies:
        ids[row], radius[row], mass[row] = body.id, body.radius, body.mass
        position[row, 0], position[row, 1] = body.position
        row = row + 1 if row + 1 < count else 0
    crowd.key = ctx.key
    if crowd.has_threads and count >= THREADS_FROM_BODIES:
        overlapping = crowd.push_on_threads(count)
    else:
        grid, flags = build_grid(position[:count], PER_CELL), np.empty(count, np.bool_)
        flag_crowded(0, count, grid, radius, flags)
        batches = cut_clusters(crowd, grid, radius, flags)
        for batch in range(batches):
            solve_batch(crowd, batch, crowd.pool_for(batch), ctx.walls, ctx.size.x, ctx.size.y)
        overlapping = crowd.bounds[batches]
    for moved in crowd.members[:overlapping]:
        bodies[ids[moved]].position = Vector(position[moved, 0], position[moved, 1])


def plugin(
    app: ecosim.App,
    iterations: Annotated[int, setting("Passes of the solver; more make a crowd firmer", min=1, max=1000)] = 5,
    dominance: Annotated[
        int, setting("A push is shared by mass to this power; at 100 the heavier hardly yields", min=1, max=100)
    ] = 1,
) -> None:
    app.add_system(push_apart.bind(crowd=Crowd(app.world, iterations, dominance)), phase="collide")
