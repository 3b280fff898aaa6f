"""Saves and restores what plugins and mods remember between ticks: which types of value can be saved, how deeply
nested, and the "cannot be recorded" error.

Their authors need do nothing for it. Each value is saved under a key that says where it is held, such as
`winter.Winter.chill`. It is saved as JSON, with a tag around whatever JSON would not give back unchanged.
docs/reference/replay-format.md lists the tags.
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
_RELOADED_TYPES = (Settings, type, ModuleType, PurePath)
# Outside a system's attributes most objects are imports and tools, so only these kinds are taken for state.
_COLLECTIONS = (MutableMapping, MutableSequence, MutableSet, Iterator, SimpleNamespace, np.ndarray)
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
_JSON_TYPES = frozenset({type(None), bool, int, float, str})
# The tag for a value that is not saved, since loading the world puts it there again.
_AS_LOADED = {"loaded": None}
_ABSENT = object()
MAX_DEPTH = 64


class _UnsavableError(Exception):
    """A value cannot be saved, or was not. When saving, the message says what was found."""


def _named_parts(app: App) -> dict[str, Any]:
    """The app, the world and the systems, by the names under which a reference to one of them is saved."""
    return {"app": app, "world": app.world} | {step.name: step.system for step in app.schedule.steps}


class _Encoder:
    """The encoder turns plugins' values into what `pack` takes.

    It numbers lists, dicts and arrays as it meets them, so that one which is shared is saved only once.
    """

    def __init__(self, app: App, overlapping: Container[int] = ()) -> None:
        self._named_parts = {id(part): name for name, part in _named_parts(app).items()}
        self._numbers: dict[int, int] = {}
        self._digests_at_load = app.values_at_load
        # How many arrays lie in the memory of each base. Those of an `overlapping` base are saved as views of it.
        self.bases: Counter[int] = Counter()
        self._overlapping = overlapping

    def encode_variable(self, namespace: Namespace, name: str) -> Any:
        key, numbered = f"{namespace.label}.{name}", len(self._numbers)
        try:
            return self._encode(namespace.values[name], namespace, 0)
        except _UnsavableError as found:
            # A constant, such as a set of names, needs no saving: loading the mod gives it back.
            now = digest(namespace.values[name], namespace.owner)
            is_as_loaded = not now.startswith(OPAQUE) and now == self._digests_at_load.get(key)
            if is_as_loaded and not namespace.is_system:
                self._numbers = dict(islice(self._numbers.items(), numbered))
                return _AS_LOADED
            advice = (
                f"take random numbers from self.random, or list what needs no saving, as in transient = ('{name}',)"
                if namespace.has_transient
                else "and take random numbers from ctx.random()"
            )
            raise InputError(
                f"{namespace.owner.label} cannot be recorded: {key} holds {found}. A replay saves "
                f"numbers, text, lists, tuples, dicts and NumPy arrays. Use those, {advice}"
            ) from None

    def _encode(self, value: Any, namespace: Namespace, depth: int) -> Any:
        kind = type(value)
        if kind in _JSON_TYPES:
            return value
        if id(value) in self._named_parts:
            return {"part": self._named_parts[id(value)]}
        if id(value) in self._numbers:
            return {"same": self._numbers[id(value)]}
        if depth > MAX_DEPTH:
            raise _UnsavableError(f"values nested more than {MAX_DEPTH} deep")
        if isinstance(value, np.generic) and value.dtype.kind in ARRAY_KINDS and value.dtype.itemsize:
            return {"scalar": np.array(value)}
        if kind is tuple:
            return {"tuple": [self._encode(each, namespace, depth + 1) for each in value]}
        if not (kind in (list, dict) or (kind is np.ndarray and value.dtype.kind in ARRAY_KINDS)):
            if _is_state(value, namespace):
                raise _UnsavableError(f"a value of the type {kind.__name__}")
            return _AS_LOADED
        if kind is np.ndarray:
            base = _base_array(value)
            self.bases[id(base)] += 1
            if base is not value and id(base) in self._overlapping:
                offset = value.ctypes.data - base.ctypes.data
                return {"view": [self._encode(base, namespace, depth + 1), offset, value.shape, value.strides]}
        self._numbers[id(value)] = len(self._numbers)
        if kind is list:
            return [self._encode(each, namespace, depth + 1) for each in value]
        if kind is dict:
            return {"dict": [[self._encode(each, namespace, depth + 1) for each in pair] for pair in value.items()]}
        return value


def _base_array(array: Array) -> Array:
    """The array whose memory this one is a view of, if it can be saved as such a view. Otherwise the array itself."""
    base = array.base
    usable = type(base) is np.ndarray and base.dtype == array.dtype and base.flags.c_contiguous and array.size
    return cast(Array, base) if usable else array


def _is_state(value: Any, namespace: Namespace) -> bool:
    """Whether a value of a type that cannot be saved may be state, which it would be an error to lose."""
    if isinstance(value, _RELOADED_TYPES):
        return False
    is_mods_own = is_defined_by(namespace.owner, type(value)) and not isinstance(value, enum.Enum)
    return namespace.is_system or is_mods_own or isinstance(value, _COLLECTIONS + _GENERATORS)


class _Decoder:
    """The decoder turns saved values back into plugins' values.

    Where it can, it refills the list, dict or array that loading gave, since other code may hold that too.
    """

    def __init__(self, app: App) -> None:
        self._named_parts = _named_parts(app)
        self._numbered: list[Any] = []
        self._refilled: set[int] = set()

    def decode(self, saved: Any, old: Any, refill: bool) -> Any:
        """The value that was saved. `old` is what loading has put in its place, and is reused only with `refill`."""
        match saved:
            case np.ndarray():
                fits = type(old) is np.ndarray and (old.shape, old.dtype) == (saved.shape, saved.dtype)
                array = self._register(np.empty_like(saved), old, refill and fits and _can_be_refilled(old))
                array[...] = saved
                return array
            case list():
                items = self._register([], old, refill)
                items[:] = self._decode_items(saved, old, refill)
                return items
            case {"dict": pairs}:
                old_items = dict(old) if type(old) is dict else {}
                entries = self._register({}, old, refill)
                entries.clear()
                for (saved_key, value), old_key in zip(pairs, chain(old_items, repeat(_ABSENT)), strict=False):
                    key = self.decode(saved_key, old_key, refill)
                    entries[key] = self.decode(value, old_items.get(key, _ABSENT), refill)
                return entries
            case {"tuple": parts}:
                return tuple(self._decode_items(parts, old, refill))
            case {"view": [saved_base, offset, shape, strides]}:
                base = self.decode(saved_base, _ABSENT, refill)
                return np.ndarray(shape, base.dtype, base, offset, strides)
            case {"scalar": array}:
                return array[()]
            case {"same": number}:
                return self._numbered[number]
            case {"part": name}:
                return self._named_parts.get(name, None if old is _ABSENT else old)  # a fork may leave a system out
            case dict():
                if refill and (old is _ABSENT or type(old) in _JSON_TYPES):
                    raise _UnsavableError
                return old
        return saved

    def _decode_items(self, saved: list[Any], old: Any, refill: bool) -> list[Any]:
        old_items = chain(tuple(old) if type(old) in (list, tuple) else (), repeat(_ABSENT))
        return [self.decode(each, old_item, refill) for each, old_item in zip(saved, old_items, strict=False)]

    def _register(self, new: Any, old: Any, refill: bool) -> Any:
        """Choose between refilling `old` and using `new`, and give the choice the next number.

        Two variables that shared a value at load may have parted since, so a value is refilled only once.
        """
        chosen = old if refill and type(old) is type(new) and id(old) not in self._refilled else new
        self._refilled.add(id(chosen))
        self._numbered.append(chosen)
        return chosen


def _can_be_refilled(array: Array) -> bool:
    return bool(array.flags.writeable and array.flags.owndata)


def capture(app: App, plugins: Container[str] | None = None) -> dict[str, Any]:
    """The state of these plugins, or of all, by key. The arrays in it are the plugins' own, not copies."""
    if foreign := app.schedule.bridge.foreign_components():
        raise InputError(
            f"this run cannot be recorded: {', '.join(foreign)} was added through esper, outside the world's tables. "
            "Declare it with @ecosim.component and app.add_component."
        )

    def encoded(encoder: _Encoder) -> dict[str, Any]:
        return {
            f"{each.label}.{name}": encoder.encode_variable(each, name)
            for each in namespaces(app, plugins)
            for name in each.values
        }

    saved = encoded(first := _Encoder(app))
    if overlapping := {base for base, arrays in first.bases.items() if arrays > 1}:
        saved = encoded(_Encoder(app, overlapping))
    return {name: value for name, value in saved.items() if value is not _AS_LOADED}


def packed_values(app: App, plugins: Container[str] | None = None) -> dict[str, bytes]:
    """The value under each key, as bytes that can be compared."""
    variables = ((each, name) for each in namespaces(app, plugins) for name in each.values)
    return {f"{each.label}.{name}": pack(_Encoder(app).encode_variable(each, name)) for each, name in variables}


def differing_keys(first: dict[str, bytes], second: dict[str, bytes]) -> set[str]:
    """The keys that two results of `packed_values` both have, but with different values."""
    return {name for name in first.keys() & second.keys() if first[name] != second[name]}


def _import_saved_modules(app: App, state: dict[str, Any]) -> None:
    """A mod may import a module of its own only once it runs. That module's variables were saved too."""
    labels = {key.rpartition(".")[0] for key in state}
    for mod in app.plugins.values():
        for name in mod.source.files if mod.source else ():
            if mod.importer and module_label(mod, name) in labels:
                mod.importer.load(name)


def restore(app: App, state: dict[str, Any], skip: Container[str] = (), plugins: Container[str] | None = None) -> None:
    """Give these plugins, or all, the values that `capture` gave. The keys in `skip` keep their present values."""
    _import_saved_modules(app, state)
    decoder, found = _Decoder(app), {namespace.label: namespace for namespace in namespaces(app, plugins)}
    # The built-in systems refer to each other as loading joined them, whatever a file says.
    parts = {id(part) for part in _named_parts(app).values()}
    built_in = [namespace for namespace in found.values() if not namespace.owner.is_mod]
    links = {
        f"{namespace.label}.{name}"
        for namespace in built_in
        for name, value in namespace.values.items()
        if id(value) in parts
    }
    for key, saved in state.items():
        label, _, name = key.rpartition(".")
        if label not in found or key in skip or key in links:
            decoder.decode(saved, _ABSENT, refill=False)  # another key may share it
            continue
        try:
            found[label].write(name, decoder.decode(saved, found[label].values.get(name, _ABSENT), refill=True))
        except _UnsavableError:
            problem = "held an object that a replay does not save, and that loading the world does not give back"
            raise InputError(f"{found[label].owner.label} cannot be resumed: {key} {problem}") from None
