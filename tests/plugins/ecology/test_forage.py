"""Each rule of forage in a small world, and the result that they give together."""

import itertools

import numpy as np
import pymunk
import pytest

import ecosim
from ecosim import Body, Energy, Fertility, Food, Genome, Life, Mating, Meal, Motion, Sense
from ecosim.plugins.ecology.behaviour import Behaviour, State

ORGANISM = "prefabs.organism"
READY = {"life.age": 10.0, "mating.ready": True}
FREE = {"metabolism": False}
ONLY_PHYSICS = dict.fromkeys(["behaviour", "movement", "reproduction", "metabolism"], False)


def empty(changes=None, seed=1):
    return ecosim.load("forage", seed=seed, overrides={"spawn.organism": 0, "food.count": 0} | (changes or {}))


def add(sim, at, fields=None, **genes):
    return sim.spawn("organism", at=at, genes={"speed": 2, "size": 2, "sense": 3} | genes, fields=fields)


def state(sim, organism):
    return sim.get(organism, Behaviour).state


def states(sim, organism, ticks):
    """Each state in turn, with how many ticks it lasted."""
    seen = [state(sim.run(1), organism) for _ in range(ticks)]
    return [(each, len(list(run))) for each, run in itertools.groupby(seen)]


def organisms(sim, component):
    return sim.columns(component, Genome)[0][0]


def run_until(sim, organism, wanted):
    assert any(state(sim.run(1), organism) == wanted for _ in range(100))


def test_founders_are_spread_over_their_starting_range_and_express_their_genes():
    sim = empty({"spawn.organism": 2000})
    ((genome, body, motion, sense),) = sim.columns(Genome, Body, Motion, Sense)
    for gene, low in {"speed": 0.5, "size": 2, "sense": 2}.items():
        assert np.quantile(genome[gene], [0, 0.25, 0.5, 1]) == pytest.approx(low + np.array([0, 0.5, 1, 2]), abs=0.08)
    assert abs(np.corrcoef([genome.speed, genome.size, genome.sense, *body.position.T]) - np.eye(5)).max() < 0.08
    assert np.array_equal([body.radius, body.mass], [0.05 * genome.size, genome.size])
    assert np.array_equal([motion.speed, sense.range], [genome.speed, genome.sense])


@pytest.mark.parametrize("count", [10, 99, 100])
def test_the_number_of_food_items_is_constant_with_one_a_tile(count):
    sim = empty({"size": [10, 10], "spawn.organism": 20, "food.count": count, "reproduction": False})
    first = set(sim.columns(Food)[0].ids)
    for _ in range(60):
        (food,) = sim.run(1).columns(Food)
        assert len(food.ids) == len(np.unique(food.position, axis=0)) == count
        assert (food.position % 1 == 0.5).all() and food.position.max() < 10
    assert set(food.ids) != first


def test_food_waits_for_a_free_tile():
    sim = empty({"size": [2, 1], "food.count": 2, "prefabs.rock.food": {}})
    (food, _) = sim.columns(Food)
    rock = sim.spawn("rock", at=tuple(food.position[0]))
    sim.despawn(int(food.ids[0]))
    assert len(sim.run(3).columns(Food)[0].ids) == 1
    sim.despawn(rock)
    assert len(sim.run(1).columns(Food)[0].ids) == 2


@pytest.mark.parametrize("reach", [None, 4])
def test_a_wanderer_goes_from_tile_to_tile(reach):
    sim = empty(FREE | ({"behaviour.wander_range": reach} if reach else {}))
    organism = add(sim, (25, 25), speed=8)
    body, motion, hops = sim.get(organism, Body), sim.get(organism, Motion), []
    for _ in range(400):
        before, target = np.array(body.position), motion.target
        assert state(sim.run(1), organism) == State.WANDER
        assert np.hypot(*(body.position - before)) == pytest.approx(min(0.8, np.hypot(*(motion.target - before))))
        if motion.target != target:
            assert not hops or before == pytest.approx(target)
            assert np.mod(motion.target, 1).tolist() == [0.5, 0.5]
            hops.append(abs(motion.target - before).max())
    assert len(hops) > 5 and (max(hops) <= 4.5 if reach else max(hops) > 20)


def test_it_goes_to_the_nearest_food_eats_standing_still_and_wanders_on():
    sim = empty(FREE)
    organism = add(sim, (10, 10))
    far, near = sim.spawn("food", at=(10, 7.5)), sim.spawn("food", at=(12.05, 10))
    assert states(sim, organism, 14) == [(State.GO_TO_FOOD, 10), (State.EAT, 4)]
    assert sim.get(organism, Body).position == pytest.approx((12, 10))
    assert sim.get(organism, Energy).level == 400
    assert states(sim, organism, 2) == [(State.EAT, 1), (State.WANDER, 1)]
    assert sim.get(organism, Energy).level == 520
    assert sim.world.exists(far) and not sim.world.exists(near)


def test_food_beyond_its_sense_is_not_seen():
    sim = empty()
    keen, dull = add(sim, (10, 13), sense=3.01), add(sim, (10, 7), sense=2.99)
    sim.spawn("food", at=(10, 10))
    assert (state(sim.run(1), keen), state(sim, dull)) == (State.GO_TO_FOOD, State.WANDER)


def test_energy_stops_at_the_capacity():
    sim = empty(FREE)
    organism = add(sim, (10, 10), {"energy.level": 590})
    sim.spawn("food", at=(10, 10))
    assert sim.run(10).get(organism, Energy).level == 600


@pytest.mark.parametrize(("push", "meal_survives"), [(0.45, True), (0.55, False)])
def test_a_long_push_breaks_off_a_meal(push, meal_survives):
    sim = empty(FREE)
    organism = add(sim, (10, 10))
    sim.spawn("food", at=(10, 10))
    run_until(sim, organism, State.EAT)
    sim.get(organism, Body).position = 10 + push, 10
    assert (sim.run(4).get(organism, Energy).level == 520) == meal_survives
    assert sim.run(10).get(organism, Energy).level == 520


def test_the_first_to_finish_gets_the_food_and_the_other_wanders():
    sim = empty(FREE | {"physics": False})
    late, early = add(sim, (10.5, 10)), add(sim, (10, 10))
    sim.spawn("food", at=(10, 10))
    assert state(sim.run(6), late) == State.EAT
    assert state(sim.run(1), late) == State.WANDER
    assert [sim.run(10).get(each, Energy).level for each in (late, early)] == [400, 520]


@pytest.mark.parametrize("rival", ["organism", "rival"])
def test_a_dead_heat_for_food_is_settled_fairly(rival):
    copy = ecosim.load("forage").resolved()["prefabs"]["organism"]
    sim = empty(FREE | {"physics": False, "prefabs.rival": copy})
    pairs = []
    for at in itertools.product(range(1, 41, 2), repeat=2):
        sim.spawn("food", at=at)
        pairs.append((add(sim, at), sim.spawn(rival, at=at)))
    sim.run(6)
    gains = np.array([[sim.get(each, Energy).level - 400 for each in pair] for pair in pairs])
    assert (np.sort(gains) == [0, 120]).all()
    assert 165 < np.count_nonzero(gains[:, 0]) < 235


@pytest.mark.parametrize(("size", "speed", "way", "moved"), [(1, 1, 2, 1), (4, 5, 2, 5), (3, 8, 0.3, 3), (3, 8, 0, 0)])
def test_energy_drains_by_the_speed_it_moves_at(size, speed, way, moved):
    sim = empty()
    organism = add(sim, (10, 10), size=size, speed=speed)
    sim.spawn("food", at=(10 + way, 10))
    assert sim.run(1).get(organism, Energy).level == pytest.approx(400 - 0.1 * (0.5 * size * moved**2 + 1))
    assert sim.get(organism, Body).speed == pytest.approx(moved)


def test_at_zero_it_starves_and_extinction_ends_the_run():
    sim = empty({"metabolism.effort": 0, "dt": 0.25})
    add(sim, (10, 10), {"energy.level": 1})
    summary = sim.run(100).summary()
    assert (summary["ticks"], summary["deaths"]) == (4, {"organism": {"starved": 1}})
    assert summary["ending"] == "every organism has died"


def test_a_world_with_nobody_in_it_runs():
    summary = empty().run(30).summary()
    assert (summary["ticks"], summary["population"], summary["organism_ticks"]) == (30, {"organism": 0}, 0)
    assert summary["traits"]["organism"]["size"] == {"first": None, "mean": None, "sd": None}


def test_a_couple_approach_mate_pay_and_cool_down():
    sim = empty(FREE)
    mother, father = add(sim, (10, 10), READY), add(sim, (12.3, 10), READY | {"life.generation": 4})
    assert states(sim, mother, 15) == [(State.GO_TO_MATE, 5), (State.MATE, 10)]
    assert [sim.get(parent, Energy).level for parent in (mother, father)] == [280, 280]
    children = sorted(set(organisms(sim, Life).ids.tolist()) - {mother, father})
    assert len(children) == 2
    for child in children:
        life = sim.get(child, Life)
        assert ({life.first_parent, life.second_parent}, life.generation, life.age) == ({mother, father}, 5, 0)
        assert sim.get(child, Energy).level == 120
        assert sim.get(child, Body).position == pytest.approx((11.15, 10), abs=0.5)
    sim.despawn(father)
    assert states(sim, mother, 52) == [(State.COOLDOWN, 50), (State.WANDER, 2)]


def test_in_cooldown_it_eats_but_does_not_mate():
    sim = empty(FREE)
    resting = add(sim, (10, 10), {"life.age": 20, "mating.rest": 5})
    add(sim, (10, 12), READY, sense=5)
    sim.spawn("food", at=(10, 10))
    assert [each for each, _ in states(sim, resting, 30)] == [State.GO_TO_FOOD, State.EAT, State.COOLDOWN]


@pytest.mark.parametrize(("age", "level", "ready"), [(9.9, 150, True), (9.8, 150, False), (50, 149.9, False)])
def test_being_ready_takes_age_and_energy(age, level, ready):
    sim = empty(FREE)
    organism = add(sim, (10, 10), {"life.age": age, "energy.level": level})
    assert sim.run(1).get(organism, Mating).ready == ready


@pytest.mark.parametrize(("senses", "paired"), [((1, 4.1), True), ((4.1, 1), True), ((3.9, 3.9), False)])
def test_the_larger_sense_decides_who_pairs_up(senses, paired):
    sim = empty()
    first, second = add(sim, (10, 10), READY, sense=senses[0]), add(sim, (14, 10), READY, sense=senses[1])
    assert sim.run(1).get(first, Mating).partner == (second if paired else 0)


def test_two_suitors_have_the_same_odds():
    sim, partners = empty({"stop_when_extinct": False}), []
    for _ in range(300):
        trio = [add(sim, (x, 10), READY) for x in (8, 10, 12)]
        sim.run(1)
        partners.append([sim.get(each, Mating).partner for each in trio])
        for each in trio:
            sim.despawn(each)
    left, middle, right = np.count_nonzero(partners, axis=0)
    assert middle == left + right == 300 and 120 < left < 180


def test_a_mate_comes_before_food_unless_it_is_eating():
    for food_at, wanted in (((8, 10), State.GO_TO_MATE), ((10, 10), State.EAT)):
        sim = empty()
        organism = add(sim, (10, 10), READY)
        sim.spawn("food", at=food_at)
        add(sim.run(1), (12, 10), READY)
        assert state(sim.run(1), organism) == wanted


@pytest.mark.parametrize("when", [State.GO_TO_MATE, State.MATE])
def test_losing_the_partner_leads_back_to_wandering(when):
    sim = empty(FREE)
    widow, partner = add(sim, (10, 10), READY), add(sim, (12, 10), READY)
    run_until(sim, widow, when)
    sim.despawn(partner)
    assert states(sim, widow, 20) == [(State.WANDER, 20)]
    assert (sim.get(widow, Energy).level, sim.summary()["population"]) == (400, {"organism": 1})


@pytest.mark.parametrize("poor", [0, 1])
def test_parents_who_cannot_pay_at_the_birth_have_no_children(poor):
    sim = empty(FREE)
    parents = add(sim, (10, 10), READY), add(sim, (11, 10), READY)
    run_until(sim, parents[0], State.MATE)
    sim.get(parents[poor], Energy).level = 119
    assert sorted(organisms(sim.run(20), Energy).level) == [119, 400]


def test_mating_creates_no_energy():
    sim = empty(FREE | {"spawn.organism": 200}).run(500)
    assert sim.summary()["births"]["organism"] > 100
    assert organisms(sim, Energy).level.sum() == 200 * 400


def genes_of_children(mother, father, changes):
    """The genes of 1,000 children of ten like couples."""
    sim = empty({"reproduction.children": 100, "reproduction.duration": 0} | changes)
    for y in range(2, 50, 5):
        add(sim, (10, y), READY, **mother)
        add(sim, (10.2, y), READY, **father)
    genome, life = sim.run(1).columns(Genome, Life)[0]
    assert np.count_nonzero(life.generation) == 1000
    return np.array([genome[gene][life.generation == 1] for gene in mother])


def test_each_gene_comes_whole_from_one_parent_by_its_own_coin():
    genes = genes_of_children(
        {"speed": 1, "size": 1, "sense": 1}, {"speed": 3, "size": 3, "sense": 3}, {"reproduction.mutation_chance": 0}
    )
    kinds, counts = np.unique(genes, axis=1, return_counts=True)
    assert set(genes.ravel()) == {1, 3} and kinds.shape == (3, 8)
    assert counts.min() > 90 and counts.max() < 160


@pytest.mark.parametrize("chance", [1, 0.1])
def test_mutation_adds_up_to_a_step_within_the_limits(chance):
    parent = {"speed": 4, "size": 1, "sense": 4.5}
    speed, size, sense = genes_of_children(parent, parent, {"reproduction.mutation_chance": chance})
    assert np.mean(speed != 4) == pytest.approx(chance, abs=0.03)
    assert abs(speed - 4).max() <= 1
    assert np.quantile(speed[speed != 4], [0, 0.5, 1]) == pytest.approx([3, 4, 5], abs=0.2)
    assert (size.min(), sense.max()) == (1, 5)
    assert np.mean(sense == 5) == pytest.approx(chance / 4, abs=0.04)


@pytest.mark.parametrize(("dominance", "yielded"), [(1, 0.1 / 5), (2, 0.1 / 17), (100, 0)])
def test_the_larger_pushes_the_smaller(dominance, yielded):
    sim = empty(ONLY_PHYSICS | {"physics.dominance": dominance})
    large, small = add(sim, (10, 10), size=4), add(sim, (10.15, 10), size=1)
    sim.run(1)
    assert sim.get(large, Body).position == pytest.approx((10 - yielded, 10), abs=1e-5)
    assert sim.get(small, Body).position == pytest.approx((10.25 - yielded, 10), abs=1e-5)


def test_pushes_agree_with_ordinary_pymunk():
    sim = empty(ONLY_PHYSICS | {"spawn.organism": 1500, "size": [40, 40], "physics.iterations": 200})
    body, space, references = organisms(sim, Body), pymunk.Space(), []
    space.iterations, space.collision_slop, space.collision_bias = 200, 0, 0
    for position, radius, mass in zip(body.position.tolist(), body.radius, body.mass, strict=True):
        references.append(reference := pymunk.Body(mass, float("inf")))
        reference.position = position
        space.add(reference, pymunk.Circle(reference, radius))
    before = body.position.copy()
    # pymunk works a push out in one step, and applies it in the next.
    space.step(1)
    space.step(1)
    expected = np.clip([reference.position for reference in references], 0, 40)
    assert (expected != before).any(1).sum() > 200
    assert organisms(sim.run(1), Body).position == pytest.approx(expected, abs=1e-3)


def test_a_large_rival_pushes_a_small_one_off_its_food():
    sim = empty(FREE | {f"{ORGANISM}.body.radius.scale": 0.2})
    small, large = add(sim, (10, 10), size=1), add(sim, (11.3, 10), size=5, speed=4)
    sim.spawn("food", at=(10, 10))
    assert [sim.run(20).get(each, Energy).level for each in (small, large)] == [400, 520]


@pytest.mark.parametrize("count", [2, 3000])
def test_bodies_on_one_point_come_apart(count):
    sim = empty(ONLY_PHYSICS | {"spawn.organism": count, f"{ORGANISM}.body.position": [25, 25]})
    position = organisms(sim.run(3), Body).position
    assert np.isfinite(position).all() and len(np.unique(position, axis=0)) == count
    assert np.ptp(position, axis=0).max() > 0.15


def test_nothing_crosses_a_wall_when_running_pushed_or_born():
    sim = empty(
        FREE
        | {"size": [8, 6], "food.count": 10, "walls.obstacles": [{"segment": [3, 0, 3, 6]}]}
        | {f"{ORGANISM}.fertility.age": 2, f"{ORGANISM}.body.mass.scale": 100}
    )
    random = np.random.default_rng(1)
    for _ in range(120):
        add(sim, (random.uniform(2, 2.7), random.uniform(0, 6)), speed=8, size=random.choice([1, 5]))
    closest = max(organisms(sim.run(1), Body).position[:, 0].max() for _ in range(200))
    assert 2.94 < closest < 3
    assert sim.summary()["births"]["organism"] > 150


def test_founders_and_food_keep_clear_of_obstacles():
    sim = empty({"spawn.organism": 300, "food.count": 500, "walls.obstacles": [{"rect": [0, 0, 40, 50]}]})
    body = organisms(sim, Body)
    assert (body.position[:, 0] - body.radius).min() >= 40 and sim.columns(Food)[0].position[:, 0].min() == 40.5


def test_one_that_cannot_reach_its_food_gives_up():
    gap = [{"rect": [12, 0, 1, 9.95]}, {"rect": [12, 10.05, 1, 40]}]
    sim = empty(FREE | {"walls.obstacles": gap})
    organism = add(sim, (11, 10), size=5)
    sim.spawn("food", at=(13.5, 10))
    assert [each for each, _ in states(sim, organism, 15)] == [State.GO_TO_FOOD, State.WANDER]
    assert sim.get(organism, Meal).food == 0


def test_two_species_share_the_arena_but_breed_apart():
    copy = ecosim.load("forage").resolved()["prefabs"]["organism"]
    sim = ecosim.load("forage", seed=1, overrides={"prefabs.rival": copy, "spawn.rival": 80})
    kinds = {0: None}
    for _ in range(300):
        for life in sim.run(1).columns(Life):
            kinds |= dict.fromkeys(life.ids.tolist(), life.prefab)
            assert {kinds[id] for id in [*life.first_parent, *life.second_parent]} <= {None, life.prefab}
    assert min(sim.summary()["births"].values()) > 20


def test_two_prefabs_push_each_other():
    sim = empty(ONLY_PHYSICS | {"prefabs.boulder.body": {"radius": 1, "mass": 1e9}})
    organism, boulder = add(sim, (10.5, 10)), sim.spawn("boulder", at=(10, 10))
    assert sim.run(1).get(organism, Body).position == pytest.approx((11.1, 10), abs=1e-4)
    assert sim.get(boulder, Body).position == pytest.approx((10, 10), abs=1e-4)


def test_any_number_can_be_made_heritable_from_the_file(write):
    world = """
        extends = "forage"
        [prefabs.organism]
        genome = { patience = { min = 1, max = 9 } }
        fertility = { age = { gene = "patience", scale = 2, offset = 3 } }
    """
    genome, fertility, life = ecosim.load(write("w.toml", world), seed=1).run(600).columns(Genome, Fertility, Life)[0]
    assert life.generation.max() >= 2
    assert np.array_equal(fertility.age, 2 * genome.patience + 3)


def test_whole_numbers_and_parts_of_vectors_are_heritable_too():
    gene = {"gene": "size"}
    sim = empty({f"{ORGANISM}.life.generation": gene, f"{ORGANISM}.body.position": [7, gene]})
    organism = sim.spawn("organism", genes={"size": 2.6})
    assert (sim.get(organism, Life).generation, sim.get(organism, Body).position) == (3, (7, 2.6))


@pytest.mark.parametrize("seed", [1, 2])
def test_size_falls_while_speed_and_sense_rise(seed):
    sim = ecosim.load("forage", seed=seed).run()
    change = {gene: trait["mean"] / trait["first"] for gene, trait in sim.summary()["traits"]["organism"].items()}
    population = sim.metrics()["organism.population"]
    assert sim.tick == 20_000 and population.min() >= 40 and population.max() <= 600
    assert change["speed"] >= 1.3 and change["size"] <= 0.6 and change["sense"] >= 1.25
