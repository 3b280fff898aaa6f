"""How the varied keys changed the end of a run."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ecosim.kernels import Array
from ecosim.lab.design import Design
from ecosim.lab.grouping import Group
from ecosim.lab.statistics import Estimate, average, estimate, rate
from ecosim.lab.variation import identity


@dataclass(frozen=True)
class Effect:
    """A metric at one level of a key, which `runs` of `out_of` had a value for.

    The baseline, which has no difference, is the first of the levels that lack the fewest values.
    """

    level: Group
    value: Estimate
    difference: Estimate | None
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

    counts = [int(np.isfinite(values[level.combinations]).sum()) for level in levels]
    shares = [count / len(level.combinations) for count, level in zip(counts, levels, strict=True)]
    baseline = levels[shares.index(max(shares))]
    yes_or_no = np.isin(values[np.isfinite(values)], (0, 1)).all()
    base, found = cells(baseline), []
    for level, count in zip(levels, counts, strict=True):
        gaps = np.array([by_seed - base[rest] for rest, by_seed in cells(level).items()])
        own = values[level.combinations]
        value = rate(own[0]) if yes_or_no and len(own) == 1 and count else estimate(average(own))
        found.append(Effect(level, value, None if level is baseline else estimate(average(gaps)), count, own.size))
    return found


def surface(across: Sequence[Group], down: Sequence[Group], values: Array) -> Array:
    """The mean over seeds for each pair of levels, with a row for each of `down`."""
    shared = [[np.intersect1d(row.combinations, column.combinations) for column in across] for row in down]
    return np.array([[average(average(values[numbers])) for numbers in row] for row in shared])
