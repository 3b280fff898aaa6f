"""World files: following `extends`, applying overrides, and remembering where each key came from."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ecosim.core.settings import MOST_NESTING, Document, check_writable, merged, shown
from ecosim.errors import InputError, SettingError, TracedSettingError
from ecosim.files import shipped
from ecosim.files.text import read_text
from ecosim.world_settings import LIMITS

MOST_EXTENDS = 32
_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
# tomllib's time and memory grow with the square of the parts in a dotted key.
_ENDLESS_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_PART}\.){{{MOST_NESTING},}}+{_PART}[=\]]", re.MULTILINE)


class Layer(NamedTuple):
    origin: str
    keys: Document
    # Paths in it are relative to this.
    folder: Path


@dataclass
class WorldFile:
    """A world as layers of keys: the files that it extends, its own, then the overrides."""

    name: str
    layers: list[Layer] = field(default_factory=list)
    label: str = ""

    @property
    def document(self) -> Document:
        """A layer that sets any limit replaces all earlier ones."""
        document: Document = {}
        for layer in self.layers:
            replaced = LIMITS if layer.keys.keys() & LIMITS else ()
            document = merged({key: value for key, value in document.items() if key not in replaced}, layer.keys)
        return document

    def add(self, origin: str, keys: Mapping[str, Any], folder: Path = Path()) -> None:
        try:
            self.layers.append(Layer(origin, check_writable(keys, ""), folder))
        except SettingError as error:
            raise TracedSettingError(origin, error) from None

    def override(self, overrides: Mapping[str, Any]) -> None:
        for key in overrides:
            if key.count(".") >= MOST_NESTING:
                raise InputError(f"{self.label}, as overridden: {shown(key)} is nested more than {MOST_NESTING} deep")
        self.add(f"{self.label}, as overridden", nested(overrides))

    def rank(self, key: str) -> int:
        """The number of the last layer that set the key or came nearest to it, or -1."""

        def depth(keys: Any) -> int:
            parts = re.sub(r"\[.*", "", key).split(".")
            for count, part in enumerate(parts):
                if not isinstance(keys, dict) or part not in keys:
                    return count
                keys = keys[part]
            return len(parts)

        deepest, number = max((depth(layer.keys), number) for number, layer in enumerate(self.layers))
        return number if deepest else -1

    def read_file(self, key: str, path: str) -> str:
        try:
            return read_text(self.layers[self.rank(key)].folder / path)
        except InputError as error:
            raise SettingError(key, str(error)) from None

    def blame(self, error: SettingError) -> TracedSettingError:
        number = self.rank(error.key)
        return TracedSettingError(self.layers[number].origin if number >= 0 else self.label, error)


def world_file(name: str, label: str, world: Mapping[str, Any]) -> WorldFile:
    """One that is not on disk, such as a resolved world."""
    file = WorldFile(name, label=label)
    file.add(label, world)
    return file


def nested(dotted: Mapping[str, Any]) -> Document:
    keys: Document = {}
    for key, value in dotted.items():
        for part in reversed(key.split(".")):
            value = {part: value}
        keys = merged(keys, value)
    return keys


def find_world(given: str | Path) -> Path:
    return shipped.require("world", str(given))


def read_world(given: str | Path) -> WorldFile:
    path = find_world(given)
    return world_from(path, parse_toml(read_text(path), str(path)))


def world_from(path: Path, document: Document) -> WorldFile:
    """The world that a file at `path` would be if it held this document, which is used up."""
    world = WorldFile(path.stem, label=str(path))
    chain: list[tuple[Path, Document]] = []
    while True:
        if any(earlier.exists() and path.samefile(earlier) for earlier, _ in chain) or len(chain) > MOST_EXTENDS:
            route = " > ".join(each.name for each in [*(earlier for earlier, _ in chain), path])
            problem = f"goes more than {MOST_EXTENDS} deep" if len(chain) > MOST_EXTENDS else f"makes a cycle: {route}"
            raise InputError(f"{chain[-1][0]}: extends: {problem}")
        chain.append((path, document))
        if not document:
            raise InputError(f"{path}: it sets nothing; `ecosim new` writes a world to start from")
        if (parent := document.pop("extends", None)) is None:
            break
        if not isinstance(parent, str):
            raise InputError(f"{path}: extends: found {shown(parent)}, but it should be a world's name or path")
        path = shipped.require("world", parent, path.parent, f"{path}: extends: ")
        document = parse_toml(read_text(path), str(path))
    for path, document in reversed(chain):
        world.add(str(path), document, path.parent)
    return world


def parse_toml(text: str, origin: str) -> Document:
    if found := _ENDLESS_KEY.search(text):
        line = text.count("\n", 0, found.end()) + 1
        raise InputError(f"{origin}: line {line}: a key is nested more than {MOST_NESTING} deep")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{origin}: it is nested more than {MOST_NESTING} deep") from None
    except ValueError as error:
        raise InputError(f"{origin}: it is not valid TOML: {error}{_culprit(text, str(error))}") from None


def _culprit(text: str, complaint: str) -> str:
    """What stands where tomllib stopped, escaped so that a no-break space or a curly quote can be told apart."""
    if not (place := re.search(r"at line (\d+), column (\d+)\)$", complaint)):
        return ""
    line, column = text.split("\n", int(place[1]))[int(place[1]) - 1], int(place[2])
    return f", in {line[max(column - 30, 0) : column + 30]!a}"


def parse_assignment(text: str) -> tuple[str, Any]:
    """KEY=VALUE as `--set` takes it. The value is TOML, or else a bare word or path."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not all(key.split(".")):
        raise InputError(f"--set: found {shown(text)}, but it should be KEY=VALUE, such as food.count=80")
    try:
        return key, parse_toml(f"value = {value}", f"--set {key}")["value"]
    except InputError:
        if value.startswith(("[", "{", '"', "'")):
            raise
        return key, value


def to_toml(document: Document) -> str:
    import tomlkit

    return tomlkit.dumps(document)
