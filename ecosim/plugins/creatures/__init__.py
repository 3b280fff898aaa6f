"""Jointed creatures move in pymunk's physics, with motors that follow a periodic genome or a brain. The settings give
the length of a trial, gravity and air, and the number of creatures has a limit.

See docs/explanations/birds.md.
"""

from typing import Annotated

import xxhash

import ecosim
from ecosim import setting
from ecosim.genetics import ChampionPainter, CurveSettings, NetworkGenome, PeriodicGenome, Trial
from ecosim.plugins.creatures.anatomy import Anatomy, JointSettings, LimbSettings
from ecosim.plugins.creatures.batch import TrialConditions
from ecosim.plugins.creatures.goal import GoalWeights
from ecosim.plugins.creatures.senses import SenseSettings
from ecosim.plugins.creatures.stepping import StepSettings
from ecosim.plugins.creatures.task import Creatures, Push
from ecosim.plugins.creatures.terrain import Terrain

__all__ = ["Push", "plugin"]

# While it is watched, each creature holds a space of about 250 kB.
MAX_CREATURES = 5_000
MAX_TICKS = 100_000
MAX_STEP_SECONDS = 0.05


FLAT, USUAL_SENSES = Terrain.model_construct(), SenseSettings.model_construct()


def plugin(
    app: ecosim.App,
    limbs: Annotated[
        tuple[LimbSettings, ...], setting("The creature's limbs. The first is the root, from which the others hang")
    ],
    joints: Annotated[tuple[JointSettings, ...], setting("The creature's joints: one for each limb except the first")],
    goal: Annotated[GoalWeights, setting("The weight of each measure in the fitness, as in { distance = 1 }")],
    curves: Annotated[
        CurveSettings | None,
        setting("The genome's curves, one for each motor, unless the world has [brains]. Periods are in seconds"),
    ] = None,
    senses: Annotated[SenseSettings, setting("What a creature senses, if the world has [brains]")] = USUAL_SENSES,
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
    spec = _brain_spec(app, anatomy, senses) if app.has_plugin("brains") else _curves_spec(app, anatomy, curves)
    trial = ground, stepping, ticks, gravity, height, iterations, strength
    genome = spec.most_points if isinstance(spec, PeriodicGenome) else (spec.shape, senses)
    setup = xxhash.xxh3_64_hexdigest(repr((limbs, joints, genome, goal, *trial)).encode())
    task = Creatures(conditions := TrialConditions(anatomy, spec, senses, *trial), goal, world, setup)
    task.install(app, None if conditions.brain else curves, radius=limbs[0].radius / 2, max_population=MAX_CREATURES)
    app.add_component(Push, to=task.limb_prefab)
    if conditions.brain:
        app.add_inspector(task.describe_brain, Trial)
    if ground.fresh:
        app.without_dials("ground.pattern")
    ChampionPainter(task).install(app)
    app.offer("fitness", "goal", goal.score)


def _curves_spec(app: ecosim.App, anatomy: Anatomy, curves: CurveSettings | None) -> PeriodicGenome:
    if curves is None:
        raise ecosim.SettingError("creatures.curves", "is missing. The motors follow curves, unless there is [brains]")
    app.without_dials("senses.*")
    return curves.genome_spec(anatomy.curves, anatomy.traits, steps_per_unit=1000.0)


def _brain_spec(app: ecosim.App, anatomy: Anatomy, senses: SenseSettings) -> NetworkGenome:
    app.require("evolve", "brains")
    if "reshape" in app.settings["evolve"]["mutation"]:
        problem = "'reshape' changes curves, but with [brains] a creature has none. The world hikers has a brain"
        raise ecosim.SettingError("evolve.mutation", problem)
    app.without_dials("curves.*")
    app.warn_if_set("curves", because="a brain drives the motors")
    if anatomy.traits:
        warning = "heritable has no effect in creatures.limbs, because a creature with a brain has fixed lengths."
        app.add_warnings(lambda world: [warning])
    spec: NetworkGenome = app.offers.of("brain")["brains"].genome_spec(senses.names(anatomy), list(anatomy.curves))
    return spec
