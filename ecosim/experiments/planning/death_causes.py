"""Which causes of death a world can have. A cause is any text given to `despawn`, so they are read from the code."""

import ast
import inspect
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ecosim.app.plugin import Plugin
from ecosim.ecs.builtin_components import Food
from ecosim.files.text import read_text
from ecosim.run.simulation import Simulation


@dataclass
class Causes:
    """`named` are written out in calls of `despawn`.

    If any call works its cause out instead, the list is open, and any text in that file may be a cause as well.
    """

    named: set[str] = field(default_factory=lambda: {"removed"})
    is_open: bool = False
    possible: set[str] = field(default_factory=set)

    def read_plugins(self, simulation: Simulation, prefab: str) -> None:
        is_food = Food in simulation.world.entities.table(prefab).prefab.components
        for name, plugin in simulation.app.plugins.items():
            if plugin.source:
                for file in plugin.source.files.values():
                    self._read(file.text)
                    # It may run the systems of a built-in plugin that the world does not have.
                    self.is_open |= "ecosim.plugins" in file.text or "ecosim.examples" in file.text
            # What `feeding` removes is the food. Prey that a hunter eats are "hunted".
            elif name != "feeding" or is_food:
                for source in _source_files(plugin):
                    self._read(read_text(source))

    def _read(self, source: str) -> None:
        try:
            nodes = list(ast.walk(ast.parse(source)))
        except SyntaxError:  # the run that imports it will say so
            return
        calls = {node.func: node for node in nodes if isinstance(node, ast.Call)}
        for node in nodes:
            if isinstance(node, ast.Attribute) and node.attr == "despawn":
                causes = _causes_in(calls[node]) if node in calls else [node]
                self.named |= _texts(causes)
                if not all(isinstance(cause, ast.Constant) for cause in causes):
                    self.is_open = True
                    self.possible |= _texts(nodes)


def _causes_in(call: ast.Call) -> list[ast.expr]:
    unpacked = [argument for argument in call.args[:1] if isinstance(argument, ast.Starred)]
    return [*unpacked, *call.args[1:], *(each.value for each in call.keywords if each.arg in ("cause", None))]


def _texts(nodes: Iterable[ast.AST]) -> set[str]:
    return {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def _source_files(plugin: Plugin) -> list[Path]:
    """Those of a built-in or installed plugin: its module, or all of its package."""
    path = Path(getattr(inspect.getmodule(plugin.function), "__file__", None) or "")
    if path.name == "__init__.py":
        return list(path.parent.rglob("*.py"))
    return [path] if path.suffix == ".py" else []
