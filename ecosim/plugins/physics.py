"""Overlapping bodies are pushed apart by pymunk, the heavier one less. Walls stop a push as they stop a step.

Few bodies touch anything, so a kernel finds the clusters that do, and only those are lent to a small pymunk
space, a batch at a time. The space keeps nothing from one batch to the next, which makes a tick depend on the
columns alone: there is no hidden state to save.
"""

import math
from collections import deque
from typing import Annotated

import numpy as np
import pymunk
from pymunk import batch

import ecosim
from ecosim import Body, setting
from ecosim.kernels import Array, build_grid, flag_overlapping, kernel, touching_bodies, uniform

BATCH = 256
# In the space, lengths are scaled so that a typical radius is 1 and none is above LARGEST_RADIUS.
LARGEST_RADIUS = 16.0
CELL = 8.0
PARKING_GAP = 40.0


@kernel
def stage_batch(
    members: Array, key: int, ids: Array, position: Array, radius: Array, mass: Array, places: Array, sizes: Array
) -> float:
    """Write the members' scaled positions to `places`, and their radii and masses to `sizes`. Return the scale.

    It is 0 if some body is unfit to be simulated, since Chipmunk would abort the whole process.
    """
    total = largest = 0.0
    for row in members:
        if not (0 <= radius[row] < 1e100 and 1e-100 < mass[row] < 1e100):
            return 0.0
        total, largest = total + radius[row], max(largest, radius[row])
    scale = 1 / max(total / len(members), largest / LARGEST_RADIUS, 1e-4)
    for slot, row in enumerate(members):
        for axis in range(2):
            if not -1.0 < position[row, axis] < 1e5:
                return 0.0
            # Bodies on one point would always part along the x axis, the one listed first to the left.
            nudge = 1e-6 * (uniform(key, ids[row], axis) - 0.5)
            places[slot, axis] = position[row, axis] * scale + nudge
        sizes[0, slot], sizes[1, slot] = radius[row] * scale, mass[row]
    return scale


class Pool:
    """A pymunk space with a fixed number of bodies, which stand in for those of a batch."""

    def __init__(self, count: int, iterations: int) -> None:
        self.space = pymunk.Space()
        self.space.use_spatial_hash(CELL, 4 * count)
        self.space.iterations = iterations
        self.space.collision_slop = 0.0
        self.space.collision_bias = 0.0  # no overlap remains after a step
        self.space.collision_persistence = 1
        # In a square off the field, each in the middle of a cell and too far from the others to touch.
        spots = np.stack(np.divmod(np.arange(count), math.isqrt(count)), axis=1)
        self.parking = -(spots + 300) * PARKING_GAP - CELL / 2
        self.places, self.sizes = self.parking.copy(), np.empty((2, count))
        self.parked, self.placed, self.result = batch.Buffer(), batch.Buffer(), batch.Buffer()
        self.parked.set_float_buf(self.parking)
        self.placed.set_float_buf(self.places)
        self.bodies, self.shapes = [], []  # Chipmunk's own handles
        for spot in self.parking.tolist():
            body = pymunk.Body(1.0, math.inf)
            body.position = spot
            self.space.add(body, circle := pymunk.Circle(body, 1.0))
            self.bodies.append(body._body)
            self.shapes.append(circle._shape)

    def separate(self, count: int) -> Array:
        """How far each of the first `count` staged bodies must move."""
        radii, masses = self.sizes[:, :count].tolist()
        # `batch` cannot set these, and the properties of Body and Circle take five times as long.
        deque(map(pymunk.cp.cpCircleShapeSetRadius, self.shapes, radii), 0)
        deque(map(pymunk.cp.cpBodySetMass, self.bodies, masses), 0)
        self.places[count:] = self.parking[count:]
        batch.set_space_bodies(self.space, batch.BodyFields.POSITION, self.placed)
        self.space.step(1.0)
        # Chipmunk applies the push at the start of the next step. Taken in the parking places, that step also
        # makes it forget the contacts.
        batch.set_space_bodies(self.space, batch.BodyFields.POSITION, self.parked)
        self.space.step(1.0)
        self.result.clear()
        batch.get_space_bodies(self.space, batch.BodyFields.POSITION, self.result)
        moved: Array = np.frombuffer(self.result.float_buf(), count=2 * count).reshape(-1, 2) - self.parking[:count]
        return moved


class Pushing(ecosim.System):
    transient = ("pools",)

    def __init__(self, iterations: int) -> None:
        self.iterations = iterations
        self.pools: dict[tuple[int, int], Pool] = {}

    def process(self, dt: float) -> None:
        bodies = self.columns(Body)
        if not bodies:
            return
        ids, position, radius, mass = (
            ecosim.joined([getattr(body, name) for body in bodies]) for name in ("ids", "position", "radius", "mass")
        )
        grid, flags = build_grid(position, 0.5), np.empty(len(ids), bool)
        self.world.parallel(flag_overlapping, len(ids), grid, radius, flags)
        members, bounds = touching_bodies(grid, radius, flags, BATCH)
        if not len(members):
            return
        key, pushes = self.world.key, np.empty((len(members), 2))
        for start, stop in zip(bounds[:-1].tolist(), bounds[1:].tolist(), strict=True):
            pool = self.pool_for(stop - start)
            scale = stage_batch(members[start:stop], key, ids, position, radius, mass, pool.places, pool.sizes)
            if not scale:
                raise ecosim.RunError("a body is off the field, or has a negative radius or no mass")
            np.divide(pool.separate(stop - start), scale, out=pushes[start:stop])
        first = 0
        for body in bodies:
            own = (members >= first) & (members < first + len(body.ids)) if len(bodies) > 1 else slice(None)
            self.world.move(body, pushes[own], members[own] - first)
            first += len(body.ids)

    def pool_for(self, count: int) -> Pool:
        """A pool whose size depends on `count` alone, since the size can change the order of the contacts."""
        grain = max(8, 1 << max(count.bit_length() - 2, 0))
        kind = -(-count // grain) * grain, self.iterations
        if kind not in self.pools:
            self.pools[kind] = Pool(*kind)
        return self.pools[kind]


def plugin(
    app: ecosim.App,
    iterations: Annotated[int, setting("Passes of the solver; more make a crowd firmer", min=1, max=1000)] = 5,
) -> None:
    app.add_system(Pushing(iterations), phase="collide", reseed=False)
