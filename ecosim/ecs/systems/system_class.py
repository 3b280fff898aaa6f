"""The base of systems that work on whole columns."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ecosim.ecs.clock import Alarm
from ecosim.ecs.esper_bridge import Processor
from ecosim.ecs.world import World
from ecosim.kernels import Array


class System(Processor):
    """Runs once a tick. What it must remember belongs in its attributes, as JSON values or arrays."""

    world: World
    # Attributes that hold nothing worth saving in a replay, such as caches and open files.
    transient: ClassVar[tuple[str, ...]] = ()
    # Whether it may be skipped between a generation's first tick and its last, so that `World.leap` can be large.
    leaps: ClassVar[bool] = False
    # The other plugins whose settings its `retuned` acts on, or None for all. It makes changes to the rest cheaper.
    follows: ClassVar[tuple[str, ...] | None] = None

    @cached_property
    def next_run(self) -> Alarm:
        """`process` is skipped before the tick `next_run.tick`, which saves a return to Python.

        A replay does not save that tick, so `process` must do nothing if it is called sooner after all.
        """
        return Alarm()

    def build(self) -> None:
        """Called once before the founders are placed: the time to put up obstacles."""

    def start(self) -> None:
        """Called once after the founders are placed, before the first tick."""

    def resumed(self) -> None:
        """Called once its attributes are back from a replay. It raises ValueError if they would mislead a kernel."""

    def retuned(self, changed: frozenset[str]) -> None:
        """Called once settings such as "food.count" have changed in a run that has begun. It may change the world."""

    def process(self, dt: float) -> None:
        """Called each tick, which lasts `dt` seconds."""

    def columns(self, *components: type) -> list[Any]:
        """See `World.columns`."""
        return self.world.entities.queries[components]

    def spawn(self, prefab: str, count: int = 1, **given: Any) -> Array:
        """See `World.spawn`."""
        return self.world.spawn(prefab, count, **given)

    def hatch(self, parents: Any, rows: ArrayLike, **given: Any) -> Array:
        """See `World.hatch`."""
        return self.world.hatch(parents, rows, **given)

    def despawn(self, ids: ArrayLike, cause: str = "removed") -> None:
        """See `World.despawn`."""
        self.world.despawn(ids, cause)

    @property
    def random(self) -> np.random.Generator:
        """See `World.random`."""
        return self.world.random
