"""Grouping a sweep's combinations for the report: the most lines in a chart over time, the most levels of a key, and
the number of bins.

A *level* of a varied key is one of its values, or a bin of neighbouring values.
"""

from dataclasses import dataclass

import numpy as np

from ecosim.common.settings import shown
from ecosim.experiments.analysis.number_format import format_number
from ecosim.experiments.planning.manifest import SweepManifest
from ecosim.experiments.planning.variation import describe_values, value_key

# The most lines that can be told apart in one chart.
MAX_LINES = 8
MAX_LEVELS = 16
BINS = 4


@dataclass(frozen=True)
class CombinationGroup:
    """The indices of combinations that are shown together. `numeric` says that they share a number or a bin."""

    label: str
    combinations: list[int]
    numeric: bool = False


def single_values(manifest: SweepManifest, key: str) -> list[CombinationGroup]:
    """A group for each value of a key. Numbers are put in rising order."""
    values = [each[key] for each in manifest.combinations]
    members: dict[str, list[int]] = {}
    for index, value in enumerate(values):
        members.setdefault(value_key(value), []).append(index)
    numeric = all(type(value) in (int, float) for value in values)
    ordered = sorted(members.values(), key=lambda each: values[each[0]]) if numeric else members.values()
    return [CombinationGroup(shown(values[each[0]]), each, numeric) for each in ordered]


def varied_keys(manifest: SweepManifest) -> list[str]:
    """The keys that take more than one value."""
    return [key for key in manifest.keys if len(single_values(manifest, key)) > 1]


def levels(manifest: SweepManifest, key: str, max_levels: int = MAX_LEVELS) -> list[CombinationGroup]:
    """A group for each value of a key. Numbers are put into bins instead if they are random, or too many."""
    singles = single_values(manifest, key)
    if not singles[0].numeric or len(singles) <= (BINS if key in manifest.sampled else max_levels):
        return singles
    groups = []
    for part in np.array_split(range(len(singles)), BINS):
        indices = [index for position in part for index in singles[position].combinations]
        ends = dict.fromkeys(format_number(manifest.combinations[indices[end]][key]) for end in (0, -1))
        groups.append(CombinationGroup(" to ".join(ends), indices, numeric=True))
    return groups


def line_groups(manifest: SweepManifest) -> tuple[str, list[CombinationGroup]]:
    """The groups that each get a line in the charts over time, and a verdict on selection.

    If the combinations are few, each is a group. Otherwise the groups are the levels of the first key that has few, and
    failing that, all runs are one group. The first result is the key whose levels they are, or "" if there is none.
    """
    if len(manifest.combinations) <= MAX_LINES and (len(manifest.keys) > 1 or manifest.sampled):
        return "", [
            CombinationGroup(describe_values(values), [index]) for index, values in enumerate(manifest.combinations)
        ]
    for key in manifest.keys:
        # The bins of one random key differ in the other random keys too, and would show the effects of those.
        is_confounded = key in manifest.sampled and len(manifest.sampled) > 1
        if not is_confounded and 1 < len(groups := levels(manifest, key, MAX_LINES)) <= MAX_LINES:
            return key, groups
    return "", [CombinationGroup("all runs", list(range(len(manifest.combinations))))]
