"""Runs a mod's modules afresh for each simulation, handles their `import`s, and warns of a library edited since import.

Python keeps one module of each name for the whole process. Mods need more: two folders may each have a params.py, a
file may be edited between two runs, and two simulations must not share variables. So a mod's `import` statements come
here first, and go to Python only for modules that are not beside the mod.
"""

import builtins
import importlib.util
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec
from pathlib import Path, PurePath
from types import ModuleType
from typing import Any

from ecosim.app.plugin import SourceFile
from ecosim.common.errors import warn
from ecosim.compiler.cache import replace_numbas_cache
from ecosim.ecs.random_streams import RandomStreams, isolated_global_random
from ecosim.files.mods.sources import RESERVED_MODULES

MODULE_PREFIX = "ecosim_mod_"
replace_numbas_cache(MODULE_PREFIX)
# For each module that Python has imported for a mod: its spec and its file's modification time, when first seen.
_first_seen: dict[str, tuple[ModuleSpec, int]] = {}


class ModImporter:
    """An importer holds the modules of one folder. Mods in the same folder share them, and can import each other."""

    def __init__(self, streams: RandomStreams) -> None:
        self.files: dict[str, SourceFile] = {}
        self.modules: dict[str, ModuleType] = {}
        self._streams = streams
        self._builtins = vars(builtins) | {"__import__": self._import}

    def load(self, name: str) -> ModuleType:
        """The module with this dotted name, which is run when it is first asked for."""
        parent, _, last = name.rpartition(".")
        package = self.load(parent) if parent else None
        if name not in self.modules:
            if not self._has(name):
                raise ModuleNotFoundError(f"No module named '{name}'")
            self._run(name)
            if package:
                setattr(package, last, self.modules[name])
        return self.modules[name]

    def _has(self, name: str) -> bool:
        return any(each == name or each.startswith(f"{name}.") for each in self.files)

    def _run(self, name: str) -> None:
        module = self.modules[name] = ModuleType(MODULE_PREFIX + name)
        # Dataclasses and type hints look for a class's module there.
        sys.modules[module.__name__] = module
        if (file := self.files.get(name)) is None:  # a folder with no __init__.py
            return
        is_package = PurePath(file.path).name == "__init__.py"
        module.__file__ = file.path
        module.__package__ = module.__name__ if is_package else module.__name__.rpartition(".")[0]
        vars(module).update(__builtins__=self._builtins, __text__=file.text)
        try:
            with isolated_global_random():
                self._streams.seed_globals(f"module {name}", 0)
                exec(compile(file.text, file.path, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del self.modules[name]
            raise

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        """The `__import__` that a mod's code sees."""
        if level:
            package = (globals or {}).get("__package__")
            name = importlib.util.resolve_name("." * level + name, package).removeprefix(MODULE_PREFIX)
        top = name.partition(".")[0]
        if top in RESERVED_MODULES or not self._has(top):  # the mod itself may be called random.py
            library = _import_library(name, fromlist or ())
            _warn_if_edited(name)
            return library
        module = self.load(name)
        for each in fromlist or ():
            if not hasattr(module, each) and self._has(f"{name}.{each}"):
                self.load(f"{name}.{each}")
        return module if fromlist else self.load(top)


def _import_library(name: str, fromlist: Sequence[str]) -> ModuleType:
    """A library may draw random numbers as it is first imported. That must not shift those of the mod."""
    if (module := sys.modules.get(name)) and all(each in vars(module) for each in fromlist):
        return __import__(name, fromlist=fromlist)
    with isolated_global_random():
        return __import__(name, fromlist=fromlist)


def _warn_if_edited(name: str) -> None:
    """Warn if a module that Python itself imported has been edited since.

    It cannot be run again here, since Python runs a module once in a process and a script may hold its classes.
    """
    spec = getattr(sys.modules.get(name), "__spec__", None)
    if spec and spec.has_location:
        with suppress(OSError):
            written = Path(spec.origin).stat().st_mtime_ns
            if name not in _first_seen or _first_seen[name][0] is not spec:  # reloading makes a new spec
                _first_seen[name] = spec, written
            elif _first_seen[name][1] != written:
                warn(
                    f"{spec.origin} has been edited since Python imported it, so a mod is using its old code. "
                    f"Call importlib.reload({name}), or start Python again."
                )
