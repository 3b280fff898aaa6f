"""Claims about an experiment's results. A claim is data: a column, a comparison and a number of seeds."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from ecosim.core.settings import Document, Settings, setting, shown
from ecosim.errors import SettingError, suggest
from ecosim.lab.variation import dotted, identity


class Claim(Settings):
    says: Annotated[str, setting("The claim in your own words")] = ""
    metric: Annotated[str, setting("A column of runs.parquet")]
    where: Annotated[Document, setting("Values of varied keys; it must hold in every setting that has them")] = {}  # noqa: RUF012
    above: Annotated[Any, setting("A number, or other values of varied keys to compare with, seed by seed")] = None
    below: Annotated[Any, setting("The same, the other way round")] = None
    at_least: Annotated[int | None, setting("How many seeds must bear it out; unset, all of them", min=1)] = None

    @property
    def bound(self) -> Any:
        return self.below if self.above is None else self.above


@dataclass(frozen=True)
class Finding:
    """`seeds` bore the claim out in its weakest setting, where `missing` others had no value."""

    says: str
    test: str
    holds: bool
    seeds: int
    missing: int
    out_of: int

    @property
    def evidence(self) -> str:
        missing = f"; {self.missing} had no value to compare" if self.missing else ""
        return f"true in {self.seeds} of {self.out_of} seeds{missing}"


def label(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {shown(value)}" for key, value in values.items())


def check_claim(claim: Claim, key: str, combinations: Sequence[Document], seeds: int, metrics: Collection[str]) -> None:
    """Refuse, before any run, a claim that no results could settle."""
    if (claim.above is None) == (claim.below is None):
        raise SettingError(key, "needs either above or below")
    side = f"{key}.{'below' if claim.above is None else 'above'}"
    if not isinstance(claim.bound, dict) and not (type(claim.bound) in (int, float) and abs(claim.bound) < 1e300):
        raise SettingError(side, f"found {shown(claim.bound)}, but it should be a number, or a table of varied keys")
    if (claim.at_least or 0) > seeds:
        raise SettingError(f"{key}.at_least", f"found {claim.at_least}, but there are only {seeds} seeds")
    # A cause of death, or what is said of a champion, has no column until it first happens.
    family = claim.metric.rpartition(".")[0]
    comes_later = family in metrics and (family == "best" or family.endswith(".deaths"))
    if claim.metric not in metrics and not comes_later:
        raise SettingError(f"{key}.metric", f"unknown metric {shown(claim.metric)}; {suggest(claim.metric, metrics)}")
    claim = _in_full(claim, combinations[0])
    for part, values in ((f"{key}.where", claim.where), (side, claim.bound)):
        for name in values if isinstance(values, dict) else ():
            if name not in combinations[0]:
                raise SettingError(part, f"'{name}' is not varied; {suggest(name, combinations[0])}")
    if not (pairs := _pairs(claim, combinations)):
        raise SettingError(f"{key}.where", f"no run has {label(claim.where)}")
    if isinstance(claim.bound, dict) and any(other is None for _, other in pairs):
        raise SettingError(side, f"there are no other runs with {label(claim.bound)} to compare with")


def judge(claim: Claim, combinations: Sequence[Document], values: Sequence[Sequence[float]]) -> Finding:
    """`values` has a row for each combination and a column for each seed. NaN counts against the claim."""
    claim, seeds, tallies = _in_full(claim, combinations[0]), len(values[0]), []
    for own, other in _pairs(claim, combinations):
        bounds = [claim.bound] * seeds if other is None else values[other]
        gaps = [value - bound for value, bound in zip(values[own], bounds, strict=True)]
        agreeing = sum(gap < 0 if claim.above is None else gap > 0 for gap in gaps)
        tallies.append((agreeing, sum(map(math.isnan, gaps))))
    wanted, (agreeing, missing) = claim.at_least or seeds, min(tallies)
    bound = f"its value with {label(claim.bound)}" if isinstance(claim.bound, dict) else f"{claim.bound:g}"
    test = f"{claim.metric} is {'below' if claim.above is None else 'above'} {bound}"
    test = f"With {label(claim.where)}, {test}" if claim.where else test
    test += f" in at least {wanted} of {seeds} seeds" + (f", in each of {len(tallies)} settings" * (len(tallies) > 1))
    return Finding(claim.says or test, test, agreeing >= wanted, agreeing, missing, seeds)


def _in_full(claim: Claim, varied: Collection[str]) -> Claim:
    tables = {name: table for name, table in claim if isinstance(table, dict)}
    return claim.model_copy(
        update={name: dict(dotted(table, lambda key, _: key in varied)) for name, table in tables.items()}
    )


def _pairs(claim: Claim, combinations: Sequence[Document]) -> list[tuple[int, int | None]]:
    """Each combination that the claim is about, and the one that it is compared with."""
    numbers = {tuple(map(identity, values.values())): number for number, values in enumerate(combinations)}
    pairs: list[tuple[int, int | None]] = []
    for number, values in enumerate(combinations):
        if all(identity(values[key]) == identity(value) for key, value in claim.where.items()):
            other = None
            if isinstance(claim.bound, dict):
                other = numbers.get(tuple(map(identity, (values | claim.bound).values())))
            pairs.append((number, other))
    return [pair for pair in pairs if pair[0] != pair[1]] or [(number, None) for number, _ in pairs]
