"""The "novelty" strategy, after Lehman and Stanley (2011): how novelty is measured, and what its archive keeps."""

import math
from dataclasses import replace
from typing import Annotated

import numpy as np

import ecosim
from ecosim import setting
from ecosim.genetics.genomes import GenomeBatch
from ecosim.genetics.task_and_strategy import Results, Strategy, Task, behaviour_space_of
from ecosim.kernels import Array, kernel


class NoveltySettings(ecosim.Settings):
    """These are the settings of `[evolve.novelty]`."""

    neighbours: Annotated[
        int, setting("A genome's novelty is its mean distance from this many nearest behaviours", min=1, max=200)
    ] = 15
    archive_chance: Annotated[
        float, setting("Probability that a genome's behaviour is added to the archive", min=0, max=1)
    ] = 0.05
    archive_size: Annotated[
        int, setting("Most behaviours in the archive. Beyond that the oldest are dropped", min=0, max=100_000)
    ] = 2_000


@kernel
def novelties(behaviours: Array, count: int, neighbours: int) -> Array:
    """The mean distance from each of the first `count` behaviours to its nearest others. Each behaviour is a column."""
    axes, total = behaviours.shape
    found, squares, nearest = np.zeros(count), np.empty(total), np.empty(min(neighbours, max(total - 1, 0)))
    for own in range(count if len(nearest) else 0):
        squares[:] = 0.0
        for axis in range(axes):
            values, value = behaviours[axis], behaviours[axis, own]
            for other in range(total):
                squares[other] += (values[other] - value) * (values[other] - value)
        squares[own] = nearest[:] = furthest = np.inf
        for square in squares:
            if square < furthest:
                place = len(nearest) - 1
                while place and nearest[place - 1] > square:
                    nearest[place] = nearest[place - 1]
                    place -= 1
                nearest[place] = square
                furthest = nearest[-1]
        for square in nearest:
            found[own] += math.sqrt(square) / len(nearest)
    return found


class NoveltySearch(Strategy):
    """This strategy rewards behaviour that is new, and ignores fitness. It is `evolve.strategy = "novelty"`.

    A genome's *novelty* is its mean distance from the nearest behaviours among its own generation and an archive of
    earlier ones. The `breeder` is another strategy, which is told the novelties in place of the fitnesses. Add it to
    the world as a system, so that replays save it.
    """

    transient = ("settings", "parent_ids", "kept_ids")

    def __init__(self, settings: NoveltySettings, breeder: Strategy) -> None:
        self.settings, self.breeder = settings, breeder
        self.forget()

    def join(self, task: Task) -> None:
        """Accept a task that measures behaviour."""
        behaviour_space_of(task, "novelty")
        self.task = task
        self.breeder.join(task)

    def forget(self) -> None:
        """Empty the archive."""
        # The archive has a row for each behaviour, oldest first, scaled by `BehaviourSpace.shares`.
        self.archive, self.mean_novelty = np.empty((0, 0)), math.nan
        self.breeder.forget()

    def resumed(self) -> None:
        """Check the archive that a replay has restored."""
        if self.archive.ndim != 2 or not ((self.archive >= 0) & (self.archive <= 1)).all():
            raise ValueError("the archive does not hold behaviours")

    def tell(self, results: Results) -> None:
        """Measure each genome's novelty, and add a random few to the archive. A genome that was lost takes no part."""
        is_present = ~results.measures["lost"] if "lost" in results.measures else np.ones(len(results.fitness), bool)
        own = behaviour_space_of(self.task, "novelty").shares(results.measures["behaviour"][is_present])
        archive = self.archive if self.archive.shape[1] == own.shape[1] else own[:0]
        found = novelties(np.concatenate([own, archive]).T.copy(), len(own), self.settings.neighbours)
        novelty = np.full(len(is_present), -np.inf)
        novelty[is_present], self.mean_novelty = found, float(found.mean()) if len(found) else math.nan
        archive = np.concatenate([archive, own[self.random.random(len(own)) < self.settings.archive_chance]])
        self.archive = archive[max(len(archive) - self.settings.archive_size, 0) :]
        self.breeder.tell(replace(results, fitness=novelty))

    def ask(self, count: int, random: np.random.Generator) -> GenomeBatch:
        """Let the breeder make the next generation."""
        genomes, breeder = self.breeder.ask(count, random), self.breeder
        self.carried, self.parent_ids, self.kept_ids = breeder.carried, breeder.parent_ids, breeder.kept_ids
        return genomes
