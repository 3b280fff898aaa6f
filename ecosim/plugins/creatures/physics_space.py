"""Building one creature's pymunk space: the bodies, joints and motors, and what collides with what.

It is built with pymunk's C functions, since making pymunk's Python objects takes longer than a second of physics.

Each creature has a space of its own, so that no other can touch it or change the order of its sums.
"""

import math
import weakref
from typing import Any

import pymunk

from ecosim.kernels import Array, pointer_addresses
from ecosim.plugins.creatures import terrain
from ecosim.plugins.creatures.anatomy import Anatomy

cp: Any = pymunk.cp
# Limbs of one group pass through each other, as the near and far legs of an animal seen from the side do.
LIMB_FILTER = (1, 1, 1)
SLOP = 0.002


def _free(space: object, shapes: list[object], constraints: list[object], bodies: list[object]) -> None:
    cp.cpSpaceFree(space)
    for free, objects in ((cp.cpShapeFree, shapes), (cp.cpConstraintFree, constraints), (cp.cpBodyFree, bodies)):
        for each in objects:
            free(each)


class CreatureSpace:
    """This is one creature's pymunk space. `pose` is where the limbs start, with y upwards and every angle 0."""

    def __init__(
        self, anatomy: Anatomy, pose: Array, masses: Array, gravity: float, iterations: int, strength: float
    ) -> None:
        self._space = space = cp.cpSpaceNew()
        self._shapes: list[object] = []
        self._constraints: list[object] = []
        self._bodies: list[object] = []
        weakref.finalize(self, _free, space, self._shapes, self._constraints, self._bodies)
        cp.cpSpaceSetGravity(space, (0.0, -gravity))
        cp.cpSpaceSetIterations(space, iterations)
        cp.cpSpaceSetCollisionSlop(space, SLOP)
        ends = pose.tolist()
        for limb, (x1, y1, x2, y2), mass in zip(anatomy.limbs, ends, masses.tolist(), strict=True):
            self._add_limb(((x1 + x2) / 2, (y1 + y2) / 2), ((x2 - x1) / 2, (y2 - y1) / 2), limb.radius, mass)
        motors = []
        for joint, parent, child in zip(anatomy.joints, anatomy.parents, anatomy.children, strict=True):
            pair = self._bodies[parent], self._bodies[child]
            motors.append(motor := self._join(cp.cpSimpleMotorNew(*pair, 0.0)))
            cp.cpConstraintSetMaxForce(motor, joint.torque * strength)
            self._join(cp.cpRotaryLimitJointNew(*pair, *map(math.radians, joint.limits)))
            self._join(cp.cpPivotJointNew(*pair, ends[child][:2]))
        self.address = int(pointer_addresses(pymunk.ffi, [space])[0])
        self.bodies, self.motors = pointer_addresses(pymunk.ffi, self._bodies), pointer_addresses(pymunk.ffi, motors)

    def _add_limb(self, middle: tuple[float, float], half: tuple[float, float], radius: float, mass: float) -> None:
        back = -half[0], -half[1]
        body = cp.cpBodyNew(mass, cp.cpMomentForSegment(mass, back, half, radius))
        cp.cpBodySetPosition(body, middle)
        self._bodies.append(cp.cpSpaceAddBody(self._space, body))
        shape = cp.cpSegmentShapeNew(body, back, half, radius)
        cp.cpShapeSetFilter(shape, LIMB_FILTER)
        self._add_shape(shape, 1.0)

    def _add_shape(self, shape: object, friction: float) -> None:
        cp.cpShapeSetFriction(shape, friction)
        self._shapes.append(cp.cpSpaceAddShape(self._space, shape))

    def _join(self, constraint: object) -> object:
        self._constraints.append(cp.cpSpaceAddConstraint(self._space, constraint))
        return constraint

    def add_ground(self, rods: Array, friction: float) -> None:
        """Add the rods of `Terrain.rods`, in which y increases downwards."""
        ground = cp.cpSpaceGetStaticBody(self._space)
        for x1, y1, x2, y2 in rods.tolist():
            self._add_shape(cp.cpSegmentShapeNew(ground, (x1, -y1), (x2, -y2), terrain.RADIUS), friction)
