"""Finding the variables in which plugins can keep state from tick to tick, so that a replay can save them.

For any plugin, these are the attributes of its systems. For a mod they are also the variables of its modules, the
attributes of its classes, the closures, defaults and attributes of its functions, and the attributes that it gives the
world.
"""

import enum
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from types import CellType, FunctionType, MemberDescriptorType, MethodType
from typing import Any

import numpy as np

from ecosim.app.app import App
from ecosim.app.function_system import bound_parts, is_changeable
from ecosim.app.plugin import Plugin
from ecosim.app.scheduled_system import ScheduledSystem
from ecosim.compiler.dependencies import is_built_in
from ecosim.compiler.structs import Struct
from ecosim.ecs.clock import Alarm
from ecosim.ecs.systems.system_function import EntityFilter, SystemFunction
from ecosim.ecs.world import World

_METHODS = classmethod, staticmethod, MethodType
_PLAIN_VALUES = int, float, str, np.generic, np.ndarray, EntityFilter
_WORLD_ATTRIBUTES = frozenset(vars(World((1, 1), dt=1, seed=0, max_entities=0, threads=1)))
_STRUCT_ATTRIBUTES = frozenset({*vars(Struct()), "_numba_type_"})


@dataclass(frozen=True)
class Namespace:
    """A group of variables, such as the attributes of one system. `write` ignores a name that cannot hold state.

    A replay saves each variable as `label.name`.
    """

    label: str
    owner: Plugin
    values: dict[str, Any]
    write: Callable[[str, Any], None]
    is_system: bool = False
    has_transient: bool = True


def namespaces(app: App, of: Container[str] | None = None) -> Iterator[Namespace]:
    """The namespaces of all plugins, or `of` those with these names."""
    for step in app.schedule.steps:
        if of is None or step.plugin in of:
            yield _attributes(step.name, app.plugins[step.plugin], step.system, is_system=True)
            yield from _bound_objects(app, step)
    mods = [plugin for name, plugin in sorted(app.plugins.items()) if plugin.is_mod and (of is None or name in of)]
    for plugin in mods:
        yield from _within_mod(app, plugin)
    if mods:
        yield _attributes("world", mods[0], app.world, skip=_WORLD_ATTRIBUTES)


def _bound_objects(app: App, step: ScheduledSystem) -> Iterator[Namespace]:
    """The namespaces of the objects that a system function is bound to.

    A mod's own struct is state, unless it `is_scratch`. Other objects, such as a random generator, cannot be saved.
    They are listed so that the user is warned of them.
    """
    others = {}
    for name, value in bound_parts(step.function) if step.function else ():
        if isinstance(value, Struct):
            is_state = not (is_built_in(type(value)) or getattr(value, "is_scratch", False))
            if is_state and not any(id(value) == id(each.system) for each in app.schedule.steps):
                yield _attributes(f"{step.name} {name}", step.owner, value, is_system=True)
        elif not (value is None or isinstance(value, _PLAIN_VALUES) or is_changeable(value)):
            others[name.removeprefix("bound ")] = value
    if others and step.owner.is_mod:
        yield Namespace(f"{step.name} bound", step.owner, others, lambda name, value: None, has_transient=False)


def import_time_namespaces(app: App, mod: Plugin) -> Iterator[Namespace]:
    """The namespaces that a mod has before its `plugin` function is called, which a second call would not renew."""
    yield from _reachable(mod, [], [])
    yield _attributes("world", mod, app.world, skip=_WORLD_ATTRIBUTES)


def _attributes(label: str, owner: Plugin, thing: Any, is_system: bool = False, skip: Iterable[str] = ()) -> Namespace:
    skipped = {"transient", *skip, *getattr(thing, "transient", ()), *(("priority", "world") if is_system else ())}
    values, shared = dict(vars(thing)), {}
    if isinstance(thing, Struct):
        skipped |= _STRUCT_ATTRIBUTES
        shared = {name: getattr(thing, name) for name in thing._shared_}
    values = {name: value for name, value in (values | shared).items() if not isinstance(value, Alarm)}
    if is_system:
        slots = [name for kind in type(thing).__mro__ for name in vars(kind).get("__slots__", ())]
        values |= {name: getattr(thing, name) for name in slots if hasattr(thing, name)}

    def is_state(name: str) -> bool:
        return name not in skipped and not name.startswith("__")

    def write(name: str, value: Any) -> None:
        inherited = None if name in shared else getattr(type(thing), name, None)
        is_computed = hasattr(inherited, "__get__") and not isinstance(inherited, MemberDescriptorType)
        if is_state(name) and not is_computed:
            setattr(thing, name, value)

    return Namespace(label, owner, {name: value for name, value in values.items() if is_state(name)}, write, is_system)


def module_label(mod: Plugin, module: str) -> str:
    is_main = mod.source is not None and module == mod.source.module
    return f"{mod.name} module" if is_main else f"{mod.name} module {module}"


def is_defined_by(mod: Plugin, thing: type | FunctionType) -> bool:
    return thing.__module__ in (mod.function.__module__, *(module.__name__ for module in mod.modules.values()))


def _within_mod(app: App, mod: Plugin) -> Iterator[Namespace]:
    """The namespaces of a mod's modules, and of its classes and functions that can be reached from the app."""
    waiting: list[Any] = [step.source for step in app.schedule.steps if step.plugin == mod.name]
    waiting += [metric.measure for metric in app.metrics.values() if metric.plugin == mod.name]
    waiting += [painter.source for painter in app.painters if painter.plugin == mod.name]
    reports = [report for plugin, report in app.reports if plugin == mod.name]
    summary_lines = [describe for plugin, describe in app.summary_lines if plugin == mod.name]
    return _reachable(mod, waiting, [*reports, *app.offers.made_by(mod), *summary_lines])


def _reachable(mod: Plugin, waiting: list[Any], later: list[Any]) -> Iterator[Namespace]:
    """The namespaces of a mod's modules, and of its own classes and functions that these values lead to.

    Those of the same name are numbered in the order in which they are found. Replays hold those labels, so the order
    must not change.
    """
    for name, module in mod.modules.items():
        yield (namespace := _attributes(module_label(mod, name), mod, module))
        waiting += namespace.values.values()
    waiting += later
    seen: set[int] = set()
    labels: dict[str, int] = {}
    for thing in waiting:
        thing = thing.function if isinstance(thing, SystemFunction) else thing
        if not isinstance(thing, type | FunctionType) or not is_defined_by(mod, thing):
            continue
        if id(thing) in seen or isinstance(thing, enum.EnumType):
            continue
        seen.add(id(thing))
        count = labels[thing.__qualname__] = labels.get(thing.__qualname__, 0) + 1
        label = f"{mod.name} {thing.__qualname__}{f'#{count}' if count > 1 else ''}"
        if isinstance(thing, type):
            found = [_attributes(label, mod, thing)]
            # Asking just any member for `__func__` would make pydantic build a deferred class, and so change it.
            members = (each.__func__ if isinstance(each, _METHODS) else each for each in vars(thing).values())
            waiting += [*thing.__bases__, *members]
        else:
            found = [_attributes(label, mod, thing), *_within_function(label, mod, thing)]
            waiting += [value for namespace in found for value in namespace.values.values()]
        yield from found


def _within_function(label: str, mod: Plugin, function: FunctionType) -> Iterator[Namespace]:
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    values = {}
    for name, cell in cells.items():
        with suppress(ValueError):  # it has no value yet
            values[name] = cell.cell_contents
    yield Namespace(f"{label} closure", mod, values, partial(_fill_cell, cells))
    # The plugin's own defaults are settings.
    if function is not mod.function:
        defaults = {name: getattr(function, f"__{name}__") for name in ("defaults", "kwdefaults")}
        given = {name: value for name, value in defaults.items() if value}
        yield Namespace(f"{label} arguments", mod, given, partial(_set_defaults, function, given))


def _fill_cell(cells: Mapping[str, CellType], name: str, value: Any) -> None:
    if name in cells:
        cells[name].cell_contents = value


def _set_defaults(function: FunctionType, given: Mapping[str, Any], name: str, value: Any) -> None:
    if name in given:
        setattr(function, f"__{name}__", value)
