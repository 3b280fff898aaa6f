"""When a run stops: its limit in ticks, generations or evaluations, and the default length of a run that sets none."""

import math
from dataclasses import dataclass

from ecosim.common.errors import InputError
from ecosim.common.wording import counted
from ecosim.ecs.world import World
from ecosim.files.world_settings import LIMIT_KEYS, WorldSettings

DEFAULT_TICKS = 1_000


@dataclass(frozen=True)
class Limit:
    """A limit holds three counts from the start of the run, and is reached as soon as any one of them is.

    An evaluation is the trial of one genome, in a world that runs in generations.
    """

    ticks: float = math.inf
    generations: float = math.inf
    evaluations: float = math.inf

    @classmethod
    def after(cls, world: World, ticks: int | None, generations: int | None, evaluations: int | None) -> "Limit":
        """The limit that is that many ticks, generations or evaluations beyond what the world has run."""
        given = {"ticks": ticks, "generations": generations, "evaluations": evaluations}
        done = {"ticks": world.tick, "generations": world.generations, "evaluations": world.evaluations}
        for name, count in given.items():
            if count is not None and not (count >= 0 and count % 1 == 0):
                raise InputError(f"{name}: found {count}, but it should be a whole number, at least 0")
            if count is not None and name != "ticks" and not world.generation_size:
                raise InputError(f"{name}: this world does not run in generations, so limit its ticks instead")
        return cls(**{name: done[name] + count for name, count in given.items() if count is not None})

    def is_reached(self, world: World) -> bool:
        """It also counts as reached if the next generation would exceed the number of evaluations."""
        return (
            world.tick >= self.ticks
            or world.generations >= self.generations
            or world.evaluations + world.generation_size > self.evaluations
        )

    def fraction_done(self, world: World) -> float:
        """How far the world has come towards this limit, from 0 to 1."""
        done = (world.tick, self.ticks), (world.generations, self.generations), (world.evaluations, self.evaluations)
        return max(count / max(limit, 1) for count, limit in done)

    def __str__(self) -> str:
        limits = {name: count for name, count in vars(self).items() if count != math.inf}
        return " or ".join(counted(count, name.removesuffix("s")) for name, count in limits.items())


def limit_of(settings: WorldSettings) -> Limit:
    """The limit that a world's file gives, or else `DEFAULT_TICKS`."""
    limits = {key: count for key in LIMIT_KEYS if (count := getattr(settings, key)) is not None}
    return Limit(**limits or {"ticks": DEFAULT_TICKS})
