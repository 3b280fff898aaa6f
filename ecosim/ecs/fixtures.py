"""Entities that a plugin's settings describe, such as walls and goals."""

from collections.abc import Mapping

import numpy as np
import xxhash
from numpy.typing import ArrayLike

from ecosim.ecs.clock import NEVER
from ecosim.ecs.systems.system_class import System
from ecosim.kernels import Array


class Fixtures(System):
    """Puts up one entity of a prefab at each place, and does so afresh when a fork changes them."""

    leaps = True
    follows = ()
    transient = ("fields",)

    def __init__(
        self, prefab: str, places: ArrayLike, fields: Mapping[str, Array] | None = None, column: str = "at"
    ) -> None:
        """The places go to `column`, if that is not the prefab's position."""
        self.prefab = prefab
        self.fields = {column: np.array(places, float).reshape(-1, 2), **(fields or {})}
        self.wanted = xxhash.xxh3_64_hexdigest(b"".join(column.tobytes() for column in self.fields.values()))
        self.standing = ""
        self.ids = np.empty(0, np.int64)

    @classmethod
    def obstacles(cls, prefab: str, shapes: ArrayLike) -> "Fixtures":
        """From rows of x1, y1, x2, y2, radius, box."""
        rows = np.array(shapes, float).reshape(-1, 6)
        fields = {"obstacle.end": rows[:, 2:4], "obstacle.radius": rows[:, 4], "obstacle.box": rows[:, 5]}
        return cls(prefab, rows[:, :2], fields)

    def build(self) -> None:
        fields = dict(self.fields)
        count, places = len(next(iter(fields.values()))), fields.pop("at", None)
        self.despawn(self.ids)
        self.ids, self.standing = self.spawn(self.prefab, count, at=places, fields=fields), self.wanted

    def retuned(self, changed: frozenset[str]) -> None:
        self.process(0.0)

    def process(self, dt: float) -> None:
        if self.standing != self.wanted:
            self.build()
        self.next_run.tick = NEVER
