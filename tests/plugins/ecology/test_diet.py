"""Hunters and prey in small worlds."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ecosim
from ecosim import Body, Danger, Energy, Sense
from ecosim.plugins.ecology.behaviour import Behaviour, State

DIET = "diet.species.hunter"
BARE = {"spawn": {"prey": 0, "hunter": 0}, "food": {"count": 0, "rate": 0}, "metabolism": False, "reproduction": False}


def empty(changes=None, seed=1):
    return ecosim.load("predators", seed=seed, overrides=BARE | (changes or {}))


def add(sim, species, at, level=100, **genes):
    genes = {"speed": 2, "size": 2, "sense": 5} | genes
    return sim.spawn(species, at=at, genes=genes, fields={"energy.level": level})


def test_a_faster_hunter_runs_down_fleeing_prey_and_gains_its_share():
    sim = empty({f"{DIET}.efficiency": 0.5})
    hunter, prey = add(sim, "hunter", (10, 10), speed=4), add(sim, "prey", (13, 10), level=80)
    sim.run(3)
    assert sim.get(prey, Behaviour).state == State.FLEE
    assert sim.get(prey, Body).position == pytest.approx((13.6, 10))
    assert sim.run(15).summary()["deaths"]["prey"] == {"hunted": 1}
    assert sim.get(hunter, Energy).level == 140


def test_faster_prey_gets_away():
    sim = empty()
    add(sim, "hunter", (10, 10))
    prey = add(sim, "prey", (12, 10), speed=4)
    assert sim.run(15).world.exists(prey)


@pytest.mark.parametrize(("size", "edible"), [(2, True), (2.1, False)])
def test_prey_that_is_too_heavy_is_neither_hunted_nor_afraid(size, edible):
    sim = empty({f"{DIET}.size_advantage": 1})
    hunter, near = add(sim, "hunter", (10, 10), size=4), add(sim, "prey", (12, 10), size=size)
    far = add(sim, "prey", (10, 14), size=1)
    sim.run(1)
    assert sim.get(hunter, Sense).food == (near if edible else far)
    assert sim.get(near, Danger).hunter == (hunter if edible else 0)


@pytest.mark.parametrize(("eats", "sees"), [(["prey"], "prey"), (["prey", "food"], "food"), ([], None)])
def test_it_sees_the_nearest_thing_in_its_diet(eats, sees):
    sim = empty({f"{DIET}.eats": eats})
    hunter = add(sim, "hunter", (10, 10))
    ids = {"food": sim.spawn("food", at=(11, 10)), "prey": add(sim, "prey", (10, 13)), None: 0}
    assert sim.run(1).get(hunter, Sense).food == ids[sees]


def test_a_wall_hides_prey_and_stops_a_catch():
    sim = empty({"walls.obstacles": [{"segment": [10.3, 0, 10.3, 90]}]})
    add(sim, "hunter", (10, 10))
    prey = add(sim, "prey", (10.5, 10))
    assert sim.run(1).get(prey, Danger).hunter == 0


@pytest.mark.parametrize(("territory", "kills"), [(0, 1), (3, 0)])
def test_rivals_keep_each_other_from_hunting_and_prey_is_eaten_once(territory, kills):
    sim = empty({f"{DIET}.territory": territory})
    hunters = [add(sim, "hunter", (x, 10)) for x in (9.4, 10.6)]
    add(sim, "prey", (10, 10))
    sim.run(1)
    assert sum(sim.get(hunter, Energy).level for hunter in hunters) == 200 + 100 * kills


def test_a_contested_catch_favours_neither_hunter():
    sim, wins = empty({f"{DIET}.territory": 0}), Counter()
    for _ in range(100):
        hunters = [add(sim, "hunter", (x, 10)) for x in (9.6, 10.4)]
        add(sim, "prey", (10, 10), sense=1, speed=0.5)
        sim.run(1)
        for place, hunter in enumerate(hunters):
            wins[place] += sim.get(hunter, Energy).level > 100
            sim.despawn(hunter)
        sim.spawn("prey", at=(80, 80))  # so that the run goes on
    assert wins.total() == 100 and 30 < wins[0] < 70


def test_a_hunter_digests_before_it_kills_again():
    sim = empty({f"{DIET}.digestion": 1, f"{DIET}.reach": 10})
    add(sim, "hunter", (10, 10), sense=10)
    for y in (9, 11):
        add(sim, "prey", (10, y), speed=0.5)
    assert [sim.run(ticks).summary()["population"]["prey"] for ticks in (1, 9, 1)] == [1, 1, 0]


def test_two_that_catch_each_other_do_not_both_eat():
    sim = empty(
        {"diet.species.prey": {"eats": ["hunter"], "reach": 2}, f"{DIET}.reach": 2}
        | {f"prefabs.{name}.danger": False for name in ("prey", "hunter")}
    )
    add(sim, "hunter", (10, 10))
    add(sim, "prey", (11, 10))
    assert sum(sim.run(1).summary()["population"].values()) == 1


def test_each_species_mates_only_with_its_own():
    sim, species = ecosim.load("predators", seed=1), {}
    for _ in range(12):
        for life in sim.columns(ecosim.Life):
            species |= dict.fromkeys(life.ids.tolist(), life.prefab)
            parents = {*life.first_parent.tolist(), *life.second_parent.tolist()} - {0}
            assert {species[parent] for parent in parents} <= {life.prefab}
        sim.run(40)
    assert all(sim.summary()["births"].values())


def nearest_allowed(distances, allowed, ids):
    distances = np.where(allowed, distances, np.inf)
    return np.where(np.isfinite(distances.min(axis=1)), ids[distances.argmin(axis=1)], 0).tolist()


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from([1, 30, 150]), st.sampled_from([1, 30, 150]))
def test_hunters_and_prey_see_what_brute_force_finds(seed, hunters, prey):
    still = {"behaviour": False, "movement": False, "physics": False, f"{DIET}.territory": 0}
    sim = empty(
        still | {"size": [30, 30], "spawn": {"hunter": hunters, "prey": prey}, f"{DIET}.size_advantage": 0.5}, seed
    )
    body, sense = sim.run(1).world.columns_of("hunter", Body, Sense)
    their_body, their_sense, danger = sim.world.columns_of("prey", Body, Sense, Danger)
    distances = np.linalg.norm(body.position[:, None] - their_body.position, axis=2)
    edible = body.mass[:, None] >= 0.5 * their_body.mass
    assert sense.food.tolist() == nearest_allowed(distances, edible & (distances <= sense.range[:, None]), danger.ids)
    assert danger.hunter.tolist() == nearest_allowed(
        distances.T, (edible & (distances <= their_sense.range)).T, body.ids
    )


def test_each_species_catches_by_its_own_diet_and_prey_fears_the_nearer():
    fox = {"genome": {}, "body": {}, "motion": {}, "sense": {}, "energy": {"level": 10, "capacity": 500}}
    sim = empty({"prefabs.fox": fox, "diet.species.fox": {"eats": ["prey"], "reach": 2, "efficiency": 0.25}})
    fox, hunter = sim.spawn("fox", at=(50, 50)), add(sim, "hunter", (10, 10))
    add(sim, "prey", (51.5, 50))
    others = add(sim, "prey", (11.5, 10)), add(sim, "prey", (50, 54))
    sim.spawn("fox", at=(11.5, 14.5))
    add(sim, "hunter", (50, 58.5))
    assert sim.run(1).get(fox, Energy).level == 35
    assert [sim.get(prey, Danger).hunter for prey in others] == [hunter, fox]


def test_a_mod_that_senses_runs_after_the_diet():
    @ecosim.system
    def blind(danger: Danger):
        danger.hunter = 0

    def blindness(app):
        app.require("diet")
        app.add_system(blind, phase="sense")

    sim = ecosim.load("predators", seed=1, overrides=BARE, mods=[blindness])
    add(sim, "hunter", (10, 10))
    prey = add(sim, "prey", (12, 10))
    assert sim.run(1).get(prey, Behaviour).state == State.WANDER
