"""A creature's limbs and joints in a world file: their default size, mass, colour, torque and speed, and the most
limbs.

An anatomy is a tree of limbs that joints hold together.

Lengths are in metres. Angles are in degrees and go anticlockwise. In this module, y increases upwards.
"""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np
import pydantic

import ecosim
from ecosim import setting
from ecosim.kernels import Array

MAX_LIMBS = 64

Length = Annotated[float, setting("Metres", min=0.01, max=100)]
Angle = Annotated[float, setting("Degrees", min=-360, max=360)]


class LimbSettings(ecosim.Settings):
    """These settings describe one limb, which is a rod with round ends."""

    name: Annotated[str, setting("Name by which the joints refer to the limb")]
    length: Annotated[Length, setting("Length of the limb, in metres")]
    heritable: Annotated[
        tuple[Length, Length] | None,
        setting("The minimum and maximum within which the limb's length evolves. If unset, the length is fixed"),
    ] = None
    angle: Annotated[Angle, setting("Direction of the limb at rest, in degrees: 0 is right, and 90 is up")] = 0.0
    radius: Annotated[float, setting("Half the limb's thickness, in metres", min=0.001, max=10)] = 0.04
    mass: Annotated[
        float,
        setting(
            "Mass of the limb at its given length, in kilograms. It scales with an evolved length", min=0.001, max=1e4
        ),
    ] = 1.0
    breadth: Annotated[
        float | None,
        setting(
            "Size of the limb into the screen, which the air pushes on, in metres. If unset, twice its radius",
            min=0,
            max=100,
        ),
    ] = None
    colour: Annotated[
        str,
        setting("Colour of the limb on the champion, as #rrggbb"),
        pydantic.StringConstraints(pattern="^#[0-9a-fA-F]{6}$"),
    ] = "#53fbc1"


class JointSettings(ecosim.Settings):
    """These settings describe one joint, which pins the start of a child limb to its parent.

    It has the child's name.
    """

    parent: Annotated[str, setting("Name of the limb that the joint is on")]
    child: Annotated[str, setting("Name of the limb whose start is pinned to the parent")]
    at: Annotated[
        float, setting("Where the joint is along the parent: 0 is its start, and 1 its end", min=0, max=1)
    ] = 1.0
    limits: Annotated[tuple[Angle, Angle], setting("How far the joint can turn each way from rest, in degrees")] = (
        -45.0,
        45.0,
    )
    torque: Annotated[
        float,
        setting(
            "Maximum torque of the joint's motor, in newton metres. With 0 the joint swings freely and has no curve",
            min=0,
            max=1e6,
        ),
    ] = 20.0
    speed: Annotated[float, setting("Maximum speed of the joint's motor, in degrees per second", above=0, max=1e4)] = (
        360.0
    )
    mirrors: Annotated[
        str | None, setting("Name of a limb whose curve and heritable length the child copies, as its mirror image")
    ] = None


def unit_vectors(degrees: Sequence[float]) -> Array:
    """A row of x and y for each angle. They are rounded, because the last digits of a sine differ between machines."""
    return np.array([(math.cos(angle), math.sin(angle)) for angle in map(math.radians, degrees)]).round(13)


def _setting_error(key: str, problem: str) -> ecosim.SettingError:
    return ecosim.SettingError(f"creatures.{key}", problem)


class Anatomy:
    """The anatomy checks the limbs and joints, and holds them as arrays.

    The first limb is the root, and `order` lists the joints with parents before children.
    """

    def __init__(self, limbs: Sequence[LimbSettings], joints: Sequence[JointSettings]) -> None:
        self.limbs, self.joints = limbs, joints
        self._check_limbs()
        self.parents = np.array(
            [self._limb_index(each.parent, index, "parent") for index, each in enumerate(joints)], int
        )
        self.children = np.array(
            [self._limb_index(each.child, index, "child") for index, each in enumerate(joints)], int
        )
        self.order = self._joints_from_root()
        self.directions = unit_vectors([limb.angle for limb in limbs])
        self.curves = {joint.child: joint.limits for joint in joints if joint.torque and joint.mirrors is None}
        self.traits = {limb.name: limb.heritable for limb in limbs if limb.heritable}
        self._check_joints()
        mirrored = {joint.child: joint.mirrors for joint in joints if joint.mirrors in self.traits}
        # For each limb whose length evolves, the trait that gives it.
        self._inherited = {
            index: list(self.traits).index(name)
            for index, limb in enumerate(limbs)
            if (name := limb.name if limb.heritable else mirrored.get(limb.name)) in self.traits
        }

    def _check_limbs(self) -> None:
        if not 2 <= len(self.limbs) <= MAX_LIMBS:
            raise _setting_error("limbs", f"found {len(self.limbs):,}, but a creature has from 2 to {MAX_LIMBS}")
        for index, limb in enumerate(self.limbs):
            if any(limb.name == earlier.name for earlier in self.limbs[:index]):
                raise _setting_error(f"limbs[{index}].name", f"there is a limb called '{limb.name}' already")
            if limb.heritable and not limb.heritable[0] <= limb.length <= limb.heritable[1]:
                problem = f"found {list(limb.heritable)}, but it should be [minimum, maximum] around {limb.length:g}"
                raise _setting_error(f"limbs[{index}].heritable", problem)

    def _limb_index(self, name: str, joint: int, role: str) -> int:
        if name not in (names := [limb.name for limb in self.limbs]):
            raise _setting_error(f"joints[{joint}].{role}", f"unknown limb '{name}'; the limbs are {', '.join(names)}")
        return names.index(name)

    def _joints_from_root(self) -> list[int]:
        for index, child in enumerate(self.children):
            if child == 0 or child in self.children[:index]:
                reason = "hangs from an earlier joint" if child else "is the first limb, which hangs from none"
                raise _setting_error(f"joints[{index}].child", f"'{self.limbs[child].name}' {reason}")
        order, reached = [], [0]
        for limb in reached:
            order += (joints := np.flatnonzero(self.parents == limb).tolist())
            reached += self.children[joints].tolist()
        if loose := [limb.name for index, limb in enumerate(self.limbs) if index not in reached]:
            raise _setting_error("joints", f"no chain of joints leads from '{self.limbs[0].name}' to '{loose[0]}'")
        return order

    def _check_joints(self) -> None:
        for index, joint in enumerate(self.joints):
            if not joint.limits[0] <= 0 <= joint.limits[1]:
                problem = f"found {list(joint.limits)}, but it should be [minimum, maximum] around 0, the angle at rest"
                raise _setting_error(f"joints[{index}].limits", problem)
            if joint.mirrors is not None and joint.mirrors not in self.curves:
                problem = f"found '{joint.mirrors}', but the limbs with a curve are {', '.join(self.curves) or 'none'}"
                raise _setting_error(f"joints[{index}].mirrors", problem)
        if not self.curves:
            raise _setting_error("joints", "none has a torque above 0, so there is no movement to evolve")

    def lengths(self, traits: Array) -> Array:
        """The length of each limb, with a row for each row of traits. If those are empty, the lengths are as given."""
        lengths = np.tile([limb.length for limb in self.limbs], (len(traits), 1))
        for limb, trait in self._inherited.items() if traits.size else ():
            lengths[:, limb] = traits[:, trait]
        return lengths

    def masses(self, lengths: Array) -> Array:
        return lengths * [limb.mass / limb.length for limb in self.limbs]

    def at_rest(self, lengths: Array) -> Array:
        """Each creature's x1, y1, x2, y2 for each limb, with the root's start at (0, 0)."""
        spans = lengths[:, :, None] * self.directions
        starts = np.zeros_like(spans)
        for joint in self.order:
            parent = self.parents[joint]
            starts[:, self.children[joint]] = starts[:, parent] + self.joints[joint].at * spans[:, parent]
        return np.concatenate([starts, starts + spans], axis=2)
