"""Simulating a batch of creatures of one anatomy, each in its own physics space, and holding their poses
and progress.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ecosim.genetics import NetworkGenome, PeriodicGenome
from ecosim.kernels import Array, neuron_count
from ecosim.plugins.creatures import control, stepping
from ecosim.plugins.creatures.anatomy import Anatomy
from ecosim.plugins.creatures.physics_space import CreatureSpace
from ecosim.plugins.creatures.senses import Senses, SenseSettings
from ecosim.plugins.creatures.stepping import BROKEN, PEAK, RADIANS, Rig, StepSettings, X, Y
from ecosim.plugins.creatures.terrain import Terrain

NO_PUSHES = np.empty((0, 2))


@dataclass(frozen=True)
class TrialConditions:
    """The conditions are everything that a trial depends on, except the genome and the pattern of the bumps."""

    anatomy: Anatomy
    spec: PeriodicGenome | NetworkGenome
    sense_settings: SenseSettings
    ground: Terrain
    step_settings: StepSettings
    ticks: int
    gravity: float
    height: float
    iterations: int
    strength: float

    @cached_property
    def brain(self) -> NetworkGenome | None:
        return self.spec if isinstance(self.spec, NetworkGenome) else None

    @cached_property
    def senses(self) -> Senses:
        return self.sense_settings.for_kernels(self.anatomy, self.step_settings.step * self.step_settings.substeps)

    @cached_property
    def most_effort(self) -> float:
        """The joules that the motors would use at their full torque and speed for a whole trial."""
        watts = sum(joint.torque * self.strength * joint.speed * RADIANS for joint in self.anatomy.joints)
        return watts * self.ticks * self.step_settings.substeps * self.step_settings.step

    @cached_property
    def radii(self) -> Array:
        return np.array([limb.radius for limb in self.anatomy.limbs])

    @cached_property
    def joints(self) -> Array:
        """The joints as a `Rig` has them."""
        anatomy, rows = self.anatomy, []
        for joint, parent, child in zip(anatomy.joints, anatomy.parents, anatomy.children, strict=True):
            sign = 0 if not joint.torque else 1 if joint.mirrors is None else -1
            curve = list(anatomy.curves).index(joint.child if sign > 0 else str(joint.mirrors)) if sign else 0
            rows.append((parent, child, joint.at, curve, sign, joint.speed * RADIANS, *joint.limits))
        return np.array(rows, float)


class CreatureBatch:
    """The batch moves its creatures on, and holds their `poses` and `progress`, in which y increases downwards.

    A creature has a physics space only from its first tick to its last.
    """

    def __init__(self, conditions: TrialConditions, genes: Array, rods: Array) -> None:
        """`rods` is the ground. Genomes with no genes stand for creatures that are steered from outside."""
        self.conditions, self.genes, self.rods = conditions, genes, rods
        anatomy, radii, spec = conditions.anatomy, conditions.radii, conditions.spec
        first_trait = spec.length - len(spec.traits) if isinstance(spec, PeriodicGenome) else spec.length
        lengths = anatomy.lengths(genes[:, first_trait:])
        self.neurons = np.zeros((len(genes), neuron_count(conditions.brain.shape) if conditions.brain else 0))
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
        self._running: dict[int, tuple[CreatureSpace, Rig]] = {}

    def build(self, creature: int) -> tuple[CreatureSpace, Rig]:
        """Make a creature's physics space. Keep that for as long as the rig is used, which points into it."""
        conditions, limbs = self.conditions, self._limbs[creature]
        anatomy, rest, masses = conditions.anatomy, self._rest[creature], limbs[:, stepping.MASS]
        space = CreatureSpace(anatomy, rest, masses, conditions.gravity, conditions.iterations, conditions.strength)
        space.add_ground(self.rods, conditions.ground.friction)
        addresses = stepping.CHIPMUNK, space.address, space.bodies, space.motors
        targets = np.zeros(len(anatomy.curves))
        return space, Rig(*addresses, limbs, conditions.joints, targets, self.poses[creature], self.progress[creature])

    def advance(self, creature: int, first: int, stop: int, pushes: Array = NO_PUSHES) -> None:
        """Run one creature from the tick `first`, which it has reached, to `stop`.

        Threads may run different creatures.
        """
        conditions, spec, genes = self.conditions, self.conditions.spec, self.genes[creature]
        if not first:
            self._running[creature] = self.build(creature)
        _space, rig = self._running[creature] if stop < conditions.ticks else self._running.pop(creature)
        run = rig, pushes, conditions.step_settings, first, stop
        if isinstance(spec, PeriodicGenome):
            control.follow_curves(*run, genes, spec.stride)
        else:
            control.follow_brain(*run, genes, spec.shape, self.neurons[creature], conditions.senses, self.rods)
