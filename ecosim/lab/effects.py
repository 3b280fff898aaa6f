"""How the varied keys changed the end of a run."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ecosim.kernels import Array
from ecosim.lab.design import Design
from ecosim.lab.grouping import Group
from ecosim.lab.statistics import Estimate, average, estimate
from ecosim.lab.variation import identity


@dataclass(frozen=True)
class Effect:
    """A metric at one level of a key, and its difference from the first level. `runs` of `out_of` had a value."""

    level: Group
    value: Estimate
    difference: Estimate
    runs: int
    out_of: int


def effects(design: Design, key: str, levels: Sequence[Group], values: Array) -> list[Effect]:
    """A difference is taken only between runs with the same seed and the same values of the other listed keys.

    So a setting that is missing at one level, as after extinction, is not mistaken for an effect of the key.
    """
    others = [name for name in design.keys if name != key and not (name in design.sampled and key in design.sampled)]

    def cells(level: Group) -> dict[tuple[str, ...], Array]:
        members: dict[tuple[str, ...], list[int]] = {}
        for number in level.combinations:
            members.setdefault(tuple(identity(design.combinations[number][name]) for name in others), []).append(number)
        return {rest: average(values[numbers]) for rest, numbers in members.items()}

    first, found = cells(levels[0]), []
    for level in levels:
        gaps = np.array([by_seed - first[rest] for rest, by_seed in cells(level).items()])
        own = values[level.combinations]
        found.append(Effect(level, estimate(average(own)), estimate(average(gaps)), np.isfinite(own).sum(), own.size))
    return found


def surface(across: Sequence[Group], down: Sequence[Group], values: Array) -> Array:
    """The mean over seeds for each pair of levels, with a row for each of `down`."""
    shared = [[np.intersect1d(row.combinations, column.combinations) for column in across] for row in down]
    return np.array([[average(average(values[numbers])) for numbers in row] for row in shared])
