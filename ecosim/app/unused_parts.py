"""The warnings that a plugin, gene, system, query or colouring does nothing in this world.

If nobody noticed such parts, random results could be taken for effects.
"""

import ast
import inspect
import sys
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from difflib import get_close_matches
from typing import Any

from ecosim.app.plugin import Plugin
from ecosim.app.scheduled_system import ScheduledSystem
from ecosim.common.errors import InputError, suggest, warn
from ecosim.common.wording import listed
from ecosim.compiler.dependencies import is_built_in
from ecosim.ecs.column_queries import ColumnQueries, ColumnQuery
from ecosim.ecs.component import name_of
from ecosim.ecs.esper_bridge import Processor
from ecosim.ecs.life_history import LIFE_HISTORY_COMPONENTS
from ecosim.ecs.systems.system_class import System
from ecosim.ecs.systems.system_function import SystemFunction
from ecosim.ecs.table import Table
from ecosim.ecs.world import World


def report_unmatched_query(world: World, plugin: Plugin, components: ColumnQuery) -> None:
    """Report that no prefab matches a mod's query.

    It is an error if the mod's own component is missing. Otherwise it is a warning, since the mod may only be in the
    wrong world.
    """
    if not world.entities.is_defined:
        raise InputError("there are no columns while the world loads; ask for them in a system's start or process")
    own_module = plugin.function.__module__
    for component in absent_components(world, components):
        # A module with a `plugin` of its own is another mod.
        owner = getattr(sys.modules.get(component.__module__), "plugin", plugin.function)
        if not is_built_in(component) and (owner is plugin.function or component.__module__ == own_module):
            name = component.__name__
            raise InputError(
                f"no prefab has the component {name}; call app.add_component({name}), in a world that has the "
                "prefabs that it is meant for"
            )
    warn(f"{plugin.label} asks for {_describe_query(world, components)}, so that part of it does nothing.")


def refuse_unknown_component(world: World, components: ColumnQuery) -> None:
    """Refuse a script's query for a mod's component that no prefab has."""
    for component in absent_components(world, components):
        if not is_built_in(component):
            raise InputError(
                f"no prefab has the component {component.__name__}. A mod that is given as a file is run afresh, with "
                "classes of its own; to share them, give ecosim.load the mod's `plugin` function instead."
            )


def absent_components(world: World, components: ColumnQuery) -> list[type]:
    tables = world.entities.tables.values()
    return [each for each in components if not any(each in table.prefab.components for table in tables)]


def _describe_query(world: World, components: ColumnQuery) -> str:
    if absent := absent_components(world, components):
        return f"the component {absent[0].__name__}, which no prefab has"
    return f"{listed(each.__name__ for each in components)}, which no prefab has together"


def check_process_is_called(kind: type[Processor]) -> None:
    """Refuse a system class whose `process` is misnamed or wrongly indented.

    A system need not have that method, so such a class would silently do nothing.
    """
    if inspect.isgeneratorfunction(kind.process) or inspect.iscoroutinefunction(kind.process):
        raise InputError(f"{kind.__name__}.process would never run; write it without `yield` or `async`")
    if kind in (System, Processor) or kind.process not in (System.process, Processor.process):
        return
    methods = {name: member for name, member in vars(kind).items() if inspect.isfunction(member)}
    for name in (name for name in methods if name[0] != "_"):
        if name in ("update", "step", "tick", "run") or get_close_matches(name, ["process"], cutoff=0.8):
            raise InputError(f"{kind.__name__}.{name} would never be called; name it process(self, dt)")
    within_methods = [constant for method in methods.values() for constant in method.__code__.co_consts]
    outside = getattr(getattr(sys.modules.get(kind.__module__), "process", None), "__code__", None)
    for code in filter(inspect.iscode, [*within_methods, outside]):
        if code.co_name == "process" and code.co_varnames[:1] == ("self",):
            raise InputError(
                f"process on line {code.co_firstlineno} would never be called; indent it as a method of {kind.__name__}"
            )


def systems_left_out(mod: Plugin, added: Collection[object]) -> Iterator[str]:
    """Warnings of the systems that a mod defines but never adds. One that only some settings add gets none."""
    if not mod.source:
        return
    module = mod.modules[mod.source.module]
    for name, kind in vars(module).items():
        if isinstance(kind, SystemFunction):
            is_left_out = kind.function.__module__ == module.__name__ and kind.function not in added
        else:
            is_system = isinstance(kind, type) and issubclass(kind, Processor) and kind.__module__ == module.__name__
            is_left_out = is_system and not any(isinstance(each, type) and issubclass(each, kind) for each in added)
        if is_left_out:
            used = {each for imported in mod.modules for each in _names_used(mod.source.files[imported].text)}
            # A strategy is a system too, but a mod offers it.
            if name not in used or used.isdisjoint({"add_system", "offer"}):
                call = f"app.add_system({name}{'()' * isinstance(kind, type)})"
                yield f"{mod.label} defines the system {name}, but never adds it. Call {call}."


def _names_used(source: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Name | ast.Attribute):
            yield node.id if isinstance(node, ast.Name) else node.attr


def unused_views(world: World, needs: Iterable[tuple[str, ColumnQuery]]) -> Iterator[str]:
    """Warnings of the colourings and inspectors that need a mod's component which no prefab has.

    `needs` holds what to call each, and its components. Built-in components may be optional, so they get no warning.
    """
    for view, components in needs:
        if own := [each for each in absent_components(world, components) if not is_built_in(each)]:
            yield f"{view} is never shown: it needs {_describe_query(world, (own[0],))}."


def unused_life_history(world: World, steps: Collection[ScheduledSystem]) -> Iterator[str]:
    """Warnings of the optional components, such as `Sex`, that no system of this world acts on."""
    if any(step.runs_users_code and not step.linked for step in steps):
        return  # what a mod's class reads cannot be known in advance
    for prefab, table in world.entities.tables.items():
        for component in filter(table.prefab.components.__contains__, LIFE_HISTORY_COMPONENTS):
            if not any(step.linked and step.linked.can_reach(table, component) for step in steps):
                key = f"prefabs.{prefab}.{name_of(component)}"
                yield f"{key} has no effect, because no plugin of this world applies it to that prefab."


def unused_accounts(world: World) -> Iterator[str]:
    """Warnings of entries in the ledger under a name that no prefab has."""
    for name in sorted(world.ledger.keys() - world.entities.tables.keys(), key=str):
        hint = suggest(str(name), world.entities.tables)
        yield f"what is posted to world.ledger[{name!r}] is never shown, since no prefab has that name; {hint}"


def unused_plugin(world: World, plugin: Plugin, queries: ColumnQueries) -> Iterator[str]:
    """A warning if a built-in plugin has found nothing that it asked for. Any one of its queries may be optional."""
    if queries and not any(queries.values()):
        yield f"[{plugin.name}] does nothing in this world: it needs {_describe_query(world, max(queries, key=len))}."


def unused_genes(world: World, settings: Mapping[str, Any], excluding: Container[str]) -> Iterator[str]:
    """Warnings of the genes that nothing has read so far. One that a plugin's `settings` name counts as read."""
    named = set(_texts([*settings.values()]))
    unused: dict[str, list[str]] = {}
    for prefab, table in world.entities.tables.items():
        for gene in table.prefab.genes:
            if gene not in excluding and gene not in named and not _is_used(table, gene):
                unused.setdefault(gene, []).append(prefab)
    for gene, prefabs in unused.items():
        yield (
            f"the gene '{gene}' of {listed(prefabs)} has had no effect so far: no system has read it, or a "
            "field that it sets. Any change in it is drift, not selection."
        )


def _is_used(table: Table, gene: str) -> bool:
    columns = [column for (column, _), reference in table.prefab.gene_references.items() if reference.gene == gene]
    built_in = {name_of(component) for component in table.prefab.components if is_built_in(component)}
    is_read = not table.read_by_users.isdisjoint([f"genome.{gene}", *columns])
    return is_read or any(column.partition(".")[0] in built_in for column in columns)


def _texts(value: Any) -> Iterator[str]:
    """The texts in some settings, and the names of their tables, such as the "z" of `[survival.traits.z]`."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from (name for name, part in value.items() if isinstance(part, Mapping))
        yield from _texts([*value.values()])
    elif isinstance(value, list | tuple):
        for part in value:
            yield from _texts(part)
