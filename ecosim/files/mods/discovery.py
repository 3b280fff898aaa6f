"""Finds a plugin or mod by name: in the files that `--mod` names, among the built-in ones, and through the entry points
of installed packages.
"""

import importlib
import inspect
import pkgutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from ecosim.app.contents import Occasion
from ecosim.app.plugin import ModSource, Plugin
from ecosim.common.errors import InputError, describe_error
from ecosim.ecs.random_streams import RandomStreams, isolated_global_random
from ecosim.ecs.world import World
from ecosim.files import shipped
from ecosim.files.mods.importer import ModImporter
from ecosim.files.mods.sources import read_mod

ENTRY_POINT_GROUP = "ecosim.plugins"
# A mod as a caller may give it.
Mod = str | Path | Callable[..., object] | ModSource
# By name: the source of each mod that is a file, and the plugin of each that is a function.
Mods = Mapping[str, ModSource | Plugin]


@cache
def built_in_plugins() -> dict[str, str]:
    """The module of each built-in plugin, by the name that a world file gives the plugin."""
    subjects = importlib.import_module(ENTRY_POINT_GROUP).SUBJECTS
    packages = [
        importlib.import_module(name)
        for name in (ENTRY_POINT_GROUP, *(f"{ENTRY_POINT_GROUP}.{subject}" for subject in subjects))
    ]
    return {
        module.name: f"{package.__name__}.{module.name}"
        for package in packages
        for module in pkgutil.iter_modules(package.__path__)
        if module.name not in subjects
    }


def also_loaded_by_default(world: World, when: Occasion) -> list[str]:
    """The built-in plugins that a world gets on this occasion without asking for them."""
    offered = importlib.import_module(ENTRY_POINT_GROUP).also_loaded(world)
    return [name for name, occasion in offered if occasion == when]


def _entry_points() -> dict[str, Any]:
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group=ENTRY_POINT_GROUP)}


def installed_plugins() -> list[str]:
    """The names of the built-in plugins, and of those that other packages offer through entry points."""
    return sorted({*built_in_plugins(), *_entry_points()})


def find_plugin(name: str) -> Plugin | None:
    """The installed plugin of this name, if any.

    A world file can name only these, so it cannot bring code of its own.
    """
    label = f"the plugin '{name}'"
    if name in built_in_plugins():
        return _as_plugin(name, label, importlib.import_module(built_in_plugins()[name]))
    if (point := _entry_points().get(name)) is None:
        return None
    try:
        # A process imports a plugin only once, so the random numbers that it draws then cannot follow a run's seed.
        # They get a fixed seed instead.
        with isolated_global_random():
            RandomStreams(0).seed_globals(name, 0)
            return _as_plugin(name, label, point.load())
    except Exception as error:
        raise InputError(f"{label} ({point.value}): {describe_error(error, None)}") from error


def listed_mods(mods: Iterable[Mod]) -> list[Mod]:
    """The mods as a list. One mod may be given in place of a list."""
    return [mods] if isinstance(mods, str | Path) or callable(mods) else list(mods)


def read_mods(mods: Iterable[Mod]) -> Mods:
    """Read the mods' files. Their code runs only in `run_mods`, once the seed is known."""
    loaded: dict[str, ModSource | Plugin] = {}
    for mod in map(_read_mod, listed_mods(mods)):
        if mod.name in loaded:
            raise InputError(f"{mod.label}: another mod is called '{mod.name}' too; rename one")
        loaded[mod.name] = mod
    return loaded


def _read_mod(mod: Mod) -> ModSource | Plugin:
    if not callable(mod):
        return mod if isinstance(mod, ModSource) else read_mod(shipped.require("mod", str(mod)))
    if not (name := getattr(mod, "__name__", "")).isidentifier():
        raise InputError(f"mods: found {mod!r}, but a mod's function needs a name, for its table of settings")
    if name == "plugin":
        name = mod.__module__.rpartition(".")[2]
    return Plugin(name, f"the mod '{name}'", mod, is_mod=True)


def run_mods(mods: Mods, streams: RandomStreams) -> dict[str, Plugin]:
    """Run the mods' files, and return their plugins.

    Each call runs them afresh, so no two simulations share variables.
    """
    importers = defaultdict[str, ModImporter](lambda: ModImporter(streams))
    return {
        name: mod if isinstance(mod, Plugin) else _run_mod(mod, importers[mod.folder])
        for name, mod in sorted(mods.items())
    }


def _run_mod(source: ModSource, importer: ModImporter) -> Plugin:
    importer.files |= source.files
    try:
        module = importer.load(source.module)
    except (Exception, SystemExit) as error:
        raise InputError(
            f"{source.label}: {describe_error(error, *(file.path for file in source.files.values()))}"
        ) from error
    return replace(_as_plugin(source.name, source.label, module), is_mod=True, source=source, importer=importer)


def _as_plugin(name: str, label: str, found: Any) -> Plugin:
    function = getattr(found, "plugin", found)
    if not callable(function):
        raise InputError(f"{label}: it has no function plugin(app); `ecosim new NAME.py` writes a starter mod")
    if not inspect.signature(function).parameters:
        raise InputError(f"{label}: its function plugin must take the app, as in plugin(app)")
    return Plugin(name, label, function)
