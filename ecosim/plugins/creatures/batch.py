"""Some creatures of one anatomy, each in its own physics."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ecosim.genetics import PeriodicGenome
from ecosim.kernels import Array
from ecosim.plugins.creatures import stepping
from ecosim.plugins.creatures.anatomy import Anatomy
from ecosim.plugins.creatures.rig import Rig
from ecosim.plugins.creatures.stepping import BROKEN, PEAK, RADIANS, Rules, X, Y
from ecosim.plugins.creatures.terrain import Ground

NO_PUSHES = np.empty((0, 2))


@dataclass(frozen=True)
class Conditions:
    """All that a try depends on, but for the genome."""

    anatomy: Anatomy
    kind: PeriodicGenome
    ground: Ground
    rules: Rules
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
        """As `stepping.advance` takes them."""
        anatomy, rows = self.anatomy, []
        for joint, parent, child in zip(anatomy.joints, anatomy.parents, anatomy.children, strict=True):
            sign = 0 if not joint.torque else 1 if joint.mirrors is None else -1
            curve = list(anatomy.curves).index(joint.child if sign > 0 else str(joint.mirrors)) if sign else 0
            rows.append((parent, child, joint.at, curve * self.kind.stride, sign, joint.speed * RADIANS))
        return np.array(rows, float)


class CreatureBatch:
    """`poses` and `progress` have y downwards. A creature has a rig only from its first tick to its last."""

    def __init__(self, conditions: Conditions, genes: Array) -> None:
        self.conditions, self.genes = conditions, genes
        anatomy, radii = conditions.anatomy, conditions.radii
        lengths = anatomy.lengths(genes, conditions.kind)
        masses, rest = anatomy.masses(lengths), anatomy.at_rest(lengths)
        ends = rest.reshape(len(genes), -1, 2, 2)
        least, most = (ends.min(2) - radii[:, None]).min(1), (ends.max(2) + radii[:, None]).max(1)
        # Summed in order, because NumPy's own order may depend on how many creatures there are.
        centres = (ends.mean(2) * masses[:, :, None]).cumsum(1)[:, -1] / masses.cumsum(1)[:, -1:]
        shift = np.column_stack([-centres[:, 0], conditions.height - least[:, 1]])
        self.sizes = (most - least).max(1)
        self.starts = (centres + shift) * (1, -1)
        self._rest = rest + np.tile(shift, 2)[:, None]
        self.poses = self._rest * (1, -1, 1, -1)
        self.progress = np.zeros((len(genes), BROKEN + 1))
        self.progress[:, [X, Y]], self.progress[:, PEAK] = self.starts, -self.starts[:, 1]
        breadths = [2 * limb.radius if limb.breadth is None else limb.breadth for limb in anatomy.limbs]
        halves = lengths[:, :, None] / 2 * anatomy.directions
        self._limbs = np.dstack([halves, *np.broadcast_arrays(radii, masses, breadths)])
        self._rigs: dict[int, Rig] = {}

    def advance(self, who: int, first: int, stop: int, pushes: Array = NO_PUSHES) -> None:
        """Take one creature on from the tick `first`, where it stands. Threads may do so for different ones."""
        given, limbs = self.conditions, self._limbs[who]
        if not first:
            masses = limbs[:, stepping.MASS]
            rig = Rig(given.anatomy, self._rest[who], masses, given.gravity, given.iterations, given.strength)
            rig.lay_ground(given.rods, given.ground.friction)
            self._rigs[who] = rig
        rig = self._rigs[who] if stop < given.ticks else self._rigs.pop(who)
        machine = stepping.CHIPMUNK, rig.space, rig.bodies, rig.motors, limbs, given.joints
        stepping.advance(
            *machine, self.genes[who], pushes, given.rules, first, stop, self.poses[who], self.progress[who]
        )
