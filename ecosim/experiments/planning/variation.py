"""The `[vary]` table of an experiment: how its lists, stepped ranges and random keys become combinations, and its
errors.
"""

import itertools
import json
import math
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any

import pydantic

from ecosim.common.errors import SettingError
from ecosim.common.settings import LARGEST_NUMBER, Document, Settings, check, dotted_items, shown

Number = Annotated[float, pydantic.Field(ge=-LARGEST_NUMBER, le=LARGEST_NUMBER)]


class SteppedRange(Settings):
    """Evenly spaced values, such as `{ from = 10, to = 40, step = 10 }`."""

    start: Annotated[Number, pydantic.Field(alias="from")]
    to: Number
    step: Annotated[Number, pydantic.Field(gt=0)] | None = None
    count: Annotated[int, pydantic.Field(ge=2)] | None = None
    log: bool = False


class RandomRange(Settings):
    """A range to draw random values from, such as `{ random = [10, 100] }`."""

    random: tuple[Number, Number]
    log: bool = False
    whole: bool = False


@dataclass(frozen=True)
class GridAxis:
    """The values of a key that has a list or a stepped range.

    `value(index)` makes them on demand, so that an absurd number of them can be counted and refused.
    """

    count: int
    value: Callable[[int], Any]


class Variation:
    """A checked [vary] table.

    Every list and range is crossed with the others. The random keys are drawn together, `samples` times, and each of
    those samples is crossed with the rest.
    """

    def __init__(self, table: Document, samples: int | None, sample_seed: int) -> None:
        self.keys: list[str] = []
        self._grid: dict[str, GridAxis] = {}
        self._random_ranges: dict[str, RandomRange] = {}
        self._samples, self._sample_seed = samples or 1, sample_seed
        for key, given in dotted_items(table, lambda _, table: bool(table.keys() & {"from", "to", "random"})):
            if key in self.keys:
                raise SettingError(f"vary.{key}", "is given twice")
            self.keys.append(key)
            if isinstance(given, list):
                self._grid[key] = _from_list(given, f"vary.{key}")
            elif not isinstance(given, dict):
                raise SettingError(f"vary.{key}", f"found {shown(given)}, but it should be a list, such as [40, 80]")
            elif "random" in given:
                self._random_ranges[key] = random_range = check(RandomRange, given, f"vary.{key}")
                _check_ends(random_range.random[0], random_range.random[1], random_range.log, f"vary.{key}")
                if random_range.whole and not all(end.is_integer() for end in random_range.random):
                    raise SettingError(f"vary.{key}", "with whole = true, both ends should be whole numbers")
            else:
                self._grid[key] = _from_range(check(SteppedRange, given, f"vary.{key}"), f"vary.{key}")
        if self._random_ranges and samples is None:
            raise SettingError("samples", "is missing: say how many random values to draw, such as samples = 20")
        if samples is not None and not self._random_ranges:
            raise SettingError("samples", "needs a key in [vary] such as { random = [10, 100] }")

    @property
    def sampled(self) -> list[str]:
        """The random keys."""
        return list(self._random_ranges)

    @property
    def count(self) -> int:
        """The number of combinations."""
        return math.prod(axis.count for axis in self._grid.values()) * self._samples

    def combinations(self) -> list[Document]:
        columns = {key: self._draw_values(key, random_range) for key, random_range in self._random_ranges.items()}
        points = [{key: column[index] for key, column in columns.items()} for index in range(self._samples)]
        grid = itertools.product(*([*map(axis.value, range(axis.count))] for axis in self._grid.values()))
        crossed = (dict(zip(self._grid, values, strict=True)) | point for values in grid for point in points)
        return [{key: values[key] for key in self.keys} for values in crossed]

    def _draw_values(self, key: str, random_range: RandomRange) -> list[float]:
        rng, (low, high) = random.Random(f"{self._sample_seed} {key}"), random_range.random
        drawn = [
            _interpolate(low, high + random_range.whole, rng.random(), random_range.log) for _ in range(self._samples)
        ]
        return [
            _int_if_whole(min(max(math.floor(value) if random_range.whole else value, low), high)) for value in drawn
        ]


def describe_values(values: Mapping[str, Any]) -> str:
    """Keys and their values as text: "food.count = 40, dt = 0.1"."""
    return ", ".join(f"{key} = {shown(value)}" for key, value in values.items())


def value_key(value: Any) -> str:
    """A text by which to compare or index the values of a key. 40 and 40.0 are one value, but 1 and true are two."""
    return json.dumps(_int_if_whole(value) if isinstance(value, float) else value, sort_keys=True, default=str)


def _from_list(values: list[Any], key: str) -> GridAxis:
    if not values:
        raise SettingError(key, "is empty, but it should hold at least one value")
    seen = set()
    for value in values:
        if value_key(value) in seen:
            raise SettingError(key, f"holds {shown(value)} twice, which would only repeat the same runs")
        seen.add(value_key(value))
    return GridAxis(len(values), values.__getitem__)


def _from_range(given: SteppedRange, key: str) -> GridAxis:
    _check_ends(given.start, given.to, given.log, key)
    if (count := given.count) and given.step is None:
        return GridAxis(
            count, lambda index: _int_if_whole(_interpolate(given.start, given.to, index / (count - 1), given.log))
        )
    if given.count or given.step is None or given.log:
        raise SettingError(key, "needs either a step or a count, and log = true needs a count")
    # In decimals, three steps of 0.1 make exactly 0.3.
    start, end, step = (Decimal(repr(number)) for number in (given.start, given.to, given.step))
    return GridAxis(int((end - start) / step) + 1, lambda index: _int_if_whole(float(start + index * step)))


def _check_ends(low: float, high: float, log: bool, key: str) -> None:
    if not low < high:
        raise SettingError(key, f"goes from {low:g} to {high:g}, but it should rise")
    if log and low <= 0:
        raise SettingError(key, f"begins at {low:g}, but with log = true it should begin above 0")


def _interpolate(low: float, high: float, fraction: float, log: bool) -> float:
    """The result is rounded to ten digits, since the last digits of a power differ between machines."""
    return float(f"{low * (high / low) ** fraction if log else low + (high - low) * fraction:.10g}")


def _int_if_whole(number: float) -> float:
    """Every numeric key takes an int, but a key that counts something refuses a float."""
    return int(number) if float(number).is_integer() else number
