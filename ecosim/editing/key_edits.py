"""Making in a world's own keys what an override would make on top of them."""

import copy
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ecosim.app.plugin import Plugin
from ecosim.common.settings import Document, check_toml_value, merged
from ecosim.files import shipped
from ecosim.files.world_file import nest_dotted_keys
from ecosim.files.world_settings import LIMIT_KEYS

Plugins = Mapping[str, Plugin]


def changed(own: Document, changes: Document, plugins: Plugins) -> Document:
    """Keys in one file cannot outrank each other, so those that a change replaces are taken out."""
    result = merged(copy.deepcopy(own), changes)
    if changes.keys() & LIMIT_KEYS:
        result = {key: value for key, value in result.items() if key in changes or key not in LIMIT_KEYS}
    for name, table in changes.items():
        for setting in table if name in plugins and isinstance(table, dict) else ():
            for other in set(plugins[name].replaced_by(setting)) - table.keys():
                result[name].pop(other, None)
    return result


def drawn(own: Document, inherited: Document, changes: Mapping[str, Any], plugins: Plugins) -> Document:
    """A tool's changes. Its `false` takes a thing away, which needs no saying unless the thing is inherited."""
    result = changed(own, check_toml_value(nest_dotted_keys(changes), ""), plugins)
    for key in [key for key, value in changes.items() if value is False]:
        *tables, name = key.split(".")
        if tables and isinstance(_at(own, key), dict | str) and _at(inherited, key) is None:
            del _at(result, ".".join(tables))[name]
    return result


def _at(keys: Any, key: str) -> Any:
    for part in key.split("."):
        keys = keys.get(part) if isinstance(keys, dict) else None
    return keys


def rehomed(keys: Document, old: Path, new: Path, plugins: Plugins) -> Document:
    """Keys whose paths count from the folder `new`, and lead where they led from `old`."""

    def leading_to(file: Path) -> str:
        # ".." leaves the real folder, not the link by which it was named.
        real = file.parent.resolve() / file.name
        try:
            return Path(os.path.relpath(real, new.resolve())).as_posix()
        except ValueError:  # on another drive
            return real.as_posix()

    keys, worlds = copy.deepcopy(keys), shipped.worlds()
    if old.resolve() == new.resolve():
        return keys
    given = keys.get("extends")
    if isinstance(given, str) and not Path(given).is_absolute() and (base := shipped.find(given, ".toml", worlds, old)):
        if base not in worlds.values():
            keys["extends"] = leading_to(base)
        else:
            keys["extends"] = shipped.checkout_path(base).as_posix() if shipped.namesake(base, new) else base.stem
    for name, plugin in plugins.items():
        for setting in plugin.file_settings():
            if isinstance(path := _at(keys, f"{name}.{setting}"), str) and not Path(path).is_absolute():
                keys[name][setting] = leading_to(old / path)
    return keys
