"""The compiled loop over ticks. It calls compiled systems by their addresses, and Python for the others."""

from collections.abc import Callable
from typing import Any, cast

from numba import types

from ecosim.compiler.structs import Struct, in_python, shared
from ecosim.ecs.clock import Alarm
from ecosim.ecs.entities import Entities
from ecosim.ecs.systems.runner import Runner
from ecosim.ecs.systems.tick_observer import TickObserver, notify
from ecosim.kernels import in_place, rarely_called

# Neighbours on the field are kept near each other in memory, once a table outgrows the processor's cache.
SORTED_FROM_ROWS = 4_096
SORTED_EVERY_TICKS = 64


class DriverEntry(Struct):
    """A system's place in the tick. Unless it `is_compiled`, Python runs it."""

    next_run: Alarm = shared(Alarm)
    is_compiled: bool = shared(False)
    runner: Runner = shared(Runner)
    # Whether Python must index the obstacles again afterwards.
    may_move_walls: bool = shared(False)
    # Whether it can wait until Python runs, and the tick whose turn is waiting, or 0.
    can_wait: bool = shared(False)
    waiting_tick: int = shared(0)


class Driver(Struct):
    entities: Entities = shared(Entities)
    turns: tuple[DriverEntry, ...] = shared([DriverEntry])
    # The number of the turn that is running.
    current: int = shared(0)
    observers: tuple[TickObserver, ...] = shared([TickObserver])
    has_run_python: bool = shared(False)

    def __init__(
        self,
        entities: Entities,
        run_turn: Callable[[int], None],
        follow_walls: Callable[[], None],
        sort: Callable[[], None],
    ) -> None:
        self.entities, self._run_turn, self._follow_walls, self._sort = entities, run_turn, follow_walls, sort

    @in_place
    def run(self, most_ticks: int, leaps: bool) -> None:
        """Run until the clock is pausing or no organism is left, but for at least one tick."""
        entities, clock = self.entities, self.entities.clock
        last_tick, living, clock.is_pausing = clock.tick + most_ticks, self._count_organisms(), False
        is_watched = len(self.observers) > 0
        for table in entities.table_list:
            is_watched |= table.has_listeners
        while True:
            clock.last_whole_tick, clock.leap = clock.tick, last_tick - clock.tick if leaps else 1
            clock.tick += 1
            for table in entities.table_list:
                table.ledger.carry()
            for number in range(len(self.turns)):
                turn = self.turns[number]
                if clock.tick < turn.next_run.tick:
                    continue
                if not turn.is_compiled:
                    self._take_waiting_turns()
                    self.current, self.has_run_python = number, True
                    self.run_in_python()
                elif turn.can_wait and not is_watched:
                    turn.waiting_tick = clock.tick
                else:
                    self._take(number, clock.tick)
            clock.organism_ticks += living if clock.steps < 0 else clock.steps
            if clock.tick % SORTED_EVERY_TICKS == 0 and entities.index.count >= SORTED_FROM_ROWS:
                self.sort_rows()
            for observer in self.observers:
                observer.follows_python = self.has_run_python
                notify(observer)
            living, self.has_run_python = self._count_organisms(), False
            if clock.tick >= last_tick or clock.is_pausing or not living:
                self._take_waiting_turns()
                return

    @classmethod
    def compile(cls) -> None:
        cast(Any, cls.run).compile((cls.numba_type(), types.int64, types.boolean))

    def _take_waiting_turns(self) -> None:
        for number in range(len(self.turns)):
            tick, self.turns[number].waiting_tick = self.turns[number].waiting_tick, 0
            if tick:
                self._take(number, tick)

    @rarely_called  # so that it is compiled once
    def _take(self, number: int, tick: int) -> None:
        entities, turn, self.current = self.entities, self.turns[number], number
        turn.runner.run(tick)
        walls_may_differ = turn.may_move_walls
        if entities.has_changes:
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
        self._run_turn(self.current)

    @in_python
    def follow_walls(self) -> None:
        self._follow_walls()

    @in_python
    def sort_rows(self) -> None:
        self._sort()
