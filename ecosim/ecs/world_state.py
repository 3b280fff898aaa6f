"""The engine's side of a `World`: requests to stop or change settings, the ending at the limit of entities, the
read-only lock, and `ECOSIM_NO_COMPILE`.

`World` adds what plugins may use.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ecosim.common.errors import InputError
from ecosim.common.wording import counted
from ecosim.compiler.vector import Pair
from ecosim.ecs.change_request import ChangeRequest
from ecosim.ecs.clock import Clock
from ecosim.ecs.counters import Counters
from ecosim.ecs.entities import Entities
from ecosim.ecs.genes.saved_genes import BrainGene
from ecosim.ecs.obstacles import WallIndex
from ecosim.ecs.random_streams import RandomStreams
from ecosim.ecs.thread_pool import ThreadPool, default_threads

# The environment variable that makes mods' system functions run as plain Python.
NO_COMPILE = "ECOSIM_NO_COMPILE"


class WorldState:
    """The parts of a world, the requests that end a stretch of ticks, and the lock that makes it read-only."""

    def __init__(self, size: Pair, dt: float, seed: int, max_entities: int, threads: int | None) -> None:
        self._size = size
        self.clock = Clock(dt)
        self.streams = RandomStreams(seed)
        self.entities = Entities(self.clock, max_entities, self.birth_key)
        # Whether mods' system functions are compiled.
        self.compiles = not os.environ.get(NO_COMPILE)
        # The name of the running system or hook. It chooses the random stream, and an error names it.
        self.running = ""
        # The changes of settings that mods have asked for, which are made before the next tick.
        self.requests: list[ChangeRequest] = []
        self.function_runner: Callable[[Any], None] | None = None  # the schedule supplies it
        self.counters = Counters()
        # The prefabs whose entities one plugin alone adds, places and removes; see `App.manage`.
        self.managed: set[str] = set()
        # By prefab; see `App.add_brain`.
        self.brain_genes: dict[str, BrainGene] = {}
        self._walls = WallIndex()
        self._read_only = False

        # `World` documents these.
        self.layers, self.ledger = self.entities.layers, self.entities.ledger
        self.threads = threads or default_threads()
        self.ending: str | None = None
        self.founder_count = 0
        self.all_leap = False

        self.thread_pool = ThreadPool(self.threads)

    def birth_key(self, name: str) -> int:
        """The key of a random stream for newborns, such as for their positions. It is the same in every tick."""
        return self.streams.key(f"birth {name}", 0)

    def request_stop(self, reason: str) -> None:
        """End the run after this tick. The first reason is kept."""
        self.check_writeable()
        self.ending = self.ending or reason
        self.clock.is_pausing = True

    def request_change(self, request: ChangeRequest) -> None:
        """Queue a change of settings. A system may ask for the same one for every entity; it is made once."""
        self.check_writeable()
        self.requests = [*(each for each in self.requests if each != request), request]
        self.clock.is_pausing = True

    def refuse_births(self, count: int) -> None:
        """Count births that would exceed the entity limit, and end the run."""
        self.request_stop(f"it reached its limit of {counted(self.entities.max_count, 'entity', 'entities')}")
        self.entities.refused += count

    @contextmanager
    def read_only(self) -> Iterator[None]:
        """Lock the world within this block.

        Drawing, metrics and the like run only when somebody looks, so they must not be able to change the run.
        """
        was_locked = self._read_only
        self._lock(True)
        try:
            yield
        finally:
            self._lock(was_locked)

    @contextmanager
    def as_when_loading(self) -> Iterator[None]:
        """Within this block, a plugin that is loaded again during a run finds the world as it did the first time.

        The tick is 0, there are no layers, and nothing can be changed.
        """
        tick, layers = self.clock.tick, self.layers.arrays
        self.clock.tick, self.layers.arrays = 0, {}
        self.streams.rewind_all()
        try:
            with self.read_only():
                yield
        finally:
            self.clock.tick, self.layers.arrays = tick, layers

    def _lock(self, locked: bool) -> None:
        self._read_only = locked
        for table in self.entities.tables.values():
            table.is_locked = locked
        for layer in self.layers.arrays.values():
            layer.flags.writeable = not locked

    def check_writeable(self) -> None:
        if self._read_only:
            raise InputError("drawing, metrics, outputs and listeners may not change the world; do that in a system")
