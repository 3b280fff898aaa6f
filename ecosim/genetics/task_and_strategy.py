"""The base classes for the two halves of a generational world: a `Task` tries genomes, and a `Strategy` breeds them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ecosim import NEVER, Alarm, InputError, SettingError, Struct, System, shared
from ecosim.genetics.episode import Episode
from ecosim.genetics.genomes import GenomeBatch, GenomeSpec
from ecosim.kernels import Array


@dataclass(frozen=True)
class BehaviourSpace:
    """A behaviour space names a few numbers that say *what* a genome did, where its fitness says how well.

    For a robot they are the x and y at which it ended: `BehaviourSpace(("x", "y"), (0, 0), (300, 140))`. Novelty search
    and MAP-Elites look for genomes that differ in them.
    """

    names: tuple[str, ...]
    """The name of each number."""
    low: tuple[float, ...]
    """The minimum of each. A behaviour below it counts as the minimum."""
    high: tuple[float, ...]
    """The maximum of each. A behaviour above it counts as the maximum."""

    def __post_init__(self) -> None:
        if not 0 < len(self.names) == len(self.low) == len(self.high):
            raise ValueError("a BehaviourSpace needs at least one name, and a low and a high for each")
        if not all(-math.inf < low < high < math.inf for low, high in zip(self.low, self.high, strict=True)):
            raise ValueError("a BehaviourSpace needs a finite low < high for each name")

    def shares(self, behaviours: Array) -> Array:
        """Scale rows of behaviour so that `low` is 0 and `high` is 1, and hold them within that. NaN becomes 0."""
        return np.fmin(np.fmax((behaviours - self.low) / np.subtract(self.high, self.low), 0.0), 1.0)


@dataclass(frozen=True)
class Results:
    """The results of a generation are what a strategy's `tell` is given. Each array has a row for each genome."""

    brood: GenomeBatch
    """The genomes that were tried."""
    fitness: Array
    """Each genome's fitness. Higher is better, and a genome that was lost has minus infinity."""
    measures: Mapping[str, Array]
    """What the task measured, by name. A task with a goal includes `reached` and `steps`."""
    trails: Array | None = None
    """If the task kept trails, `trails[i, t]` is the x and y of genome `i` after `t` steps.

    The next generation overwrites this array, so copy whatever you keep of it.
    """
    ids: Array = field(default_factory=lambda: np.empty(0, np.int64))
    """The id of each genome's organism, or 0 for each if the task has no `Population`."""

    def lengths(self, spec: GenomeSpec) -> Array:
        """Each genome's length, including any genes that it grew: one for each step, and the one that killed it."""
        if not spec.grows:
            return self.brood.lengths
        return np.maximum(self.brood.lengths, np.minimum(self.measures["steps"] + 1, spec.longest))


Fitness = Callable[[Mapping[str, Array]], Array]
"""A fitness function takes a task's measures by name, and returns one number for each genome. Higher is better."""


class Task(System):
    """A task is the problem on which genomes are tried, such as walking a maze.

    A subclass sets `kind` and `fitness`, and defines `begin` and `outcome`. Its `process` moves the generation on by a
    tick, and sets `over` when the generation has ended. The plugin adds the task with `app.add_system(task,
    phase="move")` and offers it with `app.offer("task", name, task)`. `ecosim/plugins/generational/vectors.py` is the
    shortest example.
    """

    leaps = True
    transient: ClassVar[tuple[str, ...]] = ("kind", "behaviour")

    kind: GenomeSpec
    """The genome spec, which says what this task's genes are."""
    fitness: str
    """The name of the fitness function that is used unless `evolve.fitness` names another."""
    has_goal: ClassVar[bool] = False
    """Whether a genome can reach a goal. If so, the measures must include `reached` and `steps`."""
    behaviour: BehaviourSpace | None = None
    """If it is set, the measures must include `behaviour`, with a row for each genome and a column for each name."""
    is_noisy: bool = False
    """Whether each generation meets other conditions, such as fresh courses, so its scores hold for it alone."""
    over = False
    """Whether the current generation has ended, and is ready to be scored."""
    keeps_trails = False
    """Whether `outcome` should return trails. A strategy that learns from where its genomes went sets this."""

    @cached_property
    def next_check(self) -> Alarm:
        """The first tick in which `over` can be true. Until then, compiled ticks need not return to Python to look."""
        return Alarm()

    def begin(self, genomes: GenomeBatch, elites: int) -> None:
        """Start a generation: replace the last one's entities with those of these genomes, and set `over` to False.

        The first `elites` genomes are unchanged parents.
        """
        raise NotImplementedError

    def outcome(self) -> tuple[GenomeBatch, dict[str, Array], Array | None]:
        """Return the generation's genomes, a dict of measures, and the trails or None.

        Each measure is an array with a row for each genome. If there is a measure `lost`, a genome for which it is true
        gets the worst fitness.
        """
        raise NotImplementedError

    def latest(self) -> GenomeBatch:
        """The genomes that `begin` was last given, whether or not their generation has ended."""
        return self.outcome()[0]

    def describe(self, results: Results, index: int) -> dict[str, Any]:
        """What the summary says about a new champion, the genome at `index`, besides its fitness.

        The values are JSON values or arrays.
        """
        return {}

    def setup(self) -> str:
        """A text that changes whenever the task does, as when a wall is moved. Earlier scores are then discarded."""
        return ""

    def forget(self) -> None:
        """Called when the task has changed. Drop anything that is kept about earlier champions."""

    def written(self, genes: Array) -> list[Any]:
        """Convert a genome to the list that stands for it in a world file's `evolve.founders`."""
        return list(genes.tolist())

    def read(self, written: list[Any]) -> Array:
        """Convert a list from `evolve.founders` to a genome. If it is not one, raise ValueError with the reason."""
        if not all(type(gene) in (int, float) for gene in written):
            raise ValueError("it should be a list of numbers")
        if problem := self.kind.problem(genes := np.array(written, float)):
            raise ValueError(problem)
        return genes.astype(self.kind.dtype)

    def episode(self, random: np.random.Generator) -> Episode:
        """Begin the trial of one body that is steered from outside. `random` draws its course or its ground."""
        raise InputError("this world's task has no body that can be steered from outside")


def behaviour_space_of(task: Task, strategy: str) -> BehaviourSpace:
    """The task's behaviour space. If it has none, raise the error that says that this strategy needs one."""
    if task.behaviour is None:
        problem = f"'{strategy}' needs a task that measures behaviour, as dots, maze, robots and creatures do"
        raise SettingError("evolve.strategy", problem)
    return task.behaviour


class CompiledTask(Task, Struct):
    """A compiled task is a task whose ticks are system functions, so that they do not return to Python.

    Bind the task to those functions, which can then use its `shared` fields and call its methods. The last of them
    calls `end_tick`.
    """

    over: bool = shared(False)
    next_check: Alarm = shared(Alarm)

    def __init__(self, spec: GenomeSpec) -> None:
        self.kind, self.next_check = spec, Alarm()

    def end_tick(self, is_over: bool) -> None:
        """Say whether the generation has ended. Call it in every tick, from the task's last system function."""
        self.over = is_over
        self.next_check.tick = 0 if is_over else NEVER


class Strategy(System):
    """A strategy is a genetic algorithm: it breeds each generation from the results of earlier ones.

    A subclass defines `ask` and `tell`. A mod offers it with `app.offer("strategy", name, TheClass)`, and a world
    chooses it with `evolve.strategy`. It is a `System` so that replays save its attributes, so keep its state in
    numbers, lists, tuples, dicts and NumPy arrays.
    """

    leaps = True
    task: Task
    """The task that it breeds for. `self.task.kind` is the genome spec."""
    carried = 0
    """How many genomes at the start of the batch that `ask` last returned are elites: unchanged parents."""
    recommended: int | None = None
    """The index of the genome that it expects to be the best of those that `ask` last returned, if it can tell.

    On a noisy task that genome is the champion, since the highest score is largely luck.
    """
    parent_ids: Array | None = None
    """For each genome that `ask` last returned, a row with the `Results.ids` of its first and its second parent.

    0 stands for no parent. If a strategy leaves this None, its genomes have no pedigree and inherit no named genes.
    """
    kept_ids: Array | None = None
    """The ids of the organisms before the latest generation that it may still name as parents, if there are any."""

    def join(self, task: Task) -> None:
        """Called once when the world loads. Raise `SettingError` if the strategy cannot breed this task's genomes."""
        self.task = task

    def ask(self, count: int, random: np.random.Generator) -> GenomeBatch:
        """Return the next generation, of `count` genomes.

        The first call comes before any `tell`. It usually returns `self.task.kind.founders(count, random)`.
        """
        raise NotImplementedError

    def tell(self, results: Results) -> None:
        """Take in the results of the generation that has just ended."""
        raise NotImplementedError

    def forget(self) -> None:
        """Called when the task has changed, so that the scores of earlier generations no longer hold."""
