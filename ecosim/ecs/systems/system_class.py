"""`System`, the base of system classes, which work on whole columns with NumPy, and its hooks."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ecosim.ecs.clock import Alarm
from ecosim.ecs.esper_bridge import Processor
from ecosim.ecs.world import World
from ecosim.kernels import Array


class System(Processor):
    """The base of a system that is a class. Its `process` runs once a tick, as Python, on whole columns.

    Keep what it must remember in its attributes, as JSON values or arrays, so that a replay can save it.
    """

    world: World
    """The world that it runs in."""
    transient: ClassVar[tuple[str, ...]] = ()
    """The names of attributes that a replay should not save, such as caches and open files."""
    leaps: ClassVar[bool] = False
    """Whether it may be skipped between a generation's first tick and its last, so that `World.leap` can be large."""
    follows: ClassVar[tuple[str, ...] | None] = None
    """The other plugins whose settings its `retuned` acts on, or None for all. Changes to the rest then cost less."""

    @cached_property
    def next_run(self) -> Alarm:
        """An alarm that saves returns to Python: `process` is skipped before the tick `next_run.tick`.

        A replay does not save that tick, so `process` must do nothing if it is called sooner after all.
        """
        return Alarm()

    def build(self) -> None:
        """Called once before the founders are placed. Put up obstacles here."""

    def start(self) -> None:
        """Called once after the founders are placed, before the first tick."""

    def resumed(self) -> None:
        """Called after a replay has restored its attributes. Raise ValueError if a kernel could not safely use them."""

    def retuned(self, changed: frozenset[str]) -> None:
        """Called after settings have changed during a run. `changed` holds their keys, such as "food.count".

        It may change the world.
        """

    def process(self, dt: float) -> None:
        """Called each tick, which lasts `dt` seconds."""

    def columns(self, *components: type) -> list[Any]:
        """The columns of these components, for each prefab that has them all. See `World.columns`."""
        return self.world.entities.queries[components]

    def spawn(self, prefab: str, count: int = 1, **given: Any) -> Array:
        """Make entities of a prefab, and return their ids. See `World.spawn`."""
        return self.world.spawn(prefab, count, **given)

    def hatch(self, parents: Any, rows: ArrayLike, **given: Any) -> Array:
        """Make copies of some entities, and return their ids. See `World.hatch`."""
        return self.world.hatch(parents, rows, **given)

    def despawn(self, ids: ArrayLike, cause: str = "removed") -> None:
        """Remove entities, and count their deaths under `cause`. See `World.despawn`."""
        self.world.despawn(ids, cause)

    @property
    def random(self) -> np.random.Generator:
        """This system's own NumPy generator for this tick. See `World.random`."""
        return self.world.random
