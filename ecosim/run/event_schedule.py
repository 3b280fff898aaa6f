"""When a world's events are due, how far its gradual changes have come, and the warning about events after the end."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ecosim.common.wording import counted
from ecosim.ecs.world import World
from ecosim.files.events import Event
from ecosim.protocols.scene import TimeUnit
from ecosim.run.limits import Limit

GENERATIONS = "generations"  # the name of the counter


def times_of(world: World) -> dict[TimeUnit, int]:
    return {"tick": world.tick, "generation": world.counters.value(GENERATIONS)}


@dataclass
class GradualChange:
    """One setting on its way from `start` to `target`, which are numbers or lists of numbers.

    It began at the time `began`, and makes `steps` steps in the time `over`. `value` is what it has last set.
    """

    start: Any
    target: Any
    value: Any
    unit: TimeUnit
    began: int
    over: int
    steps: int

    def __post_init__(self) -> None:
        # A keyframe holds these, and may have been forged.
        if min(self.over, self.steps) < 1 or not can_glide(self.start, self.target):
            raise ValueError("a gradual change needs steps, and numbers to go between")

    def first_time_from(self, time: int) -> int:
        """The time of its next step, at or after this one."""
        step = max(time - 1 - self.began, 0) * self.steps // self.over + 1
        return self.began - (-step * self.over // self.steps)

    def value_at(self, time: int) -> Any:
        return _between(self.start, self.target, (time - self.began) / self.over)


def can_glide(start: object, target: object) -> bool:
    """Whether there are values between these two."""
    if isinstance(start, list) and isinstance(target, list):
        return len(start) == len(target) and all(map(can_glide, start, target))
    return type(start) in (int, float) and type(target) in (int, float)


def _between(start: Any, target: Any, fraction: float) -> Any:
    if fraction >= 1:
        return target
    if isinstance(start, list):
        return [_between(*ends, fraction) for ends in zip(start, target, strict=True)]
    value = start + (target - start) * fraction
    return round(value) if type(start) is type(target) is int else value


@dataclass
class EventProgress:
    """This is all that a run remembers of its events. Keyframes store these fields by name."""

    # The last tick and the last generation after which something has happened.
    done: dict[TimeUnit, int] = field(default_factory=dict)
    # By dotted key.
    gradual: dict[str, GradualChange] = field(default_factory=dict)

    def earliest(self, world: World, unit: TimeUnit) -> int:
        """The first tick or generation after which an event can still happen."""
        return max(times_of(world)[unit], self.done.get(unit, -1) + 1)

    def is_due(self, world: World, each: Event | GradualChange) -> bool:
        return each.first_time_from(self.earliest(world, each.unit)) == times_of(world)[each.unit]

    def until_next(self, world: World, events: Sequence[Event], limit: Limit) -> Limit:
        """The limit, brought forward to the time at which something is next due."""
        first = _ends_of(limit)
        pending: list[Event | GradualChange] = [*events, *self.gradual.values()]
        for each in pending:
            if (time := each.first_time_from(self.earliest(world, each.unit))) is not None:
                first[each.unit] = min(first[each.unit], time)
        generations = {GENERATIONS: int(first["generation"])} if first["generation"] < math.inf else {}
        return Limit(first["tick"], {**limit.counts, **generations})


def _ends_of(limit: Limit) -> dict[TimeUnit, float]:
    return {"tick": limit.ticks, "generation": limit.counts.get(GENERATIONS, math.inf)}


def late_events(events: Iterable[Event], limit: Limit) -> dict[int, Event]:
    """The events that come after the limit, by number."""
    return {
        number: event
        for number, event in enumerate(events)
        if event.enabled and event.time > _ends_of(limit)[event.unit]
    }


def warnings_of_late_events(events: Iterable[Event], limit: Limit) -> list[str]:
    if not (late := late_events(events, limit)):
        return []
    number, first = min(late.items(), key=lambda each: each[1].time)
    others = f", and before {counted(len(late) - 1, 'later event')}" * (len(late) > 1)
    return [f"events[{number}].{first.unit}: the run ends after {limit}, before this event at {first.time:,}{others}."]
