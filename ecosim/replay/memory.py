"""What plugins remember from tick to tick, found and saved without their authors' help.

That is their systems' attributes; for a mod, also its classes' attributes, its functions' closures and its
module's variables. A value is saved as JSON, with a tag around whatever JSON would not give back unchanged.
"""

import enum
import inspect
import random
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from ecosim.core.app import App
from ecosim.core.plugin import Plugin
from ecosim.core.settings import Settings
from ecosim.core.world import World
from ecosim.errors import InputError
from ecosim.replay.packing import ARRAY_KINDS

# Outside a system's attributes most objects are imports and tools, so only these kinds are taken for state.
_STATEFUL = (
    set,
    deque,
    Counter,
    defaultdict,
    bytearray,
    Iterator,
    random.Random,
    np.random.Generator,
    np.random.RandomState,
)


class _UnsavableError(Exception):
    pass


@dataclass(frozen=True)
class _Slot:
    """A place that holds a value."""

    name: str
    owner: Plugin
    value: Any
    write: Callable[[Any], None]
    strict: bool


def _encode(value: Any, depth: int = 0) -> Any:
    kind = type(value)
    if depth > 64:
        raise _UnsavableError("a list or dict that holds itself")
    if value is None or kind in (bool, int, float, str):
        return value
    if kind is np.ndarray and value.dtype.kind in ARRAY_KINDS:
        return value.copy()
    if isinstance(value, np.generic) and value.dtype.kind in ARRAY_KINDS:
        return {"scalar": np.array(value)}
    if kind is list:
        return [_encode(each, depth + 1) for each in value]
    if kind is tuple:
        return {"tuple": [_encode(each, depth + 1) for each in value]}
    if kind is dict:
        return {"dict": [[_encode(key, depth + 1), _encode(each, depth + 1)] for key, each in value.items()]}
    raise _UnsavableError(f"a {kind.__name__}")


def _decode(saved: Any) -> Any:
    if isinstance(saved, np.ndarray):
        return saved.copy()
    if isinstance(saved, list):
        return [_decode(each) for each in saved]
    if not isinstance(saved, dict):
        return saved
    if "scalar" in saved:
        return saved["scalar"][()]
    if "tuple" in saved:
        return tuple(map(_decode, saved["tuple"]))
    return {_decode(key): _decode(each) for key, each in saved["dict"]}


def _is_wiring(value: Any, app: App) -> bool:
    """Whether it is something that loading the world gives back."""
    if isinstance(value, tuple | list) and value:
        return all(_is_wiring(each, app) for each in value)
    fixed = (App, World, Settings, type, ModuleType, PurePath)
    return isinstance(value, fixed) or any(value is step.system for step in app.schedule.steps)


def _attributes(holder: Any) -> dict[str, Any]:
    slots = [name for kind in type(holder).__mro__ for name in vars(kind).get("__slots__", ())]
    return dict(vars(holder)) | {name: getattr(holder, name) for name in slots if hasattr(holder, name)}


def _slots(app: App) -> Iterator[_Slot]:
    functions: list[tuple[str, Plugin, Any]] = []
    for step in app.schedule.steps:
        owner, system = app.plugins[step.plugin], step.system
        skipped = ("priority", *getattr(system, "transient", ()))
        for name, value in _attributes(system).items():
            if name not in skipped:
                yield _Slot(f"{step.name}.{name}", owner, value, partial(setattr, system, name), strict=True)
        for name, value in vars(type(system)).items() if owner.is_mod else ():
            if isinstance(value, FunctionType):
                functions.append((f"{step.name}.{name}", owner, value))
            elif not name.startswith("__") and name not in (*skipped, "transient"):
                yield _Slot(f"{step.name} class.{name}", owner, value, partial(setattr, type(system), name), False)
    functions += [(f"metric {name}", app.plugins[each.plugin], each.measure) for name, each in app.metrics.items()]
    for label, owner, function in functions:
        if owner.module and isinstance(function, FunctionType):
            for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
                write = partial(setattr, cell, "cell_contents")
                yield _Slot(f"{label} closure.{name}", owner, cell.cell_contents, write, strict=False)
    for plugin in app.plugins.values():
        for name, value in vars(plugin.module).items() if plugin.module else ():
            if not name.startswith("__"):
                yield _Slot(f"{plugin.name} module.{name}", plugin, value, partial(setattr, plugin.module, name), False)


def capture(app: App) -> dict[str, Any]:
    """Every value that the plugins hold, by the name of its place."""
    memory = {}
    for slot in _slots(app):
        if _is_wiring(slot.value, app):
            continue
        try:
            memory[slot.name] = _encode(slot.value)
        except _UnsavableError as found:
            own = slot.owner.module and type(slot.value).__module__ == slot.owner.module.__name__
            is_state = isinstance(slot.value, _STATEFUL) or (own and not isinstance(slot.value, enum.Enum))
            if slot.strict or (is_state and not inspect.isroutine(slot.value)):
                raise InputError(
                    f"{slot.owner.label} cannot be recorded: {slot.name} holds {found}. A replay saves numbers, text, "
                    "lists, tuples, dicts and NumPy arrays. Use those, take chance from self.random, or name what "
                    "needs no saving in the system's `transient`."
                ) from None
    if foreign := app.schedule.bridge.foreign_components():
        raise InputError(
            f"this run cannot be recorded: {', '.join(foreign)} was added through esper, outside the world's tables. "
            "Declare it with @ecosim.component and app.add_component."
        )
    return memory


def restore(app: App, memory: dict[str, Any]) -> None:
    """Put captured values back. A list, dict or array is refilled in place, in case two systems share it."""
    slots = {slot.name: slot for slot in _slots(app)}
    holders: dict[str, Any] = {step.name: step.system for step in app.schedule.steps}
    holders |= {f"{name} module": plugin.module for name, plugin in app.plugins.items() if plugin.module}
    for name, saved in memory.items():
        value, (holder, _, attribute) = _decode(saved), name.rpartition(".")
        old = slots[name].value if name in slots else None
        if type(old) is type(value) is list:
            old[:] = value
        elif type(old) is type(value) is dict:
            old.clear()
            old.update(value)
        elif _same_form(old, value):
            old[...] = value  # type: ignore[index]
        elif name in slots:
            slots[name].write(value)
        elif holder in holders and not attribute.startswith("__") and not hasattr(holders[holder], attribute):
            setattr(holders[holder], attribute, value)


def _same_form(old: Any, new: Any) -> bool:
    both = type(old) is type(new) is np.ndarray
    return both and old.shape == new.shape and old.dtype == new.dtype and old.flags.writeable
