"""Totals by name, such as deaths by cause and the ledger's energy, which Python and compiled code both add to."""

import math
from collections.abc import Callable, Iterator, MutableMapping
from typing import Any

import numpy as np

from ecosim.common.errors import InputError
from ecosim.compiler.name_cache import NameCache
from ecosim.compiler.structs import Struct, shared
from ecosim.kernels import Array, span, unsigned


class NamedTotals(Struct, MutableMapping[str, Any]):
    """A running total for each name, such as deaths by cause. A name that has not been added to counts as 0.

    `kind` is the type of the totals, int or float. `describe(name)` is what an error calls a total.
    """

    numbers: NameCache = shared(NameCache)
    totals: Array = shared(np.zeros(8))
    # What `add` has added since the last `carry`. The ledger carries once a tick, because each of millions of small
    # amounts would be rounded if it were added to a large total. Counts are exact, so they need no carrying.
    recent: Array = shared(np.zeros(8))

    def __init__(self, kind: type, describe: Callable[[str], str] = str) -> None:
        self.numbers = NameCache(self.number_of)
        self._kind, self._describe = kind, describe
        self._numbers: dict[str, int] = {}

    def number_of(self, name: str) -> int:
        """The index of a name in `totals`. A new name gets the next one."""
        number = self._numbers.setdefault(name, len(self._numbers))
        if number == len(self.totals):
            self.totals, self.recent = (np.append(each, np.zeros(number)) for each in (self.totals, self.recent))
        return number

    def add(self, name: str, amount: float) -> int:
        """Add to the total of a name, and return the name's number."""
        number = self.numbers[name]
        self.recent[unsigned(number)] += amount
        return number

    def carry(self) -> None:
        """Move the recent amounts into the totals."""
        for number in span(0, len(self.totals)):
            self.totals[number] += self.recent[number]
            self.recent[number] = 0.0

    def __getitem__(self, name: str) -> Any:
        number = self._numbers.get(name)
        return self._kind(0 if number is None else self.totals[number] + self.recent[number])

    def __setitem__(self, name: str, total: Any) -> None:
        if np.ndim(total) or not math.isfinite(total):
            found = "an array" if np.ndim(total) else total
            raise InputError(f"{self._describe(name)} is {found}, but should be one finite number")
        number = self.number_of(name)
        self.totals[number], self.recent[number] = total, 0.0

    def __delitem__(self, name: str) -> None:
        self[name] = 0

    def __contains__(self, name: object) -> bool:
        return name in self._numbers

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401

    def __iter__(self) -> Iterator[str]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)

    def __repr__(self) -> str:
        return repr(dict(self))


class Ledger(dict[str, NamedTotals]):
    """Energy gained (+) or lost (-) so far, by prefab and account."""

    def __missing__(self, prefab: str) -> NamedTotals:
        self[prefab] = NamedTotals(float, lambda account: f"the ledger's '{account}' for {prefab}")
        return self[prefab]
