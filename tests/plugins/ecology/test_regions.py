"""Regions, food that grows at a rate, and the cost of sense."""

from itertools import product

import numpy as np
import pytest

import ecosim
from ecosim import Body, Energy, Food, Patch

EAST, WEST = "regions.areas.east", "regions.areas.west"
NOBODY = {"spawn.organism": 0}


def split(changes):
    return ecosim.load("split", seed=1, overrides=changes)


def food_by_half(sim):
    sample = sim.sample()
    return sample["west.food.count"], sample["east.food.count"]


@pytest.mark.parametrize(("rate", "grown"), [(0, 0), (0.3, 3), (7, 70), (1e15, 2_495)])
def test_food_grows_at_its_rate_until_the_tiles_are_full(rate, grown):
    sim = ecosim.load("forage", seed=1, overrides=NOBODY | {"food": {"count": 5, "rate": rate}}).run(100)
    (food,) = sim.columns(Food)
    assert len(np.unique(food.position, axis=0)) == len(food.ids) == 5 + grown


def test_each_region_grows_its_own_food():
    sim = split(NOBODY | {f"{EAST}.food": {"count": 7, "rate": False, "energy": 30}})
    (food,) = sim.columns(Food)
    sim.despawn(int(food.ids[food.position[:, 0] > 50][0]))
    assert food_by_half(sim.run(20)) == (80, 7)
    assert food.energy.tolist() == np.where(food.position[:, 0] > 50, 30, 120).tolist()


def test_the_arenas_food_keeps_out_of_a_region_with_its_own():
    assert food_by_half(split(NOBODY | {f"{WEST}.food": False, "food.count": 300}).run(10)) == (300, 70)


@pytest.mark.parametrize(("x", "cost"), [(10, 1 + 0.2 * 3), (50, 2 + 5 * 0.2 * 3), (100, 2 + 5 * 0.2 * 3)])
def test_costs_are_those_of_where_it_stands(x, cost):
    sim = split(NOBODY | {"behaviour": False, "movement": False, f"{EAST}.costs": {"living": 2, "sensing": 5}})
    organism = sim.spawn("organism", at=(x, 25), genes={"sense": 3})
    assert sim.run(10).get(organism, Energy).level == pytest.approx(400 - cost)


@pytest.mark.parametrize("gap", [0, 6])
def test_founders_start_in_their_region_and_only_a_gap_lets_them_out(gap):
    sim = split(NOBODY | {f"{WEST}.spawn.organism": 150, "regions.gap": gap})
    assert sim.sample()["west.organism.population"] == 150
    assert (sim.run(300).sample()["east.organism.population"] > 0) == bool(gap)


def test_a_wall_follows_a_level_border_too():
    sim = split({f"{WEST}.rect": [0, 0, 100, 20], f"{EAST}.rect": [40, 20, 60, 30]})
    (walls,) = sim.columns(ecosim.Obstacle)
    assert np.hstack([walls.position, walls.end]).tolist() == [[40, 19.5, 69, 20.5], [71, 19.5, 100, 20.5]]


def test_metrics_by_region_are_those_of_who_is_there_and_the_costly_half_slows_down():
    sim = split({}).run(3_000)
    ((body, genome),) = sim.columns(Body, ecosim.Genome)
    east, sample = body.position[:, 0] >= 50, sim.sample()
    assert sample["east.organism.population"] == east.sum()
    assert sample["east.organism.speed.mean"] == pytest.approx(genome.speed[east].mean())
    assert sim.summary()["regions"]["west"]["organism"]["traits"]["speed"] == pytest.approx(genome.speed[~east].mean())
    assert genome.speed[east].mean() + 0.4 < genome.speed[~east].mean()


@pytest.mark.parametrize(("column", "value"), [*product(["corner", "size", "rate"], [-1e18, 1e18]), ("count", 1e18)])
def test_food_stays_in_the_arena_whatever_a_mod_puts_in_a_patch(column, value):
    sim = split(NOBODY | {f"{EAST}.food.rate": False})
    setattr(sim.columns(Patch)[0], column, value)
    position = sim.run(2).columns(Food)[0].position
    assert ((position > 0) & (position < (100, 50))).all()


def test_a_fork_can_change_a_region(folder):
    sim = split(NOBODY)
    with ecosim.record(sim, "run.ecosim"):
        sim.run(10)
    fork = ecosim.resume("run.ecosim", overrides={f"{EAST}.food.rate": 0, "regions.gap": 0})
    assert food_by_half(fork.run(10)) == (80, 70)
    assert len(fork.columns(ecosim.Obstacle)[0].ids) == 1
