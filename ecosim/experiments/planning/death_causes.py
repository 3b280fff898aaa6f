"""Finding the causes of death that a world can have, so that a claim about one can be checked in advance.

A cause is any text that is passed to `despawn`. Nothing declares them, so they are read from the plugins' source.
"""

import ast
import inspect
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ecosim.app.plugin import Plugin
from ecosim.ecs.builtin_components import Food
from ecosim.files.text import read_text
from ecosim.replay.events import CAUSE_OF_DEATH
from ecosim.run.simulation import Simulation


@dataclass
class DeathCauses:
    """The causes of death of one prefab.

    `literal` holds those that are written as string literals in calls of `despawn`. If some call computes its cause,
    then `is_open` is true, meaning that there may be more, and `possible` holds every string literal in that file.
    """

    literal: set[str] = field(default_factory=lambda: {"removed"})
    is_open: bool = False
    possible: set[str] = field(default_factory=set)

    def scan_plugins(self, simulation: Simulation, prefab: str) -> None:
        is_food = Food in simulation.world.entities.table(prefab).prefab.components
        if any(event.cull and event.cull.prefab == prefab for event in simulation.events):
            self.literal.add(CAUSE_OF_DEATH)
        for name, plugin in simulation.app.plugins.items():
            if plugin.source:
                for file in plugin.source.files.values():
                    self._scan(file.text)
                    # A mod may run the systems of a built-in plugin that the world does not have.
                    self.is_open |= "ecosim.plugins" in file.text or "ecosim.examples" in file.text
            # `feeding` despawns only food. Prey that a hunter eats are "hunted".
            elif name != "feeding" or is_food:
                for source in _source_files(plugin):
                    self._scan(read_text(source))

    def _scan(self, source: str) -> None:
        try:
            nodes = list(ast.walk(ast.parse(source)))
        except SyntaxError:  # the run that imports this file will report it
            return
        calls = {node.func: node for node in nodes if isinstance(node, ast.Call)}
        for node in nodes:
            if isinstance(node, ast.Attribute) and node.attr == "despawn":
                causes = _cause_arguments(calls[node]) if node in calls else [node]
                self.literal |= _string_literals(causes)
                if not all(isinstance(cause, ast.Constant) for cause in causes):
                    self.is_open = True
                    self.possible |= _string_literals(nodes)


def _cause_arguments(call: ast.Call) -> list[ast.expr]:
    """The arguments of a call of `despawn` that may hold the cause, `*args` and `**kwargs` included."""
    unpacked = [argument for argument in call.args[:1] if isinstance(argument, ast.Starred)]
    return [*unpacked, *call.args[1:], *(each.value for each in call.keywords if each.arg in ("cause", None))]


def _string_literals(nodes: Iterable[ast.AST]) -> set[str]:
    return {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def _source_files(plugin: Plugin) -> list[Path]:
    """The source of a built-in or installed plugin: its module, or all of its package."""
    path = Path(getattr(inspect.getmodule(plugin.function), "__file__", None) or "")
    if path.name == "__init__.py":
        return list(path.parent.rglob("*.py"))
    return [path] if path.suffix == ".py" else []
