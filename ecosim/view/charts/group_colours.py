"""Which groups, such as founders' lines, are large enough to have a colour of their own."""

from collections.abc import Mapping, Sequence

import numpy as np

from ecosim.common.colours import PALETTE
from ecosim.compiler.kernel import Array
from ecosim.protocols.scene import GroupCounts
from ecosim.view.charts.scales import usable

_MOST_ROWS = 400
# How much a group's greatest share so far counts beside its present one, so that a fallen giant stays on the chart.
_WEIGHT_OF_PEAK = 0.25
# By how much a group must outdo another to take its colour, so that colours do not flicker.
_LEAD = 1.25


class GroupHistory:
    """A census through time, thinned. `groups` and `shares` have a row for each place, from the largest down."""

    def __init__(self, census: GroupCounts, metrics: Mapping[str, Array]) -> None:
        length = len(metrics.get("tick", ()))
        step = 1 << (length // _MOST_ROWS).bit_length()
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
        """It is 0 where the group was not among the largest."""
        return np.clip((self.shares * (self.groups == group)).sum(axis=0), 0, 1)

    def claims(self) -> dict[int, float]:
        groups, places = np.unique(self.groups, return_inverse=True)
        places, claims = places.reshape(self.groups.shape), np.zeros(len(groups))
        np.maximum.at(claims, places, _WEIGHT_OF_PEAK * self.shares)
        claims[places[:, -1:]] += self.shares[:, -1:]
        return {int(group): claim for group, claim in zip(groups.tolist(), claims.tolist(), strict=True) if group > 0}


class GroupColours:
    """Prefabs that share a colouring share the palette between them. A group keeps its colour while it leads."""

    def __init__(self, censuses: Sequence[GroupCounts]) -> None:
        self.censuses = censuses
        self._places: dict[GroupCounts, dict[int, int]] = {}
        for census in censuses:
            sharing = [each for each in censuses if each.colouring == census.colouring]
            room = max(len(PALETTE) // len(sharing), 1)
            first = sharing.index(census) * room
            self._places[census] = dict.fromkeys(range(first, min(first + room, len(PALETTE))), 0)

    def update(self, futures: Sequence[Mapping[str, Array]]) -> None:
        for census, places in self._places.items():
            claims: dict[int, float] = {}
            for metrics in futures:
                for group, claim in GroupHistory(census, metrics).claims().items():
                    claims[group] = max(claims.get(group, 0), claim * (_LEAD if group in places.values() else 1))
            leading = sorted(claims, key=lambda group: -claims[group])[: len(places)]
            new = iter([group for group in leading if group not in places.values()])
            places.update({place: group if group in leading else next(new, 0) for place, group in places.items()})

    def of(self, census: GroupCounts) -> dict[int, int]:
        """Each leading group, by its place in the palette."""
        return {place: group for place, group in self._places.get(census, {}).items() if group}

    def by_colour(self, colouring: str) -> tuple[int, ...]:
        """The group that has each colour of the palette, or 0."""
        found = {
            place: group
            for each in self.censuses
            if each.colouring == colouring
            for place, group in self.of(each).items()
        }
        return tuple(found.get(place, 0) for place in range(len(PALETTE)))
