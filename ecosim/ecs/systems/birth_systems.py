"""The systems of the phase "birth", which run for each newborn before it joins the living."""

from collections.abc import Callable

import numpy as np

from ecosim.compiler.structs import Struct, in_python, shared
from ecosim.ecs.entities import Entities
from ecosim.ecs.systems.runner import SystemRunner
from ecosim.kernels import Array


class BirthSystems(Struct):
    """Gives the newborn their turns, in rounds: those that a birth system itself spawns make up the next round."""

    entities: Entities = shared(Entities)
    runners: tuple[SystemRunner, ...] = shared([SystemRunner])
    is_compiled: Array = shared(np.empty(0, bool))
    may_move_walls: bool = shared(False)
    # For each table, which of its newborn are in this round, as a range that counts from the first of them.
    rounds: Array = shared(np.empty((0, 2), np.int64))
    # The number of the runner that is running, or -1.
    current: int = shared(-1)

    def __init__(self, entities: Entities, run_from_python: Callable[[int], None]) -> None:
        self.entities, self._run_from_python = entities, run_from_python

    def use(self, runners: list[SystemRunner]) -> None:
        self.runners, self.is_compiled = tuple(runners), np.zeros(len(runners), bool)
        self.rounds = np.zeros((len(self.entities.table_list), 2), np.int64)

    def run(self, from_python: bool) -> None:
        """Run every system for every newborn. If one fails, the newborn of that round get no second turn."""
        while self._begin_round():
            for number in range(len(self.runners)):
                self.current = number
                if from_python or not self.is_compiled[number]:
                    self._call_python(number)
                else:
                    self.runners[number].run_for_newborn(self.entities.clock.tick, self.rounds)
        self.current = -1
        for number in range(len(self.rounds)):
            self.rounds[number, 1] = 0

    def _begin_round(self) -> bool:
        """Move on to the newborn that have had no turn, and return whether there are any."""
        rounds, is_needed = self.rounds, False
        for table in self.entities.table_list:
            rounds[table.number, 0], rounds[table.number, 1] = rounds[table.number, 1], table.newborn
            is_needed |= rounds[table.number, 0] < table.newborn
        return is_needed

    @in_python
    def _call_python(self, number: int) -> None:
        self._run_from_python(number)
