"""Trying system functions in a small world that has no rules of its own."""

import enum
import warnings
from pathlib import Path

import ecosim
from ecosim import Vector

WORLD = Path(__file__).with_name("meadow.toml")


class Mood(enum.IntEnum):
    CALM = 0
    ANGRY = 1


@ecosim.component
class Notes(ecosim.Component):
    """Every organism has a field of each kind."""

    number: float = 0.0
    count: int = 0
    flag: bool = False
    place: Vector = Vector(0.0, 0.0)
    mood: Mood = Mood.CALM
    share: float = ecosim.field(0.5, "A share", min=0, max=1)

    @property
    def percent(self) -> float:
        return 100 * self.share

    @percent.setter
    def percent(self, value: float) -> None:
        self.share = value / 100

    def add(self, amount: float, times: int = 1) -> None:
        self.number += amount * times


def plugin_of(*systems):
    """Each system is a function, or a function and its phase."""

    def rules(app):
        app.add_component(Notes)
        app.add_layer("grass", 1.0)
        app.add_layer("visits", 0)
        app.add_layer("burnt", False)
        for system in systems:
            app.add_system(*system if isinstance(system, tuple) else (system,))

    return rules


def load(*systems, compile=True, threads=1, **overrides):
    return ecosim.load(WORLD, seed=1, mods=[plugin_of(*systems)], compile=compile, threads=threads, overrides=overrides)


def run_compiled(simulation, ticks=1):
    """It fails if a function falls back to plain Python, or if numba shows a warning."""
    with warnings.catch_warnings(action="error"):
        warnings.filterwarnings("ignore", "the gene")
        return simulation.run(ticks)


def run_both_ways(*systems, ticks=1, **options):
    """The compiled simulation, once it has given the same run as plain Python."""
    compiled = run_compiled(load(*systems, **options), ticks)
    plain = load(*systems, compile=False, **options).run(ticks)
    assert compiled.state_hash() == plain.state_hash()
    assert compiled.summary() | {"seconds": 0} == plain.summary() | {"seconds": 0}
    return compiled


def rabbits(simulation, *components):
    return simulation.world.columns_of("rabbit", *components or (Notes,))


def foxes(simulation, *components):
    return simulation.world.columns_of("fox", *components or (Notes,))
