"""The two sides of a generational world: a task tries genomes, and a strategy breeds them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ecosim import NEVER, Alarm, Struct, System, shared
from ecosim.genetics.genomes import GenomeBatch, GenomeSpec
from ecosim.kernels import Array


@dataclass(frozen=True)
class Results:
    """How a generation did. Each array has a row for each genome.

    `measures` is what the task saw, by name, and what a fitness function is given. Tasks with a goal have
    `reached` and `steps` among them. `trails[i, t]` is where genome i stood after t steps, if trails were kept.
    """

    brood: GenomeBatch
    fitness: Array
    measures: Mapping[str, Array]
    trails: Array | None = None

    def lengths(self, kind: GenomeSpec) -> Array:
        """Each genome's length, with the genes that it grew: one for each step, and the one that it died of."""
        if not kind.grows:
            return self.brood.lengths
        return np.maximum(self.brood.lengths, np.minimum(self.measures["steps"] + 1, kind.longest))


Fitness = Callable[[Mapping[str, Array]], Array]


class Task(System):
    """What genomes are tried on. Its `process` moves the generation on, and sets `over` when it has ended."""

    leaps = True
    transient: ClassVar[tuple[str, ...]] = ("kind",)

    kind: GenomeSpec
    # The fitness function that is used unless the world names another.
    fitness: ClassVar[str]
    has_goal: ClassVar[bool] = False
    over = False
    # A strategy that learns from where its genomes went sets this.
    keeps_trails = False

    @cached_property
    def next_check(self) -> Alarm:
        """Breeding and scoring do not look at `over` before this tick, which saves them a return to Python."""
        return Alarm()

    def begin(self, brood: GenomeBatch, elites: int) -> None:
        """Replace the last generation's entities with these genomes'. The first `elites` are unchanged parents."""
        raise NotImplementedError

    def outcome(self) -> tuple[GenomeBatch, dict[str, Array], Array | None]:
        """The ended generation's genomes, measures and trails. A genome with `lost` among them true scores worst."""
        raise NotImplementedError

    def latest(self) -> GenomeBatch:
        """The genomes that it last began, whether or not they have ended."""
        return self.outcome()[0]

    def describe(self, results: Results, index: int) -> dict[str, Any]:
        """What the summary tells about a champion, besides its fitness: JSON values and arrays."""
        return {}

    def setup(self) -> str:
        """Anything that changes when the task does, as when a wall is moved, so that old scores no longer hold."""
        return ""

    def forget(self) -> None:
        """The task has changed, so drop what it shows of its champions."""

    def written(self, genes: Array) -> list[Any]:
        """A genome as a world file gives it."""
        return list(genes.tolist())

    def read(self, written: list[Any]) -> Array:
        """The genome that `written` gave. It raises ValueError, saying why, if that is none."""
        if not all(type(gene) in (int, float) for gene in written):
            raise ValueError("it should be a list of numbers")
        if problem := self.kind.problem(genes := np.array(written, float)):
            raise ValueError(problem)
        return genes.astype(self.kind.dtype)


class CompiledTask(Task, Struct):
    """A task whose ticks are system functions. They are bound to it, and use its `shared` fields and its methods."""

    over: bool = shared(False)
    next_check: Alarm = shared(Alarm)

    def __init__(self, kind: GenomeSpec) -> None:
        self.kind, self.next_check = kind, Alarm()

    def end_tick(self, is_over: bool) -> None:
        self.over = is_over
        self.next_check.tick = 0 if is_over else NEVER


class Strategy(System):
    """A genetic algorithm. It is a system only so that its attributes are saved in replays."""

    leaps = True
    task: Task
    # How many of the genomes that `ask` last gave, from the first, are unchanged parents.
    carried = 0

    def join(self, task: Task) -> None:
        """Called at load. It raises SettingError if it cannot breed that task's kind of genome."""
        self.task = task

    def ask(self, count: int, random: np.random.Generator) -> GenomeBatch:
        raise NotImplementedError

    def tell(self, results: Results) -> None:
        raise NotImplementedError

    def forget(self) -> None:
        """The task has changed, so what earlier generations scored no longer holds."""
