"""The strategy "cma" on functions whose optimum is known, and the champion of a noisy task."""

import numpy as np
import pytest

import ecosim
from ecosim.genetics import DiagonalCMA, GenomeSpec, Results, Task
from tests.replay.files import recorded
from tools.results import results_in

pytestmark = pytest.mark.usefixtures("folder")

REALS = {
    "vectors": {"length": 8, "symbols": 0, "low": -10, "high": 10},
    "evolve": {"population": 16, "strategy": "cma", "crossover": "none", "fitness": "near_three"},
}


def near_three(app, noise: float = 0.0):
    def fitness(measures):
        return noise * np.random.normal(size=len(measures["genes"])) - ((measures["genes"] - 3) ** 2).sum(axis=1)

    app.offer("fitness", "near_three", fitness)
    app.after_loading(lambda: setattr(app.offers.of("task")["vectors"], "is_noisy", noise > 0))


def load(seed=1, **overrides):
    return ecosim.load("onemax", seed=seed, mods=[near_three], overrides=REALS | overrides, threads=1)


def evaluations_to_minimise(cost, seed, genes=10, count=13):
    task, strategy, random = Task(), DiagonalCMA(0.5), np.random.default_rng(seed)
    task.kind = GenomeSpec(genes, genes, low=-5, high=5)
    strategy.join(task)
    for generation in range(1, 3000):
        genomes = strategy.ask(count, random)
        assert abs(genomes.genes).max() <= 5
        if (costs := cost(genomes.genes)).min() < 1e-8:
            return generation * count
        strategy.tell(Results(genomes, -costs, {}))
    return np.inf


@pytest.mark.parametrize(
    ("cost", "budget"),
    [
        pytest.param(lambda genes: ((genes - 1) ** 2).sum(axis=1), 2_200, id="sphere"),
        # A search that learnt one step size for all genes would need millions.
        pytest.param(lambda genes: ((genes - 1) ** 2 * np.logspace(0, 6, 10)).sum(axis=1), 4_000, id="ellipsoid"),
        pytest.param(lambda genes: (5 - genes).sum(axis=1), 6_000, id="corner"),
    ],
)
def test_it_finds_the_minimum_of_a_known_function(cost, budget):
    assert max(evaluations_to_minimise(cost, seed) for seed in range(3)) < budget


def test_a_run_gives_these_bits_on_every_machine():
    assert load().run(generations=30).summary()["best"]["genes"][0].hex() == "0x1.85ba43a4bd553p+1"


def test_it_starts_from_the_fittest_founder_and_goes_on_with_any_population():
    simulation = load(**{"evolve.founders": [[3.5] * 8]}).run(generations=2)
    assert simulation.app.offers.of("task")["vectors"].genes[0].tolist() == [3.5] * 8
    for population in (40, 1, 2, 3, 20):
        ecosim.change(simulation, {"evolve.population": population})
        simulation.run(generations=3)
    assert simulation.run(generations=100).summary()["best"]["genes"] == pytest.approx([3] * 8, abs=1e-3)


def test_it_stays_finite_long_after_it_has_converged():
    simulation = load(**{"vectors.length": 2}).run(generations=1500)
    assert simulation.metrics()["median"][-1] == pytest.approx(0, abs=1e-20)


def test_a_search_that_has_narrowed_widens_when_the_task_changes():
    simulation = load(**{"vectors.high": 0}).run(generations=200)
    ecosim.change(simulation, {"vectors.high": 10})
    assert simulation.run(generations=40).summary()["best"]["fitness"] > -0.1


def test_it_resumes_exactly_and_its_organisms_have_parents():
    recorded(load(**{"vectors.organisms": True}), 12)
    resumed = ecosim.resume("run.ecosim", 7, mods=[near_three]).run(13)
    assert resumed.state_hash() == load(**{"vectors.organisms": True}).run(20).state_hash()
    assert resumed.population()["life.first_parent"].all()


def test_genomes_that_it_cannot_breed_are_refused():
    with pytest.raises(ecosim.InputError, match=r"evolve\.strategy.*whole numbers"):
        ecosim.load("onemax", overrides={"evolve.strategy": "cma"})


def test_a_population_too_small_to_learn_from_gets_a_warning():
    assert "no genomes to choose between" in " ".join(load(**{"evolve.population": 2}).run(1).warnings())


def test_the_champion_of_a_noisy_task_is_the_latest_mean_and_not_the_luckiest(folder):
    with results_in(folder, simulation := load(**{"near_three.noise": 20.0})):
        best = simulation.run(generations=100).summary()["best"]
    assert best["genes"] == simulation.app.offers.of("task")["vectors"].genes[0].tolist()
    assert best["fitness"] == simulation.metrics()["champion"][-1] < simulation.metrics()["best"].max()
    assert ecosim.load("champion.toml", mods=[near_three]).run().summary()["best"]["genes"] == best["genes"]


def test_with_no_recommendation_the_champion_of_a_noisy_task_is_the_best_of_the_latest_generation():
    metrics = load(**{"near_three.noise": 20.0, "evolve.strategy": "classic"}).run(generations=50).metrics()
    np.testing.assert_array_equal(metrics["champion"], metrics["best"])
    assert np.nanmin(np.diff(metrics["champion"])) < 0


def test_a_change_of_a_noisy_task_keeps_its_champion(folder):
    with results_in(folder, simulation := load(**{"near_three.noise": 1.0})):
        genes = simulation.run(generations=10).summary()["best"]["genes"]
        ecosim.change(simulation, {"near_three.noise": 2.0})
    assert ecosim.load("champion.toml", mods=[near_three]).run().summary()["best"]["genes"] == genes
