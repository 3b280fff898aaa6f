"""What plugins remember from tick to tick, saved and put back without their authors' help.

A value is saved as JSON, with a tag around whatever JSON would not give back unchanged.
"""

import enum
import random
from collections import Counter
from collections.abc import Container, Iterator, MutableMapping, MutableSequence, MutableSet
from itertools import chain, islice, repeat
from pathlib import PurePath
from types import ModuleType, SimpleNamespace
from typing import Any, cast

import numpy as np

from ecosim.app.app import App
from ecosim.app.plugin_variables import Namespace, is_defined_by, module_label, namespaces
from ecosim.app.variable_digests import OPAQUE, digest
from ecosim.common.errors import InputError
from ecosim.common.settings import Settings
from ecosim.kernels import Array
from ecosim.replay.serialisation import ARRAY_KINDS, pack

# Loading the world gives these back.
_FIXED = (Settings, type, ModuleType, PurePath)
# Outside a system's attributes most objects are imports and tools, so only these kinds are taken for state.
_COLLECTIONS = (MutableMapping, MutableSequence, MutableSet, Iterator, SimpleNamespace, np.ndarray)
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
_PLAIN = frozenset({type(None), bool, int, float, str})
_LOADED = {"loaded": None}
_ABSENT = object()
MOST_DEPTH = 64


class _UnsavableError(Exception):
    pass


def _parts(app: App) -> dict[str, Any]:
    """What a value may refer to by name."""
    return {"app": app, "world": app.world} | {step.name: step.system for step in app.schedule.steps}


class _Encoder:
    """Lists, dicts and arrays are numbered as they are met, so that one which is shared is saved once."""

    def __init__(self, app: App, overlapping: Container[int] = ()) -> None:
        self._parts = {id(part): name for name, part in _parts(app).items()}
        self._numbers: dict[int, int] = {}
        self._at_load = app.values_at_load
        # How many arrays lie in the memory of each base. Those of an `overlapping` base are saved as views of it.
        self.bases: Counter[int] = Counter()
        self._overlapping = overlapping

    def place(self, holder: Namespace, name: str) -> Any:
        numbered = len(self._numbers)
        try:
            return self._encode(holder.values[name], holder, 0)
        except _UnsavableError as found:
            # A constant, such as a set of names, needs no saving: loading the mod gives it back.
            now = digest(holder.values[name], holder.owner)
            if not (holder.is_system or now.startswith(OPAQUE)) and now == self._at_load.get(f"{holder.label}.{name}"):
                self._numbers = dict(islice(self._numbers.items(), numbered))
                return _LOADED
            advice = (
                f"take chance from self.random, or list what needs no saving beside it, as in transient = ('{name}',)"
                if holder.has_transient
                else "and take chance from ctx.random()"
            )
            raise InputError(
                f"{holder.owner.label} cannot be recorded: {holder.label}.{name} holds {found}. A replay saves "
                f"numbers, text, lists, tuples, dicts and NumPy arrays. Use those, {advice}"
            ) from None

    def _encode(self, value: Any, holder: Namespace, depth: int) -> Any:
        kind = type(value)
        if kind in _PLAIN:
            return value
        if id(value) in self._parts:
            return {"part": self._parts[id(value)]}
        if id(value) in self._numbers:
            return {"same": self._numbers[id(value)]}
        if depth > MOST_DEPTH:
            raise _UnsavableError(f"values nested more than {MOST_DEPTH} deep")
        if isinstance(value, np.generic) and value.dtype.kind in ARRAY_KINDS and value.dtype.itemsize:
            return {"scalar": np.array(value)}
        if kind is tuple:
            return {"tuple": [self._encode(each, holder, depth + 1) for each in value]}
        if not (kind in (list, dict) or (kind is np.ndarray and value.dtype.kind in ARRAY_KINDS)):
            if _is_state(value, holder):
                raise _UnsavableError(f"a value of the type {kind.__name__}")
            return _LOADED
        if kind is np.ndarray:
            base = _base(value)
            self.bases[id(base)] += 1
            if base is not value and id(base) in self._overlapping:
                offset = value.ctypes.data - base.ctypes.data
                return {"view": [self._encode(base, holder, depth + 1), offset, value.shape, value.strides]}
        self._numbers[id(value)] = len(self._numbers)
        if kind is list:
            return [self._encode(each, holder, depth + 1) for each in value]
        if kind is dict:
            return {"dict": [[self._encode(each, holder, depth + 1) for each in pair] for pair in value.items()]}
        return value


def _base(array: Array) -> Array:
    base = array.base
    usable = type(base) is np.ndarray and base.dtype == array.dtype and base.flags.c_contiguous and array.size
    return cast(Array, base) if usable else array


def _is_state(value: Any, holder: Namespace) -> bool:
    if isinstance(value, _FIXED):
        return False
    own = is_defined_by(holder.owner, type(value)) and not isinstance(value, enum.Enum)
    return holder.is_system or own or isinstance(value, _COLLECTIONS + _GENERATORS)


class _Decoder:
    """It refills the list, dict or array that loading gave, in case something unseen shares it."""

    def __init__(self, app: App) -> None:
        self._parts = _parts(app)
        self._numbered: list[Any] = []
        self._refilled: set[int] = set()

    def decode(self, saved: Any, old: Any, refill: bool) -> Any:
        """`old` is what loading put in this place."""
        match saved:
            case np.ndarray():
                fits = type(old) is np.ndarray and (old.shape, old.dtype) == (saved.shape, saved.dtype)
                array = self._numbered_one(np.empty_like(saved), old, refill and fits and _is_its_own(old))
                array[...] = saved
                return array
            case list():
                items = self._numbered_one([], old, refill)
                items[:] = self._each(saved, old, refill)
                return items
            case {"dict": pairs}:
                olds = dict(old) if type(old) is dict else {}
                entries = self._numbered_one({}, old, refill)
                entries.clear()
                for (saved_key, value), old_key in zip(pairs, chain(olds, repeat(_ABSENT)), strict=False):
                    key = self.decode(saved_key, old_key, refill)
                    entries[key] = self.decode(value, olds.get(key, _ABSENT), refill)
                return entries
            case {"tuple": parts}:
                return tuple(self._each(parts, old, refill))
            case {"view": [whole, offset, shape, strides]}:
                base = self.decode(whole, _ABSENT, refill)
                return np.ndarray(shape, base.dtype, base, offset, strides)
            case {"scalar": array}:
                return array[()]
            case {"same": number}:
                return self._numbered[number]
            case {"part": name}:
                return self._parts.get(name, None if old is _ABSENT else old)  # a fork may leave a system out
            case dict():
                if refill and (old is _ABSENT or type(old) in _PLAIN):
                    raise _UnsavableError
                return old
        return saved

    def _each(self, saved: list[Any], old: Any, refill: bool) -> list[Any]:
        olds = chain(tuple(old) if type(old) in (list, tuple) else (), repeat(_ABSENT))
        return [self.decode(each, was, refill) for each, was in zip(saved, olds, strict=False)]

    def _numbered_one(self, new: Any, old: Any, refill: bool) -> Any:
        """Two places that shared a value at load may have parted since, so a value is refilled only once."""
        chosen = old if refill and type(old) is type(new) and id(old) not in self._refilled else new
        self._refilled.add(id(chosen))
        self._numbered.append(chosen)
        return chosen


def _is_its_own(array: Array) -> bool:
    return bool(array.flags.writeable and array.flags.owndata)


def capture(app: App, of: Container[str] | None = None) -> dict[str, Any]:
    """Every value that all plugins hold, or those `of` some, by the name of its place. The arrays are their own."""
    if foreign := app.schedule.bridge.foreign_components():
        raise InputError(
            f"this run cannot be recorded: {', '.join(foreign)} was added through esper, outside the world's tables. "
            "Declare it with @ecosim.component and app.add_component."
        )

    def encoded(encoder: _Encoder) -> dict[str, Any]:
        return {
            f"{each.label}.{name}": encoder.place(each, name) for each in namespaces(app, of) for name in each.values
        }

    saved = encoded(first := _Encoder(app))
    if overlapping := {base for base, arrays in first.bases.items() if arrays > 1}:
        saved = encoded(_Encoder(app, overlapping))
    return {name: value for name, value in saved.items() if value is not _LOADED}


def packed(app: App, of: Container[str] | None = None) -> dict[str, bytes]:
    """The value in each place, in a form that can be compared."""
    places = ((holder, name) for holder in namespaces(app, of) for name in holder.values)
    return {f"{holder.label}.{name}": pack(_Encoder(app).place(holder, name)) for holder, name in places}


def differences(first: dict[str, bytes], second: dict[str, bytes]) -> set[str]:
    """The places that both have, but with different values."""
    return {name for name in first.keys() & second.keys() if first[name] != second[name]}


def _import_saved_modules(app: App, memory: dict[str, Any]) -> None:
    """A mod may import a module of its own only once it runs. That module's variables were saved too."""
    labels = {place.rpartition(".")[0] for place in memory}
    for mod in app.plugins.values():
        for name in mod.source.files if mod.source else ():
            if mod.importer and module_label(mod, name) in labels:
                mod.importer.load(name)


def restore(app: App, memory: dict[str, Any], but: Container[str] = (), of: Container[str] | None = None) -> None:
    """Put captured values back, but for those in some places."""
    _import_saved_modules(app, memory)
    decoder, found = _Decoder(app), {holder.label: holder for holder in namespaces(app, of)}
    # The built-in systems refer to each other as loading joined them, whatever a file says.
    parts = {id(part) for part in _parts(app).values()}
    own = [holder for holder in found.values() if not holder.owner.is_mod]
    joints = {f"{holder.label}.{name}" for holder in own for name, value in holder.values.items() if id(value) in parts}
    for place, saved in memory.items():
        label, _, name = place.rpartition(".")
        if label not in found or place in but or place in joints:
            decoder.decode(saved, _ABSENT, refill=False)  # another place may share it
            continue
        try:
            found[label].write(name, decoder.decode(saved, found[label].values.get(name, _ABSENT), refill=True))
        except _UnsavableError:
            problem = "held an object that a replay does not save, and that loading the world does not give back"
            raise InputError(f"{found[label].owner.label} cannot be resumed: {place} {problem}") from None
