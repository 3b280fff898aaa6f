"""An organism eats only the food that it can crack; and the world `drought` records, resumes and forks exactly."""

import numpy as np
import pytest

import ecosim

HARD_FOOD = {
    "shells": {},
    "food.count": 0,
    "food.kinds": {"nut": {"count": 400, "rate": 0}, "stone": {"count": 400, "rate": 0}},
    "prefabs.nut.shell": {"hardness": 5, "variation": 1},
}


def load(overrides):
    return ecosim.load("forage", seed=1, threads=1, overrides=HARD_FOOD | overrides)


def test_only_the_shells_that_a_bite_can_crack_are_eaten():
    simulation = load({"prefabs.organism.bite.strength": 5})
    before = simulation.population("nut")["shell.hardness"]
    assert (before.mean(), before.std()) == pytest.approx((5, 1), abs=0.15)
    after = simulation.run(200).population("nut")["shell.hardness"]
    np.testing.assert_array_equal(after[after > 5], before[before > 5])
    assert (after <= 5).sum() < (before <= 5).sum() / 4


def test_an_organism_that_overlooks_hard_food_keeps_to_its_diet():
    simulation = load({"prefabs.organism.bite.strength": 5, "diet.species.organism.eats": ["nut"]}).run(200)
    assert simulation.world.deaths("nut")["eaten"] > 100
    assert simulation.world.deaths("stone") == {}


def test_without_a_bite_any_food_is_eaten_and_there_is_a_warning():
    simulation = load({})
    assert "[shells] has no effect, because no species has a bite." in simulation.warnings()
    assert len(simulation.run(200).population("nut")["id"]) < 150


def test_drought_records_resumes_and_forks_exactly(tmp_path):
    early = {"events.drought.tick": 50, "events.rains.tick": 260}
    simulation, path = ecosim.load("drought", seed=1, threads=1, overrides=early), tmp_path / "run.ecosim"
    with ecosim.record(simulation, path):
        simulation.run(300)
    assert ecosim.verify(path) is None
    assert ecosim.resume(path, 125).run(175).state_hash() == simulation.state_hash()
    fork = ecosim.resume(path, 125, overrides={"events.rains.tick": 200}).run(175)
    straight = ecosim.load("drought", seed=1, overrides=early | {"events.rains.tick": 200}).run(300)
    assert fork.state_hash() == straight.state_hash() != simulation.state_hash()
