"""Simulating a batch of creatures of one anatomy, each in its own physics space, and holding their poses
and progress.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ecosim.genetics import PeriodicGenome
from ecosim.kernels import Array
from ecosim.plugins.creatures import stepping
from ecosim.plugins.creatures.anatomy import Anatomy
from ecosim.plugins.creatures.physics_space import CreatureSpace
from ecosim.plugins.creatures.stepping import BROKEN, PEAK, RADIANS, StepSettings, X, Y
from ecosim.plugins.creatures.terrain import Terrain

NO_PUSHES = np.empty((0, 2))


@dataclass(frozen=True)
class TrialConditions:
    """The conditions are everything that a trial depends on, except the genome."""

    anatomy: Anatomy
    spec: PeriodicGenome
    ground: Terrain
    step_settings: StepSettings
    ticks: int
    gravity: float
    height: float
    iterations: int
    strength: float

    @cached_property
    def rods(self) -> Array:
        return self.ground.rods()

    @cached_property
    def radii(self) -> Array:
        return np.array([limb.radius for limb in self.anatomy.limbs])

    @cached_property
    def joints(self) -> Array:
        """The joints as `stepping.advance` takes them."""
        anatomy, rows = self.anatomy, []
        for joint, parent, child in zip(anatomy.joints, anatomy.parents, anatomy.children, strict=True):
            sign = 0 if not joint.torque else 1 if joint.mirrors is None else -1
            curve = list(anatomy.curves).index(joint.child if sign > 0 else str(joint.mirrors)) if sign else 0
            rows.append((parent, child, joint.at, curve * self.spec.stride, sign, joint.speed * RADIANS))
        return np.array(rows, float)


class CreatureBatch:
    """The batch moves its creatures on, and holds their `poses` and `progress`, in which y increases downwards.

    A creature has a physics space only from its first tick to its last.
    """

    def __init__(self, conditions: TrialConditions, genes: Array) -> None:
        self.conditions, self.genes = conditions, genes
        anatomy, radii = conditions.anatomy, conditions.radii
        lengths = anatomy.lengths(genes, conditions.spec)
        masses, rest = anatomy.masses(lengths), anatomy.at_rest(lengths)
        ends = rest.reshape(len(genes), -1, 2, 2)
        low, high = (ends.min(2) - radii[:, None]).min(1), (ends.max(2) + radii[:, None]).max(1)
        # Summed in order, because NumPy's own order may depend on how many creatures there are.
        centres = (ends.mean(2) * masses[:, :, None]).cumsum(1)[:, -1] / masses.cumsum(1)[:, -1:]
        shift = np.column_stack([-centres[:, 0], conditions.height - low[:, 1]])
        self.sizes = (high - low).max(1)
        self.starts = (centres + shift) * (1, -1)
        self._rest = rest + np.tile(shift, 2)[:, None]
        self.poses = self._rest * (1, -1, 1, -1)
        self.progress = np.zeros((len(genes), BROKEN + 1))
        self.progress[:, [X, Y]], self.progress[:, PEAK] = self.starts, -self.starts[:, 1]
        breadths = [2 * limb.radius if limb.breadth is None else limb.breadth for limb in anatomy.limbs]
        halves = lengths[:, :, None] / 2 * anatomy.directions
        self._limbs = np.dstack([halves, *np.broadcast_arrays(radii, masses, breadths)])
        self._spaces: dict[int, CreatureSpace] = {}

    def advance(self, creature: int, first: int, stop: int, pushes: Array = NO_PUSHES) -> None:
        """Run one creature from the tick `first`, which it has reached, to `stop`.

        Threads may run different creatures.
        """
        conditions, limbs = self.conditions, self._limbs[creature]
        if not first:
            masses = limbs[:, stepping.MASS]
            space = CreatureSpace(
                conditions.anatomy,
                self._rest[creature],
                masses,
                conditions.gravity,
                conditions.iterations,
                conditions.strength,
            )
            space.add_ground(conditions.rods, conditions.ground.friction)
            self._spaces[creature] = space
        space = self._spaces[creature] if stop < conditions.ticks else self._spaces.pop(creature)
        physics = stepping.CHIPMUNK, space.address, space.bodies, space.motors, limbs, conditions.joints
        stepping.advance(
            *physics,
            self.genes[creature],
            pushes,
            conditions.step_settings,
            first,
            stop,
            self.poses[creature],
            self.progress[creature],
        )
