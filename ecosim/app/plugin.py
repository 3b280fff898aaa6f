"""One plugin: a function that is handed the app, and how its keyword arguments become its table of settings in the
world file.
"""

import copy
import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from types import ModuleType
from typing import Any, NamedTuple, Protocol

import pydantic
import xxhash

from ecosim.app.plugin_settings import GivenSetting, KeyOrigins, given_settings, model_of
from ecosim.common.errors import SettingError
from ecosim.common.settings import Document, check, check_table, check_toml_value, plain
from ecosim.compiler.dependencies import is_built_in
from ecosim.compiler.vector import Pair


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
        return next((each for each in rest if model_of(each.annotation)), None)

    @cached_property
    def parameters(self) -> dict[str, inspect.Parameter]:
        """The plugin's settings: the parameters of its function after the app, and one for each of `table_names`."""
        own = {each.name: each for each in self._signature if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)}
        return own | {name: self.named_tables for name in self.table_names if self.named_tables and name not in own}

    def for_table(self, table: object) -> "Plugin":
        """The plugin as a world has it that gives it this table. A named table that is `false` is switched off."""
        with suppress(Exception):  # an annotation that cannot be evaluated is reported when the plugin is loaded
            if isinstance(table, dict) and self.named_tables:
                return replace(self, table_names=tuple(sorted(name for name in table if table[name] is not False)))
        return self

    def given_settings(self, table: Document) -> Iterator[GivenSetting]:
        """Each setting in this table of the plugin's, and in the tables within it."""
        annotations = {name: each.annotation for name, each in self.for_table(table).parameters.items()}
        return given_settings(self.name, table, annotations)

    def with_files_read(self, table: Document, origins: KeyOrigins, arena: Pair | None = None) -> Document:
        """A copy of the table without the settings that later ones cancel, and with each file in place of its path.

        Maps are fitted to the size `arena`, which by default is the one that the world's keys give.
        """
        table, arena = copy.deepcopy(table), arena or check(Pair, origins.document["size"], "size")
        for setting in self.given_settings(table):
            for other in setting.table.keys() & setting.replaced:
                if origins.rank(f"{setting.table_key}.{other}") < origins.rank(setting.key):
                    del setting.table[other]
        for setting in self.given_settings(table):
            if (path := setting.path) is not None:
                setting.table[setting.name] = origins.read_file(setting.key, path, arena if setting.is_map else None)
            for organism in setting.organism_paths:
                organism.read_file(origins)
        return table

    def arguments(self, table: object, origins: KeyOrigins, arena: Pair) -> Document:
        """The checked value of every setting: from the table, or else its default."""
        parameters, given = self.parameters, check_table(table, self.name)
        switched_off = [name for name, value in given.items() if value is False and self.named_tables]
        check_table(given, self.name, [*parameters, *switched_off])
        given, arguments = self.with_files_read(given, origins, arena), {}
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


def _annotation(parameter: inspect.Parameter) -> Any:
    """The type of a setting: its annotation, or else a guess from its default."""
    if parameter.annotation is not parameter.empty:
        return parameter.annotation
    guesses = {bool: bool, int: int | float, float: float, str: str, tuple: tuple[Any, ...]}
    return guesses.get(type(parameter.default), Any)
