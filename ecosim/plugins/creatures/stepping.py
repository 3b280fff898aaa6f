"""One physics step of a creature: how hard motors pull to their targets, the air's drag, and when it is broken."""

import math
from typing import NamedTuple

import pymunk

from ecosim.kernels import (
    Array,
    call_c,
    function_addresses,
    number_from_c,
    pair_from_c,
    pair_to_c,
    subroutine,
)

_FUNCTIONS = (
    *("cpSpaceStep", "cpSimpleMotorSetRate", "cpConstraintGetImpulse", "cpBodySetForce", "cpBodySetTorque"),
    *("cpBodyGetPosition", "cpBodyGetRotation", "cpBodyGetAngle", "cpBodyGetVelocity", "cpBodyGetAngularVelocity"),
)
CHIPMUNK = function_addresses(pymunk.ffi, pymunk.cp, _FUNCTIONS)
STEP, SET_RATE, IMPULSE, SET_FORCE, SET_TORQUE, POSITION, ROTATION, ANGLE, VELOCITY, SPIN = range(len(_FUNCTIONS))

RADIANS = math.pi / 180
# A motor turns at this many times the angle that it is short of its target, each second.
MOTOR_GAIN = 25.0
# Drag coefficients: of a flat plate across the flow, and along it.
DRAG_ACROSS, DRAG_ALONG = 1.28, 0.02
# The two points of Gauss's rule, in half lengths. A rod moves as if half of its mass were at each.
GAUSS = math.sqrt(1 / 3)
# Past these, in metres or radians a second and in newtons, the physics has blown up. Chipmunk aborts on NaN.
MAX_SPEED, MAX_FORCE = 1e3, 1e9

# The columns of `limbs`: from its middle to its end at rest; and the rest in SI units.
HALF_X, HALF_Y, RADIUS, MASS, BREADTH = range(5)
# The columns of `joints`. A joint with no motor has the SIGN 0, and a mirrored one -1. Limits are in degrees.
PARENT, CHILD, AT, TARGET, SIGN, SPEED, LOW, HIGH = range(8)
# What `progress` holds: the centre of mass with y downwards, and the measures so far.
X, Y, PEAK, EFFORT, TURN, TILT, BROKEN = range(7)


class StepSettings(NamedTuple):
    """These settings are the seconds in a physics step, the steps in a tick, and the density of the air."""

    step: float
    substeps: int
    air: float


class Rig(NamedTuple):
    """A rig is one creature as the kernels take it. Its first four fields are addresses in pymunk's C library."""

    chipmunk: Array
    space: int
    bodies: Array
    motors: Array
    limbs: Array
    joints: Array
    targets: Array
    """The angles in degrees that the motors aim at. A mirrored joint has no target of its own."""
    pose: Array
    progress: Array


@subroutine
def angle_and_spin(chipmunk: Array, bodies: Array, joint: Array) -> tuple[float, float]:
    """How far a joint is turned from rest, in radians, and how fast it turns."""
    parent, child = bodies[int(joint[PARENT])], bodies[int(joint[CHILD])]
    angle = number_from_c(chipmunk[ANGLE], child) - number_from_c(chipmunk[ANGLE], parent)
    return angle, number_from_c(chipmunk[SPIN], child) - number_from_c(chipmunk[SPIN], parent)


@subroutine
def _drive(chipmunk: Array, bodies: Array, motor: int, joint: Array, targets: Array, settings: StepSettings) -> float:
    """Aim a motor at its target. Return the work that it did in the last step."""
    angle, spin = angle_and_spin(chipmunk, bodies, joint)
    # Chipmunk moves the bodies before it solves, so the rate takes hold a step from now.
    wanted = joint[SIGN] * RADIANS * targets[int(joint[TARGET])]
    rate = min(MOTOR_GAIN, 1 / settings.step) * (wanted - angle - spin * settings.step)
    call_c(chipmunk[SET_RATE], motor, -min(max(rate, -joint[SPEED]), joint[SPEED]))
    return number_from_c(chipmunk[IMPULSE], motor) * abs(spin)


@subroutine
def _drag(speed: float, area: float, mass: float, settings: StepSettings) -> float:
    """The force of drag. It can stop the mass within a step but never throw it back, which would create energy."""
    return -speed * min(0.5 * settings.air * area * abs(speed), mass / settings.step)


@subroutine
def _push_limb(chipmunk: Array, body: int, limb: Array, push_x: float, push_y: float, settings: StepSettings) -> None:
    (cos, sin), (speed_x, speed_y) = pair_from_c(chipmunk[ROTATION], body), pair_from_c(chipmunk[VELOCITY], body)
    half = math.sqrt(limb[HALF_X] * limb[HALF_X] + limb[HALF_Y] * limb[HALF_Y])
    x, y = (cos * limb[HALF_X] - sin * limb[HALF_Y]) / half, (sin * limb[HALF_X] + cos * limb[HALF_Y]) / half
    area, arm = 2 * half * limb[BREADTH], GAUSS * half
    sideways, swing = speed_y * x - speed_x * y, arm * number_from_c(chipmunk[SPIN], body)
    outer = _drag(sideways + swing, DRAG_ACROSS * area / 2, limb[MASS] / 2, settings)
    inner = _drag(sideways - swing, DRAG_ACROSS * area / 2, limb[MASS] / 2, settings)
    along, across = _drag(speed_x * x + speed_y * y, DRAG_ALONG * area, limb[MASS], settings), outer + inner
    pair_to_c(chipmunk[SET_FORCE], body, along * x - across * y + push_x, along * y + across * x - push_y)
    call_c(chipmunk[SET_TORQUE], body, (outer - inner) * arm)


@subroutine
def _read_pose(chipmunk: Array, bodies: Array, limbs: Array, pose: Array, progress: Array) -> None:
    total = centre_x = centre_y = 0.0
    for part in range(len(bodies)):
        limb, body = limbs[part], bodies[part]
        (x, y), (cos, sin) = pair_from_c(chipmunk[POSITION], body), pair_from_c(chipmunk[ROTATION], body)
        dx, dy = cos * limb[HALF_X] - sin * limb[HALF_Y], sin * limb[HALF_X] + cos * limb[HALF_Y]
        pose[part, 0], pose[part, 1], pose[part, 2], pose[part, 3] = x - dx, dy - y, x + dx, -y - dy
        total, centre_x, centre_y = total + limb[MASS], centre_x + limb[MASS] * x, centre_y + limb[MASS] * y
    turn = number_from_c(chipmunk[ANGLE], bodies[0]) / RADIANS
    progress[X], progress[Y], progress[PEAK] = (
        centre_x / total,
        -centre_y / total,
        max(progress[PEAK], centre_y / total),
    )
    progress[TURN], progress[TILT] = turn, max(progress[TILT], abs(turn))


@subroutine
def _is_intact(limbs: Array, joints: Array, pose: Array) -> bool:
    """Whether the creature is above the ground, and no limb has been torn from its parent."""
    for joint in range(len(joints)):
        parent, child, at = int(joints[joint, PARENT]), int(joints[joint, CHILD]), joints[joint, AT]
        dx = pose[parent, 0] + at * (pose[parent, 2] - pose[parent, 0]) - pose[child, 0]
        dy = pose[parent, 1] + at * (pose[parent, 3] - pose[parent, 1]) - pose[child, 1]
        slack = (
            limbs[parent, RADIUS] + limbs[child, RADIUS] + (abs(limbs[child, HALF_X]) + abs(limbs[child, HALF_Y])) / 2
        )
        if not (dx * dx + dy * dy <= slack * slack and pose[child, 1] < 1.0):
            return False
    return True


@subroutine
def check_pushes(rig: Rig, pushes: Array) -> None:
    """A push that the physics could not bear breaks the creature."""
    for part in range(len(pushes)):
        if not abs(pushes[part, 0]) + abs(pushes[part, 1]) < MAX_FORCE:
            rig.progress[BROKEN] = 1


@subroutine
def step_physics(rig: Rig, pushes: Array, settings: StepSettings) -> None:
    """Make one physics step towards the rig's `targets`. `pushes` has a force for each limb, or no rows."""
    chipmunk, bodies, limbs, joints, progress = rig.chipmunk, rig.bodies, rig.limbs, rig.joints, rig.progress
    for joint in range(len(joints)):
        if joints[joint, SIGN]:
            progress[EFFORT] += _drive(chipmunk, bodies, rig.motors[joint], joints[joint], rig.targets, settings)
    for part in range(len(bodies)):
        if len(pushes):
            _push_limb(chipmunk, bodies[part], limbs[part], pushes[part, 0], pushes[part, 1], settings)
        elif settings.air:
            _push_limb(chipmunk, bodies[part], limbs[part], 0.0, 0.0, settings)
    call_c(chipmunk[STEP], rig.space, settings.step)
    for part in range(len(bodies)):
        x, y = pair_from_c(chipmunk[VELOCITY], bodies[part])
        if not abs(x) + abs(y) + abs(number_from_c(chipmunk[SPIN], bodies[part])) < MAX_SPEED:
            progress[BROKEN] = 1


@subroutine
def end_tick(rig: Rig) -> None:
    """Bring the rig's `pose` and `progress` up to date."""
    _read_pose(rig.chipmunk, rig.bodies, rig.limbs, rig.pose, rig.progress)
    if not _is_intact(rig.limbs, rig.joints, rig.pose):
        rig.progress[BROKEN] = 1
