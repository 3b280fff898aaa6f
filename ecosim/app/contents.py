"""The store of the metrics, painters, tools and other hooks that plugins have added, and the errors for a metric that
is no number or takes a built-in name.

Systems and prefabs are kept elsewhere.
"""

import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

import numpy as np

from ecosim.app.card import Card
from ecosim.app.drawing.canvas import Canvas
from ecosim.app.drawing.painters import Painter
from ecosim.app.offers import Offers
from ecosim.app.plugin import Plugin
from ecosim.common.errors import InputError
from ecosim.ecs.layers import LayerSource
from ecosim.ecs.world import World
from ecosim.protocols.controls import Stroke, Tool
from ecosim.protocols.scene import Ground

Surface = TypeVar("Surface")  # a `Card` or a `Canvas`
Edit = Callable[[Stroke], Mapping[str, Any]]
# A use of a world that may call for further plugins: any use, a run in the window or with `--out`, or the editor.
Occasion = Literal["always", "window", "out", "editor"]


@dataclass(frozen=True)
class Metric:
    """A column of the metrics that a plugin has added; see `App.add_metric`."""

    plugin: str
    measure: Callable[[World], float]
    chart: str | None
    unit: str = ""
    colour: str | None = None

    def number(self, world: World) -> float:
        """Measure the world, and check that the result is one number."""
        value = self.measure(world)
        try:
            return float(value)
        except (TypeError, ValueError):
            found = f"an array of shape {value.shape}" if isinstance(value, np.ndarray) else reprlib.repr(value)
            raise InputError(f"it gave {found}, but should give one number") from None


@dataclass(frozen=True)
class SelectionHook(Generic[Surface]):
    """An inspector or a highlight. It shows the selected entity, if that has the components that it `needs`."""

    plugin: str
    show: Callable[[World, int, Surface], None]
    needs: tuple[type, ...]


@dataclass(frozen=True)
class ColouredField:
    """A way to colour entities by one of their fields; see `App.add_colouring`."""

    name: str
    component: type
    field: str
    low: float
    high: float
    colours: tuple[str, ...]


@dataclass(frozen=True)
class GroupColumn:
    """A column in the tables of these prefabs that holds the group of each entity; see `App.add_groups`."""

    name: str
    description: str
    prefabs: tuple[str, ...]

    @property
    def column(self) -> str:
        """The name of the column, which replays hold."""
        return f"note {self.name}"


@dataclass(frozen=True)
class Output:
    """A plugin's context manager that writes to the folder of results, and the files that it has announced."""

    plugin: str
    begin: Callable[[World, Path], AbstractContextManager[object]]
    files: tuple[str, ...]


@dataclass(frozen=True)
class ExtraPlugin:
    """An installed plugin that the plugin `asked_by` wants to have loaded on some occasion."""

    name: str
    when: Occasion
    asked_by: str


class AppContents:
    """The metrics, painters, tools and other hooks of an app, for the engine to call.

    A string that is paired with a function is the name of the plugin that added it.
    """

    def __init__(self, world: World, plugins: Mapping[str, Plugin]) -> None:
        self.world, self.plugins = world, plugins
        self.offers = Offers()
        self.length_unit = "tiles"
        self.changes_in_place = True
        self.metrics: dict[str, Metric] = {}
        self.layer_sources: dict[str, LayerSource] = {}
        self.grounds: dict[str, Ground] = {}
        self.painters: list[Painter] = []
        self.inspectors: list[SelectionHook[Card]] = []
        self.highlights: list[SelectionHook[Canvas]] = []
        self.groupings: list[GroupColumn] = []
        self.colourings: list[ColouredField] = []
        self.reports: list[tuple[str, Callable[[World], Mapping[str, Any]]]] = []
        self.summary_lines: list[tuple[str, Callable[[Mapping[str, Any]], Iterable[str]]]] = []
        self.outputs: list[Output] = []
        # By the name of their file.
        self.results: dict[str, tuple[str, Callable[[World], Any]]] = {}
        self.extra_plugins: list[ExtraPlugin] = []
        self.warnings: list[tuple[str, Callable[[World], Iterable[str]]]] = []
        self.clear_actions: list[Callable[[], Mapping[str, Any]]] = []
        self.settings_without_sliders: list[str] = []
        self._tools: list[tuple[Tool, Edit]] = []

    @property
    def tools(self) -> dict[Tool, Edit]:
        """Each tool with its edit. If several plugins add one tool, the first edit that changes anything wins."""

        def first_change(tool: Tool, stroke: Stroke) -> Mapping[str, Any]:
            return next(filter(None, (edit(stroke) for each, edit in self._tools if each == tool)), {})

        return {tool: partial(first_change, tool) for tool, _ in self._tools}

    def unit(self, declared: str) -> str:
        """A declared unit as this world calls it, with `length_unit` in place of "tiles"."""
        return declared.replace("tiles", self.length_unit)

    def _components_of_views(self) -> Iterator[tuple[str, tuple[type, ...]]]:
        """What a warning calls each colouring, inspector and highlight, and the components that it needs."""
        for colouring in self.colourings:
            yield f"the colouring '{colouring.name}'", (colouring.component,)
        hooks: list[SelectionHook[Any]] = [*self.inspectors, *self.highlights]
        for hook in hooks:
            yield f"an inspector or highlight of {self.plugins[hook.plugin].label}", hook.needs

    def _check_metric_names(self) -> None:
        """Refuse a plugin's metric that would take the place of one of the engine's own."""
        organisms = [table.prefab for table in self.world.entities.tables.values() if table.prefab.is_organism]
        for prefab in organisms:
            counts = () if prefab.name in self.world.managed else ("population", "births", "deaths")
            traits = (f"{gene}.{statistic}" for gene in prefab.traits for statistic in ("mean", "sd"))
            for name in (f"{prefab.name}.{each}" for each in (*counts, *traits)):
                if metric := self.metrics.get(name):
                    raise InputError(f"{self.plugins[metric.plugin].label}: there is a metric called '{name}' already")
