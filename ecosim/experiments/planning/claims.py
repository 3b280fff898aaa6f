"""The keys and defaults of an experiment's `[[claims]]`, and the errors for a bad claim before any run starts.

A claim is what the author of an experiment expects to find.
"""

from collections.abc import Collection, Sequence
from typing import Annotated, Any

from ecosim.common.errors import SettingError, suggest
from ecosim.common.settings import Document, Settings, dotted_items, setting, shown
from ecosim.common.wording import counted
from ecosim.experiments.planning.variation import describe_values, value_key


class Claim(Settings):
    """One `[[claims]]` table: a metric, what it must be above or below, and in how many seeds."""

    says: Annotated[str, setting("The claim in your own words, as the report shows it")] = ""
    metric: Annotated[str, setting("What is measured: a column of runs.parquet, or PREFAB.extinct")]
    where: Annotated[Document, setting("Test only the combinations that have these values of the varied keys")] = {}  # noqa: RUF012
    above: Annotated[Any, setting("The metric must exceed this number, or its value in the combination given here")] = (
        None
    )
    below: Annotated[Any, setting("Like above, but the metric must be smaller")] = None
    at_least: Annotated[
        int | None, setting("In how many seeds the claim must be true. The default is all of them.", min=1)
    ] = None

    @property
    def threshold(self) -> Any:
        """Whichever of `above` and `below` was given: a number, or a table of varied keys."""
        return self.below if self.above is None else self.above


def check_claim(claim: Claim, key: str, combinations: Sequence[Document], seeds: int, metrics: Collection[str]) -> None:
    """Raise a `SettingError` under `key` if no results could decide the claim. `metrics` are those that exist."""
    if (claim.above is None) == (claim.below is None):
        raise SettingError(key, "needs either above or below, and not both")
    threshold_key = f"{key}.{'below' if claim.above is None else 'above'}"
    if not isinstance(claim.threshold, dict) and not (
        type(claim.threshold) in (int, float) and abs(claim.threshold) < 1e300
    ):
        raise SettingError(
            threshold_key, f"found {shown(claim.threshold)}, but it should be a number, or a table of varied keys"
        )
    if (claim.at_least or 0) > seeds:
        raise SettingError(
            f"{key}.at_least", f"found {claim.at_least}, but the experiment has only {counted(seeds, 'seed')}"
        )
    if claim.metric not in metrics:
        problem = f"unknown metric {shown(claim.metric)}; {suggest_metric(claim.metric, metrics)}"
        raise SettingError(f"{key}.metric", problem)
    claim = with_dotted_keys(claim, combinations[0])
    for part, values in ((f"{key}.where", claim.where), (threshold_key, claim.threshold)):
        for name in values if isinstance(values, dict) else ():
            if name not in combinations[0]:
                raise SettingError(part, f"'{name}' is not varied; {suggest(name, combinations[0])}")
    if not (pairs := compared_pairs(claim, combinations)):
        raise SettingError(f"{key}.where", f"no run has {describe_values(claim.where)}")
    if isinstance(claim.threshold, dict) and any(other is None for _, other in pairs):
        raise SettingError(
            threshold_key, f"there are no other runs with {describe_values(claim.threshold)} to compare with"
        )


def suggest_metric(metric: str, known: Collection[str]) -> str:
    """A "did you mean" for an unknown metric.

    A cause of death is matched with the prefab's other causes by its first letters, so "starvation" finds "starved".
    """
    prefab, _, cause = metric.partition(".deaths.")
    causes = sorted({name for name in known if cause and name.startswith(f"{prefab}.deaths.")})
    if related := [name for name in causes if name.lower().startswith(f"{prefab}.deaths.{cause[:4]}".lower())]:
        return suggest(metric, related)
    if causes:
        return f"did you mean {' or '.join(map(repr, causes))}?"
    return suggest(metric, known)


def with_dotted_keys(claim: Claim, varied: Collection[str]) -> Claim:
    """The claim with its nested tables flattened, so that `{food = {count = 40}}` has the key "food.count"."""
    tables = {name: table for name, table in claim if isinstance(table, dict)}
    return claim.model_copy(
        update={name: dict(dotted_items(table, lambda key, _: key in varied)) for name, table in tables.items()}
    )


def compared_pairs(claim: Claim, combinations: Sequence[Document]) -> list[tuple[int, int | None]]:
    """The index of each combination that the claim is about, paired with that of the one it is compared with.

    The second index is None if the claim compares with a number, or if there is no such other combination.
    """
    index_by_values = {tuple(map(value_key, values.values())): index for index, values in enumerate(combinations)}
    pairs: list[tuple[int, int | None]] = []
    for index, values in enumerate(combinations):
        if all(value_key(values[key]) == value_key(value) for key, value in claim.where.items()):
            other = None
            if isinstance(claim.threshold, dict):
                other = index_by_values.get(tuple(map(value_key, (values | claim.threshold).values())))
            pairs.append((index, other))
    return [pair for pair in pairs if pair[0] != pair[1]] or [(index, None) for index, _ in pairs]
