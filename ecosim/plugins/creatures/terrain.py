"""The ground that creatures stand on: its friction, its bumps, and the flat stretch at the start.

It is a chain of thick rods, whose top is at y = 0 where it is flat.
"""

from typing import Annotated

import numpy as np

import ecosim
from ecosim import setting
from ecosim.kernels import Array, uniforms

# Thick enough that nothing passes through in one step.
RADIUS = 1.0
# Metres to each side. A creature that goes further has blown up.
EXTENT = 1e4
# Metres of flat ground to each side of the start.
FLAT_START = 2.0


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

    def rods(self) -> Array:
        """A row of x1, y1, x2, y2 for each rod, with y upwards."""
        points = np.array([(-EXTENT, 0.0), (EXTENT, 0.0)])
        if self.bumps:
            places = np.arange(self.count + 2)
            heights = self.bumps * uniforms(self.pattern, places, 0)
            heights[[0, -1]] = 0.0
            points = np.vstack([points[0], np.column_stack([FLAT_START + places * self.spacing, heights]), points[1]])
        points[:, 1] -= RADIUS
        return np.hstack([points[:-1], points[1:]])
