"""Which keys of a world file an edit adds or removes, and how its relative paths change when it is saved elsewhere.

An edit to the keys has the same effect as an override on top of that file.
"""

import copy
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ecosim.app.plugin import Plugin
from ecosim.app.plugin_settings import GivenSetting
from ecosim.common.settings import Document, check_toml_value, merged, value_at
from ecosim.compiler.vector import Pair
from ecosim.files import shipped
from ecosim.files.events import with_amendments
from ecosim.files.organism_file import organism_paths
from ecosim.files.world_file import nest_dotted_keys
from ecosim.files.world_settings import LIMIT_KEYS
from ecosim.maps.map_file import is_within, read_map_file

Plugins = Mapping[str, Plugin]


def _plugins_settings(keys: Document, plugins: Plugins) -> Iterator[GivenSetting]:
    for name, table in keys.items():
        if name in plugins and isinstance(table, dict):
            yield from plugins[name].given_settings(table)


def with_changes(own: Document, changes: Document, plugins: Plugins) -> Document:
    """A copy of a file's own keys, with the changes merged in.

    An override can cancel other settings, but keys in one file cannot. So the cancelled ones are removed.
    """
    if isinstance(own.get("events"), list) and isinstance(changes.get("events"), dict):
        changes = changes | {"events": with_amendments(own["events"], changes["events"])}
    result = merged(copy.deepcopy(own), changes)
    if changes.keys() & LIMIT_KEYS:
        result = {key: value for key, value in result.items() if key in changes or key not in LIMIT_KEYS}
    for setting in _plugins_settings(changes, plugins):
        for other in setting.replaced - setting.table.keys():
            value_at(result, setting.table_key).pop(other, None)
    return result


def with_tool_changes(own: Document, inherited: Document, changes: Mapping[str, Any], plugins: Plugins) -> Document:
    """As `with_changes`, for the dotted keys that a tool gives.

    A tool removes a thing by setting it to `false`. The key is then deleted, unless the thing is inherited.
    """
    result = with_changes(own, check_toml_value(nest_dotted_keys(changes), ""), plugins)
    for key in [key for key, value in changes.items() if value is False]:
        *tables, name = key.split(".")
        if tables and isinstance(value_at(own, key), dict | str) and value_at(inherited, key) is None:
            del value_at(result, ".".join(tables))[name]
    return result


def with_paths_relative_to(keys: Document, old: Path, new: Path, plugins: Plugins, arena: Pair) -> Document:
    """A copy of the keys for a file that moves from the folder `old` to `new`. Its paths lead to the same files.

    A map that would then be out of the world's reach is written into the keys.
    """

    def relative_path(file: Path) -> str:
        # ".." leaves the real folder, not the link by which it was named.
        real = file.parent.resolve() / file.name
        try:
            return Path(os.path.relpath(real, new.resolve())).as_posix()
        except ValueError:  # on another drive
            return real.as_posix()

    def with_files_moved(table: Document) -> Document:
        table = copy.deepcopy(table)
        for setting in _plugins_settings(table, plugins):
            if setting.path is None:
                continue
            if setting.is_map and not is_within(old / setting.path, new):
                setting.table[setting.name] = read_map_file(old / setting.path, arena)
            elif has_moved and not Path(setting.path).is_absolute():
                setting.table[setting.name] = relative_path(old / setting.path)
        of_plugins = (each for setting in _plugins_settings(table, plugins) for each in setting.organism_paths)
        for organism in [*organism_paths(table), *of_plugins]:
            if has_moved and not Path(organism.path).is_absolute():
                organism.holder[organism.place] = relative_path(old / organism.path)
        return table

    has_moved, worlds = old.resolve() != new.resolve(), shipped.worlds()
    keys = with_files_moved(keys)
    events = keys.get("events") or ()
    for event in events.values() if isinstance(events, dict) else events:
        if isinstance(event, dict) and isinstance(event.get("set"), dict):
            changes = nest_dotted_keys(event["set"])
            if (moved := with_files_moved(changes)) != changes:
                event["set"] = moved
    given = keys.get("extends") if has_moved else None
    if isinstance(given, str) and not Path(given).is_absolute() and (base := shipped.find(given, ".toml", worlds, old)):
        if base not in worlds.values():
            keys["extends"] = relative_path(base)
        else:
            keys["extends"] = shipped.checkout_path(base).as_posix() if shipped.find_namesake(base, new) else base.stem
    return keys
