"""The "cma" strategy: CMA-ES with a diagonal covariance matrix, for genomes that are a fixed number of real numbers.

Each generation is drawn from a normal distribution. Its mean then moves towards the fitter half, and each gene's
standard deviation grows or shrinks according to the steps that succeeded. The rates of learning are the usual ones of
CMA-ES, and that of the covariance is raised by (genes + 2) / 3, as is usual when only the diagonal is learnt.
"""

import math
from functools import lru_cache
from typing import Annotated, NamedTuple

import numpy as np

from ecosim import SettingError, Settings, setting
from ecosim.genetics import selection
from ecosim.genetics.genomes import GenomeBatch, GenomeSpec, new_key
from ecosim.genetics.networks import NetworkGenome
from ecosim.genetics.population import ids_or_zeros
from ecosim.genetics.task_and_strategy import Results, Strategy, Task
from ecosim.kernels import Array, exp, kernel, log, normal

SMALLEST_POPULATION = 3
"""A generation needs the mean and two genomes to choose between."""
# The spread of the founders is measured on this many.
_FOUNDERS_MEASURED = 64


class CMASettings(Settings):
    """These are the settings of the strategy "cma", as in `[evolve.cma]`."""

    step: Annotated[
        float,
        setting("Each gene's first standard deviation, as a multiple of that of random founders", min=1e-9, max=100),
    ] = 0.5


def problem(spec: GenomeSpec) -> str | None:
    """Say why the strategy cannot breed these genomes, or return None if it can."""
    if isinstance(spec, NetworkGenome) and spec.shape.links:
        return "'cma' cannot breed brains that grow; set brains.grows = false"
    if spec.symbols or spec.grows or spec.length != spec.longest:
        found = "whole numbers" if spec.symbols else "of any length"
        return f"'cma' needs genomes of a fixed number of real numbers, but this task's are {found}"
    return None


class _Rates(NamedTuple):
    """These are the constants of CMA-ES, which depend on the numbers of genes and of genomes."""

    weights: Array
    effective_parents: float
    size_path: float
    shape_path: float
    rank_one: float
    rank_mu: float
    damping: float


@lru_cache(8)
def _rates(genes: int, samples: int) -> _Rates:
    weights = np.array([log((samples + 1) / 2) - log(float(rank + 1)) for rank in range(samples // 2)])
    weights /= math.fsum(weights)
    parents = 1 / math.fsum(weights * weights)
    size_path = (parents + 2) / (genes + parents + 5)
    shape_path = (4 + parents / genes) / (genes + 4 + 2 * parents / genes)
    diagonal = (genes + 2) / 3
    rank_one = diagonal * 2 / ((genes + 1.3) * (genes + 1.3) + parents)
    rank_mu = min(1 - rank_one, diagonal * 2 * (parents - 2 + 1 / parents) / ((genes + 2) * (genes + 2) + parents))
    damping = 1 + size_path + 2 * max(0, math.sqrt((parents - 1) / (genes + 1)) - 1)
    return _Rates(weights, parents, size_path, shape_path, rank_one, rank_mu, damping)


@kernel
def _normal_steps(key: int, genomes: Array, genes: int) -> Array:
    """The steps from the mean to these genomes, in standard deviations. Genome 0 is the mean itself."""
    steps = np.zeros((len(genomes), genes))
    for row, genome in enumerate(genomes):
        for gene in range(genes if genome else 0):
            steps[row, gene] = normal(key, genome, gene)
    return steps


def _limits(spec: GenomeSpec) -> Array:
    return spec.limits[:, np.minimum(np.arange(spec.length), spec.limits.shape[1] - 1)]


def _reflected(genes: Array, low: Array, high: Array) -> Array:
    """Reflect genes at their limits. If they were clipped, the search would drift where no step makes a difference."""
    if not (outside := (genes < low) | (genes > high)).any():
        return genes
    width = np.maximum(high - low, np.finfo(float).tiny)
    return np.where(outside, high - abs((genes - low) % (2 * width) - width), genes).clip(low, high)


class DiagonalCMA(Strategy):
    """This strategy is diagonal CMA-ES, which a world chooses with `evolve.strategy = "cma"`.

    The first generation is the task's founders, and the search starts from the fittest of them. Each gene's standard
    deviation starts as `step` times that of the founders. The first genome of every later generation is the mean.
    """

    transient = ("parent_ids",)

    def __init__(self, step: float) -> None:
        self.step = step
        # The steps of the latest generation follow from this key, so they need no saving.
        self.key: int | None = None
        self.mean = self.first_deviations = self.deviations = np.empty(0)
        # The fading sums of the mean's steps. One steers the size of the distribution, and the other its shape.
        self.size_path = self.shape_path = np.empty(0)
        self.fitness = self.ids = np.empty(0)

    def join(self, task: Task) -> None:
        """Refuse a task whose genomes are not a fixed number of real numbers."""
        if reason := problem(task.kind):
            raise SettingError("evolve.strategy", reason)
        self.task = task

    def resumed(self) -> None:
        """Check the distribution that a replay has restored."""
        spread = self.first_deviations, self.deviations, self.size_path, self.shape_path
        for values in (self.mean, *spread) if self.key is not None else ():
            if values.shape != (self.task.kind.length,) or not np.isfinite(values).all():
                raise ValueError("the distribution of the strategy 'cma' does not fit the genome spec")

    def forget(self) -> None:
        """Widen the search again, since it may have narrowed to a point that is no longer the best.

        On a noisy task no score was ever relied on for longer than a generation, so the search just goes on.
        """
        if not self.task.is_noisy:
            self.deviations = self.first_deviations

    def ask(self, count: int, random: np.random.Generator) -> GenomeBatch:
        """Return the mean and `count - 1` random genomes around it. The first generation is the task's founders."""
        spec = self.task.kind
        if not len(self.mean):
            return spec.founders(count, random)
        if self.key is None:
            self.deviations = self.step * spec.founders(_FOUNDERS_MEASURED, random).genes.std(axis=0)
            self.first_deviations = self.deviations
            self.size_path, self.shape_path = np.zeros(spec.length), np.zeros(spec.length)
        self.key, self.carried, self.recommended = new_key(random), 1, 0
        self._name_parents(count, random)
        genes = self.mean + self.deviations * _normal_steps(self.key, np.arange(count), spec.length)
        return GenomeBatch(_reflected(genes, *_limits(spec)), np.full(count, spec.length))

    def _name_parents(self, count: int, random: np.random.Generator) -> None:
        """The whole fitter half has made the mean, so any of it counts as a parent. The mean's own is the fittest."""
        fitter = selection.ranked(self.fitness, random)[: max(len(self.fitness) // 2, 1)]
        self.parent_ids = self.ids[fitter[random.integers(len(fitter), size=(count, 2))]]
        self.parent_ids[0] = self.ids[fitter[0]], 0

    def tell(self, results: Results) -> None:
        """Move the distribution towards the fitter half of this generation."""
        self.fitness, self.ids = results.fitness, ids_or_zeros(results.ids, len(results.fitness))
        if self.key is None:
            self.mean = results.brood.genes[self.fitness.argmax(), : self.task.kind.length].copy()
        elif len(self.fitness) >= SMALLEST_POPULATION:
            rates = _rates(len(self.mean), len(self.fitness) - 1)
            fitter = 1 + np.argsort(-self.fitness[1:], kind="stable")[: len(rates.weights)]
            self._adapt(_normal_steps(self.key, fitter, len(self.mean)), rates)

    def _adapt(self, steps: Array, rates: _Rates) -> None:
        """Sums are taken row by row, because a matrix product's last digits differ between machines."""
        weighted, genes = rates.weights[:, None] * steps, len(self.mean)
        mean_step, mean_square = weighted.sum(axis=0), (weighted * steps).sum(axis=0)
        self.mean = self.mean + self.deviations * mean_step

        def extended(path: Array, rate: float) -> Array:
            return (1 - rate) * path + math.sqrt(rate * (2 - rate) * rates.effective_parents) * mean_step

        self.size_path = extended(self.size_path, rates.size_path)
        # A path that is longer than one of random steps shows that fewer, longer steps would have done.
        random_length = math.sqrt(genes) * (1 - 1 / (4 * genes) + 1 / (21 * genes * genes))
        length = math.sqrt(math.fsum(self.size_path * self.size_path)) / random_length
        # While the size is far too small, every step is long, and that says nothing about the shape.
        if length < 1.4 + 2 / (genes + 1):
            self.shape_path = extended(self.shape_path, rates.shape_path)
        variance = 1 + rates.rank_one * (self.shape_path * self.shape_path - 1) + rates.rank_mu * (mean_square - 1)
        growth = np.sqrt(variance.clip(0)) * exp(rates.size_path / rates.damping * (length - 1))
        low, high = _limits(self.task.kind)
        self.deviations = np.clip(self.deviations * growth, np.spacing(abs(self.mean)), (high - low) / 4)
