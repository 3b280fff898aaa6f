"""One plugin: a function that is handed the app, and how its keyword arguments become its table of settings in the
world file.
"""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import PurePath
from types import ModuleType, UnionType
from typing import Annotated, Any, NamedTuple, Protocol, Union, get_args, get_origin

import pydantic
import xxhash

from ecosim.common.errors import SettingError
from ecosim.common.settings import Document, Settings, check, check_table, check_toml_value, plain
from ecosim.compiler.dependencies import is_built_in


class TextFile(Settings):
    """The type of a setting that names a text file. The user gives a path, and the plugin gets the file's contents.

    ```python
    def plugin(app, map: ecosim.TextFile | None = None): ...
    ```

    Replays and saved worlds hold the text itself, so they do not need the file.
    """

    name: str
    """The name of the file, without its folder."""
    text: str
    """The contents of the file."""


class Replaces:
    """Add it to a setting's annotation to cancel other settings of the plugin when this one is set later.

    ```python
    def plugin(app, count: int = 40, rate: Annotated[float | None, ecosim.Replaces("count")] = None): ...
    ```

    If a world gives `count`, and `--set` or a world that `extends` it then gives `rate`, `count` goes back to its
    default.
    """

    def __init__(self, *names: str) -> None:
        self.names = names


class KeyOrigins(Protocol):
    """Where the keys of a world came from."""

    def rank(self, key: str) -> int:
        """A number that is larger for a key that was set later."""

    def read_file(self, key: str, path: str) -> str: ...

    def redacted(self, plugin: str, message: str) -> str:
        """A plugin's message, without the text of any file that was read for it."""


class SourceFile(NamedTuple):
    """One of a mod's Python files, as it was read."""

    path: str
    text: str


@dataclass(frozen=True)
class ModSource:
    """A mod's file and the modules beside it that it imports, as they were read. Each simulation runs them afresh."""

    name: str
    label: str
    folder: str
    # The name of the mod's own module, and then every file by the name of its module, the mod's own first.
    module: str
    files: dict[str, SourceFile]
    # False if nothing in those files can reach `random` or `numpy.random`.
    may_use_random: bool

    @property
    def fingerprint(self) -> str:
        return xxhash.xxh3_64_hexdigest("\0".join(file.text for file in self.files.values()).encode())


class Importer(Protocol):
    """Runs the modules of a mod for one simulation. `modules` are those that have been imported so far."""

    @property
    def modules(self) -> Mapping[str, ModuleType]: ...

    def load(self, name: str) -> ModuleType: ...


@dataclass(frozen=True)
class Plugin:
    """A plugin's function, and where it came from.

    `label` is how a message names it: the file of a mod, or the name of an installed plugin.
    """

    name: str
    label: str
    function: Callable[..., object]
    is_mod: bool = False
    # Only for a mod that was loaded from a file.
    source: ModSource | None = None
    importer: Importer | None = None
    # The names that one world gives to the plugin's `named_tables`.
    table_names: tuple[str, ...] = ()

    @property
    def is_built_in(self) -> bool:
        return is_built_in(self.function)

    @property
    def may_use_random(self) -> bool:
        """Whether its own code may draw from `random` or `numpy.random`."""
        return self.source.may_use_random if self.source else not self.is_built_in

    @property
    def fingerprint(self) -> str:
        return self.source.fingerprint if self.source else ""

    @property
    def modules(self) -> dict[str, ModuleType]:
        """The mod's own module, and those beside it that it has imported. No other simulation shares them."""
        if not (self.source and self.importer):
            return {}
        return {name: self.importer.modules[name] for name in self.source.files if name in self.importer.modules}

    @property
    def files(self) -> list[str]:
        """Where its code is, the plugin's own file first."""
        if self.source:
            return [file.path for file in self.source.files.values()]
        return [code.co_filename] if (code := getattr(self.function, "__code__", None)) else []

    @cached_property
    def _signature(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.function, eval_str=True).parameters.values())[1:]

    @cached_property
    def named_tables(self) -> inspect.Parameter | None:
        """The parameter such as `**layers: LayerSettings`, which takes tables whose names the world file chooses."""
        rest = (each for each in self._signature if each.kind is each.VAR_KEYWORD)
        return next((each for each in rest if _models(each.annotation)), None)

    @cached_property
    def parameters(self) -> dict[str, inspect.Parameter]:
        """The plugin's settings: the parameters of its function after the app, and one for each of `table_names`."""
        own = {each.name: each for each in self._signature if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)}
        return own | {name: self.named_tables for name in self.table_names if self.named_tables and name not in own}

    def for_table(self, table: object) -> "Plugin":
        """The plugin as a world has it that gives it this table."""
        if not (isinstance(table, dict) and self._takes_named_tables):
            return self
        return replace(self, table_names=tuple(sorted(table)))

    @property
    def _takes_named_tables(self) -> bool:
        # An annotation that cannot be evaluated is reported when the plugin is loaded.
        with suppress(Exception):
            return self.named_tables is not None
        return False

    def replaced_by(self, name: str) -> list[str]:
        """The settings that this one cancels where it is set later."""
        return _replaced(getattr(self.parameters.get(name), "annotation", None))

    def file_settings(self) -> list[str]:
        """The names of the settings that are a `TextFile`."""
        return [name for name, parameter in self.parameters.items() if TextFile in _parts(parameter.annotation)]

    def with_files_read(self, table: Document, origins: KeyOrigins) -> Document:
        """A copy of the table in which each path is replaced by the name and text of its file."""
        paths = {name: table[name] for name in self.file_settings() if isinstance(table.get(name), str)}
        return table | {
            name: {"name": PurePath(path).name, "text": origins.read_file(f"{self.name}.{name}", path)}
            for name, path in paths.items()
        }

    def arguments(self, table: object, origins: KeyOrigins) -> Document:
        """The checked value of every setting: from the table, or else its default."""
        parameters = self.parameters
        annotations = {name: parameter.annotation for name, parameter in parameters.items()}
        given = _without_replaced(check_table(table, self.name, parameters), annotations, self.name, origins)
        given, arguments = self.with_files_read(given, origins), {}
        for name, parameter in parameters.items():
            if name in given:
                arguments[name] = check(_annotation(parameter), given[name], f"{self.name}.{name}")
            elif parameter.default is parameter.empty:
                raise SettingError(f"{self.name}.{name}", "is missing, and has no default")
            else:
                arguments[name] = parameter.default
        return arguments

    def as_table(self, arguments: Document) -> Document:
        """The table that gives these arguments again. It leaves out a default that a world file could not give."""
        table = {}
        for name, parameter in self.parameters.items():
            with suppress(ValueError, pydantic.PydanticUserError):
                value = plain(arguments[name])
                if arguments[name] is parameter.default:
                    check_toml_value(value, name)
                    if check(_annotation(parameter), value, name) != parameter.default:
                        continue
                table[name] = value
        return table


def _parts(annotation: Any) -> list[Any]:
    """An annotation, and all that is nested within it."""
    return [annotation, *(part for argument in get_args(annotation) for part in _parts(argument))]


def _models(annotation: Any) -> list[type[Settings]]:
    """The tables of settings that an annotation allows."""
    return [part for part in _parts(annotation) if isinstance(part, type) and issubclass(part, Settings)]


@lru_cache(maxsize=256)
def _fields(model: type[Settings]) -> dict[str, Any]:
    """The annotation of each setting in a nested table."""
    return {name: field.rebuild_annotation() for name, field in model.model_fields.items()}


def _inner_fields(annotation: Any) -> dict[str, Any]:
    """The same for a setting that is such a table. For any other setting, it is empty."""
    if get_origin(annotation) in (Annotated, Union, UnionType):
        return next(filter(None, map(_inner_fields, get_args(annotation))), {})
    is_table = isinstance(annotation, type) and issubclass(annotation, Settings)
    return _fields(annotation) if is_table else {}


def _replaced(annotation: Any) -> list[str]:
    return [other for each in _parts(annotation) if isinstance(each, Replaces) for other in each.names]


def _without_replaced(table: Document, annotations: Mapping[str, Any], key: str, origins: KeyOrigins) -> Document:
    """A copy of the table at `key`, and of those within it, without the settings that later ones have cancelled."""
    kept = dict(table)
    for name, value in table.items():
        if name not in kept:
            continue
        for other in _replaced(annotations.get(name)):
            if other in kept and origins.rank(f"{key}.{other}") < origins.rank(f"{key}.{name}"):
                del kept[other]
        if isinstance(value, dict) and (fields := _inner_fields(annotations.get(name))):
            kept[name] = _without_replaced(value, fields, f"{key}.{name}", origins)
    return kept


def _annotation(parameter: inspect.Parameter) -> Any:
    """The type of a setting: its annotation, or else a guess from its default."""
    if parameter.annotation is not parameter.empty:
        return parameter.annotation
    guesses = {bool: bool, int: int | float, float: float, str: str, tuple: tuple[Any, ...]}
    return guesses.get(type(parameter.default), Any)
