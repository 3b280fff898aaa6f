"""These helpers work a controller as the window does, and check what it saves."""

from pathlib import Path

import numpy as np

import ecosim
from ecosim.protocols.controls import Stroke, UseTool

FAILING = """
    import ecosim

    def plugin(app, until: int = 30, where: str = "system"):
        def check(world, place):
            assert where != place or world.tick < until
            return 0

        class Fail(ecosim.System):
            def process(self, dt):
                check(self.world, "system")

        app.add_system(Fail())
        app.add_metric("trouble", lambda world: check(world, "metric"))
        app.add_painter(lambda world, canvas: check(world, "painter"))
"""


def small_generational(world, **overrides):
    return ecosim.load(world, seed=1, overrides={"evolve.population": 20} | overrides)


def advance_by(controller, ticks):
    last = controller.tick + ticks
    while controller.tick < last and not controller.ending:
        controller.advance(last - controller.tick, 1.0)


def resimulate(controller):
    while controller.needs_resimulation:
        controller.resimulate()


def apply(controller, *commands):
    for command in commands:
        controller.submit(command)
    assert controller.apply_commands() == []


def use(tool, start, end=None, reach=0.3):
    return UseTool(tool, Stroke(start, end or start, reach))


def count(source, prefab):
    return len(source.frame().entities[prefab]["ids"])


def value(controller, key):
    return next(setting.value for setting in controller.live_settings() if setting.key == key)


def live_hash(controller):
    return controller.branch.simulation.state_hash()


def check_saved(controller, name="saved.ecosim", mods=()):
    controller.save(Path(name))
    assert ecosim.verify(name, mods=mods) is None
    with ecosim.open_replay(name) as replay:
        assert (replay.span, replay.damage) == (controller.span, None)
        assert replay.summary()["state_hash"] == live_hash(controller)
        assert controller.span[0] or replay.interventions() == controller.interventions()
    resumed = ecosim.resume(name, mods=mods)
    assert resumed.state_hash() == live_hash(controller)
    np.testing.assert_equal(resumed.metrics(), controller.branch.simulation.metrics())
    return resumed


def another_value(setting, rng):
    if isinstance(setting.value, bool):
        return not setting.value
    if setting.choices:
        return rng.choice([choice for choice in setting.choices if choice != setting.value])
    return type(setting.value)(rng.uniform(setting.low, setting.high))
