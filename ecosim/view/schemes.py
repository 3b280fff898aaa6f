"""The ways in which a world's entities can be coloured."""

from dataclasses import dataclass, replace

import numpy as np

from ecosim.kernels.compiler import Array
from ecosim.scene import Colouring, Stage
from ecosim.view import theme
from ecosim.view.columns import Crowd


@dataclass(frozen=True)
class Scheme:
    """One colouring, and the prefabs that have it. All others keep their Look's colour."""

    colouring: Colouring
    prefabs: tuple[str, ...] = ()

    @property
    def palette(self) -> Array:
        if self.colouring.labels and len(self.colouring.colours) == len(self.colouring.labels):
            return np.array([theme.parse(colour) for colour in self.colouring.colours])
        if self.colouring.labels:
            return np.array([theme.category(index) for index in range(len(self.colouring.labels))])
        return theme.SCALE

    def shades(self, crowd: Crowd) -> Array:
        """Each entity's place in the palette, or one past its end if it has no usable value."""
        values, count = crowd.column(self.colouring.name), len(self.palette)
        if self.colouring.labels:
            return np.where((values >= 0) & (values < count), values, count).astype(np.int64)
        low, high = self.colouring.low, self.colouring.high
        if low == high:
            low, high = low - 1, high + 1
        places: Array = np.clip((values - low) * np.divide(count, high - low), 0, count - 1)
        return np.fmin(places, count).astype(np.int64)

    def colours(self, crowd: Crowd) -> Array:
        if crowd.look.prefab not in self.prefabs:
            return np.full(len(crowd), theme.parse(crowd.look.colour))
        return np.append(self.palette, theme.UNKNOWN)[self.shades(crowd)]


def schemes_of(stage: Stage) -> list[Scheme]:
    """Prefabs with a colouring of the same name share a scale wide enough for all. There is at least one."""
    found: dict[tuple[str, tuple[str, ...]], Scheme] = {}
    for look in sorted(stage.looks, key=lambda look: not look.organism):
        for colouring in look.colourings:
            key = (colouring.name, colouring.labels)
            known = found.get(key, Scheme(colouring))
            low, high = min(colouring.low, known.colouring.low), max(colouring.high, known.colouring.high)
            found[key] = Scheme(replace(colouring, low=low, high=high), (*known.prefabs, look.prefab))
    schemes = list(found.values())
    if not schemes or sum(look.organism for look in stage.looks) > 1:
        schemes.append(Scheme(Colouring("kind", 0, 1)))
    return schemes
