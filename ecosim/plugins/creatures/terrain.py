"""The ground that creatures stand on: its friction, its bumps, the flat stretch at the start, and how far away it is.

It is a chain of thick rods, whose top is at y = 0 where it is flat.
"""

import math
from typing import Annotated

import numpy as np

import ecosim
from ecosim import setting
from ecosim.kernels import Array, subroutine, uniforms

COLOUR = "#24483f"
# Thick enough that nothing passes through in one step.
RADIUS = 1.0
# Metres to each side. A creature that goes further has blown up.
EXTENT = 1e4
# Metres of flat ground to each side of the start.
FLAT_START = 2.0
# Fresh patterns are at least this, so a smaller one is ground that evolution has not met.
FIRST_FRESH_PATTERN = 10**9


class Terrain(ecosim.Settings):
    """These settings describe the ground."""

    friction: Annotated[float, setting("Coefficient of friction between the ground and a limb", min=0, max=100)] = 0.8
    bumps: Annotated[
        float, setting("Maximum height of a bump, in metres. With 0 the ground is flat", min=0, max=10)
    ] = 0.0
    spacing: Annotated[float, setting("Distance from one bump or hollow to the next, in metres", min=0.1, max=10)] = 1.0
    count: Annotated[
        int, setting("Number of bumps and hollows. They begin 2 m to the right of the start", min=1, max=500)
    ] = 60
    pattern: Annotated[
        int, setting("Seed of the bumps' heights. Each gives other bumps, whatever the run's seed", min=0)
    ] = 0
    fresh: Annotated[
        bool, setting("Whether each generation meets other bumps, which the run's seed draws, in place of `pattern`")
    ] = False

    def pattern_for(self, draw: float) -> int:
        """The pattern of a trial, given a random number from 0 up to 1."""
        return int((1 + draw) * FIRST_FRESH_PATTERN) if self.fresh else self.pattern

    def rods(self, pattern: int) -> Array:
        """A row of x1, y1, x2, y2 for each rod, from left to right, with y increasing downwards."""
        points = np.array([(-EXTENT, 0.0), (EXTENT, 0.0)])
        if self.bumps:
            places = np.arange(self.count + 2)
            heights = self.bumps * uniforms(pattern, places, 0)
            heights[[0, -1]] = 0.0
            points = np.vstack([points[0], np.column_stack([FLAT_START + places * self.spacing, heights]), points[1]])
        points[:, 1] = RADIUS - points[:, 1]
        return np.hstack([points[:-1], points[1:]])


@subroutine
def _rods_near(rods: Array, left: float, right: float) -> range:
    """The rods of which some part may lie between these x coordinates."""
    first, stop = 0, len(rods)
    while first < stop:
        middle = (first + stop) >> 1
        first, stop = (middle + 1, stop) if rods[middle, 2] < left - RADIUS else (first, middle)
    while stop < len(rods) and rods[stop, 0] <= right + RADIUS:
        stop += 1
    return range(first, stop)


@subroutine
def distance_to_ground(rods: Array, x: float, y: float, along_x: float, along_y: float, reach: float) -> float:
    """How far a ray from a point above the ground goes along a unit vector until it meets it, or else `reach`."""
    nearest, far_x = reach, x + reach * along_x
    for rod in _rods_near(rods, min(x, far_x), max(x, far_x)):
        dx, dy = rods[rod, 0] - x, rods[rod, 1] - y
        # Its round left end. The right one is the left end of the next rod.
        ahead, aside = dx * along_x + dy * along_y, dx * along_y - dy * along_x
        if ahead > 0 and abs(aside) < RADIUS:
            nearest = min(nearest, ahead - math.sqrt(RADIUS * RADIUS - aside * aside))
        # Its straight top.
        run, fall = rods[rod, 2] - rods[rod, 0], rods[rod, 3] - rods[rod, 1]
        length, approach = math.sqrt(run * run + fall * fall), along_y * run - along_x * fall
        if approach > 0:
            distance = (dy * run - dx * fall - RADIUS * length) / approach
            place = (distance * along_x - dx) * run + (distance * along_y - dy) * fall
            if distance >= 0 and 0 <= place <= length * length:
                nearest = min(nearest, distance)
    return max(nearest, 0.0)


@subroutine
def _is_within(x: float, y: float, line: Array, distance: float) -> bool:
    """Whether a point is no further than `distance` from the line between x1, y1 and x2, y2."""
    x, y, dx, dy = x - line[0], y - line[1], line[2] - line[0], line[3] - line[1]
    share = min(max((x * dx + y * dy) / (dx * dx + dy * dy), 0.0), 1.0)
    x, y = x - share * dx, y - share * dy
    return x * x + y * y <= distance * distance


@subroutine
def touches_ground(rods: Array, limb: Array, radius: float) -> bool:
    """Whether a limb with the ends x1, y1, x2, y2 and this radius touches the ground."""
    apart = RADIUS + radius
    for index in _rods_near(rods, min(limb[0], limb[2]) - radius, max(limb[0], limb[2]) + radius):
        rod = rods[index]
        if (
            _is_within(limb[0], limb[1], rod, apart)
            or _is_within(limb[2], limb[3], rod, apart)
            or _is_within(rod[0], rod[1], limb, apart)
        ):
            return True
    return False
