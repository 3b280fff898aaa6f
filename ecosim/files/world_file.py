"""Reads a world file: follows `extends` and limits its depth, applies overrides, and remembers which
file set each key.
"""

import copy
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ecosim.common.errors import InputError, SettingError, TracedSettingError
from ecosim.common.settings import MAX_NESTING, Document, check_toml_value, dotted_items, merged, plain, shown, value_at
from ecosim.common.shell_quoting import command_line
from ecosim.compiler.vector import Pair
from ecosim.ecs.genes.kinds import without_redefined_genes
from ecosim.files import shipped
from ecosim.files.events import event_number, with_amendments
from ecosim.files.organism_file import VERSION_KEY, organism_paths, read_organism
from ecosim.files.redaction import redact_message, redact_setting_error
from ecosim.files.results.provenance import CAME_FROM, refuse_if_not_reproducible
from ecosim.files.text import read_text
from ecosim.files.toml_text import parse_toml
from ecosim.files.world_settings import LIMIT_KEYS
from ecosim.maps.map_file import is_within, read_map_file

MAX_EXTENDS = 32
_NO_PATHS = "it is a path, but a replay or a sweep holds all its texts and opens no other file"


class SettingsLayer(NamedTuple):
    """A layer holds the keys that one file, or one set of overrides, gives a world. `origin` names it in errors."""

    origin: str
    keys: Document
    # Paths in it are relative to this. Keys that were stored in a replay or a sweep have none, and can name no file.
    folder: Path | None
    # The text of a file that the user did not name, which errors must not quote.
    private_text: str | None = None
    # Whether the user gave its keys directly, as with --set. A file may have come from somebody else.
    is_typed: bool = False

    def blame(self, error: SettingError) -> TracedSettingError:
        """The error, as one in this layer's keys."""
        reported = error if self.private_text is None else redact_setting_error(error, self.private_text)
        return TracedSettingError(self.origin, reported)


@dataclass
class WorldFile:
    """A world file is held as layers of keys: those of the files that it extends, its own, and then the overrides.

    `name` is the world's name, and `label` is what an error calls it.
    """

    name: str
    layers: list[SettingsLayer] = field(default_factory=list)
    label: str = ""
    # A resolved world, whose texts stand for the paths in a layer that has no folder.
    stored: Document = field(default_factory=dict)
    # The files that have been read for settings, by key.
    texts: dict[str, str] = field(default_factory=dict)

    @property
    def document(self) -> Document:
        """The keys of all layers merged, with the later ones winning.

        A layer that sets any limit drops all earlier limits. Its list of events replaces the earlier list, whereas a
        table amends the events that it names.
        """
        document: Document = {}
        for layer in self.layers:
            replaced, keys = LIMIT_KEYS if layer.keys.keys() & LIMIT_KEYS else (), layer.keys
            if isinstance(keys.get("events"), dict):
                try:
                    keys = keys | {"events": with_amendments(document.get("events"), keys["events"])}
                except SettingError as error:
                    raise layer.blame(error) from None
            elif keys.get("events") is False:
                keys = keys | {"events": []}
            if isinstance(old := document.get("prefabs"), dict) and isinstance(new := keys.get("prefabs"), dict):
                document["prefabs"] = {name: without_redefined_genes(old[name], new.get(name)) for name in old}
            document = merged({key: value for key, value in document.items() if key not in replaced}, keys)
        return document

    def add(
        self, origin: str, keys: Mapping[str, Any], folder: Path | None = Path(), private_text: str | None = None
    ) -> None:
        try:
            self.layers.append(SettingsLayer(origin, check_toml_value(keys, ""), folder, private_text))
        except SettingError as error:
            reported = error if private_text is None else redact_setting_error(error, private_text, keys_checked=False)
            raise TracedSettingError(origin, reported) from None

    def override(self, overrides: Mapping[str, Any], stored: Document | None = None) -> None:
        """Add a layer of overrides, by dotted key.

        Overrides from a replay must open no file. For those, `stored` is the resolved world that they led to, which
        holds the text of each file.
        """
        for key in overrides:
            if key.count(".") >= MAX_NESTING:
                raise InputError(f"{self.label}, as overridden: {shown(key)} is nested more than {MAX_NESTING} deep")
        self.add(f"{self.label}, as overridden", nest_dotted_keys(overrides), Path() if stored is None else None)
        self.layers[-1], self.stored = self.layers[-1]._replace(is_typed=True), stored or {}

    def rank(self, key: str) -> int:
        """The index of the last layer that set the key, or else the longest part of it. It is -1 if none did."""
        if found := re.match(r"events\[(\d+)\]\.?(.*)", key):
            return self._rank_in_event(int(found[1]), found[2])
        deepest, number = max((_matched_length(layer.keys, key), number) for number, layer in enumerate(self.layers))
        return number if deepest else -1

    def _rank_in_event(self, number: int, key: str) -> int:
        """The index of the last layer that amended this key of an event, or else that gave the list of events."""
        events, rank = self.document["events"], -1
        for index, layer in enumerate(self.layers):
            if isinstance(given := layer.keys.get("events"), dict):
                amendments = [keys for name, keys in given.items() if event_number(events, name) == number]
                amended = (name for keys in amendments if isinstance(keys, dict) for name, _ in dotted_items(keys))
                rank = index if any(f"{name}.".startswith(f"{key}.") for name in amended) else rank
            elif given is not None:
                rank = index
        return rank

    def read_file(self, key: str, path: str, map_size: Pair | None) -> Document:
        """What the file holds that the setting `key` names. `path` is relative to the layer that set it."""
        layer = self.layers[self.rank(key)]
        if layer.folder is None:
            if isinstance(stored := value_at(self.stored, key), dict):
                return stored
            raise SettingError(key, _NO_PATHS)
        file = layer.folder / path
        try:
            if map_size is None:
                self.texts[key] = read_text(file)
                return {"name": file.name, "text": self.texts[key]}
            if not (layer.is_typed or is_within(file, layer.folder)):
                problem = f"found {shown(path)}, but a map must be in the folder of the file that names it, or below"
                raise InputError(f"{problem}; copy it there, or name it with --set")
            return read_map_file(file, map_size)
        except InputError as error:
            raise SettingError(key, str(error)) from None

    def read_organism(self, key: str, path: str) -> Document:
        """The saved organism in the file that the setting `key` names. `path` is as for `read_file`."""
        if (folder := self.layers[self.rank(key)].folder) is None:
            setting, _, place = key.removesuffix("]").partition("[")
            stored = value_at(self.stored, setting)
            with suppress(LookupError, TypeError, ValueError):
                if isinstance(organism := stored[int(place)] if place else stored, dict):
                    return organism
            raise SettingError(key, _NO_PATHS)
        try:
            return dict(plain(read_organism(folder / path)))
        except InputError as error:
            raise SettingError(key, str(error)) from None

    def with_organisms_read(self) -> Document:
        """The `document`, with each saved organism of `[spawn]` and `[[events]]` in place of its path."""
        if not any(organism_paths(document := self.document)):
            return document
        for organism in list(organism_paths(document := copy.deepcopy(document))):
            organism.read_file(self)
        return document

    def redacted(self, plugin: str, message: str) -> str:
        """A plugin's error message, without any words from the files that were read for it."""
        texts = [text for key, text in self.texts.items() if key.startswith(f"{plugin}.")]
        return redact_message(message, "\n".join(texts)) if texts else message

    def with_origin(self, error: SettingError) -> TracedSettingError:
        """The error, with the name of the file or override that set its key."""
        number = self.rank(error.key)
        return TracedSettingError(self.label, error) if number < 0 else self.layers[number].blame(error)


def _matched_length(keys: Any, key: str) -> int:
    """How many characters of a dotted key can be followed through these tables. A quoted name may itself hold a dot."""
    names = [name for name in keys if f"{key}.".startswith((f"{name}.", f"{name}["))] if isinstance(keys, dict) else []
    return max((len(name) + 1 + _matched_length(keys[name], key[len(name) + 1 :]) for name in names), default=0)


def stored_world_file(name: str, label: str, world: Mapping[str, Any]) -> WorldFile:
    """A world that is not on disk, such as the resolved one in a replay. It can name no other file."""
    file = WorldFile(name, label=label)
    file.add(label, world, None)
    return file


def nest_dotted_keys(dotted: Mapping[str, Any]) -> Document:
    """Turn `{"food.count": 9}` into `{"food": {"count": 9}}`."""
    keys: Document = {}
    for key, value in dotted.items():
        for part in reversed(key.split(".")):
            value = {part: value}
        keys = merged(keys, value)
    return keys


def find_world(given: str | Path) -> Path:
    if str(given).lower().endswith(".py"):
        command = command_line("ecosim", "forage", "--mod", given)
        raise InputError(f"{given}: that is a mod, not a world. Run a world with it, such as: {command}")
    return shipped.require("world", str(given))


def read_world(given: str | Path, *, private: bool = False) -> WorldFile:
    """Read a world by its path or shipped name.

    It is `private` if another file named it, and not the user. Errors then quote none of it.
    """
    path = find_world(given)
    document, private_text = _read(path, private)
    refuse_if_not_reproducible(path, document)
    return world_from(path, document, private_text)


def _read(path: Path, private: bool) -> tuple[Document, str | None]:
    """A file's keys, and its text if that is private."""
    text, private = read_text(path), private and not shipped.contains(path)
    return parse_toml(text, str(path), private=private), text if private else None


def world_from(path: Path, document: Document, private_text: str | None = None) -> WorldFile:
    """The world that a file at `path` would be if it held this document. The document is modified."""
    world = WorldFile(path.stem, label=str(path))
    chain: list[tuple[Path, Document, str | None]] = []
    while True:
        if any(earlier.exists() and path.samefile(earlier) for earlier, *_ in chain) or len(chain) > MAX_EXTENDS:
            route = " > ".join(each.name for each in [*(earlier for earlier, *_ in chain), path])
            problem = f"goes more than {MAX_EXTENDS} deep" if len(chain) > MAX_EXTENDS else f"makes a cycle: {route}"
            raise InputError(f"{chain[-1][0]}: extends: {problem}")
        chain.append((path, document, private_text))
        if isinstance(document.get(CAME_FROM), dict):
            del document[CAME_FROM]
        if VERSION_KEY in document:
            advice = "Drop it on the window of a running world, or name it in [spawn] or evolve.founders"
            raise InputError(f"{path}: that is a saved organism, not a world. {advice}")
        if not document:
            raise InputError(f"{path}: it sets nothing; `ecosim new` writes a world to start from")
        if (parent := document.pop("extends", None)) is None:
            break
        if private_text is not None and not shipped.find(str(parent), ".toml", shipped.worlds(), path.parent):
            raise InputError(f"{path}: extends: it names no file or shipped world")
        if not isinstance(parent, str):
            raise InputError(f"{path}: extends: found {shown(parent)}, but it should be a world's name or path")
        path = shipped.require("world", parent, path.parent, f"{path}: extends: ", [each for each, *_ in chain])
        document, private_text = _read(path, private=True)
    for path, document, private_text in reversed(chain):
        world.add(str(path), document, path.parent, private_text)
    return world
