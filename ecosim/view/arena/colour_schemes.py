"""The choices of "Colour by": which comes first, and how a gene, category or group picks an entity's colour."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ecosim.compiler.kernel import Array
from ecosim.protocols.scene import Colouring, Ground, SceneInfo
from ecosim.view.arena.entity_batch import EntityBatch
from ecosim.view.painting import theme


@dataclass(frozen=True)
class ColourScheme:
    """A scheme is one colouring, and the prefabs that have it.

    Other organisms keep their Look's colour. So does anything else, such as food, unless its Look chooses a colouring.

    For a colouring by groups, `coloured_groups` has the group that each colour of the palette stands for, or 0.
    """

    colouring: Colouring
    prefabs: tuple[str, ...] = ()
    coloured_groups: tuple[int, ...] = ()

    @property
    def is_gradient(self) -> bool:
        return bool(self.prefabs) and not (self.colouring.labels or self.colouring.groups)

    @property
    def labels(self) -> tuple[str, ...]:
        """The name of each colour, unless the scheme is a gradient. A colour that is not in use has an empty name."""
        if self.colouring.groups:
            return *(f"#{group}" if group else "" for group in self.coloured_groups), "others"
        return self.colouring.labels

    @property
    def palette(self) -> Array:
        if self.colouring.groups:
            return np.array([*map(theme.category_colour, range(len(self.coloured_groups))), theme.OTHERS])
        if self.colouring.labels and len(self.colouring.colours) == len(self.colouring.labels):
            return np.array([theme.parse(colour) for colour in self.colouring.colours])
        if self.colouring.labels:
            return np.array([theme.category_colour(index) for index in range(len(self.colouring.labels))])
        return theme.gradient(self.colouring.colours) if self.colouring.colours else theme.GRADIENT

    def palette_indices(self, batch: EntityBatch) -> Array:
        """Return each entity's index in the palette, or one past its end if it has no usable value."""
        values, count = batch.column(self.colouring.name), len(self.palette)
        if self.colouring.groups:
            groups = np.where(values == 0, batch.column("ids"), values)
            indices = np.full(len(batch), count - 1, np.uint8)
            for index, group in enumerate(self.coloured_groups):
                indices[groups == (group or np.nan)] = index
            return indices
        if self.colouring.labels:
            return np.where((values >= 0) & (values < count), values, count).astype(np.int64)
        low, high = self.colouring.low, self.colouring.high
        if low == high:
            low, high = low - 1, high + 1
        positions: Array = np.clip((values - low) * np.divide(count, high - low), 0, count - 1)
        return np.fmin(positions, count).astype(np.int64)

    def colours(self, batch: EntityBatch) -> Array:
        if (look := batch.look).prefab not in self.prefabs:
            if look.chosen and not look.organism:
                return ColourScheme(look.colourings[0], (look.prefab,)).colours(batch)
            return np.full(len(batch), theme.parse(look.colour))
        return np.append(self.palette, theme.UNKNOWN)[self.palette_indices(batch)]


def _on_scale_of_ground(scheme: ColourScheme, grounds: Sequence[Ground]) -> ColourScheme:
    for ground in grounds:
        if scheme.is_gradient and scheme.colouring.name in ground.genes:
            scale = replace(scheme.colouring, low=ground.low, high=ground.high, colours=ground.colours)
            return replace(scheme, colouring=scale)
    return scheme


def colour_schemes(scene_info: SceneInfo) -> list[ColourScheme]:
    """Return a scene's schemes, at least one, with the one to show first at the front.

    Prefabs with a colouring of the same name share a range wide enough for all. Several species are first coloured by
    "kind", each in its prefab's colour, unless the world has chosen otherwise.
    """
    found: dict[tuple[object, ...], ColourScheme] = {}
    for look in sorted(scene_info.looks, key=lambda look: (not look.organism, not look.chosen)):
        for colouring in look.colourings:
            key = (colouring.name, colouring.labels, colouring.groups)
            known = found.get(key, ColourScheme(colouring))
            low, high = min(colouring.low, known.colouring.low), max(colouring.high, known.colouring.high)
            found[key] = ColourScheme(replace(colouring, low=low, high=high), (*known.prefabs, look.prefab))
    schemes = [_on_scale_of_ground(scheme, scene_info.grounds) for scheme in found.values()]
    species = [look for look in scene_info.looks if look.organism]
    if len(species) > 1 or all(each.colouring.groups for each in schemes):
        schemes.insert(
            len(schemes) if any(look.chosen for look in species) else 0, ColourScheme(Colouring("kind", 0, 1))
        )
    return schemes
