"""What a creature with a brain senses: its joints, what touches the ground, its tilt and speed, rays and a clock.

Each input is a number from -1 to 1.
"""

import math
from typing import Annotated, Literal, NamedTuple

import numpy as np
import pydantic

import ecosim
from ecosim import setting
from ecosim.kernels import Array, not_inlined, number_from_c, pair_from_c, subroutine
from ecosim.plugins.creatures.anatomy import Anatomy, Angle, unit_vectors
from ecosim.plugins.creatures.stepping import (
    HIGH,
    LOW,
    RADIANS,
    RADIUS,
    ROTATION,
    SPEED,
    SPIN,
    VELOCITY,
    Rig,
    angle_and_spin,
)
from ecosim.plugins.creatures.terrain import distance_to_ground, touches_ground

MAX_RAYS = 32
RAY_COLOUR = "#ffde65b0"
# A limb that is this many metres from the ground counts as touching it, so that a resting one does not flicker.
TOUCH = 0.01
# The speeds that read as 1, in metres and in radians a second.
FULL_SPEED, FULL_SPIN = 4.0, 4.0

Input = Literal["angles", "spins", "contacts", "tilt", "speed", "rays", "clock"]


class Senses(NamedTuple):
    """These are the senses as kernels take them. Each `Input` has the index of its first neuron, or -1 if it is off."""

    angles: int
    spins: int
    contacts: int
    tilt: int
    speed: int
    rays: int
    clock: int
    total: int
    directions: Array
    """A unit vector for each ray, with y increasing downwards."""
    reach: float
    turns_per_tick: float


class SenseSettings(ecosim.Settings):
    """These settings say what a creature's brain is told."""

    inputs: Annotated[
        tuple[Input, ...],
        setting("What a creature senses: any of angles, spins, contacts, tilt, speed, rays and clock"),
    ] = ("angles", "spins", "contacts", "tilt", "speed", "rays", "clock")
    rays: Annotated[
        tuple[Angle, ...],
        setting("Direction of each rangefinder, in degrees: 0 is right, and -90 is down, however the body is tilted"),
    ] = (-90.0, -50.0, -25.0)
    reach: Annotated[float, setting("How far a rangefinder sees, in metres", min=0.01, max=100)] = 2.0
    period: Annotated[float, setting("Period of the clock, in seconds", min=0.01, max=1e4)] = 0.7

    @pydantic.field_validator("inputs")
    @classmethod
    def _has_each_once(cls, inputs: tuple[Input, ...]) -> tuple[Input, ...]:
        if not inputs or len(set(inputs)) < len(inputs):
            raise ValueError("should list at least one, and none twice")
        return inputs

    @pydantic.field_validator("rays")
    @classmethod
    def _has_few_rays(cls, rays: tuple[float, ...]) -> tuple[float, ...]:
        if not 1 <= len(set(rays)) == len(rays) <= MAX_RAYS:
            raise ValueError(f"should list from 1 to {MAX_RAYS} directions, and none twice")
        return rays

    def _names_by_input(self, anatomy: Anatomy) -> dict[str, list[str]]:
        return {
            "angles": [f"{joint.child} angle" for joint in anatomy.joints],
            "spins": [f"{joint.child} spin" for joint in anatomy.joints],
            "contacts": [f"{limb.name} contact" for limb in anatomy.limbs],
            "tilt": ["tilt", "upright"],
            "speed": ["speed right", "speed up", "spin"],
            "rays": [f"ray {angle:g}" for angle in self.rays],
            "clock": ["clock", "late clock"],
        }

    def names(self, anatomy: Anatomy) -> list[str]:
        """The name of each input neuron."""
        by_input = self._names_by_input(anatomy)
        return [name for each in self.inputs for name in by_input[each]]

    def for_kernels(self, anatomy: Anatomy, dt: float) -> Senses:
        by_input, count = self._names_by_input(anatomy), 0
        firsts = dict.fromkeys(by_input, -1)
        for each in self.inputs:
            firsts[each], count = count, count + len(by_input[each])
        directions = unit_vectors(self.rays) * (1, -1) if "rays" in self.inputs else np.empty((0, 2))
        return Senses(**firsts, total=count, directions=directions, reach=self.reach, turns_per_tick=dt / self.period)


@subroutine
def eye_of(pose: Array) -> tuple[float, float]:
    """Where the rays start, which is the middle of the first limb."""
    return (pose[0, 0] + pose[0, 2]) / 2, (pose[0, 1] + pose[0, 3]) / 2


@subroutine
def _zigzag(turns: float) -> float:
    """This wave goes in straight lines from 1 down to -1 and back in each turn."""
    return abs(4 * (turns - math.floor(turns)) - 2) - 1


@not_inlined
def sense(rig: Rig, senses: Senses, rods: Array, tick: int, values: Array) -> None:
    """Write what a creature senses after `tick` ticks on the ground `rods` to the start of `values`."""
    chipmunk, root = rig.chipmunk, rig.bodies[0]
    for index in range(len(rig.joints)):
        joint = rig.joints[index]
        angle, spin = angle_and_spin(chipmunk, rig.bodies, joint)
        if senses.angles >= 0:
            swing = joint[HIGH] - joint[LOW]
            values[senses.angles + index] = 2 * (angle / RADIANS - joint[LOW]) / swing - 1 if swing else 0.0
        if senses.spins >= 0:
            values[senses.spins + index] = spin / joint[SPEED]
    if senses.contacts >= 0:
        for part in range(len(rig.limbs)):
            values[senses.contacts + part] = touches_ground(rods, rig.pose[part], rig.limbs[part, RADIUS] + TOUCH)
    if senses.tilt >= 0:
        values[senses.tilt + 1], values[senses.tilt] = pair_from_c(chipmunk[ROTATION], root)
    if senses.speed >= 0:
        right, up = pair_from_c(chipmunk[VELOCITY], root)
        values[senses.speed], values[senses.speed + 1] = right / FULL_SPEED, up / FULL_SPEED
        values[senses.speed + 2] = number_from_c(chipmunk[SPIN], root) / FULL_SPIN
    x, y = eye_of(rig.pose)
    for ray in range(len(senses.directions)):
        along_x, along_y = senses.directions[ray, 0], senses.directions[ray, 1]
        values[senses.rays + ray] = distance_to_ground(rods, x, y, along_x, along_y, senses.reach) / senses.reach
    if senses.clock >= 0:
        turns = tick * senses.turns_per_tick
        values[senses.clock], values[senses.clock + 1] = _zigzag(turns), _zigzag(turns - 0.25)
    for index in range(senses.total):
        values[index] = min(max(values[index], -1.0), 1.0)
