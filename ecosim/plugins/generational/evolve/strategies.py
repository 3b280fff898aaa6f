"""Makes each built-in strategy from the settings of `[evolve]`: which operators it gets, its limit on the population,
and its own metrics.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

import ecosim
from ecosim import genetics
from ecosim.genetics import (
    Archive,
    Classic,
    Crossover,
    MapElites,
    MapElitesSettings,
    Mutation,
    Neat,
    NeatSettings,
    NoveltySearch,
    NoveltySettings,
    Selection,
    Strategy,
    Task,
)
from ecosim.kernels import Array
from ecosim.plugins.generational.evolve import guards
from ecosim.plugins.generational.evolve.elite_map import show_map
from ecosim.plugins.generational.evolve.unused_settings import SEGMENT_MUTATIONS

MAX_ARCHIVE_POPULATION = 100_000
# Each genome is compared with every other.
MAX_NOVELTY_POPULATION = 20_000


def only_task(app: ecosim.App) -> tuple[str, Task]:
    tasks: list[tuple[str, Task]] = list(app.offers.of("task").items())
    if len(tasks) != 1:
        raise ecosim.SettingError("evolve", f"needs one task, such as [dots] or [maze], but the world has {len(tasks)}")
    return tasks[0]


@dataclass(frozen=True)
class StrategyMaker:
    """Each public method makes the strategy of its name. Call it once the task has loaded."""

    app: ecosim.App
    population: int
    selection: str
    crossover: str
    mutations: Sequence[str]
    elites: int
    immigrants: int

    def classic(self) -> Strategy:
        mutations, listeners = self._mutations(), list(self.app.offers.of("parents").values())
        select = _with_listeners(guards.choose_operator(self.app, "selection", self.selection), listeners)
        return Classic(select, self._crossover(), mutations, self.elites, self.immigrants)

    def archive(self, polish: float, reach: int) -> Strategy:
        self._limit_population("the archive", MAX_ARCHIVE_POPULATION)
        self.app.add_painter((made := Archive(polish, reach)).paint, steady=True)
        return made

    def neat(self, settings: NeatSettings) -> Strategy:
        cross = self._crossover()
        if self._has_growing_networks and cross is genetics.crossover.none:
            cross = genetics.networks.cross  # `crossover_chance` is what switches NEAT's own crossover off
        made = Neat(settings, cross, self._mutations(), self.immigrants)
        self.app.add_metric("species", lambda world: made.species_count, unit="species")
        return made

    def novelty(self, settings: NoveltySettings, neat: NeatSettings) -> Strategy:
        self._limit_population("novelty search", MAX_NOVELTY_POPULATION)
        # A species' novelty falls as it is explored, so its record says nothing of stagnation.
        breeder = self.neat(neat.model_copy(update={"stagnation": 0})) if self._has_growing_networks else self.classic()
        self.app.add_system(breeder, phase="reproduce", reseed=False)
        made = NoveltySearch(settings, breeder)
        self.app.add_metric("novelty", lambda world: made.mean_novelty, "mean novelty", unit="share of the range")
        return made

    def map_elites(self, settings: MapElitesSettings) -> Strategy:
        show_map(self.app, made := MapElites(settings, self._crossover(), self._mutations(), self.immigrants))
        if only_task(self.app)[1].is_noisy:
            warning = "each generation meets other conditions, so the cells of 'map_elites' keep the luckiest genomes."
            self.app.add_warnings(lambda world: [warning])
        return made

    def _limit_population(self, strategy: str, limit: int) -> None:
        if self.population > limit:
            problem = f"found {self.population:,}, but {strategy} takes at most {limit:,}"
            raise ecosim.SettingError("evolve.population", problem)

    @property
    def _has_growing_networks(self) -> bool:
        """Their genes include the numbers of neurons, so their own operators take the place of the built-in ones."""
        return genetics.networks.is_growing_network(only_task(self.app)[1].kind)

    def _crossover(self) -> Crossover:
        cross: Crossover = guards.choose_operator(self.app, "crossover", self.crossover)
        mixes_genes = cross is not genetics.crossover.none and self.app.offers.is_built_in("crossover", self.crossover)
        return genetics.networks.cross if mixes_genes and self._has_growing_networks else cross

    def _mutations(self) -> list[Mutation]:
        app, spec = self.app, only_task(self.app)[1].kind
        for name in SEGMENT_MUTATIONS:
            if name in self.mutations and (problem := genetics.segments.problem(name, spec)):
                raise ecosim.SettingError("evolve.mutation", problem)
        mutations = [guards.choose_operator(app, "mutation", name) for name in self.mutations]
        if not self._has_growing_networks:
            return mutations
        pairs = zip(self.mutations, mutations, strict=True)
        of_mods = [mutate for name, mutate in pairs if not app.offers.is_built_in("mutation", name)]
        return [genetics.networks.mutate] * (len(of_mods) < len(mutations)) + of_mods


def _with_listeners(select: Selection, listeners: list[Callable[[Array, Array], None]]) -> Selection:
    """Each function that is offered as "parents" is told each generation's fitnesses, and the chosen indices."""

    def select_and_notify(fitness: Array, count: int, random: np.random.Generator) -> Array:
        chosen = select(fitness, count, random)
        for listener in listeners:
            listener(fitness.copy(), chosen.copy())
        return chosen

    return select_and_notify
