"""Hunters and prey that blend in with the ground. The gene `size`, from 1 to 5, stands for their shade."""

import numpy as np
import pytest

import ecosim
from ecosim import Body, Danger, Sense
from tests.plugins.ecology.test_diet import add, empty

HIDING = {"gene": "size", "layer": "ground", "strength": 0.8, "contrast": 2}
GROUND = {"landscape.ground": {"value": 2}, "diet.species.hunter.territory": 0}
HIDDEN_PREY = GROUND | {"diet.camouflage.prey": HIDING}


@pytest.mark.parametrize("brains", [False, {"species": ["hunter"]}])
@pytest.mark.parametrize(("shade", "seen_within"), [(2, 1), (1, 3), (3, 3), (4, 5), (5, 5)])
def test_the_better_prey_match_the_ground_the_nearer_a_hunter_must_be(shade, seen_within, brains):
    sim = empty(HIDDEN_PREY | {"brains": brains})
    near, far = add(sim, "hunter", (10, 10)), add(sim, "hunter", (10, 40))
    seen = add(sim, "prey", (9.99 + seen_within, 10), size=shade)
    add(sim, "prey", (10.01 + seen_within, 40), size=shade)
    assert [sim.run(1).get(near, Sense).food, sim.get(far, Sense).food] == [seen, 0]


def test_a_hunter_that_matches_the_ground_gets_near_before_its_prey_notices():
    sim = empty(GROUND | {"diet.camouflage.hunter": HIDING})
    add(sim, "hunter", (12, 10))
    plain, prey = add(sim, "hunter", (10, 14), size=5), add(sim, "prey", (10, 10))
    assert sim.run(1).get(prey, Danger).hunter == plain


@pytest.mark.parametrize("seed", range(3))
def test_each_hunter_picks_the_nearest_prey_that_is_light_enough_in_sight_and_not_hidden(seed):
    changes = {"size": [20, 20], "spawn": {"prey": 60, "hunter": 300}, "diet.species.hunter.size_advantage": 0.5}
    changes |= {"landscape.ground": {"gradient": {"x": [1, 3]}}, "movement": False, "behaviour": False}
    sim = empty(HIDDEN_PREY | changes | {"walls.obstacles": [{"segment": [0, 10, 20, 10]}], "physics": False}, seed)
    prey, (hunters, sense) = sim.world.columns_of("prey", Body), sim.world.columns_of("hunter", Body, Sense)
    ground = sim.world.layers["ground"][tuple(prey.position.astype(int).T)]
    visibility = 1 - 0.8 * np.maximum(1 - abs(prey.mass - ground) / 2, 0)
    distance = np.linalg.norm(hunters.position[:, None] - prey.position, axis=2)
    is_possible = (hunters.mass[:, None] >= 0.5 * prey.mass) & (
        (hunters.position[:, 1:] < 10) == (prey.position[:, 1] < 10)
    )
    seen = np.where(is_possible & (distance <= sense.range[:, None] * visibility), distance, np.inf)
    expected = dict(zip(hunters.ids, prey.ids[seen.argmin(axis=1)] * (seen.min(axis=1) < np.inf), strict=True))
    passed_over = seen.min(axis=1) > np.where(is_possible, distance, np.inf).min(axis=1)
    assert (passed_over & (seen.min(axis=1) < np.inf)).sum() > 5
    sim.run(1)
    assert {hunter: sim.get(hunter, Sense).food for hunter in expected} == expected


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"diet.camouflage.prey": HIDING | {"gene": "shade"}}, r"prey.gene: found \"shade\", .*: sense, size, speed"),
        ({"diet.camouflage.prey": HIDING | {"layer": "grund"}}, "prey.layer: unknown layer 'grund'; did you mean"),
        ({"diet.camouflage.pray": HIDING}, "diet.camouflage.pray: unknown species or prefab"),
        ({"diet.camouflage.food": HIDING}, "diet.camouflage.food: the prefab needs a genome and a body"),
    ],
)
def test_bad_camouflage_is_refused_with_its_key(changes, message):
    with pytest.raises(ecosim.InputError, match=message):
        empty(GROUND | changes)


def test_camouflage_that_hides_from_nobody_is_warned_of():
    with pytest.warns(ecosim.EcosimWarning) as given:
        empty(HIDDEN_PREY | {"diet.species.hunter.eats": ["food"]})
    assert any("diet.camouflage.prey has no effect" in str(each.message) for each in given)
