"""When a run stops: its limit in ticks or in a plugin's counter, and the default length of a run that sets none."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from ecosim.common.errors import InputError, SettingError
from ecosim.common.wording import counted
from ecosim.ecs.clock import NEVER
from ecosim.ecs.world import World
from ecosim.files.world_settings import LIMIT_KEYS, WorldSettings

DEFAULT_TICKS = 1_000


@dataclass(frozen=True)
class Limit:
    """A limit holds counts from the start of the run, and is reached as soon as any one of them is.

    `counts` has those besides the ticks, by the name of their counter, such as "generations".
    """

    ticks: float = math.inf
    counts: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, given: Mapping[str, int]) -> "Limit":
        """The limit with these counts, of which one may be "ticks"."""
        return cls(given.get("ticks", math.inf), {name: count for name, count in given.items() if name != "ticks"})

    @classmethod
    def after(cls, world: World, given: Mapping[str, int | None]) -> "Limit":
        """The limit that lies these counts beyond what the world has run. A count of None sets no limit."""
        counts = {}
        for name, count in given.items():
            if count is not None:
                if not (count >= 0 and count % 1 == 0):
                    raise InputError(f"{name}: found {count}, but it should be a whole number, at least 0")
                counts[name] = count + (world.tick if name == "ticks" else world.counters.value(name))
        (limit := cls.of(counts)).check(world)
        return limit

    def check(self, world: World) -> None:
        """Refuse a count that this world does not keep."""
        for name in self.counts:
            if name not in world.counters:
                raise SettingError(name, f"this world does not count {name}, so limit its ticks instead")

    def is_reached(self, world: World) -> bool:
        """It also counts as reached if a counter's next step would take it past the limit."""
        for name, count in self.counts.items():
            if (counter := world.counters.get(name)) and counter.value + counter.step > count:
                return True
        return world.tick >= self.ticks

    def set_pauses(self, world: World) -> None:
        """Have compiled ticks return to Python when a counter reaches this limit, or when a row of metrics is due."""
        for name, counter in world.counters.items():
            last = int(min(self.counts.get(name, NEVER), NEVER))
            counter.pause_at = 0 if counter is world.counters.time_axis else last - counter.step + 1

    def fraction_done(self, world: World) -> float:
        """How far the world has come towards this limit, from 0 to 1."""
        done = [(world.tick, self.ticks), *((world.counters.value(name), count) for name, count in self.counts.items())]
        return max(count / max(limit, 1) for count, limit in done)

    def __str__(self) -> str:
        limits = {name: count for name, count in {"ticks": self.ticks, **self.counts}.items() if count != math.inf}
        return " or ".join(counted(int(count), name.removesuffix("s")) for name, count in limits.items())


def limit_of(settings: WorldSettings) -> Limit:
    """The limit that a world's file gives, or else `DEFAULT_TICKS`."""
    limits = {key: count for key in LIMIT_KEYS if (count := getattr(settings, key)) is not None}
    return Limit.of(limits or {"ticks": DEFAULT_TICKS})
