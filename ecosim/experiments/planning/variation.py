"""The [vary] table of an experiment: lists, ranges and random samples, and the combinations that they make."""

import itertools
import json
import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any

import pydantic

from ecosim.common.errors import SettingError
from ecosim.common.settings import LARGEST_NUMBER, Document, Settings, check, shown

Number = Annotated[float, pydantic.Field(ge=-LARGEST_NUMBER, le=LARGEST_NUMBER)]


class Range(Settings):
    start: Annotated[Number, pydantic.Field(alias="from")]
    to: Number
    step: Annotated[Number, pydantic.Field(gt=0)] | None = None
    count: Annotated[int, pydantic.Field(ge=2)] | None = None
    log: bool = False


class RandomRange(Settings):
    random: tuple[Number, Number]
    log: bool = False
    whole: bool = False


@dataclass(frozen=True)
class VariedKey:
    """Values are made on demand, so that an absurd number of them can be counted and refused."""

    count: int
    value: Callable[[int], Any]


class Variation:
    """Every list and range is crossed with the others. The random keys are drawn together, `samples` times."""

    def __init__(self, table: Document, samples: int | None, sample_seed: int) -> None:
        self.keys: list[str] = []
        self._axes: dict[str, VariedKey] = {}
        self._draws: dict[str, RandomRange] = {}
        self._samples, self._sample_seed = samples or 1, sample_seed
        for key, given in dotted_items(table, lambda _, table: bool(table.keys() & {"from", "to", "random"})):
            if key in self.keys:
                raise SettingError(f"vary.{key}", "is given twice")
            self.keys.append(key)
            if isinstance(given, list):
                self._axes[key] = _listed(given, f"vary.{key}")
            elif not isinstance(given, dict):
                raise SettingError(f"vary.{key}", f"found {shown(given)}, but it should be a list, such as [40, 80]")
            elif "random" in given:
                self._draws[key] = draw = check(RandomRange, given, f"vary.{key}")
                _check_ends(draw.random[0], draw.random[1], draw.log, f"vary.{key}")
                if draw.whole and not all(end.is_integer() for end in draw.random):
                    raise SettingError(f"vary.{key}", "with whole = true, both ends should be whole numbers")
            else:
                self._axes[key] = _stepped(check(Range, given, f"vary.{key}"), f"vary.{key}")
        if self._draws and samples is None:
            raise SettingError("samples", "is missing: say how many random values to draw, such as samples = 20")
        if samples is not None and not self._draws:
            raise SettingError("samples", "needs a key in [vary] such as { random = [10, 100] }")

    @property
    def sampled(self) -> list[str]:
        return list(self._draws)

    @property
    def count(self) -> int:
        return math.prod(axis.count for axis in self._axes.values()) * self._samples

    def combinations(self) -> list[Document]:
        columns = {key: self._drawn(key, draw) for key, draw in self._draws.items()}
        points = [{key: column[index] for key, column in columns.items()} for index in range(self._samples)]
        grid = itertools.product(*([*map(axis.value, range(axis.count))] for axis in self._axes.values()))
        mixed = (dict(zip(self._axes, values, strict=True)) | point for values in grid for point in points)
        return [{key: values[key] for key in self.keys} for values in mixed]

    def _drawn(self, key: str, draw: RandomRange) -> list[float]:
        chance, (low, high) = random.Random(f"{self._sample_seed} {key}"), draw.random
        drawn = [_between(low, high + draw.whole, chance.random(), draw.log) for _ in range(self._samples)]
        return [_plainest(min(max(math.floor(value) if draw.whole else value, low), high)) for value in drawn]


def identity(value: Any) -> str:
    """The same text for equal values of a key: 40 and 40.0 are one value, but 1 and true are two."""
    return json.dumps(_plainest(value) if isinstance(value, float) else value, sort_keys=True, default=str)


def dotted_items(
    table: Document, is_value: Callable[[str, Document], bool] = lambda *_: False, prefix: str = ""
) -> Iterator[tuple[str, Any]]:
    """Each key in full, and its value. TOML reads `food.count = 40` with no quotes as a table within a table."""
    for name, value in table.items():
        if isinstance(value, dict) and value and not is_value(prefix + name, value):
            yield from dotted_items(value, is_value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _listed(values: list[Any], key: str) -> VariedKey:
    if not values:
        raise SettingError(key, "is empty, but it should hold at least one value")
    seen = set()
    for value in values:
        if identity(value) in seen:
            raise SettingError(key, f"holds {shown(value)} twice, which would only repeat the same runs")
        seen.add(identity(value))
    return VariedKey(len(values), values.__getitem__)


def _stepped(given: Range, key: str) -> VariedKey:
    _check_ends(given.start, given.to, given.log, key)
    if (count := given.count) and given.step is None:
        return VariedKey(
            count, lambda index: _plainest(_between(given.start, given.to, index / (count - 1), given.log))
        )
    if given.count or given.step is None or given.log:
        raise SettingError(key, "needs either a step or a count, and log = true needs a count")
    # In decimals, three steps of 0.1 make exactly 0.3.
    start, end, step = (Decimal(repr(number)) for number in (given.start, given.to, given.step))
    return VariedKey(int((end - start) / step) + 1, lambda index: _plainest(float(start + index * step)))


def _check_ends(low: float, high: float, log: bool, key: str) -> None:
    if not low < high:
        raise SettingError(key, f"goes from {low:g} to {high:g}, but it should rise")
    if log and low <= 0:
        raise SettingError(key, f"begins at {low:g}, but with log = true it should begin above 0")


def _between(low: float, high: float, share: float, log: bool) -> float:
    """To ten digits, since the last digits of a power differ between machines."""
    return float(f"{low * (high / low) ** share if log else low + (high - low) * share:.10g}")


def _plainest(number: float) -> float:
    """A whole number as an int, which every numeric key takes."""
    return int(number) if float(number).is_integer() else number
