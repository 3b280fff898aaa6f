"""The ways in which a world's entities can be coloured."""

from dataclasses import dataclass, replace

import numpy as np

from ecosim.compiler.kernel import Array
from ecosim.protocols.scene import Colouring, SceneInfo
from ecosim.view.arena.prefab_columns import PrefabColumns
from ecosim.view.painting import theme


@dataclass(frozen=True)
class ColourScheme:
    """One colouring, and the prefabs that have it. All others keep their Look's colour.

    For a colouring of groups, `leaders` has the group that each colour of the palette stands for, or 0.
    """

    colouring: Colouring
    prefabs: tuple[str, ...] = ()
    leaders: tuple[int, ...] = ()

    @property
    def is_scale(self) -> bool:
        return bool(self.prefabs) and not (self.colouring.labels or self.colouring.groups)

    @property
    def labels(self) -> tuple[str, ...]:
        """What to call each colour, unless it is a scale. One that is not in use has no name."""
        if self.colouring.groups:
            return *(f"#{group}" if group else "" for group in self.leaders), "others"
        return self.colouring.labels

    @property
    def palette(self) -> Array:
        if self.colouring.groups:
            return np.array([*map(theme.category, range(len(self.leaders))), theme.OTHERS])
        if self.colouring.labels and len(self.colouring.colours) == len(self.colouring.labels):
            return np.array([theme.parse(colour) for colour in self.colouring.colours])
        if self.colouring.labels:
            return np.array([theme.category(index) for index in range(len(self.colouring.labels))])
        return theme.SCALE

    def shades(self, crowd: PrefabColumns) -> Array:
        """Each entity's place in the palette, or one past its end if it has no usable value."""
        values, count = crowd.column(self.colouring.name), len(self.palette)
        if self.colouring.groups:
            groups = np.where(values == 0, crowd.column("ids"), values)
            shades = np.full(len(crowd), count - 1, np.uint8)
            for shade, group in enumerate(self.leaders):
                shades[groups == (group or np.nan)] = shade
            return shades
        if self.colouring.labels:
            return np.where((values >= 0) & (values < count), values, count).astype(np.int64)
        low, high = self.colouring.low, self.colouring.high
        if low == high:
            low, high = low - 1, high + 1
        places: Array = np.clip((values - low) * np.divide(count, high - low), 0, count - 1)
        return np.fmin(places, count).astype(np.int64)

    def colours(self, crowd: PrefabColumns) -> Array:
        if crowd.look.prefab not in self.prefabs:
            return np.full(len(crowd), theme.parse(crowd.look.colour))
        return np.append(self.palette, theme.UNKNOWN)[self.shades(crowd)]


def schemes_of(scene_info: SceneInfo) -> list[ColourScheme]:
    """Prefabs with a colouring of the same name share a scale wide enough for all. There is at least one.

    Several species are shown by kind at first, unless the world has chosen otherwise.
    """
    found: dict[tuple[object, ...], ColourScheme] = {}
    for look in sorted(scene_info.looks, key=lambda look: (not look.organism, not look.chosen)):
        for colouring in look.colourings:
            key = (colouring.name, colouring.labels, colouring.groups)
            known = found.get(key, ColourScheme(colouring))
            low, high = min(colouring.low, known.colouring.low), max(colouring.high, known.colouring.high)
            found[key] = ColourScheme(replace(colouring, low=low, high=high), (*known.prefabs, look.prefab))
    schemes = list(found.values())
    species = [look for look in scene_info.looks if look.organism]
    if len(species) > 1 or all(each.colouring.groups for each in schemes):
        schemes.insert(
            len(schemes) if any(look.chosen for look in species) else 0, ColourScheme(Colouring("kind", 0, 1))
        )
    return schemes
