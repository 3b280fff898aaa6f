"""The strategies that keep variety: "neat", "novelty" and "map_elites"."""

import json

import numpy as np
import pandas
import pytest

import ecosim
from ecosim.genetics import (
    BehaviourSpace,
    GenomeBatch,
    GenomeSpec,
    MapElites,
    MapElitesSettings,
    Neat,
    NeatSettings,
    Results,
    Task,
    crossover,
)
from ecosim.genetics.novelty import novelties
from tests.replay.files import recorded
from tools.results import results_in

pytestmark = pytest.mark.usefixtures("folder")

STRATEGIES = "neat", "novelty", "map_elites"
SHORT = {"evolve.population": 30, "robots.most_steps": 60}
GROWING = SHORT | {"brains": {"grows": True, "add_neuron": 0.3}}


def joined(strategy):
    task = Task()
    task.kind, task.behaviour = GenomeSpec(2, 2, low=0, high=1), BehaviourSpace(("a", "b"), (0, 0), (1, 1))
    strategy.join(task)
    return strategy


def told(strategy, genes, fitness):
    genomes = GenomeBatch(np.array(genes, float), np.full(len(genes), 2))
    strategy.tell(Results(genomes, np.array(fitness, float), {"behaviour": genomes.genes.copy()}))


def children_at(strategy, places):
    """With no operators, each child is a copy of its parent."""
    children = strategy.ask(6_000, np.random.default_rng(1)).genes[:, 0]
    return [np.mean(children == place) for place in places]


def test_a_species_gets_children_by_its_mean_fitness_whatever_its_size():
    neat = joined(Neat(NeatSettings(), crossover.none, []))
    told(neat, [(0, 0)] * 80 + [(0.5, 0.5)] * 15 + [(1, 1)] * 5, [1] * 80 + [0] * 15 + [3] * 5)
    assert neat.species_count == 3
    assert children_at(neat, (0, 0.5, 1)) == pytest.approx([1 / 4, 0, 3 / 4], abs=0.02)


def test_a_stagnant_species_dies_out_unless_it_is_one_of_the_two_fittest():
    neat, places = joined(Neat(NeatSettings(species=5, stagnation=3), crossover.none, [])), (0, 0.25, 0.5, 0.75, 1)
    for generation in range(4):
        fitness = 9, 8, 7, 1 + generation, 0
        told(neat, [(0, 0)] * 9 + [(place, place) for place in places], [9] * 9 + [*fitness])
        shares = children_at(neat, places)
        assert (shares[2] > 0) == (generation < 3)
    assert [share > 0 for share in shares] == [True, True, False, True, False]


def test_neat_grows_valid_networks_in_about_as_many_species_as_it_aims_for():
    settings = GROWING | {"evolve": {"strategy": "neat", "neat": {"species": 5}}, "evolve.population": 60}
    simulation = ecosim.load("robots", seed=1, overrides=settings).run(generations=40)
    metrics, task = simulation.metrics(), simulation.app.offers.of("task")["robot"]
    assert metrics["hidden_neurons"][0] == 0 and metrics["hidden_neurons"][-1] > 1
    assert 3 <= np.mean(metrics["species"][30:]) <= 7
    assert [task.kind.problem(genes) for genes in task.latest().genes] == [None] * 60


@pytest.mark.parametrize("seed", range(8))
def test_novelty_is_the_mean_distance_to_the_nearest_others(seed):
    random = np.random.default_rng(seed)
    total, axes, neighbours = random.integers((2, 1, 1), (40, 4, 20))
    behaviours, count = random.random((total, axes)).round(1), random.integers(1, total + 1)
    distances = np.sort(np.linalg.norm(behaviours[:count, None] - behaviours, axis=2))
    assert novelties(behaviours.T.copy(), count, neighbours) == pytest.approx(distances[:, 1 : neighbours + 1].mean(1))


@pytest.mark.parametrize(("strategy", "is_the_same"), [("novelty", True), ("neat", False)])
def test_novelty_search_ignores_fitness(strategy, is_the_same):
    def away(app):
        app.offer("fitness", "away", lambda measures: measures["distance"])

    def last_genes(fitness):
        settings = GROWING | {"evolve.strategy": strategy, "evolve.fitness": fitness}
        simulation = ecosim.load("robots", seed=1, overrides=settings, mods=[away]).run(generations=6)
        return simulation.app.offers.of("task")["robot"].latest().genes

    assert np.array_equal(last_genes("shortest"), last_genes("away")) == is_the_same


@pytest.mark.parametrize("seed", range(4))
def test_each_cell_of_the_map_holds_the_fittest_genome_that_has_ended_in_it(seed):
    elites, random = joined(MapElites(MapElitesSettings(cells=4), crossover.none, [])), np.random.default_rng(seed)
    genes, fitness = random.random((60, 2)), random.normal(size=60)
    for rows in np.split(np.arange(60), 6):
        told(elites, genes[rows], fitness[rows])
    cells = (genes * 4).astype(int) @ (4, 1)
    assert elites.filled.tolist() == sorted(set(cells))
    for cell in elites.filled:
        fittest = np.where(cells == cell, fitness, -np.inf).argmax()
        assert (elites.fitness[cell], *elites.genes[cell]) == (fitness[fittest], *genes[fittest])


def test_a_map_that_keeps_the_newest_still_keeps_the_fittest_of_all():
    elites = joined(MapElites(MapElitesSettings(cells=2, keeps="newest"), crossover.none, []))
    told(elites, [(0, 0), (0.1, 0), (1, 1), (0.9, 1)], [5, 1, 3, 2])
    assert elites.genes[elites.filled].tolist() == [[0, 0], [0.9, 1]]
    told(elites, [(0.8, 1), (0.7, 1), (0.2, 0)], [6, 0, 4])
    assert elites.genes[elites.filled].tolist() == [[0.2, 0], [0.8, 1]]


@pytest.mark.parametrize(("parents", "share"), [("any", 0.5), ("rare", 0.9)])
def test_rare_cells_give_more_parents(parents, share):
    elites = joined(MapElites(MapElitesSettings(parents=parents), crossover.none, []))
    told(elites, [(0, 0)] * 3 + [(1, 1)], [5, 5, 5, 0])
    assert children_at(elites, [1]) == pytest.approx([share], abs=0.02)


def test_the_genomes_in_map_csv_get_their_fitness_and_behaviour_again(folder):
    settings = SHORT | {"evolve.strategy": "map_elites"}
    with results_in(folder / "run", simulation := ecosim.load("robots", seed=1, overrides=settings)):
        simulation.run(generations=10)
    table = pandas.read_csv("run/map.csv", converters=dict.fromkeys(("fitness", "behaviour.x", "behaviour.y"), float))
    scores = ecosim.evaluate("robots", [*map(json.loads, table["genome"])], overrides=settings)
    assert len(table) == simulation.metrics()["cells_filled"][-1] > 5
    assert scores["fitness"].tolist() == table["fitness"].tolist()
    assert scores["behaviour"].tolist() == table[["behaviour.x", "behaviour.y"]].to_numpy().tolist()


def test_a_fork_with_a_coarser_map_keeps_the_best_elites():
    settings = SHORT | {"evolve.strategy": "map_elites"}
    before = recorded(ecosim.load("robots", seed=1, overrides=settings), 400).result("map.csv")
    after = ecosim.resume("run.ecosim", overrides={"evolve.map_elites.cells": 1}).result("map.csv")
    assert len(before["fitness"]) > 1 and after["fitness"] == [max(before["fitness"])]


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(
    ("world", "settings"),
    [
        ("robots", GROWING),
        ("robots", SHORT),
        ("maze_classic", {"evolve.population": 30, "evolve.stop_on_arrival": False}),
        ("walkers", {"evolve.population": 8, "creatures.seconds": 0.5}),
    ],
)
def test_it_breeds_for_any_task_and_resumes_exactly(world, settings, strategy):
    simulation = ecosim.load(world, seed=1, overrides=settings | {"evolve.strategy": strategy}).run(generations=3)
    recorded(simulation, 7)
    resumed = ecosim.resume("run.ecosim").run(generations=3)
    simulation.run(generations=3)
    assert (resumed.state_hash(), resumed.summary()["best"]) == (simulation.state_hash(), simulation.summary()["best"])


@pytest.mark.parametrize(
    ("world", "settings", "message"),
    [
        ("onemax", {"strategy": "novelty"}, "'novelty' needs a task that measures behaviour"),
        ("onemax", {"strategy": "map_elites"}, "'map_elites' needs a task that measures behaviour"),
        ("robots", {"strategy": "map_elites", "map_elites": {"cells": 257}}, "a map of 66,049 cells, but the limit"),
        ("robots", {"strategy": "novelty", "population": 20_001}, "novelty search takes at most 20,000"),
    ],
)
def test_what_a_strategy_cannot_breed_is_refused(world, settings, message):
    with pytest.raises(ecosim.InputError, match=message):
        ecosim.load(world, overrides={"evolve": settings})
