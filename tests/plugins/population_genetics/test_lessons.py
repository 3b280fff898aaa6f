"""The rows of tools/checks/science.py, at sizes that are quick and yet tell a wrong life cycle from a right one."""

import numpy as np
import pytest

import ecosim
from tools.checks import science


def assert_holds_and_rules_out(result, *rivals):
    assert result.holds, result
    for rival in rivals:
        assert not result._replace(expected=rival).holds, result


def test_drift_is_that_of_haploids_in_separate_generations():
    (result,) = science.drift(size=10, generations=10, replicates=300, tolerance=0.045)
    diploid, moran = 0.5 * (1 - 1 / 20) ** 10, 0.5 * (1 - 2 / 10**2) ** 100
    assert_holds_and_rules_out(result, diploid, moran)


def test_a_good_mutant_is_fixed_as_often_as_kimura_says():
    (result,) = science.fixation(size=20, advantage=0.15, replicates=700, tolerance=0.066)
    moran, neutral = (1 - 1 / 1.15) / (1 - 1.15**-20), 1 / 20
    assert_holds_and_rules_out(result, moran, neutral)


@pytest.mark.parametrize("heritability", [0.5, 0.2])
def test_the_response_is_the_heritable_share_of_the_differential(heritability):
    assert_holds_and_rules_out(*science.breeder(heritability), heritability / 2, heritability**0.5)


@pytest.mark.parametrize("value", [2, 4])
def test_hawks_settle_at_value_over_cost_from_both_sides(value):
    for result in science.hawk_dove(value):
        assert_holds_and_rules_out(result, 0.5)


def test_prices_equation_holds_on_the_pedigree():
    for result in science.price(ticks=700):
        assert result.holds, result


def test_the_lessons_start_with_exactly_their_founders():
    starts = {name: ecosim.load(name).summary()["alleles"]["frequency"] for name in ("drift", "fixation", "hawk_dove")}
    assert starts == {"drift": 0.5, "fixation": 0.01, "hawk_dove": 0.05}


def test_a_contest_pays_what_the_table_of_the_game_says():
    payoff = {(1, 1): -2, (1, 0): 2, (0, 1): 0, (0, 0): 1}
    players = [1, 0, 0, 1, 0]
    expected = [
        4 + np.mean([payoff[one, other] for other in players[:place] + players[place + 1 :]])
        for place, one in enumerate(players)
    ]
    fitness = ecosim.load("hawk_dove").app.offers.of("fitness")["hawk_dove"]
    assert fitness({"genes": np.array(players)[:, None]}) == pytest.approx(expected)


@pytest.mark.parametrize("world", ["drift", "hawk_dove", "breeder"])
def test_a_lesson_resumes_exactly_and_its_champion_runs(cli, world):
    run = world, "--headless", "--seed", 1, "--json", "--generations"
    whole = cli(*run, 6, "--out", "whole").json
    cli(*run, 3, "--record", "half.ecosim")
    resumed = cli("resume", "half.ecosim", "--headless", "--json", "--generations", 3).json
    for key in ("alleles", "breeder", "best", "generations"):
        assert resumed.get(key) == whole.get(key)
    assert cli("whole/champion.toml", "--headless", "--json").json["evaluations"] == 1


@pytest.mark.parametrize(
    ("world", "setting", "message"),
    [
        ("drift", "evolve.population=10", "evolve.copies: found 50, but the population is 10"),
        ("drift", "evolve.copies=[1]", "evolve.copies: found 1 number for 2 founders"),
        ("drift", "vectors.symbols=3", "vectors.symbols: found 3, but [alleles] needs 2"),
        ("hawk_dove", "hawk_dove.cost=20", "hawk_dove.base: found 4, but it should be at least 9"),
        ("breeder", "breeder.heritability=0", "breeder.heritability: found 0"),
        ("drift", "heredity=true", "heredity: it follows"),
    ],
)
def test_bad_settings_are_named(cli, world, setting, message):
    outcome = cli("check", world, "--set", setting)
    assert outcome.code == 2
    assert message in outcome.err


def test_alleles_loads_where_no_fitness_is_chosen(write):
    world = write("plain.toml", "[vectors]\nlength = 5\nsymbols = 2\n[alleles]\n[evolve]\n")
    assert ecosim.load(world, seed=1).run(generations=2).summary()["generations"] == 2
