"""Running one system function for a tick: building its searches, ordering its entities and checking what it wrote."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

from ecosim.common.errors import InputError
from ecosim.compiler.structs import Struct, in_python, shared
from ecosim.ecs.random_streams import key_at
from ecosim.ecs.systems.context import SystemCall
from ecosim.ecs.systems.layer import FloatLayer
from ecosim.ecs.systems.loops import enter_loop
from ecosim.ecs.systems.matches import TABLE_MASK, MatchedEntities
from ecosim.ecs.systems.spatial_index import SpatialIndex
from ecosim.ecs.table import Table
from ecosim.ecs.validation import bad_rows, describe_bad_value
from ecosim.ecs.world import ROWS_PER_THREAD, World
from ecosim.kernels import Array

# A search takes long enough to be worth a thread for fewer rows.
SEARCHES_PER_THREAD = 4_000
# In a leap each row stands for many ticks of work.
LEAPING_ROWS_PER_THREAD = 8
_TIE_BREAKING_SALT = 0x5DEECE66D


class SystemRunner(Struct):
    """Runs one system function. `run` is compiled into the driver, and runs as Python for an uncompiled system."""

    stream: int = shared(0)
    # The entities that it runs for, and a call for each of their tables. One that runs once a tick has one call.
    own: MatchedEntities = shared(MatchedEntities)
    calls: tuple[SystemCall, ...] = shared([SystemCall])
    runs_once: bool = shared(False)
    is_listed: bool = shared(False)
    is_shuffled: bool = shared(False)
    # A table with twice as many rows as this is shared between threads. 0 stands for never.
    rows_per_thread: int = shared(0)
    leaps: bool = shared(False)
    indexes: tuple[SpatialIndex, ...] = shared([SpatialIndex])
    # The tables and layers in which it may leave a bad value.
    checked: tuple[Table, ...] = shared([Table])
    checked_layers: tuple[FloatLayer, ...] = shared([FloatLayer])
    # The call that is running.
    current: int = shared(0)

    def __init__(self, world: World, calls_for_threads: Callable[[int, int], list[SystemCall]]) -> None:
        """`calls_for_threads(number, count)` gives that many calls like the one of this number."""
        self._world, self._calls_for_threads = world, calls_for_threads

    def allow_threads(self) -> None:
        self.rows_per_thread = (SEARCHES_PER_THREAD if self.indexes else ROWS_PER_THREAD) * (self._world.threads > 1)

    def run(self, tick: int) -> None:
        key = key_at(self.stream, tick)
        for index in self.indexes:
            index.rebuild(key ^ _TIE_BREAKING_SALT)
        for call in self.calls:
            call.tick, call.key = tick, key
        if self.is_listed:
            self._run_listed(key)
        else:
            for number in range(len(self.calls)):
                count = 1 if self.runs_once else self.calls[number].table.count
                if 0 < 2 * self._fewest_rows(number) <= count:
                    self._share_between_threads(number)
                elif count:
                    self._call(number, 0, count)
        self._check_writes()

    def run_for_newborn(self, tick: int, ranges: Array) -> None:
        """Run over some of the newborn. `ranges` says which for each table, counting from its first newborn."""
        key = key_at(self.stream, tick)
        for number in range(len(self.calls)):
            call = self.calls[number]
            table, call.tick, call.key = call.table, tick, key
            if ranges[table.number, 0] < ranges[table.number, 1]:
                self._call(number, table.count + ranges[table.number, 0], table.count + ranges[table.number, 1])
        self._check_writes()

    def _fewest_rows(self, number: int) -> int:
        """The fewest rows that are worth a thread in this tick, or 0 if it may use none."""
        if self.leaps and self.calls[number].entities.clock.leap > 1:
            return min(self.rows_per_thread, LEAPING_ROWS_PER_THREAD)
        return self.rows_per_thread

    def _check_writes(self) -> None:
        for table in self.checked:
            if table.has_suspect_values:
                self._check(table)
        for layer in self.checked_layers:
            layer.check()

    def _call(self, number: int, begin: int, end: int) -> None:
        call = self.calls[number]
        self.current, call.begin, call.end = number, begin, end
        enter_loop(call)
        call.entity = 0

    def _run_listed(self, key: int) -> None:
        """Run over a filtered or shuffled list of entities. Each stretch that lies in one table is one call."""
        own, begin = self.own, 0
        own.list_handles()
        if self.is_shuffled:
            own.shuffle(key)
        handles = own.handles
        for end in range(1 if len(self.calls) > 1 else max(own.count, 1), own.count + 1):
            if end == own.count or (handles[end] ^ handles[begin]) & TABLE_MASK:
                self._call(int(handles[begin] & TABLE_MASK), begin, end)
                begin = end

    @in_python
    def _share_between_threads(self, number: int) -> None:
        first, count = self.calls[number], self.calls[number].table.count
        parts = min(self._world.threads, count // self._fewest_rows(number))
        calls = self._calls_for_threads(number, parts)
        for call, (begin, end) in zip(calls, pairwise(count * part // parts for part in range(parts + 1)), strict=True):
            call.tick, call.key, call.begin, call.end = first.tick, first.key, begin, end
        self.current = number
        try:
            self._world.thread_pool.run([partial(_run_to_end, call) for call in calls])
        finally:
            first.entity = next((call.entity for call in calls if call.entity), 0)

    def _check(self, table: Table) -> None:
        """Refuse the bad values that the system has left in a table. Those that it only passed through do not count."""
        if table.first_bad_column(table.suspect_columns) >= 0:
            self._refuse_bad_values(table.number)
        table.has_suspect_values = False
        for column in range(len(table.suspect_columns)):
            table.suspect_columns[column] = False

    @in_python
    def _refuse_bad_values(self, number: int) -> None:
        table = self._world.entities.table_list[number]
        for column in table.suspect_columns.nonzero()[0].tolist():
            if table.layout[column, 1] > 1 and len(rows := bad_rows(table, column)):
                raise BadValueError(describe_bad_value(table, column, rows), int(table.suspect_lines[column, rows[0]]))


def _run_to_end(call: SystemCall) -> None:
    enter_loop(call)
    call.entity = 0


class BadValueError(InputError):
    """A system has left a value outside its field's range. `location` is the line that wrote it."""

    def __init__(self, message: str, location: int) -> None:
        super().__init__(message)
        self.location = location
