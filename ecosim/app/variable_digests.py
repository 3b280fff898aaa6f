"""Digests of the values that mods hold. They show which of those an edit, or a run, has changed."""

import enum
from collections.abc import Container, Iterator
from pathlib import PurePath
from types import FunctionType
from typing import Any

import numpy as np
import xxhash

from ecosim.app.app import App
from ecosim.app.plugin import Plugin
from ecosim.app.plugin_variables import import_time_namespaces, is_defined_by, namespaces

_DEEPEST = 100
# It begins the digest of a value that has a part whose changes cannot be seen, such as a random generator.
OPAQUE = "?"


def digests(app: App, of: Container[str] | None = None) -> dict[str, str]:
    """By place, for the mods that are files."""
    return {
        f"{holder.label}.{name}": digest(value, holder.owner)
        for holder in (namespaces(app, of) if app.has_mods else ())
        if holder.owner.source
        for name, value in holder.values.items()
    }


def import_time_digests(app: App, mod: Plugin) -> dict[str, str]:
    """By place, for the variables of a mod's modules and classes, and the attributes that mods give the world."""
    found = import_time_namespaces(app, mod)
    return {f"{holder.label}.{name}": digest(value, mod) for holder in found for name, value in holder.values.items()}


def is_as_imported(app: App, mod: Plugin) -> bool:
    """Whether those are as they were before its `plugin` function was called."""
    then = app.values_at_import[mod.name]
    # Libraries leave caches of their own on a mod's classes.
    now = {
        place: each
        for place, each in import_time_digests(app, mod).items()
        if place in then or not (each.startswith(OPAQUE) and place.rpartition(".")[2].startswith("_"))
    }
    return now == then and not any(hasattr(module, "transient") for module in mod.modules.values())


def digest(value: Any, mod: Plugin) -> str:
    parts = list(_parts(value, mod, frozenset()))
    return OPAQUE * (None in parts) + xxhash.xxh3_64_hexdigest(b" ".join(filter(None, parts)))


def _parts(value: Any, mod: Plugin, within: frozenset[int]) -> Iterator[bytes | None]:
    """None stands for a part that cannot be looked into. `within` holds the ids of the values that contain this one."""
    yield type(value).__name__.encode()
    if value is None or isinstance(value, type | FunctionType) or id(value) in within:
        return
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        yield f"{value.dtype} {value.shape}".encode() + value.tobytes()
    elif isinstance(value, int | float | str | bytes | PurePath | enum.Enum):
        yield ascii(value).encode()
    elif isinstance(value, set | frozenset):
        yield ascii(sorted(map(ascii, value))).encode()
    elif len(within) < _DEEPEST and (contents := _contents(value, mod)) is not None:
        inner = within | {id(value)}
        for part in contents:
            yield from _parts(part, mod, inner)
        yield b"end"
    else:
        yield None


def _contents(value: Any, mod: Plugin) -> list[Any] | None:
    if isinstance(value, list | tuple):
        return list(value)
    if not isinstance(value, dict) and is_defined_by(mod, type(value)):
        value = getattr(value, "__dict__", None)
    return [*value, *value.values()] if isinstance(value, dict) else None
