"""Rows move and ids do not. The tables are compared with a plain dictionary that models them."""

import contextlib

import numpy as np
import pytest

import ecosim
from ecosim import Body, Energy, Motion

WORLD = """
stop_when_extinct = false
[prefabs.ant]
body = {}
energy = {}
motion = {}
[prefabs.bee]
body = {}
energy = {}
motion = { speed = 3 }
genome = { wings = { min = 0, max = 1 } }
"""


@pytest.fixture
def sim(write):
    return ecosim.load(write("insects.toml", WORLD), seed=1)


def assert_holds(sim, model):
    found = {}
    for body, energy, motion in sim.columns(Body, Energy, Motion):
        assert np.array_equal(body.rows_of(body.ids), np.arange(len(body.ids)))
        assert np.array_equal(body.position[:, 1], energy.level)
        assert np.array_equal(motion.blocked, energy.level > 25)
        assert (motion.speed == {"ant": 1, "bee": 3}[body.prefab]).all()
        found |= {id: (body.prefab, level) for id, level in zip(body.ids.tolist(), energy.level, strict=True)}
    assert found == model


def give_birth(sim, random, prefab, count):
    at = random.uniform(0, 50, (count, 2))
    ids = sim.world.spawn(prefab, count, at=at, fields={"energy.level": at[:, 1], "motion.blocked": at[:, 1] > 25})
    return {id: (prefab, level) for id, level in zip(ids.tolist(), at[:, 1], strict=True)}


@pytest.mark.parametrize("seed", range(3))
def test_random_births_and_deaths(sim, seed):
    random, model, ever = np.random.default_rng(seed), {}, [0]
    for _ in range(80):
        with sim.esper():
            born = give_birth(sim, random, random.choice(["ant", "bee"]), random.choice([0, 1, 5, 60, 700]))
            assert min(born, default=np.inf) > ever[-1]
            ever += born
            model |= born
            # Among them are some twice over, some newborn, and some long dead.
            dying = random.choice(ever, random.choice([0, 3, 200, len(ever)]))
            sim.world.despawn(dying)
        for id in dying.tolist():
            model.pop(id, None)
        assert_holds(sim, model)
        for id in random.choice(ever, 10).tolist():
            assert sim.world.exists(id) == (id in model)
            assert id not in model or sim.get(id, Energy).level == model[id][1]
    assert sum(table.deaths["removed"] for table in sim.world.entities.tables.values()) == len(ever) - 1 - len(model)


def test_sorting_a_large_table_keeps_each_entity_whole(sim):
    with sim.esper():
        model = give_birth(sim, np.random.default_rng(1), "ant", 5000)
    held, before = sim.get(17, Energy), sim.columns(Body)[0].ids.copy()
    sim.run(64)
    assert not np.array_equal(sim.columns(Body)[0].ids, before)
    assert_holds(sim, model)
    assert held.level == model[17][1]


def test_a_stale_id_never_finds_a_later_entity(sim):
    first, keeper = sim.spawn("ant"), sim.spawn("ant")
    held = sim.get(first, Energy)
    sim.despawn(first)
    for _ in range(12):
        with sim.esper():
            ids = sim.world.spawn("ant", 300)
        assert sim.columns(Body)[0].rows_of([first, 0, -1, keeper]).tolist() == [-1, -1, -1, 0]
        with pytest.raises(ecosim.NoSuchEntityError, match="has died"):
            held.level = 1
        with sim.esper():
            sim.world.despawn(ids)


def test_a_misspelt_or_mistyped_write_is_an_error(sim):
    row, columns = sim.get(sim.spawn("ant"), Energy), sim.columns(Energy)[0]
    with pytest.raises(AttributeError, match="did you mean 'level'"):
        columns.levle = 3
    with pytest.raises(AttributeError, match="levle"):
        row.levle = 3
    with pytest.raises(TypeError, match=r"energy\.level: found 'full', but it should be a number"):
        row.level = "full"


def test_ids_cannot_be_shuffled_in_place_nor_a_field_set_to_none():
    [body] = ecosim.load("forage", seed=1).columns(Body)
    with pytest.raises(ValueError, match="read-only"):
        np.random.default_rng(1).shuffle(body.ids)
    with pytest.raises(TypeError, match="radius: found None"):
        body.radius = None


@pytest.mark.parametrize("count", [5, 900])
def test_the_hatched_are_copies_of_their_parents_even_if_those_die(sim, count):
    random = np.random.default_rng(count)
    with sim.esper():
        model = give_birth(sim, random, "bee", count) | give_birth(sim, random, "ant", 3)
    for picking in (np.flatnonzero, np.asarray, lambda mask: np.flatnonzero(mask).repeat(2)):
        bees = sim.world.columns_of("bee", Energy)
        rows = picking(random.random(len(bees.ids)) < 0.6)
        parents = bees.ids[rows].tolist()
        wings = [sim.get(parent, ecosim.Genome)["wings"] for parent in parents]
        with sim.esper():
            sim.world.despawn(parents[::2])
            children = sim.world.hatch(bees, rows, fields={"energy.capacity": 7}).tolist()
        model |= {child: model[parent] for child, parent in zip(children, parents, strict=True)}
        model = {id: entity for id, entity in model.items() if id not in parents[::2]}
        assert_holds(sim, model)
        assert [sim.get(child, ecosim.Genome)["wings"] for child in children] == wings
        assert {sim.get(child, Energy).capacity for child in children} == {7}


def test_the_hatched_have_a_life_of_their_own():
    simulation = ecosim.load("forage", seed=1)
    old = {"life.age": 30, "life.generation": 4, "life.first_parent": 1, "life.second_parent": 2}
    parent = simulation.spawn("organism", fields=old)
    lives = simulation.world.columns_of("organism", ecosim.Life)
    with simulation.esper():
        (child,) = simulation.world.hatch(lives, lives.ids == parent)
    life = simulation.get(child, ecosim.Life)
    assert (life.age, life.generation, life.first_parent, life.second_parent) == (0, 5, parent, 0)


@pytest.mark.parametrize("rows", [[1], [-1], [0.0], [True, False]])
def test_hatching_from_rows_that_are_not_there_is_an_error(sim, rows):
    sim.spawn("ant")
    with pytest.raises(ecosim.InputError, match="of rows; 'ant' has 1"):
        sim.world.hatch(sim.world.columns_of("ant", Body), rows)


def test_asking_a_prefab_for_what_it_lacks_is_an_error(sim):
    with pytest.raises(ecosim.InputError, match="'ant' has no Genome"):
        sim.world.columns_of("ant", Body, ecosim.Genome)
    with pytest.raises(ecosim.InputError, match="unknown prefab 'bea'"):
        sim.world.columns_of("bea", Body)


@pytest.mark.parametrize("seed", range(4))
def test_a_held_view_follows_its_rows_whenever_a_field_is_first_read(seed):
    random, world = np.random.default_rng(seed), (simulation := ecosim.load("forage", seed=1)).world
    table = world.entities.tables["organism"]
    unread = [(world.columns_of("organism", kind), title) for kind, title in table.prefab.components.items()]
    unread = [
        (view, column) for view, title in unread for column in table.state_columns if column.startswith(f"{title}.")
    ]
    read = []
    for _ in range(150):
        with simulation.esper():
            count = int(random.choice([1, 2, 40]))
            world.spawn("organism", count) if random.random() < 0.6 else world.despawn(table.columns["ids"][:count])
        locked = random.random() < 0.3
        with world.read_only() if locked else contextlib.nullcontext():
            if unread and random.random() < 0.3:
                read.append(unread.pop(random.integers(len(unread))))
            for view, column in read:
                cells = getattr(view, column.partition(".")[2])
                assert (len(cells), cells.flags.writeable) == (table.count, not locked)
                assert not table.count or np.shares_memory(cells, table.full_columns[column][:1])
    assert len(read) > 20
