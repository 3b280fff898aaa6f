"""Jointed creatures in pymunk's physics, whose motors follow a periodic genome.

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
from ecosim.plugins.creatures.batch import Conditions
from ecosim.plugins.creatures.stepping import Rules
from ecosim.plugins.creatures.task import Creatures, Push
from ecosim.plugins.creatures.terrain import Ground

__all__ = ["Push", "plugin"]

# While it is watched, each creature holds a space of about 250 kB.
MAX_CREATURES = 5_000
MAX_TICKS = 100_000
LONGEST_STEP = 0.05


class Goal(ecosim.Settings):
    """Fitness is the sum of these measures, each times its weight here."""

    distance: Annotated[float, setting("Metres that its centre of mass ends to the right of its start")] = 0.0
    body_lengths: Annotated[float, setting("The same, over the longer side of its outline at rest")] = 0.0
    height: Annotated[float, setting("Metres that its centre of mass ends above its start")] = 0.0
    peak: Annotated[float, setting("The most that it was ever above its start")] = 0.0
    turn: Annotated[float, setting("Degrees that its first limb has turned anticlockwise by the end")] = 0.0
    tilt: Annotated[float, setting("The most that its first limb was ever turned, either way")] = 0.0
    effort: Annotated[float, setting("Joules that its motors gave or took")] = 0.0

    def score(self, measures: Mapping[str, Array]) -> Array:
        return sum(weight * measures[name] for name, weight in self)  # type: ignore[return-value]


FLAT = Ground.model_construct()


def plugin(
    app: ecosim.App,
    limbs: Annotated[tuple[LimbSettings, ...], setting("The first is the root, from which the others hang")],
    joints: Annotated[tuple[JointSettings, ...], setting("One for each limb but the first")],
    curves: Annotated[CurveSettings, setting("The genome; its periods are in seconds")],
    goal: Annotated[Goal, setting("The weight of each measure in the fitness")],
    ground: Annotated[Ground, setting("What it stands on")] = FLAT,
    seconds: Annotated[float, setting("How long a try lasts", above=0)] = 10.0,
    height: Annotated[float, setting("Metres from the ground to its lowest point, at the start", min=0, max=1e4)] = 0.0,
    gravity: Annotated[float, setting("Metres a second, each second", min=0, max=1e3)] = 9.81,
    air: Annotated[float, setting("Kilograms a cubic metre: 1.2 at sea level, and 0 for none", min=0, max=1e4)] = 0.0,
    strength: Annotated[float, setting("Scales every torque; 0 switches the motors off", min=0, max=1e3)] = 1.0,
    substeps: Annotated[int, setting("Steps of the physics in a tick", min=1, max=100)] = 2,
    iterations: Annotated[int, setting("Passes of pymunk's solver in a step", min=1, max=1000)] = 10,
) -> None:
    world, anatomy = app.world, Anatomy(limbs, joints)
    ticks, rules = round(seconds / world.dt), Rules(world.dt / substeps, substeps, air)
    if not 1 <= ticks <= MAX_TICKS:
        raise ecosim.SettingError("creatures.seconds", f"makes {ticks:,} ticks, but a try has 1 to {MAX_TICKS:,}")
    if rules.step > LONGEST_STEP:
        problem = f"dt / substeps is {rules.step:g} s, but joints hold only up to {LONGEST_STEP} s"
        raise ecosim.SettingError("creatures.substeps", problem)
    if not any(weight for _, weight in goal):
        raise ecosim.SettingError("creatures.goal", "every weight is 0, but it should be like { distance = 1 }")
    kind = curves.kind(anatomy.curves, anatomy.traits, grain=1000.0)
    conditions = Conditions(anatomy, kind, ground, rules, ticks, gravity, height, iterations, strength)
    settings = limbs, joints, curves.most_points, goal, ground, rules, ticks, gravity, height, iterations, strength
    task = Creatures(conditions, world, xxhash.xxh3_64_hexdigest(repr(settings).encode()))
    task.install(app, curves, radius=limbs[0].radius / 2, most=MAX_CREATURES)
    app.add_component(Push, to=task.limb_prefab)
    ChampionPainter(task).install(app)
    app.offer("fitness", "goal", goal.score)
