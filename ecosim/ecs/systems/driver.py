"""The driver, which is the compiled loop over ticks, and how often it sorts large tables by position.

It calls compiled systems by their addresses, and Python for the others.
"""

from collections.abc import Callable
from typing import Any, cast

from numba import types

from ecosim.compiler.structs import Struct, in_python, shared
from ecosim.ecs.clock import Alarm
from ecosim.ecs.entities import Entities
from ecosim.ecs.systems.birth_systems import BirthSystems
from ecosim.ecs.systems.runner import SystemRunner
from ecosim.ecs.systems.tick_observer import TickObserver, notify
from ecosim.kernels import no_allocation, not_inlined

# Neighbours in the arena are kept near each other in memory, once a table outgrows the processor's cache.
SORTED_FROM_ROWS = 4_096
SORTED_EVERY_TICKS = 64


class DriverEntry(Struct):
    """One system in the driver's list. Unless it `is_compiled`, Python runs it."""

    next_run: Alarm = shared(Alarm)
    is_compiled: bool = shared(False)
    runner: SystemRunner = shared(SystemRunner)
    # Whether Python must index the obstacles again afterwards.
    may_move_walls: bool = shared(False)
    # Whether it can wait until Python runs, and the tick for which it is waiting, or 0.
    can_wait: bool = shared(False)
    waiting_tick: int = shared(0)


class Driver(Struct):
    """Runs the systems in order, tick after tick, and carries out the births and deaths after each."""

    entities: Entities = shared(Entities)
    entries: tuple[DriverEntry, ...] = shared([DriverEntry])
    birth_systems: BirthSystems = shared(BirthSystems)
    # The number of the entry that is running.
    current: int = shared(0)
    observers: tuple[TickObserver, ...] = shared([TickObserver])
    has_run_python: bool = shared(False)
    # If above 0, `run` returns before this entry and leaves its tick unfinished. The next call goes on from there.
    stop_entry: int = shared(0)
    first_entry: int = shared(0)

    def __init__(
        self,
        entities: Entities,
        run_entry: Callable[[int], None],
        follow_walls: Callable[[], None],
        sort: Callable[[], None],
    ) -> None:
        self.entities, self._run_in_python, self._follow_walls, self._sort = entities, run_entry, follow_walls, sort

    @no_allocation
    def run(self, max_ticks: int, leaps: bool) -> None:
        """Run up to `max_ticks` ticks, and at least one. It stops early if the clock pauses or no organism is left."""
        entities, clock = self.entities, self.entities.clock
        last_tick, living, clock.is_pausing = clock.tick + max_ticks, self._count_organisms(), False
        is_watched = len(self.observers) > 0
        for table in entities.table_list:
            is_watched |= table.has_listeners
        while True:
            clock.last_whole_tick, clock.leap = clock.tick, last_tick - clock.tick if leaps else 1
            clock.tick += 1
            for table in entities.table_list:
                table.ledger.carry()
            for number in range(self.first_entry, self.stop_entry or len(self.entries)):
                entry = self.entries[number]
                if clock.tick < entry.next_run.tick:
                    continue
                if not entry.is_compiled:
                    self._run_waiting_systems()
                    self.current, self.has_run_python = number, True
                    self.run_in_python()
                elif entry.can_wait and not is_watched:
                    entry.waiting_tick = clock.tick
                else:
                    self._run_compiled(number, clock.tick)
            self.first_entry, self.stop_entry = self.stop_entry, 0
            if self.first_entry:
                self._run_waiting_systems()
                clock.tick -= 1
                return
            clock.organism_ticks += living if clock.steps < 0 else clock.steps
            if clock.tick % SORTED_EVERY_TICKS == 0 and entities.index.count >= SORTED_FROM_ROWS:
                self.sort_rows()
            for observer in self.observers:
                observer.follows_python = self.has_run_python
                notify(observer)
            living, self.has_run_python = self._count_organisms(), False
            if clock.tick >= last_tick or clock.is_pausing or not living:
                self._run_waiting_systems()
                return

    @classmethod
    def compile(cls) -> None:
        cast(Any, cls.run).compile((cls.numba_type(), types.int64, types.boolean))

    def _run_waiting_systems(self) -> None:
        for number in range(len(self.entries)):
            tick, self.entries[number].waiting_tick = self.entries[number].waiting_tick, 0
            if tick:
                self._run_compiled(number, tick)

    @not_inlined  # so that it is compiled once
    def _run_compiled(self, number: int, tick: int) -> None:
        entities, entry, self.current = self.entities, self.entries[number], number
        entry.runner.run(tick)
        walls_may_differ = entry.may_move_walls
        if entities.has_changes:
            if len(self.birth_systems.runners):
                self.birth_systems.run(False)
                walls_may_differ |= self.birth_systems.may_move_walls
            for table in entities.table_list:
                walls_may_differ |= table.is_obstacle and table.newborn + table.dying > 0
            entities.commit_rows()
        if walls_may_differ:
            self.follow_walls()

    def _count_organisms(self) -> int:
        count = 0
        for table in self.entities.table_list:
            count += table.count * table.is_organism
        return count

    @in_python
    def run_in_python(self) -> None:
        self._run_in_python(self.current)

    @in_python
    def follow_walls(self) -> None:
        self._follow_walls()

    @in_python
    def sort_rows(self) -> None:
        self._sort()
