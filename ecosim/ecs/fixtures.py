"""`Fixtures`, the system that places the entities which a plugin's settings describe, such as walls and goals."""

from collections.abc import Mapping

import numpy as np
import xxhash
from numpy.typing import ArrayLike

from ecosim.ecs.clock import NEVER
from ecosim.ecs.systems.system_class import System
from ecosim.kernels import Array


class Fixtures(System):
    """A ready-made system that places entities which settings describe, such as walls or goals.

    ```python
    app.add_system(ecosim.Fixtures("goal", [(10, 20), (40, 20)]))
    ```

    It spawns one entity of `prefab` at each (x, y) in `places`, before the founders are placed. If a change of settings
    alters the places or the fields, it replaces those entities. `fields` gives further values by column, such as
    "obstacle.radius", with a row for each place. The places go to the prefab's position, unless `column` names another
    field.
    """

    leaps = True
    follows = ()
    transient = ("fields",)

    def __init__(
        self, prefab: str, places: ArrayLike, fields: Mapping[str, Array] | None = None, column: str = "at"
    ) -> None:
        self.prefab = prefab
        self.fields = {column: np.array(places, float).reshape(-1, 2), **(fields or {})}
        # Digests of the fields that the settings ask for, and of those that the entities were spawned with.
        self.wanted = xxhash.xxh3_64_hexdigest(b"".join(column.tobytes() for column in self.fields.values()))
        self.standing = ""
        self.ids = np.empty(0, np.int64)

    @classmethod
    def obstacles(cls, prefab: str, shapes: ArrayLike) -> "Fixtures":
        """Make the system for obstacles, from rows of x1, y1, x2, y2, radius and box, as `ObstacleShape.row` gives."""
        rows = np.array(shapes, float).reshape(-1, 6)
        fields = {"obstacle.end": rows[:, 2:4], "obstacle.radius": rows[:, 4], "obstacle.box": rows[:, 5]}
        return cls(prefab, rows[:, :2], fields)

    def build(self) -> None:
        """Spawn the entities, in place of any that it spawned before."""
        fields = dict(self.fields)
        count, places = len(next(iter(fields.values()))), fields.pop("at", None)
        self.despawn(self.ids)
        self.ids, self.standing = self.spawn(self.prefab, count, at=places, fields=fields), self.wanted

    def retuned(self, changed: frozenset[str]) -> None:
        """Replace the entities if the change of settings has altered them."""
        self.process(0.0)

    def process(self, dt: float) -> None:
        """Replace the entities if they are out of date, and then skip all further ticks."""
        if self.standing != self.wanted:
            self.build()
        self.next_run.tick = NEVER
