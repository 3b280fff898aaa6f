"""The field holds a constant number of food items, at most one a tile."""

from typing import Annotated

import numpy as np

import ecosim
from ecosim import Food, setting
from ecosim.kernels import Array, Walls, kernel, touches_wall, uniform

# A tile is free of walls if this much around its centre is.
CLEARANCE = 0.49
TRIES = 64


@kernel
def free_tiles(taken: Array, food: Array, walls: Walls, key: int, wanted: int) -> Array:
    """The centres of up to `wanted` random tiles with no food or wall. `taken` is all False before and after."""
    height, width = taken.shape
    centres = np.empty((len(food) + wanted, 2))
    count = 0
    for row in range(len(food)):
        if 0 <= food[row, 0] < width and 0 <= food[row, 1] < height:
            centres[count, 0], centres[count, 1] = food[row, 0], food[row, 1]
            taken[int(food[row, 1]), int(food[row, 0])] = True
            count += 1
    old, misses, draw = count, 0, 0
    # Random tiles are tried until too many in a row are taken; then the rest are drawn without replacement.
    shuffled, untried = np.empty(0, np.int32), width * height
    while count < old + wanted and untried:
        draw += 1
        tile = int(uniform(key, 0, draw) * untried)
        if len(shuffled):
            untried -= 1
            shuffled[tile], tile = shuffled[untried], shuffled[tile]
        x, y = tile % width, tile // width
        if taken[y, x] or touches_wall(walls, x + 0.5, y + 0.5, CLEARANCE):
            misses += 1
            if misses == TRIES + untried // 8 and not len(shuffled):
                shuffled = np.arange(untried, dtype=np.int32)
        else:
            taken[y, x], centres[count, 0], centres[count, 1] = True, x + 0.5, y + 0.5
            count, misses = count + 1, 0
    for row in range(count):
        taken[int(centres[row, 1]), int(centres[row, 0])] = False
    return centres[old:count]


class Regrowth(ecosim.System):
    transient = ("taken",)

    def __init__(self, count: int, width: int, height: int) -> None:
        self.count = count
        self.taken = np.zeros((height, width), bool)

    def start(self) -> None:
        if not any(food.prefab == "food" for food in self.columns(Food)):
            raise ecosim.SettingError("prefabs.food.food", "the plugin 'food' needs it; for no food, set food.count=0")
        if (short := self.regrow()) and not self.world.ending:
            problem = f"found {self.count:,}, but the walls leave only {self.count - short:,} tiles free"
            raise ecosim.SettingError("food.count", problem)

    def process(self, dt: float) -> None:
        self.regrow()

    def regrow(self) -> int:
        """Make up the count, and return how many items found no tile."""
        every = self.columns(Food)
        grown = every[0] if len(every) == 1 else next(food for food in every if food.prefab == "food")
        missing = self.count - len(grown.ids)
        if missing <= 0:
            return 0
        positions = grown.position if len(every) == 1 else np.concatenate([food.position for food in every])
        tiles = free_tiles(self.taken, positions, self.world.walls, self.world.key, missing)
        self.world.spawn("food", len(tiles), at=tiles)
        return missing - len(tiles)


def plugin(app: ecosim.App, count: Annotated[int, setting("Items on the field", min=0)] = 40) -> None:
    width, height = map(int, app.world.size)
    if count > width * height:
        raise ecosim.SettingError("food.count", f"found {count:,}, but the field has only {width * height:,} tiles")
    if count > app.world.max_entities:
        raise ecosim.SettingError("food.count", f"found {count:,}, but max_entities is {app.world.max_entities:,}")
    app.add_prefab("food", look={"shape": "diamond", "colour": "#7ddc6a", "radius": 0.22})
    app.add_component(Food, to="food")
    app.add_system(Regrowth(count, width, height), phase="live", reseed=False)
