"""The ticks at which a world's events happen, for the timeline, the charts and the captions; and how many are shown."""

from typing import NamedTuple

import numpy as np

from ecosim.protocols.scene import EventMark, SceneSource

_MAX_OCCURRENCES = 1000


class Occurrence(NamedTuple):
    """An occurrence is one time that an event happens: after `tick`, and if it is gradual, until `last_tick`."""

    tick: int
    last_tick: int
    event: EventMark

    @property
    def lines(self) -> list[str]:
        """What a tool tip says of it."""
        return [line for line in dict.fromkeys((self.event.what, self.event.caption)) if line]


def occurrences(source: SceneSource, first: int, last: int) -> list[Occurrence]:
    """Those from the tick `first` to `last`, in order. The tick of a generation is known only once it has ended."""
    events, found = source.scene_info.events, []
    most = max(_MAX_OCCURRENCES // max(len(events), 1), 1)
    metrics = source.metrics() if any(event.unit != "tick" for event in events) else {}
    ticks, generations = (np.append(0, metrics.get(name, ())) for name in ("tick", "generation"))
    for event in events:
        if event.unit == "tick":
            found += [Occurrence(tick, tick + event.over, event) for tick in event.times_within(first, last, most)]
        elif len(ticks) == len(generations) and np.isfinite(ticks + generations).all():
            for generation in event.times_within(0, generations[-1], most):
                tick, last_tick = np.interp((generation, generation + event.over), generations, ticks)
                found += [Occurrence(round(tick), round(last_tick), event)] * bool(first <= round(tick) <= last)
    return sorted(found, key=lambda each: each.tick)
