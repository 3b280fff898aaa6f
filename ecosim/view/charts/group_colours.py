"""Which groups, such as founders' lines, are large enough for a colour of their own, and when one loses
it to another.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from ecosim.common.colours import PALETTE
from ecosim.compiler.kernel import Array
from ecosim.protocols.scene import GroupCounts
from ecosim.view.charts.scales import usable

_MAX_ROWS = 400
# How much a group's greatest share so far counts beside its present one, so that a former leader stays charted.
_WEIGHT_OF_PEAK = 0.25
# By how much a group must outdo another to take its colour, so that colours do not flicker.
_HYSTERESIS = 1.25


class GroupHistory:
    """This is the downsampled history of a prefab's groups.

    `counts` is the number of groups at each of the `ticks`. `groups` (their ids) and `shares` (0 to 1) have a row for
    each rank, from the largest group down.
    """

    def __init__(self, census: GroupCounts, metrics: Mapping[str, Array]) -> None:
        length = len(metrics.get("tick", ()))
        step = 1 << (length // _MAX_ROWS).bit_length()
        rows = np.unique(np.append(np.arange(0, length, step), length - 1)) if length else np.empty(0, int)

        def table(names: Sequence[str]) -> Array:
            found = [
                metrics[name][rows] if len(metrics.get(name, ())) == length > 0 else rows * np.nan for name in names
            ]
            return usable(np.reshape(found, (len(names), len(rows))))

        ticks, counts = table(["tick", census.count])
        known = ~np.isnan(ticks + counts)
        self.ticks, self.counts = ticks[known], counts[known]
        self.groups, self.shares = (
            np.nan_to_num(table([names[part] for names in census.largest]))[:, known] for part in (0, 1)
        )

    def share_of(self, group: float) -> Array:
        """Return a group's share at each tick. It is 0 where the group was not among the largest."""
        return np.clip((self.shares * (self.groups == group)).sum(axis=0), 0, 1)

    def priorities(self) -> dict[int, float]:
        """Return each group's priority for a colour: its current share, plus a part of its greatest share so far."""
        groups, indices = np.unique(self.groups, return_inverse=True)
        indices, priorities = indices.reshape(self.groups.shape), np.zeros(len(groups))
        np.maximum.at(priorities, indices, _WEIGHT_OF_PEAK * self.shares)
        priorities[indices[:, -1:]] += self.shares[:, -1:]
        return {
            int(group): priority
            for group, priority in zip(groups.tolist(), priorities.tolist(), strict=True)
            if group > 0
        }


class GroupColours:
    """This class gives the palette's colours to the largest groups. A group keeps its colour while it is among them.

    A census names the metrics of one prefab's groups. Prefabs that share a colouring divide the palette between them.
    """

    def __init__(self, censuses: Sequence[GroupCounts]) -> None:
        self.censuses = censuses
        self._slots: dict[GroupCounts, dict[int, int]] = {}
        for census in censuses:
            sharing = [each for each in censuses if each.colouring == census.colouring]
            colours_each = max(len(PALETTE) // len(sharing), 1)
            first = sharing.index(census) * colours_each
            self._slots[census] = dict.fromkeys(range(first, min(first + colours_each, len(PALETTE))), 0)

    def update(self, branches: Sequence[Mapping[str, Array]]) -> None:
        for census, slots in self._slots.items():
            priorities: dict[int, float] = {}
            for metrics in branches:
                for group, priority in GroupHistory(census, metrics).priorities().items():
                    priorities[group] = max(
                        priorities.get(group, 0), priority * (_HYSTERESIS if group in slots.values() else 1)
                    )
            leading = sorted(priorities, key=lambda group: -priorities[group])[: len(slots)]
            new = iter([group for group in leading if group not in slots.values()])
            slots.update({slot: group if group in leading else next(new, 0) for slot, group in slots.items()})

    def of(self, census: GroupCounts) -> dict[int, int]:
        """Return the groups of one prefab that have a colour, by their index in the palette."""
        return {slot: group for slot, group in self._slots.get(census, {}).items() if group}

    def by_colour(self, colouring: str) -> tuple[int, ...]:
        """Return the group that has each colour of the palette, or 0."""
        found = {
            slot: group
            for each in self.censuses
            if each.colouring == colouring
            for slot, group in self.of(each).items()
        }
        return tuple(found.get(slot, 0) for slot in range(len(PALETTE)))
