"""The loop over generations: breeding, scoring, keeping the champion, stopping on arrival, and the histogram of
fitness.

In every generational world, the strategy is asked for genomes, the task tries them, and the strategy is told.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

import ecosim
from ecosim.genetics import Descent, GenomeBatch, Results, Strategy, Task, new_key
from ecosim.kernels import Array
from ecosim.plugins.generational.evolve.given_genomes import GenomeConverter, GivenGenome, with_given
from ecosim.plugins.generational.evolve.guards import ChampionSettings, GuardedCalls, Score

# A larger generation is charted by evenly spaced ranks.
MAX_CHARTED = 2_000
# What champion.toml needs of the champion's description.
_OF_GENOME = "fitness", "genome"


class Breeding(ecosim.System):
    """This system begins a generation in the tick after the last one ended, so that the end can be seen."""

    leaps = True
    transient = ("calls", "converter", "founders", "genes", "given")
    # The genomes that `ecosim.evaluate` is trying, if it is.
    given: GenomeBatch | None = None

    def __init__(
        self,
        converter: GenomeConverter,
        strategy: Strategy,
        calls: GuardedCalls,
        founders: Callable[[], list[GivenGenome]],
        genes: Mapping[str, Any],
    ) -> None:
        """The founders are read only at the start, since a run that has begun may shrink to fewer genomes."""
        self.task, self.strategy, self.calls, self.founders = converter.task, strategy, calls, founders
        self.converter, self.population, self.genes = converter, converter.population, genes
        self.setup, self.next_run = "", self.task.next_check
        # The saved organisms that are waiting to join a generation, as plain tables so that replays can save them.
        self.newcomers: list[dict[str, Any]] = []

    def start(self) -> None:
        if self.given is None:
            self.begin(dict(enumerate(self.founders())), self.genes)
        else:
            genomes = GenomeBatch(self.given.genes, self.given.lengths, self.generation_key())
            self.try_out(genomes, Descent(genes=self.genes))

    def process(self, dt: float) -> None:
        if self.task.over:
            self.begin(self.take_newcomers() if self.newcomers else {}, {})

    def take_newcomers(self) -> dict[int, GivenGenome]:
        """They take the last rows, since the first are the elites'. Any that find no room wait."""
        rows = range(self.world.generation_size - 1, -1, -1)
        waiting, self.newcomers = self.newcomers[: len(rows)], self.newcomers[len(rows) :]
        organisms = map(ecosim.SavedOrganism.model_validate, waiting)
        return dict(zip(rows, map(self.converter.genome, organisms), strict=False))

    def begin(self, given: dict[int, GivenGenome], named_genes: Mapping[str, Any]) -> None:
        """Try what the strategy breeds, with the `given` genomes in some of its rows. Those have no parents."""
        count, strategy, random = self.world.generation_size, self.strategy, self.random
        genomes, parent_ids = with_given(self.calls.ask(count, random), given), self.calls.parent_ids(count)
        if given and parent_ids is not None:
            (parent_ids := parent_ids.copy())[list(given)] = 0
        saved = {row: genome.named for row, genome in given.items() if genome.named}
        descent = Descent(parent_ids, strategy.carried, strategy.kept_ids, named_genes, saved)
        self.try_out(_checked_batch(genomes, self.task, count, self.generation_key()), descent)

    def generation_key(self) -> int:
        """A noisy task's conditions do not depend on what the strategy drew, so `ecosim.evaluate` meets them too."""
        return self.world.key_for("conditions") if self.task.is_noisy else new_key(self.random)

    def try_again(self, genomes: GenomeBatch) -> None:
        """Begin the latest generation again. Each organism is replaced by an unchanged child of its own."""
        count, ids = len(genomes.lengths), self.organism_ids(len(genomes.lengths))
        descent = Descent(np.column_stack([ids, np.zeros_like(ids)]), count, self.strategy.kept_ids)
        self.try_out(_checked_batch(genomes, self.task, count, genomes.key), descent)

    def try_out(self, genomes: GenomeBatch, descent: Descent) -> None:
        self.setup = self.task.setup()
        if self.population:
            self.population.descent = descent
        self.calls.begin(genomes, self.strategy.carried)

    def organism_ids(self, count: int) -> Array:
        return self.population.ids if self.population else np.zeros(count, np.int64)


def _checked_batch(genomes: GenomeBatch, task: Task, count: int, key: int) -> GenomeBatch:
    """Check the genomes, because after a change of settings, or from a replay, they may not fit the task."""
    genomes = GenomeBatch(
        np.ascontiguousarray(genomes.genes, task.kind.dtype), np.ascontiguousarray(genomes.lengths, np.int64), key
    )
    genomes.check(task.kind, count)
    return genomes


class Scoring(ecosim.System):
    """This system scores a generation once it is over, and keeps the champion: the best genome on the present task.

    On a noisy task the highest score ever is only the luckiest, so the champion is always of the latest generation.
    """

    leaps = True
    transient = ("cached_drawing", "score", "settings_for", "savers", "of_given")
    of_given: Results | None = None

    def __init__(self, breeding: Breeding, score: Score, settings_for: ChampionSettings, stop_on_arrival: bool) -> None:
        self.breeding, self.score, self.stop_on_arrival = breeding, score, stop_on_arrival
        self.settings_for, self.next_run = settings_for, breeding.task.next_check
        self.setup = ""
        self.savers: list[Callable[[], None]] = []
        self.best: dict[str, Any] = {}
        self.champion = np.empty(0)
        # Its named genes in full, with each copy and locus, as a saved organism has them.
        self.champion_genes: dict[str, Any] = {}
        # What else the champion's score depends on: some tables of settings, and the size of the arena.
        self.champion_settings: dict[str, Any] = {}
        self.field_size: tuple[float, float] | None = None
        self.first_arrival: int | None = None
        self.latest: dict[str, float] = {}
        self.scores = np.empty(0)
        # A recorder paints every tick, and the scores change only once a generation.
        self.cached_drawing: tuple[Array | None, ecosim.Canvas] = None, ecosim.Canvas()

    def process(self, dt: float) -> None:
        task, strategy, world = self.breeding.task, self.breeding.strategy, self.world
        if not task.over:
            return
        genomes, measures, trails = self.breeding.calls.outcome()
        fitness = self.score(measures, len(genomes.lengths))
        results = Results(genomes, fitness, measures, trails, self.breeding.organism_ids(len(fitness)))
        world.end_generation(len(fitness))
        if self.breeding.given is not None:
            self.of_given = results
            return
        if self.setup != self.breeding.setup:
            self.setup, self.best = self.breeding.setup, {}
            strategy.forget()
        self.record_results(results)
        self.breeding.calls.tell(results)
        for save in self.savers:
            save()

    def retuned(self, changed: frozenset[str]) -> None:
        """If the task has changed, no score holds any longer, and the latest generation is tried again."""
        breeding, task = self.breeding, self.breeding.task
        breeding_keys = {key for key in changed if key.startswith("evolve.")} - {"evolve.fitness", "evolve.strategy"}
        if changed - breeding_keys or task.setup() != breeding.setup or self.field_size not in (None, self.world.size):
            genomes = task.latest()
            # The champion of a noisy task is not the best on one course, so it is kept until there is a later one.
            self.best = {name: value for name, value in self.best.items() if task.is_noisy and name in _OF_GENOME}
            self.latest, self.first_arrival, self.world.ending = {}, None, None
            self.field_size = None
            breeding.strategy.forget()
            task.forget()
            breeding.try_again(genomes)
            self.setup = breeding.setup

    def resumed(self) -> None:
        is_genome = self.champion.ndim == 1 and self.champion.dtype.kind in "iuf"
        if self.best and not (isinstance(self.best["fitness"], float) and is_genome):
            raise ValueError("the champion is no genome with a fitness")

    def record_results(self, results: Results) -> None:
        task, fitness, measures = self.breeding.task, results.fitness, results.measures
        recommended = self.breeding.calls.recommended(len(fitness)) if task.is_noisy else None
        index, ordered = int(fitness.argmax() if recommended is None else recommended), np.sort(fitness)
        if task.is_noisy or not self.best or fitness[index] > self.best["fitness"]:
            self.best = {"fitness": float(fitness[index]), **self.breeding.calls.describe(results, index)}
            if self.breeding.population and (genes := self.breeding.population.named_genes(index)):
                self.best["genome"], self.champion_genes = genes, self.world.saved(int(results.ids[index])).genes
            alone = results.brood.take(np.array([index]), task.kind, results.lengths(task.kind)[[index]])
            self.champion = alone.genes[0]
            self.champion_settings, self.field_size = self.settings_for(measures, index), self.world.size
        median = float(ordered[len(ordered) // 2]) / 2 + float(ordered[(len(ordered) - 1) // 2]) / 2
        self.latest = {"best": float(ordered[-1]), "median": median, "champion": self.best["fitness"]}
        self.scores = ordered[:: 1 + (len(ordered) - 1) // MAX_CHARTED]
        if "reached" in measures:
            arrivals = measures["steps"][measures["reached"]]
            self.latest["reached"] = len(arrivals)
            self.latest["steps"] = float(arrivals[arrivals.argmin()]) if len(arrivals) else math.nan
            if len(arrivals) and self.first_arrival is None:
                self.first_arrival = self.world.evaluations
                if self.stop_on_arrival:
                    self.world.stop("one has reached the goal")

    def paint(self, world: ecosim.World, canvas: ecosim.Canvas) -> None:
        if self.cached_drawing[0] is not self.scores:
            self.cached_drawing = self.scores, ecosim.Canvas()
            title = f"Fitness in generation {world.generations:,}" if world.generations else "Fitness"
            self.cached_drawing[1].histogram(title, self.scores, "fitness (score)")
        canvas.paste(self.cached_drawing[1])

    def report(self, world: ecosim.World) -> dict[str, Any]:
        best = {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in self.best.items()}
        if best and not math.isfinite(best["fitness"]):
            best["fitness"] = None
        arrival = {"first_arrival": self.first_arrival} if self.breeding.task.has_goal else {}
        return arrival | ({"best": best} if best else {})
