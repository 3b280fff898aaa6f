"""The loop of every generational world: ask the strategy for genomes, let the task try them, tell it how they did."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import ecosim
from ecosim.genetics import GenomeBatch, Results, Strategy, Task, new_key
from ecosim.kernels import Array
from ecosim.plugins.generational.evolve.guards import Calls, ChampionSettings, Score

# A larger generation is charted by evenly spaced ranks.
MAX_CHARTED = 2_000


class Breeding(ecosim.System):
    """Begins a generation in the tick after the last one ended, so that its end can be seen."""

    leaps = True
    transient = ("calls", "founders")

    def __init__(self, task: Task, strategy: Strategy, calls: Calls, founders: Callable[[], list[Array]]) -> None:
        """The founders are read only at the start, since a run that has begun may shrink to fewer genomes."""
        self.task, self.strategy, self.calls, self.founders = task, strategy, calls, founders
        self.setup, self.next_run = "", task.next_check

    def start(self) -> None:
        self.begin(self.founders())

    def process(self, dt: float) -> None:
        if self.task.over:
            self.begin([])

    def begin(self, founders: list[Array]) -> None:
        brood = self.calls.ask(self.world.generation_size, self.random)
        for place, genes in enumerate(founders):
            brood = brood.widened(len(genes))
            brood.genes[place, : len(genes)], brood.lengths[place] = genes, len(genes)
        self.setup = self.task.setup()
        self.calls.begin(
            _checked(brood, self.task, self.world.generation_size, new_key(self.random)), self.strategy.carried
        )


def _checked(brood: GenomeBatch, task: Task, count: int, key: int) -> GenomeBatch:
    """After a change of settings, or from a replay, it may not fit the task."""
    brood = GenomeBatch(
        np.ascontiguousarray(brood.genes, task.kind.dtype), np.ascontiguousarray(brood.lengths, np.int64), key
    )
    brood.check(task.kind, count)
    return brood


class Scoring(ecosim.System):
    """Scores a generation once it is over, and keeps the best genome that was ever tried on the task as it is now."""

    leaps = True
    transient = ("charted", "score", "settings_for", "savers")

    def __init__(self, breeding: Breeding, score: Score, settings_for: ChampionSettings, stop_on_arrival: bool) -> None:
        self.breeding, self.score, self.stop_on_arrival = breeding, score, stop_on_arrival
        self.settings_for, self.next_run = settings_for, breeding.task.next_check
        self.setup = ""
        self.savers: list[Callable[[], None]] = []
        self.best: dict[str, Any] = {}
        self.champion = np.empty(0)
        # What else the champion's score depends on: some tables of settings, and the size of the arena.
        self.champion_settings: dict[str, Any] = {}
        self.field_size: tuple[float, float] | None = None
        self.first_arrival: int | None = None
        self.latest: dict[str, float] = {}
        self.scores = np.empty(0)
        # A recorder paints every tick, and the scores change only once a generation.
        self.charted: tuple[Array | None, ecosim.Canvas] = None, ecosim.Canvas()

    def process(self, dt: float) -> None:
        task, strategy, world = self.breeding.task, self.breeding.strategy, self.world
        if not task.over:
            return
        brood, measures, trails = self.breeding.calls.outcome()
        fitness = self.score(measures, len(brood.lengths))
        results = Results(brood, fitness, measures, trails)
        world.end_generation(len(fitness))
        if self.setup != self.breeding.setup:
            self.setup, self.best = self.breeding.setup, {}
            strategy.forget()
        self.note(results)
        self.breeding.calls.tell(results)
        for save in self.savers:
            save()

    def retuned(self, changed: frozenset[str]) -> None:
        """If the task has changed, no score holds any longer, and the latest generation is tried again."""
        breeding, task = self.breeding, self.breeding.task
        own = {key for key in changed if key.startswith("evolve.")} - {"evolve.fitness", "evolve.strategy"}
        if changed - own or task.setup() != breeding.setup or self.field_size not in (None, self.world.size):
            brood = task.latest()
            self.best, self.latest, self.first_arrival, self.world.ending = {}, {}, None, None
            self.field_size = None
            breeding.strategy.forget()
            task.forget()
            self.setup = breeding.setup = task.setup()
            breeding.calls.begin(_checked(brood, task, len(brood.lengths), brood.key), breeding.strategy.carried)

    def resumed(self) -> None:
        is_genome = self.champion.ndim == 1 and self.champion.dtype.kind in "iuf"
        if self.best and not (isinstance(self.best["fitness"], float) and is_genome):
            raise ValueError("the champion is no genome with a fitness")

    def note(self, results: Results) -> None:
        task, fitness, measures = self.breeding.task, results.fitness, results.measures
        index, ordered = int(fitness.argmax()), np.sort(fitness)
        if not self.best or fitness[index] > self.best["fitness"]:
            self.best = {"fitness": float(fitness[index]), **self.breeding.calls.describe(results, index)}
            alone = results.brood.take(np.array([index]), task.kind, results.lengths(task.kind)[[index]])
            self.champion = alone.genes[0]
            self.champion_settings, self.field_size = self.settings_for(measures, index), self.world.size
        middle = float(ordered[len(ordered) // 2]) / 2 + float(ordered[(len(ordered) - 1) // 2]) / 2
        self.latest = {"best": float(ordered[-1]), "median": middle, "champion": self.best["fitness"]}
        self.scores = ordered[:: 1 + (len(ordered) - 1) // MAX_CHARTED]
        if "reached" in measures:
            arrivals = measures["steps"][measures["reached"]]
            self.latest["reached"] = len(arrivals)
            self.latest["steps"] = float(arrivals.min()) if len(arrivals) else math.nan
            if len(arrivals) and self.first_arrival is None:
                self.first_arrival = self.world.evaluations
                if self.stop_on_arrival:
                    self.world.stop("one has reached the goal")

    def paint(self, world: ecosim.World, canvas: ecosim.Canvas) -> None:
        if self.charted[0] is not self.scores:
            self.charted = self.scores, ecosim.Canvas()
            title = f"Fitness in generation {world.generations:,}" if world.generations else "Fitness"
            self.charted[1].histogram(title, self.scores, "fitness (score)")
        canvas.paste(self.charted[1])

    def report(self, world: ecosim.World) -> dict[str, Any]:
        best = {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in self.best.items()}
        if best and not math.isfinite(best["fitness"]):
            best["fitness"] = None
        arrival = {"first_arrival": self.first_arrival} if self.breeding.task.has_goal else {}
        return arrival | ({"best": best} if best else {})
