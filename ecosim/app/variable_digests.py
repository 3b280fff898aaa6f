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

_MAX_DEPTH = 100
# A digest begins with this if part of the value cannot be looked into, such as a random generator.
OPAQUE = "?"


def digests(app: App, of: Container[str] | None = None) -> dict[str, str]:
    """The digest of each variable of the mods that are files, or `of` some of them, by `namespace.name`."""
    return {
        f"{namespace.label}.{name}": digest(value, namespace.owner)
        for namespace in (namespaces(app, of) if app.has_mods else ())
        if namespace.owner.source
        for name, value in namespace.values.items()
    }


def import_time_digests(app: App, mod: Plugin) -> dict[str, str]:
    """The digest of each variable in a mod's `import_time_namespaces`."""
    found = import_time_namespaces(app, mod)
    return {
        f"{namespace.label}.{name}": digest(value, mod)
        for namespace in found
        for name, value in namespace.values.items()
    }


def is_as_imported(app: App, mod: Plugin) -> bool:
    """Whether a mod's module-level variables are as they were before its `plugin` function was called."""
    at_import = app.values_at_import[mod.name]
    # Libraries leave caches of their own on a mod's classes.
    now = {
        place: each
        for place, each in import_time_digests(app, mod).items()
        if place in at_import or not (each.startswith(OPAQUE) and place.rpartition(".")[2].startswith("_"))
    }
    return now == at_import and not any(hasattr(module, "transient") for module in mod.modules.values())


def digest(value: Any, mod: Plugin) -> str:
    parts = list(_parts(value, mod, frozenset()))
    return OPAQUE * (None in parts) + xxhash.xxh3_64_hexdigest(b" ".join(filter(None, parts)))


def _parts(value: Any, mod: Plugin, within: frozenset[int]) -> Iterator[bytes | None]:
    """The bytes to hash for a value, with None for a part that cannot be looked into.

    `within` holds the ids of the values that contain this one.
    """
    yield type(value).__name__.encode()
    if value is None or isinstance(value, type | FunctionType) or id(value) in within:
        return
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        yield f"{value.dtype} {value.shape}".encode() + value.tobytes()
    elif isinstance(value, int | float | str | bytes | PurePath | enum.Enum):
        yield ascii(value).encode()
    elif isinstance(value, set | frozenset):
        yield ascii(sorted(map(ascii, value))).encode()
    elif len(within) < _MAX_DEPTH and (contents := _contents(value, mod)) is not None:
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
