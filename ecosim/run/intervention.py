"""Something that was done to a run from outside, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any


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


def summarise_interventions(made: Sequence[Intervention]) -> dict[str, Any]:
    """Their part of a run's summary."""
    return {"interventions": [{"tick": each.tick, "what": each.what} for each in made]} if made else {}
