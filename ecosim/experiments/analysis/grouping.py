"""Which combinations of a sweep are shown together."""

from dataclasses import dataclass

import numpy as np

from ecosim.common.settings import shown
from ecosim.experiments.analysis.statistics import figure
from ecosim.experiments.planning.claims import label
from ecosim.experiments.planning.manifest import SweepManifest
from ecosim.experiments.planning.variation import identity

MOST_LINES = 8
MOST_LEVELS = 16
BINS = 4


@dataclass(frozen=True)
class CombinationGroup:
    label: str
    combinations: list[int]
    numeric: bool = False


def distinct(manifest: SweepManifest, key: str) -> list[CombinationGroup]:
    """A group for each value of a key. Numbers are put in order."""
    values = [each[key] for each in manifest.combinations]
    members: dict[str, list[int]] = {}
    for number, value in enumerate(values):
        members.setdefault(identity(value), []).append(number)
    numeric = all(type(value) in (int, float) for value in values)
    ordered = sorted(members.values(), key=lambda each: values[each[0]]) if numeric else members.values()
    return [CombinationGroup(shown(values[each[0]]), each, numeric) for each in ordered]


def varied_keys(manifest: SweepManifest) -> list[str]:
    return [key for key in manifest.keys if len(distinct(manifest, key)) > 1]


def levels(manifest: SweepManifest, key: str, most: int = MOST_LEVELS) -> list[CombinationGroup]:
    """The same, but numbers go into bins if they were drawn or are many."""
    singles = distinct(manifest, key)
    if not singles[0].numeric or len(singles) <= (BINS if key in manifest.sampled else most):
        return singles
    groups = []
    for part in np.array_split(range(len(singles)), BINS):
        numbers = [number for place in part for number in singles[place].combinations]
        ends = dict.fromkeys(figure(manifest.combinations[numbers[end]][key]) for end in (0, -1))
        groups.append(CombinationGroup(" to ".join(ends), numbers, numeric=True))
    return groups


def lines(manifest: SweepManifest) -> tuple[str, list[CombinationGroup]]:
    """Each combination if they are few; or else the levels of the first key that has few; or else all together.

    The groups come with the key whose values their labels are, if there is one such key.
    """
    if len(manifest.combinations) <= MOST_LINES and (len(manifest.keys) > 1 or manifest.sampled):
        return "", [CombinationGroup(label(values), [number]) for number, values in enumerate(manifest.combinations)]
    for key in manifest.keys:
        # The bins of one drawn key differ in the other drawn keys too, and would show the effects of those.
        is_confounded = key in manifest.sampled and len(manifest.sampled) > 1
        if not is_confounded and 1 < len(groups := levels(manifest, key, MOST_LINES)) <= MOST_LINES:
            return key, groups
    return "", [CombinationGroup("all runs", list(range(len(manifest.combinations))))]
