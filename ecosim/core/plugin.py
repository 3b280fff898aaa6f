"""A plugin is a function that is handed the app. Its keyword arguments are its table in the world file."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from ecosim.core.settings import Document, check, check_table
from ecosim.errors import SettingError


@dataclass(frozen=True)
class Plugin:
    """`label` is how a message names it: the file of a mod, or the name of an installed plugin."""

    name: str
    label: str
    function: Callable[..., object]
    is_mod: bool = False
    # Only for a mod that was loaded from a file: its module, which no other simulation shares, and its source's hash.
    module: ModuleType | None = None
    fingerprint: str = ""

    @property
    def file(self) -> str | None:
        return getattr(getattr(self.function, "__code__", None), "co_filename", None)

    def parameters(self) -> dict[str, inspect.Parameter]:
        _, *parameters = inspect.signature(self.function, eval_str=True).parameters.values()
        return {each.name: each for each in parameters if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)}

    def arguments(self, table: object) -> Document:
        """The checked value of every setting: from the table, or else its default."""
        parameters = self.parameters()
        given = check_table(table, self.name, parameters)
        arguments = {}
        for name, parameter in parameters.items():
            if name in given:
                arguments[name] = check(_annotation(parameter), given[name], f"{self.name}.{name}")
            elif parameter.default is parameter.empty:
                raise SettingError(f"{self.name}.{name}", "is missing, and has no default")
            else:
                arguments[name] = parameter.default
        return arguments


def _annotation(parameter: inspect.Parameter) -> Any:
    if parameter.annotation is not parameter.empty:
        return parameter.annotation
    guesses = {bool: bool, int: int | float, float: float, str: str}
    return guesses.get(type(parameter.default), Any)
