"""Something that was done to a run from outside, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ecosim.common.settings import shown
from ecosim.common.wording import counted

MOST_LISTED = 10
# The ways in which a fork can differ from its parent.
_DIFFERENCES = {"changes", "mods", "left_behind"}


@dataclass(frozen=True)
class Intervention:
    """`what` is a few words for people. Once it is made, it has its `tick` and the `state_hash` that it left."""

    what: str
    # By dotted key.
    settings: dict[str, Any] = field(default_factory=dict)
    # A prefab, x and y for each.
    added: tuple[tuple[str, float, float], ...] = ()
    removed: tuple[int, ...] = ()
    tick: int = 0
    state_hash: str = ""
    # Whether a mod asked for it. The mod asks again whenever the run is repeated.
    by_mod: bool = False


def external_interventions(made: Sequence[Intervention]) -> list[Intervention]:
    """Those that the world and its mods would not make again."""
    return [each for each in made if not each.by_mod]


def summarise_interventions(made: Sequence[Intervention]) -> dict[str, Any]:
    """Their part of a run's summary."""
    return {"interventions": [{"tick": each.tick, "what": each.what} for each in made]} if made else {}


def summarise_parent(parent: Mapping[str, Any] | None) -> dict[str, Any]:
    """A run that was resumed with no change is the same run as its parent, and so has the same summary."""
    return {"parent": parent} if parent and parent.keys() & {*_DIFFERENCES, "earlier"} else {}


def earlier_forks(parent: Mapping[str, Any] | None) -> list[dict[str, Any]]:
    """The forks that led to a run with this parent, the latest first."""
    own = {key: value for key, value in (parent or {}).items() if key != "earlier"}
    return [*([own] if own.keys() & _DIFFERENCES else []), *(parent or {}).get("earlier", ())]


def describe_parent(parent: Mapping[str, Any]) -> str:
    return " ".join(
        [_describe_fork("It", parent), *(_describe_fork("Before that, it", each) for each in parent.get("earlier", ()))]
    )


def _describe_fork(subject: str, parent: Mapping[str, Any]) -> str:
    changes = [f"{key} = {shown(value)}" for key, value in parent.get("changes", {}).items()]
    changes += [f"the mod {name}" for name in parent.get("mods", ())]
    text = f"{subject} went on from tick {parent['tick']:,} of {parent['file']}"
    text += f", with {', '.join(changes)}." if changes else "."
    if left := parent.get("left_behind"):
        text += f" It left behind {counted(len(left), 'later change')}: {list_changes(left)}."
    return text


def list_changes(changes: Sequence[Mapping[str, Any]]) -> str:
    """Each has a `tick` and a `what`, as in a summary."""
    listed = "; ".join(f"{each['what']} at tick {each['tick']:,}" for each in changes[:MOST_LISTED])
    return f"{listed}; and {len(changes) - MOST_LISTED:,} more" if len(changes) > MOST_LISTED else listed
