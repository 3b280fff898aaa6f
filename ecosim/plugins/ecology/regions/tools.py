"""The drawing tools that add, move, resize and erase regions, in whole tiles, and their tool tips."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import ecosim
from ecosim import Stroke

Changes = dict[str, Any]


@dataclass(frozen=True)
class RegionTools:
    """Each tool turns a stroke into changes of settings. `edges` has each region's left, top, right and bottom."""

    edges: Mapping[str, tuple[int, int, int, int]]
    size: tuple[float, float]

    def offer(self, app: ecosim.App) -> None:
        app.add_tool("region", "Drag from one corner of a new region to the other", "rect", self.draw)
        app.add_tool("move region", "Drag a region to another place", "arrow", self.move)
        app.add_tool("resize region", "Drag an edge or a corner of a region, from its inner side", "arrow", self.resize)
        app.add_tool("erase region", "Click a region to remove it", "click", self.erase)

    def draw(self, stroke: Stroke) -> Changes:
        names = (f"region{number}" for number in itertools.count(1))
        return self._rect_change(next(name for name in names if name not in self.edges), *stroke.start, *stroke.end)

    def move(self, stroke: Stroke) -> Changes:
        if (name := self._region_at(stroke)) is None:
            return {}
        left, top, right, bottom = self.edges[name]
        dx = min(max(round(stroke.end[0] - stroke.start[0]), -left), int(self.size[0]) - right)
        dy = min(max(round(stroke.end[1] - stroke.start[1]), -top), int(self.size[1]) - bottom)
        return self._rect_change(name, left + dx, top + dy, right + dx, bottom + dy)

    def resize(self, stroke: Stroke) -> Changes:
        """The nearest edge follows the pointer, and near a corner both do."""
        if (name := self._region_at(stroke)) is None:
            return {}
        edges: list[float] = [*self.edges[name]]
        distances = [abs(edge - stroke.start[side % 2]) for side, edge in enumerate(edges)]
        for axis in (0, 1):
            side = axis if distances[axis] < distances[axis + 2] else axis + 2
            if distances[side] <= max(min(distances), 2 * stroke.reach):
                edges[side] = stroke.end[axis]
        return self._rect_change(name, *edges)

    def erase(self, stroke: Stroke) -> Changes:
        return {f"regions.areas.{name}": False} if (name := self._region_at(stroke)) else {}

    def _region_at(self, stroke: Stroke) -> str | None:
        def distance(name: str) -> float:
            (left, top, right, bottom), (x, y) = self.edges[name], stroke.start
            return math.hypot(max(left - x, x - right, 0), max(top - y, y - bottom, 0))

        name = min(self.edges, key=distance, default=None)
        return name if name and distance(name) <= stroke.reach else None

    def _rect_change(self, name: str, *corners: float) -> Changes:
        x1, y1, x2, y2 = (min(max(round(at), 0), int(self.size[index % 2])) for index, at in enumerate(corners))
        left, top, right, bottom = edges = min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)
        if left == right or top == bottom or edges == self.edges.get(name):
            return {}
        return {f"regions.areas.{name}.rect": [left, top, right - left, bottom - top]}
