"""Linking a system function to one world: finding its tables, packing its arguments and compiling its loop, and how
often it may be compiled again.
"""

import functools
from collections.abc import Callable, Iterable, Iterator
from types import FunctionType
from typing import Any, cast

import numpy as np
from numba.core.compiler_lock import global_compiler_lock

from ecosim.common.errors import InputError, suggest
from ecosim.compiler import packing
from ecosim.compiler.dependencies import Dependencies, is_built_in, is_from_library
from ecosim.compiler.error_messages import CannotCompileError, definition_line, reword_common_mistake
from ecosim.compiler.guards import find_source_line, take_failure_location
from ecosim.compiler.structs import Struct
from ecosim.ecs.column_queries import ColumnQueries
from ecosim.ecs.component import fields_of
from ecosim.ecs.obstacles import Obstacle
from ecosim.ecs.systems.component_references import reference_type
from ecosim.ecs.systems.context import Context, ContextWithWalls, SystemCall
from ecosim.ecs.systems.layer import FloatLayer, layer_of
from ecosim.ecs.systems.loops import LoopSignature, compiled_loop, dependencies_of, needs_compiling
from ecosim.ecs.systems.matches import TABLE_BITS, ComponentRequest, MatchedEntities, first_column
from ecosim.ecs.systems.parameters import (
    BoundParameter,
    ComponentParameter,
    ContextParameter,
    LayerParameter,
    Parameter,
    QueryParameter,
    read_parameters,
)
from ecosim.ecs.systems.precompile import CompileJob
from ecosim.ecs.systems.query import Nearby
from ecosim.ecs.systems.runner import BadValueError, SystemRunner
from ecosim.ecs.systems.spatial_index import SpatialIndex
from ecosim.ecs.systems.system_function import EntityFilter, SystemFunction
from ecosim.ecs.systems.uncompiled_views import uncompiled_view_type
from ecosim.ecs.table import Table
from ecosim.ecs.world import World
from ecosim.kernels import Array, Walls

# A function is compiled again when a global that it reads has changed. After this many times, plain Python is quicker.
MAX_RECOMPILATIONS = 4


class LinkedSystem:
    """A system function that is ready to run in one world.

    `name` decides its random numbers. `queries` belong to its plugin, and report components that no prefab has.
    """

    def __init__(self, world: World, system: SystemFunction, name: str, queries: ColumnQueries) -> None:
        self._world, self._system, self._name, self._queries = world, system, name, queries
        self.parameters = read_parameters(system)
        self.is_guarded = not all(map(is_built_in, (system.function, *_functions_in(self._bound))))
        self.is_compiled, self.is_on_demand = False, system.on_demand
        self._changes = 0
        self._own = [each.requested for each in self.parameters.values() if isinstance(each, ComponentParameter)]
        others = [each for each in self.parameters.values() if isinstance(each, QueryParameter)]
        requested = [*self._own, *(component for each in others for component in each.requested)]
        self._components = tuple(dict.fromkeys(component for component, _ in requested))
        self.may_move_walls = Obstacle in self._components
        self._view: Callable[[Table, type], type] = functools.cache(
            functools.partial(uncompiled_view_type, world.entities)
        )
        self._dependencies = self._find_dependencies()
        self._matches: dict[tuple[str, Table | None], MatchedEntities] = {}
        # Every call, with the values of the function's arguments. An own component's is its first column.
        self._arguments: dict[Context, list[Any]] = {}
        self._kept_alive: dict[Context, list[Any]] = {}
        self._for_threads: dict[int, list[SystemCall]] = {}
        self._walls: Walls = None
        self.runner = self._new_runner()
        self._note_reads()

    def may_see(self, other: "LinkedSystem") -> bool:
        """Whether it can read the components that the other runs on. A mod's struct can read anything."""
        has_struct = self.is_guarded and any(isinstance(each, Struct) for each in self._system.values.values())
        return has_struct or any(component in self._components for component, _ in other._own)

    def can_reach(self, table: Table, component: type) -> bool:
        """Whether it is given that component of the table's entities, as their own or through a query."""
        found = self._listed, *self._matches.values()
        return any(table in each.tables and component in dict(each.requested) for each in found)

    def _find_dependencies(self) -> Dependencies:
        return dependencies_of(self._system.function, *self._parts)

    @property
    def _parts(self) -> tuple[type | FunctionType, ...]:
        """What else its code depends on: components, bound functions, and bound classes such as named tuples."""
        bound = (type(each) for each in _flattened(self._bound) if not is_from_library(type(each)))
        return (*self._components, *dict.fromkeys(bound), *_functions_in(self._bound))

    @property
    def _bound(self) -> tuple[Any, ...]:
        return tuple(each.value for each in self.parameters.values() if isinstance(each, BoundParameter))

    @property
    def writable_arrays(self) -> list[Array]:
        """The writable arrays that it is bound to."""
        return [each for each in _flattened(self._bound) if isinstance(each, np.ndarray) and each.flags.writeable]

    def _tables(
        self, requested: list[ComponentRequest] | tuple[ComponentRequest, ...], filter: EntityFilter
    ) -> list[Table]:
        required = tuple(component for component, optional in requested if not optional)
        if not required:
            raise InputError(f"{self._system.function.__name__} needs at least one component that is not optional")
        for component in filter.without:
            fields_of(component)
        named = [self._world.entities.table(prefab) for prefab in filter.prefabs or ()]
        tables = [self._world.entities.tables[next(iter(each)).prefab] for each in self._queries[required]]
        if self.is_guarded and (lacking := [table.prefab for table in named if table not in tables]):
            component = next(each for each in required if each not in lacking[0].components)
            raise InputError(f"the prefab '{lacking[0].name}' has no {component.__name__}")
        allowed = (table for table in tables if filter.prefabs is None or table in named)
        return [table for table in allowed if table.prefab.components.keys().isdisjoint(filter.without)]

    def _new_runner(self) -> SystemRunner:
        system, entities, runner = (
            self._system,
            self._world.entities,
            SystemRunner(self._world, self._calls_for_threads),
        )
        if not self._own and (system.random_order or system.parallel or system.filter != EntityFilter()):
            raise InputError(
                f"{system.function.__name__} names no component, so it runs once a tick, and not for any entity"
            )
        tables = self._tables(self._own, system.filter) if self._own else []
        runner.stream, runner.runs_once = self._world.streams[self._name], not self._own
        runner.leaps = system.leaps
        runner.own = self._listed = MatchedEntities(entities, tables, self._own, system.filter)
        runner.is_shuffled, runner.is_listed = system.random_order, system.random_order or bool(system.filter.where)
        runner.calls = tuple(map(self._new_call, tables if self._own else [None]))
        runner.indexes = tuple(each for each in self._matches.values() if isinstance(each, SpatialIndex))
        self._reached = tuple(dict.fromkeys([*tables, *(t for each in self._matches.values() for t in each.tables)]))
        runner.checked = self._reached if self.is_guarded else ()
        for table in runner.checked:
            table.allocate_suspect_lines()
        if self.is_guarded and runner.calls and "cells" in self._names:
            arguments = self._arguments[cast(Context, runner.calls[0])]
            runner.checked_layers = tuple(each for each in arguments if isinstance(each, FloatLayer))
        return runner

    def _new_call(self, table: Table | None) -> Context:
        kind = ContextWithWalls if self._world.entities.obstacle_tables else Context
        call = kind(self._world, self._name, self._system.parallel)
        call.listed, call.run_in_python = self._listed, functools.partial(self._run_in_python, call)
        if table is not None:
            call.table = table
        if isinstance(call, ContextWithWalls):
            call.follow_walls(self._walls)
        self._arguments[call] = [self._argument(name, call, table) for name in self.parameters]
        return call

    def _calls_for_threads(self, number: int, count: int) -> list[SystemCall]:
        first, calls = self.runner.calls[number], self._for_threads.setdefault(number, [])
        while len(calls) < count:
            calls.append(call := self._new_call(first.table))
            self._pack(call, first.loop_address)
        return calls[:count]

    def _argument(self, name: str, call: Context, table: Table | None) -> Any:
        match self.parameters[name]:
            case ComponentParameter((component, _)) if table is not None:
                return first_column(table, component)
            case ContextParameter():
                return call
            case LayerParameter(layer):
                if layer not in self._world.layers:
                    raise InputError(f"unknown layer '{layer}'; {suggest(layer, self._world.layers)}")
                return layer_of(layer, self._world.layers[layer])
            case QueryParameter(kind, requested, filter):
                if filter.own_prefab and table is None:
                    raise InputError(
                        f"own_prefab: {self._system.function.__name__} runs once a tick, and not for any entity"
                    )
                if (key := (name, table if filter.own_prefab else None)) not in self._matches:
                    tables = [each for each in self._tables(requested, filter) if key[1] in (None, each)]
                    matching = self._world.entities, tables, requested, filter
                    finds_nearest = any(each.startswith("nearest") for each in self._names)
                    is_spatial = kind is Nearby
                    self._matches[key] = (
                        SpatialIndex(*matching, finds_nearest) if is_spatial else MatchedEntities(*matching)
                    )
                return kind(self._matches[key], call, [self._reference(each) for each in requested], self._view)
            case BoundParameter(value):
                return value

    @functools.cached_property
    def _names(self) -> set[str]:
        """Every name and text that the function can know."""
        return self._dependencies.names | {each for each in _flattened(self._bound) if isinstance(each, str)}

    @functools.cached_property
    def _array_genes(self) -> tuple[str, ...]:
        prefabs = (table.prefab for table in self._world.entities.table_list)
        return tuple(
            sorted({name for each in prefabs for name in each.genes.keys() - each.traits.keys()} & self._names)
        )

    def _reference(self, requested: ComponentRequest) -> Any:
        return reference_type(*requested, self._array_genes)

    def _note_reads(self) -> None:
        """Note the fields that it reads, for the warning of an unused gene. Naming a field counts as reading it."""
        for table in self._reached if self.is_guarded else ():
            titles = {title for component, title in table.prefab.components.items() if component in self._components}
            for column in table.prefab.fields:
                title, _, name = column.partition(".")
                if title in titles and name in self._names:
                    table.read_by_users.add(column)

    @property
    def is_stale(self) -> bool:
        """Whether a global or a function that its compiled code has copied in has changed since."""
        return self.is_compiled and self._dependencies.changed() is not None

    @global_compiler_lock  # type: ignore[untyped-decorator]  # so that none of it counts as the time of a run
    def compile(self, changing: Iterable[Array] = ()) -> None:
        """Compile its loop. After a `CannotCompileError`, or if this is never called, it runs as plain Python.

        `changing` holds the arrays that compiled systems may write to, which it must not treat as constants.
        """
        if changed := self._dependencies.changed():
            self._dependencies, self._changes = self._find_dependencies(), self._changes + 1
        function, self.is_compiled, self.runner.rows_per_thread = self._system.function, False, 0
        for call in self._arguments:
            call.loop_address = 0
        line = definition_line(function)
        if self._changes > MAX_RECOMPILATIONS:
            raise CannotCompileError(f"it reads {changed}, which keeps changing; bind an array instead", line)
        for written in changing if self._dependencies.copied_arrays else ():
            for name, array in self._dependencies.copied_arrays.items():
                if np.may_share_memory(array, written):
                    problem = f"it reads {name}, which a system can change; bind it to this one too"
                    raise CannotCompileError(problem, line)
        address = compiled_loop(function, self._dependencies, self._loop_signature())
        for call in self._arguments:
            self._pack(call, address)
        self.is_compiled = True
        if self._system.parallel:
            self.runner.allow_threads()

    def pending_job(self) -> CompileJob | None:
        """The job with which another process could compile it, if it is built in and is not in the cache yet."""
        function = self._system.function
        if function.__qualname__ != function.__name__:
            return None  # it was defined within another function
        if (
            self.is_guarded
            or not self._arguments
            or not needs_compiling(self._dependencies, signature := self._loop_signature())
        ):
            return None
        return CompileJob(function.__module__, function.__name__, self._parts, signature)

    def _loop_signature(self) -> LoopSignature:
        line = definition_line(self._system.function)
        call, values = next(iter(self._arguments.items()))
        kinds = []
        for (name, parameter), value in zip(self.parameters.items(), values, strict=True):
            try:
                kinds.append(
                    self._reference(parameter.requested)
                    if isinstance(parameter, ComponentParameter)
                    else packing.type_of(value)
                )
            except TypeError as error:
                raise CannotCompileError(
                    f"'{name}' is bound to {error}; use numbers, tuples and arrays", line
                ) from None
        own = tuple(isinstance(each, ComponentParameter) for each in self.parameters.values())
        variant = str(
            [self._array_genes, self.is_guarded, *(each.numba_type() for each in (call, *self._matches.values()))]
        )
        return LoopSignature(call.numba_type(), tuple(kinds), own, self.runner.is_listed, variant)

    def rebind(self, system: SystemFunction) -> bool:
        """Take the bound values of another copy of its function, unless that would need other tables or other code."""
        if system is self._system:
            return True
        parameters = read_parameters(system)
        if _structure(system, parameters) != _structure(self._system, self.parameters):
            return False
        self._system, self.parameters = system, parameters
        for call, values in self._arguments.items():
            for index, parameter in enumerate(parameters.values()):
                if isinstance(parameter, BoundParameter):
                    values[index] = parameter.value
            if call.loop_address:
                self._pack(call, call.loop_address)
        return True

    def _pack(self, call: Context, address: int) -> None:
        kept_alive = self._kept_alive[call] = []
        call.arguments, call.loop_address = (
            np.array(packing.pack(tuple(self._arguments[call]), kept_alive), np.int64),
            address,
        )

    def follow_walls(self, walls: Walls) -> None:
        self._walls = walls
        for call in self._arguments:
            if isinstance(call, ContextWithWalls):
                call.follow_walls(walls)

    def _run_in_python(self, call: Context) -> None:
        given = dict(zip(self.parameters, self._arguments[call], strict=True))
        if not self._own:
            call.draws = 0
            self._call_function(given)
            return
        table = call.table
        own = {
            name: each.requested[0] for name, each in self.parameters.items() if isinstance(each, ComponentParameter)
        }
        views = {name: self._view(table, kind) for name, kind in own.items() if kind in table.prefab.components}
        given |= dict.fromkeys(own)
        for index in range(call.begin, call.end):
            row = call.listed.handles[index] >> TABLE_BITS if self.runner.is_listed else index
            if not table.death_causes[row]:
                call.entity, call.row, call.draws = table.words[row], row, 0
                self._call_function(given | {name: view(call.entity) for name, view in views.items()})

    def _call_function(self, given: dict[str, Any]) -> None:
        count, values = self._system.function.__code__.co_argcount, [*given.values()]
        self._system.function(*values[:count], **dict([*given.items()][count:]))

    def locate(self, error: BaseException) -> str:
        """Give an error the line that it came from, and return the words that name the entity, if one was running."""
        location = take_failure_location()
        reword_common_mistake(error)
        location = error.location if isinstance(error, BadValueError) else location
        vars(error)["place_in_source"] = find_source_line(location, self._dependencies.functions)
        call = self.runner.calls[self.runner.current]
        entity, call.entity = call.entity, 0
        return f", for entity {entity} ({call.table.prefab.name})" if entity else ""


def _structure(system: SystemFunction, parameters: dict[str, Parameter]) -> list[Any]:
    """Everything about a system but the numbers that it is bound to."""
    form: list[Any] = [vars(system) | {"values": None}]
    for parameter in parameters.values():
        if not isinstance(parameter, BoundParameter):
            form.append(parameter)
            continue
        try:
            form += [
                packing.type_of(parameter.value),
                *(each for each in _flattened(parameter.value) if type(each) is str),
            ]
        except TypeError:  # it runs as plain Python
            form.append(None)
    return form


def _flattened(value: Any) -> Iterator[Any]:
    """The value, and all that is within it if it is a tuple."""
    yield value
    for each in value if isinstance(value, tuple) else ():
        yield from _flattened(each)


def _functions_in(value: Any) -> list[FunctionType]:
    return [each for each in _flattened(value) if isinstance(each, FunctionType)]
