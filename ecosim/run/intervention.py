"""The record of an intervention or a fork, and the sentences that describe it in a summary, with how many changes they
list.

A run's `parent` is a dict about the replay that it was resumed from. It has `file` and `tick`. A fork also has the keys
in `_DIFFERENCES`, and `earlier` lists the forks that led to that replay.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ecosim.common.settings import shown
from ecosim.common.wording import counted

MAX_LISTED_CHANGES = 10
# The ways in which a fork can differ from its parent.
_DIFFERENCES = {"changes", "mods", "left_behind"}


@dataclass(frozen=True)
class Intervention:
    """An intervention is a change to a running world: other settings, or entities added or removed.

    `what` describes it in a few words. `tick` and `state_hash` (the hash just after it) are filled in once it has been
    made. Replays store these fields by name.
    """

    what: str
    # The new values, by dotted key.
    settings: dict[str, Any] = field(default_factory=dict)
    # The prefab, x and y of each entity that was added, and the ids of those that were removed.
    added: tuple[tuple[str, float, float], ...] = ()
    removed: tuple[int, ...] = ()
    tick: int = 0
    state_hash: str = ""
    # Whether a mod asked for it. The mod asks again whenever the run is repeated.
    by_mod: bool = False
    # Whether one of the world's events made it. Those too happen whenever the run is repeated.
    by_event: bool = False
    # Whether it is only a step of an event's gradual change.
    is_step: bool = False
    # The saved organism that those who were added are copies of. If none were, it has joined a genetic algorithm.
    saved: dict[str, Any] | None = None


def external_interventions(interventions: Sequence[Intervention]) -> list[Intervention]:
    """The interventions that no mod or event made, which running the world again would not repeat."""
    return [each for each in interventions if not (each.by_mod or each.by_event)]


def interventions_to_mark(interventions: Sequence[Intervention]) -> list[tuple[int, str]]:
    """The tick and the description of each intervention but the events, which the scene info has."""
    return [(each.tick, each.what) for each in interventions if not each.by_event]


def summarise_interventions(interventions: Sequence[Intervention]) -> dict[str, Any]:
    """The field `interventions` of a run's summary, if there were any. A gradual change is listed once."""
    listed = [
        {"tick": each.tick, "what": each.what} | ({"event": True} if each.by_event else {})
        for each in interventions
        if not each.is_step
    ]
    return {"interventions": listed} if listed else {}


def summarise_parent(parent: Mapping[str, Any] | None) -> dict[str, Any]:
    """The field `parent` of a fork's summary. A run that was resumed unchanged is the same run, so it has none."""
    return {"parent": parent} if parent and parent.keys() & {*_DIFFERENCES, "earlier"} else {}


def earlier_forks(parent: Mapping[str, Any] | None) -> list[dict[str, Any]]:
    """The forks that led to a run with this parent, the latest first."""
    own = {key: value for key, value in (parent or {}).items() if key != "earlier"}
    return [*([own] if own.keys() & _DIFFERENCES else []), *(parent or {}).get("earlier", ())]


def describe_parent(parent: Mapping[str, Any]) -> str:
    """Sentences that say which replays a run was forked from, and with what changes."""
    return " ".join(
        [_describe_fork("It", parent), *(_describe_fork("Before that, it", each) for each in parent.get("earlier", ()))]
    )


def _describe_fork(subject: str, parent: Mapping[str, Any]) -> str:
    changes = [f"{key} = {shown(value)}" for key, value in parent.get("changes", {}).items()]
    changes += [f"the mod {name}" for name in parent.get("mods", ())]
    text = f"{subject} went on from tick {parent['tick']:,} of {parent['file']}"
    text += f", with {', '.join(changes)}." if changes else "."
    if dropped := parent.get("left_behind"):
        text += f" It left behind {counted(len(dropped), 'later change')}: {list_changes(dropped)}."
    return text


def list_changes(changes: Sequence[Mapping[str, Any]]) -> str:
    """A phrase that lists interventions. Each is a dict with `tick` and `what`, as in a summary."""
    listed = "; ".join(f"{each['what']} at tick {each['tick']:,}" for each in changes[:MAX_LISTED_CHANGES])
    return f"{listed}; and {len(changes) - MAX_LISTED_CHANGES:,} more" if len(changes) > MAX_LISTED_CHANGES else listed
