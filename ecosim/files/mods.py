"""Finding plugins: in the files that the user names, among the built-in ones, and through entry points."""

import importlib
import inspect
import pkgutil
import sys
import types
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import xxhash

from ecosim.core.plugin import Plugin
from ecosim.errors import InputError, describe
from ecosim.files import shipped
from ecosim.files.text import read_text

GROUP = "ecosim.plugins"
MODULE_PREFIX = "ecosim_mod_"

Mod = str | Path | Callable[..., object]


@cache
def built_in() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(importlib.import_module(GROUP).__path__)]


def _entry_points() -> dict[str, Any]:
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group=GROUP)}


def installed() -> list[str]:
    return sorted({*built_in(), *_entry_points()})


def find_plugin(name: str) -> Plugin | None:
    """An installed plugin. A world file can name only these, so opening one never runs code from it."""
    label = f"the plugin '{name}'"
    if name in built_in():
        return _plugin(name, label, importlib.import_module(f"{GROUP}.{name}"))
    if (point := _entry_points().get(name)) is None:
        return None
    try:
        return _plugin(name, label, point.load())
    except Exception as error:
        raise InputError(f"{label} ({point.value}): {describe(error, None)}") from error


def load_mods(mods: Iterable[Mod]) -> dict[str, Plugin]:
    plugins: dict[str, Plugin] = {}
    for mod in [mods] if isinstance(mods, str | Path) or callable(mods) else mods:
        if callable(mod):
            if not (name := getattr(mod, "__name__", "")).isidentifier():
                raise InputError(f"mods: found {mod!r}, but a mod's function needs a name, which names its settings")
            if name == "plugin":
                name = mod.__module__.rpartition(".")[2]
            plugin = Plugin(name, f"the mod '{name}'", mod, is_mod=True)
        else:
            plugin = _load_file(str(mod))
        if plugin.name in plugins:
            raise InputError(f"{plugin.label}: another mod is called '{plugin.name}' too; rename one")
        plugins[plugin.name] = plugin
    return plugins


def _load_file(given: str) -> Plugin:
    path = shipped.require("mod", given)
    if (folder := str(path.absolute().parent)) not in sys.path:
        sys.path.append(folder)
    source, file = read_text(path), str(path.absolute())
    try:
        code = compile(source, file, "exec")
    except Exception as error:
        raise InputError(f"{path}: {describe(error, file)}") from error
    return _run_module(path, code, xxhash.xxh3_64_hexdigest(source.encode()))


def afresh(mod: Plugin) -> Plugin:
    """The mod as loading it gave it, whatever has happened to its variables or its file since."""
    return _run_module(Path(mod.label), mod.code, mod.fingerprint) if mod.code else mod


def _run_module(path: Path, code: types.CodeType, fingerprint: str) -> Plugin:
    # A fresh module for each simulation, so that two do not share the mod's variables.
    module = types.ModuleType(MODULE_PREFIX + path.stem.replace(".", "_"))
    module.__file__ = code.co_filename
    sys.modules[module.__name__] = module
    try:
        exec(code, vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{path}: {describe(error, module.__file__)}") from error
    plugin = _plugin(path.stem, str(path), module)
    return replace(plugin, is_mod=True, module=module, fingerprint=fingerprint, code=code)


def _plugin(name: str, label: str, found: Any) -> Plugin:
    function = getattr(found, "plugin", found)
    if not callable(function):
        raise InputError(f"{label}: it has no function plugin(app); `ecosim new NAME.py` writes a starter mod")
    if not inspect.signature(function).parameters:
        raise InputError(f"{label}: its function must take the app, as in plugin(app)")
    return Plugin(name, label, function)
