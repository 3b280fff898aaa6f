"""The settings of one kind of food, which `[food]` has for the prefab "food" and `[food.kinds.NAME]` for any other."""

from typing import Annotated

import ecosim
from ecosim import setting

Count = Annotated[
    int,
    setting("Number of food items. With a rate, a spread or a regrowth, this is only the starting number", min=0),
]
Rate = Annotated[
    float | None,
    setting(
        "Food items that grow each second, on random tiles. With no rate, spread or regrowth, eaten items are "
        "replaced at once, so the count stays constant",
        min=0,
    ),
    ecosim.OR_FALSE,
]
Soil = Annotated[
    str | None,
    setting("Name of the layer that says how well the food grows on each tile. None grows where that is 0 or less"),
    ecosim.OR_FALSE,
]
Spread = Annotated[
    float | None,
    setting("Seeds that each item drops nearby each second. One that lands on a free tile becomes an item", min=0),
    ecosim.OR_FALSE,
]
SpreadRange = Annotated[int, setting("How far a seed can fall, in whole tiles along each axis", min=1, max=10_000)]
Regrowth = Annotated[
    float | None, setting("Seconds after which an eaten item grows again on the same tile", above=0), ecosim.OR_FALSE
]


class FoodKind(ecosim.Settings):
    """These settings say how much there is of one kind of food, and where and how it grows."""

    count: Count = 40
    rate: Rate = None
    layer: Soil = None
    spread: Spread = None
    spread_range: SpreadRange = 1
    regrowth: Regrowth = None

    @property
    def grows_locally(self) -> bool:
        return self.spread is not None or self.regrowth is not None

    @property
    def has_constant_count(self) -> bool:
        return self.rate is None and not self.grows_locally


def key_of(prefab: str) -> str:
    """The key of the table that has the settings for this prefab."""
    return "food" if prefab == "food" else f"food.kinds.{prefab}"
