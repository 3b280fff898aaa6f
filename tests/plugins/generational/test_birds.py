import json
import statistics
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ecosim
from ecosim.genetics import Limb, Trial
from tools.peers import python_birds

DNA = [[6, 229, 164, 32, 64, 112, 70, 171, 164], [3, 95, 18, 76, 140, 18]]


def flown(*dnas, mods=(), **birds):
    overrides = {"evolve.population": len(dnas), "evolve.founders": list(dnas)}
    return ecosim.load(
        "birds_classic", seed=1, overrides=overrides | {f"birds.{k}": v for k, v in birds.items()}, mods=mods
    )


def best(simulation):
    return simulation.summary()["best"]


def test_the_example_dna_scores_as_published(cli):
    run = "birds_classic", "--headless", "--generations", 1, "--set", "evolve.population=1"
    run = *run, "--set", f"evolve.founders=[{DNA}]"
    assert round(cli(*run, "--json").json["best"]["fitness"], 2) == 220.62
    assert json.dumps(DNA, separators=(",", ":")) in cli(*run).out


points = st.lists(st.integers(0, 180), min_size=2, max_size=12)
periods = st.sampled_from([20, 33, 319, 320, 700]) | st.integers(20, 400)


@settings(derandomize=True, max_examples=20, deadline=None, database=None)
@given(periods, periods, points, points)
def test_a_flight_is_as_the_plain_loop_has_it(first, second, shoulder, elbow):
    dnas = [[python_birds.curve_of(first, shoulder), python_birds.curve_of(own, elbow)] for own in (first, second)]
    (trial,) = flown(*dnas).run(generations=1).columns(Trial)
    assert trial.peak[np.argsort(trial.genome)] == pytest.approx([python_birds.peak_height(dna) for dna in dnas])


def test_still_wings_make_no_lift_and_the_hands_rest_on_the_ground():
    simulation = flown([[2, 50, 60, 60, 60], [2, 50, 180, 180, 180]]).run(generations=1)
    assert (best(simulation)["peak"], best(simulation)["height"]) == pytest.approx((200, 100))
    (wing,) = simulation.columns(Limb)
    assert wing.end[wing.part >= 2] == pytest.approx(np.array([(-(3**0.5), 0), (3**0.5, 0)]) * 100, abs=1e-9)


def test_a_classic_generation_is_the_best_seven_mutants_of_it_and_two_strangers():
    quiet = {f"birds.drift.{name}": 0 for name in ("shared_step", "own_step", "resize_chance")}
    simulation = ecosim.load("birds_classic", seed=3, overrides=quiet)
    champion = best(simulation.run(generations=1))["dna"]
    task = simulation.run(1).app.offers.of("task")["bird"]
    dnas = [task.written(genes) for genes in task.genes]
    alike = [dna for dna in dnas[1:] if [curve[:2] for curve in dna] == [curve[:2] for curve in champion]]
    assert (len(dnas), dnas[0], len(alike), champion in alike) == (10, champion, 7, False)


def test_birds_outfly_the_classic_ones():
    def median(world, evaluations):
        runs = (ecosim.load(world, seed=seed).run(evaluations=evaluations) for seed in range(1, 11))
        return statistics.median(best(run)["fitness"] for run in runs)

    classic = median("birds_classic", 500)
    assert 2000 < classic < 4500
    assert median("birds", 500) > 1.5 * classic
    assert median("birds", 5000) > 8000


def test_a_pasted_dna_seeds_a_run():
    champion = best(ecosim.load("birds", seed=1).run(generations=20))
    seeded = ecosim.load("birds_classic", seed=2, overrides={"evolve.founders": [champion["dna"]]}).run(generations=30)
    assert seeded.metrics()["best"][0] == champion["fitness"] <= best(seeded)["fitness"]


@pytest.mark.parametrize("frames", [300, 700])
def test_leaping_gives_the_same_run_as_single_ticks(frames):
    leaping, stepping = (ecosim.load("birds", seed=2, overrides={"birds.frames": frames}) for _ in range(2))
    for _ in range(2 * frames + 57):
        stepping.run(1)
    assert leaping.run(31).run(2 * frames + 26).state_hash() == stepping.state_hash()


def test_the_champion_that_is_written_out_scores_the_same_again(cli):
    run = cli("birds", "--headless", "--evaluations", 500, "--out", "out", "--json").json
    assert cli(Path("out/champion.toml"), "--headless", "--json").json["best"] == run["best"]


def test_a_mod_can_lift_or_remove_birds():
    class Meddling(ecosim.System):
        def process(self, dt):
            for body, trial in self.columns(ecosim.Body, Trial):
                body.position[:, 1] -= np.array([5, 0, 50])[trial.genome]
                self.despawn(trial.ids[(trial.genome > 0) & (self.world.tick == 100)])

    def plugin(app):
        app.add_system(Meddling())

    simulation = flown(DNA, DNA, DNA, mods=[plugin]).run(generations=1)
    assert 1200 < best(simulation)["fitness"] < 1800
    assert simulation.metrics()["median"][0] == -np.inf


@pytest.mark.parametrize("crossover", ["none", "midpoint", "one_point", "uniform"])
def test_the_general_operators_breed_valid_birds(crossover):
    operators = {"evolve.crossover": crossover, "evolve.mutation": ["redraw", "add", "drift", "reshape"]}
    champion = best(ecosim.load("birds", seed=1, overrides=operators).run(generations=4))
    assert best(flown(champion["dna"]).run(generations=1)) == champion


@pytest.mark.parametrize(
    ("dna", "problem"),
    [
        ([[5, *DNA[0][1:]], DNA[1]], "shoulder: its count is 5, but it has 6 points"),
        ([DNA[0], [3, 95, 18, 76, 140, 19]], "elbow: its last point is 19, but it should repeat the first, 18"),
        ([DNA[0]], "it has 1 list, but it should have 2: shoulder, elbow"),
        (DNA[0], "a DNA is a list of lists"),
        ([DNA[0], []], "elbow: found [], but it should be [count, period"),
        ([DNA[0], [1, 95, "up", "up"]], "only numbers"),
        ([DNA[0], [1, 0, 5, 5]], "the period is 0, but it should be from 20 to 1000"),
        ([DNA[0], [1, 95, 181, 181]], "a point is 181, but it should be from 0 to 180"),
        ([DNA[0], [40, 95, *[7] * 41]], "it has 40 points, but most_points is 32"),
    ],
)
def test_a_malformed_dna_is_a_clear_error(cli, write, dna, problem):
    outcome = cli(write("mine.toml", f'extends = "birds"\nevolve.founders = [{json.dumps(dna)}]'), "--headless")
    assert outcome.code == 2
    assert all(part in outcome.err for part in ("mine.toml", "evolve.founders[0]", problem)), outcome.err


@pytest.mark.parametrize(
    ("change", "key"),
    [
        ("birds.curves.periods=[100,20]", "birds.curves"),
        ("birds.curves.start_points=[2,40]", "birds.curves"),
        ("birds.limb=0", "birds.limb"),
        ("evolve.population=500000", "evolve.population"),
        ("evolve.strategy=archive", "evolve.strategy"),
    ],
)
def test_a_bad_setting_is_named(cli, change, key):
    outcome = cli("birds", "--headless", "--set", change)
    assert (outcome.code, key in outcome.err) == (2, True), outcome.err
