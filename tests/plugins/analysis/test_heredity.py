import numpy as np
import pytest

import ecosim

BARE = """
    [prefabs.mouse]
    genome = { size = { min = 0, max = 100 } }
    life = {}
    [heredity]
"""


@pytest.fixture
def mice(write):
    """Sizes 10, 20 and 60, in a world where nothing happens by itself."""
    simulation = ecosim.load(write("bare.toml", BARE))
    ids = [simulation.spawn("mouse", genes={"size": size}) for size in (10, 20, 60)]
    return simulation.run(1), ids


def bear(simulation, size, first, second=0):
    fields = {"life.first_parent": first, "life.second_parent": second}
    simulation.spawn("mouse", genes={"size": size}, fields=fields)


def terms(simulation):
    return simulation.run(1).summary()["heredity"]["mouse"]["size"]


def test_each_term_of_a_tick_that_can_be_worked_out_by_hand(mice):
    simulation, (small, middle, large) = mice
    bear(simulation, 44, middle, large)
    bear(simulation, 54, large)
    simulation.spawn("mouse", genes={"size": 0})
    simulation.despawn(small)
    assert terms(simulation) == pytest.approx(
        {
            "change": (20 + 60 + 44 + 54 + 0) / 5 - 30,
            "selection": 60 / 5,
            "survival": 20 / 5,
            "reproduction": (10 + 30) / 5,
            "transmission": (4 - 6) / 5,
            "arrivals": -30 / 5,
            "residual": 0,
            "selection_differential": 20,
            "response": 19,
            "heritability": (54 - 44) / (60 - 40),
        }
    )


def test_a_gene_that_changes_during_life_shows_as_the_residual(mice):
    simulation, (small, *_) = mice
    simulation.get(small, ecosim.Genome).size += 3
    assert terms(simulation)["residual"] == pytest.approx(1)


def test_what_cannot_be_measured_is_null(mice):
    simulation, ids = mice
    assert terms(simulation)["selection_differential"] is None
    for size in (1, 2, 3):
        bear(simulation, size, ids[0])
    assert terms(simulation)["heritability"] is None


def test_mutation_lowers_heritability_at_the_edges_and_without_it_children_are_like_their_parents():
    def heritability(step):
        changes = {"control.step": step}
        return ecosim.load("price", seed=2, overrides=changes).run(800).summary()["heredity"]["organism"]["control"]

    assert heritability(0)["heritability"] == pytest.approx(1, abs=0.2)
    assert heritability(1000)["heritability"] == pytest.approx(0, abs=0.3)


def test_it_leaves_the_run_alone_and_resumes_exactly(cli):
    run = "--headless", "--json", "--ticks"
    whole = cli("price", "--seed", 1, *run, 400).json
    assert cli("price", "--seed", 1, "--set", "heredity=false", *run, 400).json["state_hash"] == whole["state_hash"]
    cli("price", "--seed", 1, "--record", "half.ecosim", *run, 250)
    assert cli("resume", "half.ecosim", *run, 150).json["heredity"] == whole["heredity"]


def test_the_terms_are_logged_and_printed_even_when_all_die(cli):
    simulation = ecosim.load("price", seed=1).run(300)
    logged, reported = simulation.metrics(), simulation.summary()["heredity"]["organism"]["size"]
    assert logged["selection.organism.size"][-1] == reported["selection"] != 0
    assert np.isnan(logged["heritability.organism.size"][0])
    outcome = cli("price", "--headless", "--seed", 1, "--set", "metabolism.upkeep=100")
    assert "every organism has died" in outcome.out
    assert "transmission" in outcome.out
