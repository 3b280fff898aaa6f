"""World files: following `extends`, applying overrides, and remembering where each key came from."""

import math
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ecosim.core.settings import LARGEST, Document, merged, shown
from ecosim.errors import InputError, SettingError, suggest
from ecosim.files import shipped
from ecosim.files.text import read_text

MOST_EXTENDS = 32
MOST_NESTING = 16


@dataclass
class WorldFile:
    """A world as layers of keys: the files that it extends, its own, then the overrides."""

    name: str
    layers: list[tuple[str, Document]] = field(default_factory=list)
    label: str = ""

    @property
    def document(self) -> Document:
        document: Document = {}
        for _, layer in self.layers:
            document = merged(document, layer)
        return document

    def add(self, origin: str, layer: Mapping[str, Any]) -> None:
        try:
            self.layers.append((origin, _checked(layer, "", 0)))
        except SettingError as error:
            raise InputError(f"{origin}: {error}") from None

    def override(self, overrides: Mapping[str, Any]) -> None:
        for key, value in overrides.items():
            for part in reversed(key.split(".")):
                value = {part: value}
            self.add(f"{self.label}, as overridden", value)

    def blame(self, error: SettingError) -> InputError:
        """The error, headed by the last layer that set its key or came nearest to it."""

        def depth(layer: Any) -> int:
            parts = re.sub(r"\[.*", "", error.key).split(".")
            for count, part in enumerate(parts):
                if not isinstance(layer, dict) or part not in layer:
                    return count
                layer = layer[part]
            return len(parts)

        origin, layer = max(reversed(self.layers), key=lambda entry: depth(entry[1]))
        return InputError(f"{origin if depth(layer) else self.label}: {error}")


def read_world(given: str | Path) -> WorldFile:
    path = _find(str(given), Path(), "")
    world = WorldFile(path.stem, label=str(path))
    chain: list[tuple[Path, Document]] = []
    while True:
        if any(path.samefile(earlier) for earlier, _ in chain) or len(chain) > MOST_EXTENDS:
            route = " > ".join(each.name for each in [*(earlier for earlier, _ in chain), path])
            problem = f"goes more than {MOST_EXTENDS} deep" if len(chain) > MOST_EXTENDS else f"makes a cycle: {route}"
            raise InputError(f"{chain[-1][0]}: extends: {problem}")
        chain.append((path, document := parse_toml(read_text(path), str(path))))
        if (parent := document.pop("extends", None)) is None:
            break
        if not isinstance(parent, str):
            raise InputError(f"{path}: extends: found {shown(parent)}, but it should be a world's name or path")
        path = _find(parent, path.parent, f"{path}: extends: ")
    for path, document in reversed(chain):
        world.add(str(path), document)
    return world


def _find(given: str, folder: Path, context: str) -> Path:
    if path := shipped.find(given, ".toml", shipped.worlds(), folder):
        return path
    hint = suggest(Path(given).stem, shipped.worlds())
    raise InputError(f"{context}there is no file or shipped world '{given}'; {hint}")


def parse_toml(text: str, origin: str) -> Document:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{origin}: it is not valid TOML: {error}") from None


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


def _checked(value: Any, key: str, depth: int) -> Any:
    """A copy in plain Python values, with none that no setting could use."""
    if depth > MOST_NESTING:
        raise SettingError(key, f"is nested more than {MOST_NESTING} deep")
    if isinstance(value, Mapping):
        return {str(name): _checked(each, f"{key}.{name}".lstrip("."), depth + 1) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_checked(each, f"{key}[{index}]", depth + 1) for index, each in enumerate(value)]
    if hasattr(value, "tolist"):
        return _checked(value.tolist(), key, depth + 1)
    if isinstance(value, str | Path):
        return str(value)
    if not isinstance(value, int | float):
        raise SettingError(key, f"found {value}, but it should be a number, text, true or false, a list or a table")
    if isinstance(value, float) and not math.isfinite(value):
        raise SettingError(key, f"found {value}, but it should be a finite number")
    if abs(value) > LARGEST and key != "seed":
        raise SettingError(key, f"found a number beyond the limit of {LARGEST:g}")
    return value


def to_toml(document: Document) -> str:
    import tomlkit

    return tomlkit.dumps(document)
