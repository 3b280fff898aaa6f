"""Collisions between organisms: overlapping bodies push each other apart, and the heavier one moves less. Walls stop a
push as they stop a step.

Few bodies touch anything. So a kernel finds the clusters that do, and only those are copied into a small pymunk space,
a batch at a time. The space keeps nothing from one batch to the next, so a tick depends on the columns alone and there
is no hidden state to save.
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
    build_grid,
    call_c,
    flag_crowded,
    function_addresses,
    kernel,
    no_allocation,
    pair_from_c,
    pair_to_c,
    pointer_addresses,
    slide,
    subroutine,
    touching_bodies,
    uniform,
)

# Small clusters are gathered into batches of about this many bodies.
BATCH_SIZE = 128
BODIES_PER_CELL = 1.0
THREADS_FROM_BODIES = 10_000
# This bounds the memory of the pooled spaces. A larger cluster is cut into bands, at other places in each tick.
MAX_CLUSTER_SIZE = 4_096
# In the space, lengths are scaled so that a typical radius is 1 and none is above MAX_RADIUS.
MAX_RADIUS = 16.0
HASH_CELL_SIZE = 12.0
# A space's unused bodies are parked this far apart, outside the arena.
PARKING_GAP = 3 * HASH_CELL_SIZE
# Each push is rounded to a multiple of this length in the space. Builds of pymunk that fuse a multiplication with an
# addition, as Apple Silicon's does, differ from the others in the last bit, and a run would soon magnify that.
PUSH_GRID = 2.0**-16


cp: Any = pymunk.cp

# pymunk's own C functions, for the kernels. Calling them from Python would cost more than the step itself.
_FUNCTIONS = (
    *("cpCircleShapeSetRadius", "cpBodySetMass", "cpBodySetPosition"),
    *("cpSpaceStep", "cpBodyUpdatePosition", "cpBodyGetPosition"),
)
CHIPMUNK = function_addresses(pymunk.ffi, cp, _FUNCTIONS)
SET_RADIUS, SET_MASS, SET_POSITION, STEP, UPDATE_POSITION, GET_POSITION = range(len(_FUNCTIONS))


class PooledSpace(ecosim.Struct):
    """A pooled space is a reusable pymunk space with a fixed number of bodies.

    The bodies never have a velocity, so no impulse carries over to the next use. The space is made with pymunk's C
    functions, because its Python objects are slow to make, and is never freed.
    """

    chipmunk: Array = ecosim.shared(np.empty(0, np.int64))
    address: int = ecosim.shared(0)
    # A row for each body: the addresses of the body and its circle, and the position at which it was placed.
    handles: Array = ecosim.shared(np.empty((0, 2), np.int64))
    places: Array = ecosim.shared(np.empty((0, 2)))

    def __init__(self, count: int) -> None:
        self.pointer = space = cp.cpSpaceNew()
        cp.cpSpaceUseSpatialHash(space, HASH_CELL_SIZE, 2 * count)
        cp.cpSpaceSetCollisionSlop(space, 0.0)
        cp.cpSpaceSetCollisionBias(space, 0.0)  # no overlap remains after a step
        cp.cpSpaceSetCollisionPersistence(space, 1)
        handles = []
        for slot in range(count):
            body = cp.cpSpaceAddBody(space, cp.cpBodyNew(1.0, math.inf))
            cp.cpBodySetPosition(body, (slot * PARKING_GAP, 0))
            circle = cp.cpSpaceAddShape(space, cp.cpCircleShapeNew(body, 1.0, (0, 0)))
            handles.append(pointer_addresses(pymunk.ffi, (body, circle)))
        self.chipmunk, self.address = CHIPMUNK, int(pointer_addresses(pymunk.ffi, [space])[0])
        self.handles, self.places = np.array(handles), np.empty((count, 2))


# Spaces keep no state and are slow to make, so all simulations share the idle ones. The key is the number of bodies.
_IDLE_SPACES: defaultdict[int, list[PooledSpace]] = defaultdict(list)
# If a copy of this file is loaded as a mod, replays save its variables. These two hold addresses, so they are left out.
transient = ("_IDLE_SPACES", "CHIPMUNK")


def _borrow_space(size: int, iterations: int) -> PooledSpace:
    try:
        space = _IDLE_SPACES[size].pop()
    except IndexError:
        space = PooledSpace(size)
    cp.cpSpaceSetIterations(space.pointer, iterations)
    return space


def _return_spaces(spaces: Iterable[PooledSpace]) -> None:
    for space in spaces:
        _IDLE_SPACES[len(space.places)].append(space)


class BodyBuffer(ecosim.Struct):
    """The buffer holds a copy of the bodies of all prefabs, and lists the overlapping ones in batches."""

    is_scratch = True
    ids: Array = ecosim.shared(np.empty(0, np.int64))
    position: Array = ecosim.shared(np.empty((0, 2)))
    radius: Array = ecosim.shared(np.empty(0))
    mass: Array = ecosim.shared(np.empty(0))
    # The rows of the overlapping bodies, and the index in `members` at which each batch begins.
    members: Array = ecosim.shared(np.empty(0, np.int64))
    bounds: Array = ecosim.shared(np.empty(0, np.int64))
    key: int = ecosim.shared(0)
    dominance: int = ecosim.shared(1)
    has_threads: bool = ecosim.shared(False)
    # The spaces that this buffer has borrowed. They are returned when it is garbage collected.
    spaces: tuple[PooledSpace, ...] = ecosim.shared([PooledSpace])

    def __init__(self, world: ecosim.World, iterations: int, dominance: int) -> None:
        self.world, self.iterations, self.dominance = world, iterations, dominance
        self.has_threads = world.threads > 1
        self._borrowed: list[PooledSpace] = []
        weakref.finalize(self, _return_spaces, self._borrowed)

    @ecosim.in_python
    def reserve(self, count: int) -> None:
        self.ids, self.members, self.bounds = np.empty((3, 2 * count + 1), np.int64)
        self.position, (self.radius, self.mass) = np.empty((2 * count + 1, 2)), np.empty((2, 2 * count + 1))

    def space_size(self, batch: int) -> int:
        """The size of a space can change the order of the contacts, so it depends only on the batch."""
        bodies, granularity = int(self.bounds[batch + 1] - self.bounds[batch]), 8
        while 4 * granularity <= bodies:
            granularity *= 2
        return -(-bodies // granularity) * granularity

    def space_for(self, batch: int) -> PooledSpace:
        size = self.space_size(batch)
        for space in self.spaces:
            if len(space.places) == size:
                return space
        self._add_space(size)
        return self.spaces[-1]

    @ecosim.in_python
    def _add_space(self, size: int) -> None:
        self._borrowed.append(_borrow_space(size, self.iterations))
        self.spaces = tuple(self._borrowed)

    @ecosim.in_python
    def push_on_threads(self, count: int) -> int:
        """Do for a large crowd what `push_apart` does for a small one. Return how many bodies overlap."""
        world, radius = self.world, self.radius[:count]
        grid, flags = build_grid(self.position[:count], BODIES_PER_CELL), np.empty(count, bool)
        world.parallel(flag_crowded, count, grid, radius, flags)
        batches = cut_clusters(self, grid, radius, flags)
        # No body is in two batches, so each thread takes the next one whenever it is free.
        solve = partial(self._solve, iter(range(batches)), world.walls)
        world.parallel(lambda *_: solve(), batches, least=1)
        return int(self.bounds[batches])

    def _solve(self, batches: Iterable[int], walls: Walls) -> None:
        for batch in batches:
            space = _borrow_space(self.space_size(batch), self.iterations)
            solve_batch(self, batch, space, walls, *map(float, self.world.size))
            _return_spaces([space])


@kernel
def cut_clusters(crowd: BodyBuffer, grid: Grid, radius: Array, flags: Array) -> int:
    """Fill in the buffer's `members` and `bounds`, and return the number of batches."""
    members, bounds = touching_bodies(grid, radius, flags, BATCH_SIZE)
    for place in range(len(members)):
        crowd.members[place] = members[place]
    crowd.bounds[0], batches = 0, 0
    for index in range(1, len(bounds)):
        if bounds[index] - bounds[index - 1] > MAX_CLUSTER_SIZE:
            first = bounds[index - 1] + 1 + int(uniform(crowd.key, 0, index) * MAX_CLUSTER_SIZE)
            for cut in range(first, bounds[index], MAX_CLUSTER_SIZE):
                crowd.bounds[batches + 1], batches = cut, batches + 1
        crowd.bounds[batches + 1], batches = bounds[index], batches + 1
    return batches


@subroutine
def _load_bodies(crowd: BodyBuffer, members: Array, space: PooledSpace) -> float:
    """Copy the members into the space's bodies, and park the rest. Return the scale of lengths in the space."""
    position, radius, mass = crowd.position, crowd.radius, crowd.mass
    chipmunk, handles, places = space.chipmunk, space.handles, space.places
    total = largest = heaviest = 0.0
    for row in members:
        is_in_bounds = abs(position[row, 0]) + abs(position[row, 1]) < 1e5
        # Chipmunk would abort the whole process.
        if not (is_in_bounds and 0 <= radius[row] < 1e100 and 1e-100 < mass[row] < 1e100):
            raise RunError("a body is off the arena, or has a negative radius or no mass")
        total, largest, heaviest = total + radius[row], max(largest, radius[row]), max(heaviest, mass[row])
    scale = 1 / max(total / len(members), largest / MAX_RADIUS, 1e-4)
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


@no_allocation
def solve_batch(crowd: BodyBuffer, batch: int, space: PooledSpace, walls: Walls, width: float, height: float) -> None:
    """Push one batch of bodies apart, and write their new positions into the buffer."""
    members, chipmunk = crowd.members[crowd.bounds[batch] : crowd.bounds[batch + 1]], space.chipmunk
    scale = _load_bodies(crowd, members, space)
    call_c(chipmunk[STEP], space.address, 1.0)
    for slot, row in enumerate(members):
        # Chipmunk would keep the push to itself until the next step.
        call_c(chipmunk[UPDATE_POSITION], space.handles[slot, 0], 1.0)
        pushed_x, pushed_y = pair_from_c(chipmunk[GET_POSITION], space.handles[slot, 0])
        dx = np.rint((pushed_x - space.places[slot, 0]) / PUSH_GRID) * PUSH_GRID / scale
        dy = np.rint((pushed_y - space.places[slot, 1]) / PUSH_GRID) * PUSH_GRID / scale
        x, y = crowd.position[row, 0], crowd.position[row, 1]
        crowd.position[row, 0], crowd.position[row, 1] = slide(walls, width, height, x, y, dx, dy, crowd.radius[row])


@ecosim.system
def push_apart(bodies: Query[Body], ctx: Context, crowd: BodyBuffer) -> None:
    count = len(bodies)
    if count >= len(crowd.ids):
        crowd.reserve(count)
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
        grid, flags = build_grid(position[:count], BODIES_PER_CELL), np.empty(count, np.bool_)
        flag_crowded(0, count, grid, radius, flags)
        batches = cut_clusters(crowd, grid, radius, flags)
        for batch in range(batches):
            solve_batch(crowd, batch, crowd.space_for(batch), ctx.walls, ctx.size.x, ctx.size.y)
        overlapping = crowd.bounds[batches]
    for moved in crowd.members[:overlapping]:
        bodies[ids[moved]].position = Vector(position[moved, 0], position[moved, 1])


def plugin(
    app: ecosim.App,
    iterations: Annotated[
        int,
        setting(
            "Passes of the collision solver in each tick. More passes leave less overlap in a crowd", min=1, max=1000
        ),
    ] = 5,
    dominance: Annotated[
        int,
        setting(
            "How much mass counts in a push, which is shared by mass to this power. At 100 the heavier body "
            "hardly moves",
            min=1,
            max=100,
        ),
    ] = 1,
) -> None:
    app.add_system(push_apart.bind(crowd=BodyBuffer(app.world, iterations, dominance)), phase="collide")
