"""Jointed creatures move in pymunk's physics, with motors that follow a periodic genome. The settings give the length
of a trial, gravity, air and the weights of the goal, and the number of creatures has a limit.

See docs/explanations/birds.md.
"""

from collections.abc import Mapping
from typing import Annotated

import xxhash

import ecosim
from ecosim import setting
from ecosim.genetics import ChampionPainter, CurveSettings
from ecosim.kernels import Array
from ecosim.plugins.creatures.anatomy import Anatomy, JointSettings, LimbSettings
from ecosim.plugins.creatures.batch import TrialConditions
from ecosim.plugins.creatures.stepping import StepSettings
from ecosim.plugins.creatures.task import Creatures, Push
from ecosim.plugins.creatures.terrain import Terrain

__all__ = ["Push", "plugin"]

# While it is watched, each creature holds a space of about 250 kB.
MAX_CREATURES = 5_000
MAX_TICKS = 100_000
MAX_STEP_SECONDS = 0.05


class GoalWeights(ecosim.Settings):
    """A creature's fitness is the sum of its measures, each multiplied by its weight here."""

    distance: Annotated[
        float, setting("Weight of the metres that the creature's centre of mass ends to the right of its start")
    ] = 0.0
    body_lengths: Annotated[
        float, setting("Weight of that distance divided by the longer side of the creature's outline at rest")
    ] = 0.0
    height: Annotated[
        float, setting("Weight of the metres that the creature's centre of mass ends above its start")
    ] = 0.0
    peak: Annotated[
        float, setting("Weight of the greatest height above its start that the creature reached, in metres")
    ] = 0.0
    turn: Annotated[float, setting("Weight of the degrees that the first limb has turned anticlockwise by the end")] = (
        0.0
    )
    tilt: Annotated[float, setting("Weight of the most degrees that the first limb was ever turned, either way")] = 0.0
    effort: Annotated[float, setting("Weight of the work that the motors did or absorbed, in joules")] = 0.0

    def score(self, measures: Mapping[str, Array]) -> Array:
        return sum(weight * measures[name] for name, weight in self)  # type: ignore[return-value]


FLAT = Terrain.model_construct()


def plugin(
    app: ecosim.App,
    limbs: Annotated[
        tuple[LimbSettings, ...], setting("The creature's limbs. The first is the root, from which the others hang")
    ],
    joints: Annotated[tuple[JointSettings, ...], setting("The creature's joints: one for each limb except the first")],
    curves: Annotated[CurveSettings, setting("The genome's curves, one for each motor. Periods are in seconds")],
    goal: Annotated[GoalWeights, setting("The weight of each measure in the fitness, as in { distance = 1 }")],
    ground: Annotated[Terrain, setting("The ground that the creature stands on")] = FLAT,
    seconds: Annotated[float, setting("How long each creature is tried, in seconds", above=0)] = 10.0,
    height: Annotated[
        float, setting("Height of the creature's lowest point above the ground at the start, in metres", min=0, max=1e4)
    ] = 0.0,
    gravity: Annotated[float, setting("Acceleration of gravity, in metres per second squared", min=0, max=1e3)] = 9.81,
    air: Annotated[
        float,
        setting("Density of the air, in kilograms per cubic metre: 1.2 at sea level, and 0 for no air", min=0, max=1e4),
    ] = 0.0,
    strength: Annotated[
        float, setting("Factor by which every motor's torque is multiplied. With 0 the motors are off", min=0, max=1e3)
    ] = 1.0,
    substeps: Annotated[int, setting("Number of physics steps in each tick", min=1, max=100)] = 2,
    iterations: Annotated[int, setting("Passes of pymunk's solver in each physics step", min=1, max=1000)] = 10,
) -> None:
    world, anatomy = app.world, Anatomy(limbs, joints)
    ticks, stepping = round(seconds / world.dt), StepSettings(world.dt / substeps, substeps, air)
    if not 1 <= ticks <= MAX_TICKS:
        raise ecosim.SettingError("creatures.seconds", f"makes {ticks:,} ticks, but a trial has 1 to {MAX_TICKS:,}")
    if stepping.step > MAX_STEP_SECONDS:
        problem = f"dt / substeps is {stepping.step:g} s, but joints hold only up to {MAX_STEP_SECONDS} s"
        raise ecosim.SettingError("creatures.substeps", problem)
    if not any(weight for _, weight in goal):
        raise ecosim.SettingError("creatures.goal", "every weight is 0, but it should be like { distance = 1 }")
    spec = curves.genome_spec(anatomy.curves, anatomy.traits, steps_per_unit=1000.0)
    conditions = TrialConditions(anatomy, spec, ground, stepping, ticks, gravity, height, iterations, strength)
    settings = limbs, joints, curves.most_points, goal, ground, stepping, ticks, gravity, height, iterations, strength
    task = Creatures(conditions, world, xxhash.xxh3_64_hexdigest(repr(settings).encode()))
    task.install(app, curves, radius=limbs[0].radius / 2, max_population=MAX_CREATURES)
    app.add_component(Push, to=task.limb_prefab)
    ChampionPainter(task).install(app)
    app.offer("fitness", "goal", goal.score)
