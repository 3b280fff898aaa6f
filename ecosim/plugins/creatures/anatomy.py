"""A creature as a world file describes it: a tree of limbs that joints hold together.

Lengths are in metres. Angles are in degrees and go anticlockwise; here y is upwards.
"""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np
import pydantic

import ecosim
from ecosim import setting
from ecosim.genetics import PeriodicGenome
from ecosim.kernels import Array

MAX_LIMBS = 64

Length = Annotated[float, setting("Metres", min=0.01, max=100)]
Angle = Annotated[float, setting("Degrees", min=-360, max=360)]


class LimbSettings(ecosim.Settings):
    name: Annotated[str, setting("What the joints call it")]
    length: Length
    heritable: Annotated[tuple[Length, Length] | None, setting("Its length evolves within these limits")] = None
    angle: Annotated[Angle, setting("Where it points at rest: 0 is right, and 90 is up")] = 0.0
    radius: Annotated[float, setting("Half its thickness", min=0.001, max=10)] = 0.04
    mass: Annotated[float, setting("Kilograms at `length`; it grows with the limb", min=0.001, max=1e4)] = 1.0
    breadth: Annotated[
        float | None, setting("Its size into the screen, which the air meets; unset, twice its radius", min=0, max=100)
    ] = None
    colour: Annotated[str, setting("On the champion"), pydantic.StringConstraints(pattern="^#[0-9a-fA-F]{6}$")] = (
        "#53fbc1"
    )


class JointSettings(ecosim.Settings):
    """It pins the start of the child to the parent, and takes its name from the child."""

    parent: Annotated[str, setting("The limb that it is on")]
    child: Annotated[str, setting("The limb whose start it pins there")]
    at: Annotated[float, setting("Where on the parent: 0 is its start, and 1 its end", min=0, max=1)] = 1.0
    limits: Annotated[tuple[Angle, Angle], setting("Degrees that it can turn from rest")] = (-45.0, 45.0)
    torque: Annotated[
        float,
        setting("The most that its motor gives, in N m; with 0 it swings freely and has no curve", min=0, max=1e6),
    ] = 20.0
    speed: Annotated[float, setting("The fastest that its motor turns; degrees a second", above=0, max=1e4)] = 360.0
    mirrors: Annotated[str | None, setting("A limb whose curve and heritable length this one takes, mirrored")] = None


def _refuse(key: str, problem: str) -> ecosim.SettingError:
    return ecosim.SettingError(f"creatures.{key}", problem)


class Anatomy:
    """Checked limbs and joints, as arrays. The first limb is the root, and `order` has parents before children."""

    def __init__(self, limbs: Sequence[LimbSettings], joints: Sequence[JointSettings]) -> None:
        self.limbs, self.joints = limbs, joints
        self._check_limbs()
        self.parents = np.array([self._find(each.parent, index, "parent") for index, each in enumerate(joints)], int)
        self.children = np.array([self._find(each.child, index, "child") for index, each in enumerate(joints)], int)
        self.order = self._outwards()
        # Rounded, because the last digits of a sine differ between machines.
        angles = [math.radians(limb.angle) for limb in limbs]
        self.directions = np.array([(math.cos(angle), math.sin(angle)) for angle in angles]).round(13)
        self.curves = {joint.child: joint.limits for joint in joints if joint.torque and joint.mirrors is None}
        self.traits = {limb.name: limb.heritable for limb in limbs if limb.heritable}
        self._check_joints()
        models = {joint.child: joint.mirrors for joint in joints if joint.mirrors in self.traits}
        # For each limb whose length evolves, the trait that gives it.
        self._inherited = {
            index: list(self.traits).index(name)
            for index, limb in enumerate(limbs)
            if (name := limb.name if limb.heritable else models.get(limb.name)) in self.traits
        }

    def _check_limbs(self) -> None:
        if not 2 <= len(self.limbs) <= MAX_LIMBS:
            raise _refuse("limbs", f"found {len(self.limbs):,}, but a creature has from 2 to {MAX_LIMBS}")
        for index, limb in enumerate(self.limbs):
            if any(limb.name == earlier.name for earlier in self.limbs[:index]):
                raise _refuse(f"limbs[{index}].name", f"there is a limb called '{limb.name}' already")
            if limb.heritable and not limb.heritable[0] <= limb.length <= limb.heritable[1]:
                problem = f"found {list(limb.heritable)}, but it should be [least, most] around {limb.length:g}"
                raise _refuse(f"limbs[{index}].heritable", problem)

    def _find(self, name: str, joint: int, role: str) -> int:
        if name not in (names := [limb.name for limb in self.limbs]):
            raise _refuse(f"joints[{joint}].{role}", f"unknown limb '{name}'; the limbs are {', '.join(names)}")
        return names.index(name)

    def _outwards(self) -> list[int]:
        for index, child in enumerate(self.children):
            if child == 0 or child in self.children[:index]:
                reason = "hangs from an earlier joint" if child else "is the first limb, which hangs from none"
                raise _refuse(f"joints[{index}].child", f"'{self.limbs[child].name}' {reason}")
        order, reached = [], [0]
        for limb in reached:
            order += (joints := np.flatnonzero(self.parents == limb).tolist())
            reached += self.children[joints].tolist()
        if loose := [limb.name for index, limb in enumerate(self.limbs) if index not in reached]:
            raise _refuse("joints", f"no chain of joints leads from '{self.limbs[0].name}' to '{loose[0]}'")
        return order

    def _check_joints(self) -> None:
        for index, joint in enumerate(self.joints):
            if not joint.limits[0] <= 0 <= joint.limits[1]:
                problem = f"found {list(joint.limits)}, but it should be [least, most] around 0, the angle at rest"
                raise _refuse(f"joints[{index}].limits", problem)
            if joint.mirrors is not None and joint.mirrors not in self.curves:
                problem = f"found '{joint.mirrors}', but the limbs with a curve are {', '.join(self.curves) or 'none'}"
                raise _refuse(f"joints[{index}].mirrors", problem)
        if not self.curves:
            raise _refuse("joints", "none has a torque above 0, so there is no movement to evolve")

    def lengths(self, genes: Array, kind: PeriodicGenome) -> Array:
        """Each genome's limbs."""
        lengths = np.tile([limb.length for limb in self.limbs], (len(genes), 1))
        for limb, trait in self._inherited.items():
            lengths[:, limb] = genes[:, kind.length - len(self.traits) + trait]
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
