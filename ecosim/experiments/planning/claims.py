"""Claims about an experiment's results. A claim is data: a column, a comparison and a number of seeds."""

from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Any

from ecosim.common.errors import SettingError, suggest
from ecosim.common.settings import Document, Settings, setting, shown
from ecosim.common.wording import counted
from ecosim.experiments.planning.variation import dotted_items, identity


class Claim(Settings):
    says: Annotated[str, setting("The claim in your own words")] = ""
    metric: Annotated[str, setting("A column of runs.parquet, or PREFAB.extinct")]
    where: Annotated[Document, setting("Values of varied keys; it must hold in every setting that has them")] = {}  # noqa: RUF012
    above: Annotated[Any, setting("A number, or other values of varied keys to compare with, seed by seed")] = None
    below: Annotated[Any, setting("The same, the other way round")] = None
    at_least: Annotated[int | None, setting("How many seeds must bear it out; unset, all of them", min=1)] = None

    @property
    def bound(self) -> Any:
        return self.below if self.above is None else self.above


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
        raise SettingError(f"{key}.at_least", f"found {claim.at_least}, but it has only {counted(seeds, 'seed')}")
    if claim.metric not in metrics:
        problem = f"unknown metric {shown(claim.metric)}; {suggest_metric(claim.metric, metrics)}"
        raise SettingError(f"{key}.metric", problem)
    claim = in_full(claim, combinations[0])
    for part, values in ((f"{key}.where", claim.where), (side, claim.bound)):
        for name in values if isinstance(values, dict) else ():
            if name not in combinations[0]:
                raise SettingError(part, f"'{name}' is not varied; {suggest(name, combinations[0])}")
    if not (pairs := pairs_of(claim, combinations)):
        raise SettingError(f"{key}.where", f"no run has {label(claim.where)}")
    if isinstance(claim.bound, dict) and any(other is None for _, other in pairs):
        raise SettingError(side, f"there are no other runs with {label(claim.bound)} to compare with")


def suggest_metric(metric: str, known: Collection[str]) -> str:
    """A cause of death is matched with the prefab's other causes, by its stem: "starvation" with "starved"."""
    prefab, _, cause = metric.partition(".deaths.")
    causes = sorted({name for name in known if cause and name.startswith(f"{prefab}.deaths.")})
    if related := [name for name in causes if name.lower().startswith(f"{prefab}.deaths.{cause[:4]}".lower())]:
        return suggest(metric, related)
    if causes:
        return f"did you mean {' or '.join(map(repr, causes))}?"
    return suggest(metric, known)


def in_full(claim: Claim, varied: Collection[str]) -> Claim:
    """The claim with each key in its tables written out, as "food.count"."""
    tables = {name: table for name, table in claim if isinstance(table, dict)}
    return claim.model_copy(
        update={name: dict(dotted_items(table, lambda key, _: key in varied)) for name, table in tables.items()}
    )


def pairs_of(claim: Claim, combinations: Sequence[Document]) -> list[tuple[int, int | None]]:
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
