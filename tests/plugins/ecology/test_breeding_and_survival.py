"""The plugins `breeding` and `survival`, one rule at a time."""

import numpy as np
import pytest
from scipy import stats

import ecosim
from ecosim import Body, Energy, Genome, Life, Sex, SexKind
from ecosim.plugins.ecology.survival import Survival

WORLD = """
size = [20, 20]
dt = 1
spawn = { plant = 2000 }
landscape.soil.gradient = { x = [0, 1] }

[prefabs.plant]
body = { radius = 0.01 }
genome = { height = { min = 0, max = 1, step = 0.1 }, hue = { min = 0, max = 1 } }
"""


@pytest.fixture
def load(write):
    write("field.toml", WORLD)
    return lambda overrides: ecosim.load("field.toml", seed=1, overrides=overrides)


def plants(simulation, component):
    return simulation.world.columns_of("plant", component)


def families(simulation):
    """The rows of the children, and of their mothers and fathers. Nobody may have died."""
    life = plants(simulation, Life)
    children = np.flatnonzero(life.generation)
    return children, life.rows_of(life.first_parent[children]), life.rows_of(life.second_parent[children])


def gaps(simulation, rows, others):
    position = plants(simulation, Body).position
    return position[rows] - position[others]


def test_the_chance_of_a_litter_and_its_size(load):
    _, mothers, fathers = families(load({"breeding": {"chance": 0.3, "litter": 2.25, "distance": 3}}).run(1))
    sizes = np.unique(mothers, return_counts=True)[1]
    assert len(sizes) == pytest.approx(600, abs=80)
    assert set(sizes) == {2, 3} and sizes.mean() == pytest.approx(2.25, abs=0.07)
    assert len({*zip(mothers, fathers, strict=True)}) == len(sizes)


def test_a_father_is_any_of_the_neighbours_and_the_lonely_have_no_children(load):
    simulation = load({"breeding": {"chance": 1, "distance": 0.4}}).run(1)
    _, mothers, fathers = families(simulation)
    founders = np.arange(2000)
    near = np.linalg.norm(gaps(simulation, founders[:, None], founders), axis=2) <= 0.4
    np.fill_diagonal(near, False)
    assert np.array_equal(np.sort(mothers), np.flatnonzero(near.any(axis=1))) and len(mothers) < 1900
    assert near[mothers, fathers].all()
    shares = (gaps(simulation, mothers, fathers) ** 2).sum(axis=1) / 0.4**2
    assert stats.kstest(shares, "uniform").statistic < 0.06


def test_dispersal_is_normal_and_is_reflected_at_the_edges(load):
    simulation = load({"breeding": {"chance": 1, "dispersal": 2}})
    plants(simulation, Body).position[:] = 0, 10
    children, *_ = families(simulation.run(1))
    x, y = plants(simulation, Body).position[children].T
    assert stats.kstest(x, stats.halfnorm(0, 2).cdf).pvalue > 0.001
    assert stats.kstest(y, stats.norm(10, 2).cdf).pvalue > 0.001


def test_neither_partners_nor_children_cross_a_wall(load):
    wall = {"obstacles": [{"segment": [10, 0, 10, 20]}]}
    simulation = load({"breeding": {"chance": 1, "dispersal": 3, "distance": 3}, "walls": wall}).run(1)
    children, mothers, fathers = families(simulation)
    is_west = plants(simulation, Body).position[:, 0] < 10
    assert len(children) == 2000 and (is_west[children] == is_west[mothers]).all()
    assert (is_west[fathers] == is_west[mothers]).all()


def test_both_parents_must_be_of_age(load):
    simulation = load({"breeding": {"chance": 1, "age": 3}})
    plants(simulation, Life).age[::2] = 1
    assert len(families(simulation.run(1))[0]) == 0
    children, mothers, fathers = families(simulation.run(1))
    age = plants(simulation, Life).age
    assert len(children) > 950 and {*age[mothers], *age[fathers]} == {3} and set(age[children]) == {0}


def test_females_bear_and_males_sire(load):
    simulation = load({"breeding": {"chance": 1}, "prefabs.plant.sex": {}}).run(1)
    children, mothers, fathers = families(simulation)
    kind = plants(simulation, Sex).kind
    assert set(kind[mothers]) == {SexKind.FEMALE} and set(kind[fathers]) == {SexKind.MALE}
    assert kind[children].mean() == pytest.approx(0.5, abs=0.07)


def test_mate_choice_weights_the_fathers(load):
    choice = {"trait": {"gene": "hue"}, "preference": 0, "choosiness": 8}
    simulation = load({"breeding": {"chance": 1, "distance": 5}, "prefabs.plant.mate_choice": choice}).run(1)
    hues = plants(simulation, Genome).hue[families(simulation)[2]]
    assert hues.mean() == pytest.approx(stats.halfnorm(0, 0.25).mean(), abs=0.025)


@pytest.mark.parametrize("mutation_chance", [0, 0.25])
def test_clones_need_nobody_and_mutate_by_chance(load, mutation_chance):
    breeding = {"chance": 1, "distance": 0, "mutation_chance": mutation_chance}
    simulation = load({"breeding": breeding, "prefabs.plant.offspring": {"clonal": True, "litter": 2}}).run(1)
    (children, mothers, _), height = families(simulation), plants(simulation, Genome).height
    assert len(children) == 4000 and not plants(simulation, Life).second_parent.any()
    assert (height[children] != height[mothers]).mean() == pytest.approx(mutation_chance, rel=0.12)


def test_the_factors_of_survival_agree_with_brute_force(load):
    traits = {"height": {"optimum": "soil", "width": 0.5}, "hue": {"optimum": 0.2, "width": 2}}
    simulation = load({"survival": {"traits": traits, "crowding": {"distance": 1.5, "density": 10}}})
    everyone, genome = np.arange(2000), plants(simulation, Genome)
    ids, x = genome.ids.copy(), plants(simulation, Body).position[:, 0]
    neighbours = (np.linalg.norm(gaps(simulation, everyone[:, None], everyone), axis=2) <= 1.5).sum(axis=1) - 1
    adaptation = np.exp(-((genome.height - x / 20) ** 2) / 0.5 - (genome.hue - 0.2) ** 2 / 8)
    room = 1 / (1 + neighbours / (10 * np.pi * 1.5**2))

    survival = plants(simulation.run(1), Survival)
    rows = np.searchsorted(ids, survival.ids)
    assert survival.adaptation == pytest.approx(adaptation[rows]) and survival.room == pytest.approx(room[rows])
    deaths = simulation.world.deaths("plant")
    assert deaths["maladapted"] == pytest.approx((1 - adaptation).sum(), abs=80)
    assert deaths["crowded"] == pytest.approx((adaptation * (1 - room)).sum(), abs=80)


def test_a_gene_can_set_viability(load):
    simulation = load({"survival": {}, "prefabs.plant.viability": {"chance": {"gene": "hue"}}}).run(1)
    assert simulation.world.deaths("plant") == {"inviable": pytest.approx(1000, abs=90)}
    assert plants(simulation, Genome).hue.mean() == pytest.approx(2 / 3, abs=0.03)


def test_other_species_are_left_alone_and_do_not_crowd(load):
    rules = {"breeding.species": ["plant"], "survival": {"species": ["plant"], "crowding": {"density": 1e-6}}}
    simulation = load(rules | {"prefabs.moss": {"body": {}, "genome": {}}, "spawn": {"plant": 1, "moss": 3000}})
    assert simulation.run(5).summary()["population"] == {"plant": 1, "moss": 3000}


def test_energy_is_passed_on_and_that_of_the_dead_is_posted(load):
    simulation = load({"breeding.litter": 2, "survival.crowding": {}, "prefabs.plant.energy": {"level": 80}}).run(1)
    level, generation = plants(simulation, Energy).level, plants(simulation, Life).generation
    assert set(level[generation == 1]) == {20} and set(level[generation == 0]) == {40, 80}
    assert level.sum() - simulation.world.ledger["plant"]["lost_at_death"] == 2000 * 80


def test_foragers_adapt_to_the_place_where_they_live():
    local = {"landscape.best.gradient": {"x": [1, 5]}, "survival.traits.size": {"optimum": "best", "width": 30}}
    homely = {"behaviour.wander_range": 3, "food.count": 120}
    simulation = ecosim.load("forage", seed=1, overrides=local | homely).run(4000)
    population = simulation.population()
    assert np.corrcoef(population["body.position.x"], population["genome.size"])[0, 1] > 0.3
    assert simulation.world.deaths("organism")["maladapted"] > 100


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"survival.traits.heigth": {"optimum": 1}}, "survival.traits.heigth.*'height'"),
        ({"survival.traits.hue": {"optimum": "soli"}}, "survival.traits.hue.optimum.*'soil'"),
        ({"survival.traits.hue": {"optimum": True}}, "survival.traits.hue.optimum"),
        ({"survival.traits.hue": {"optimum": 1, "width": 0}}, "survival.traits.hue.width"),
        ({"survival.species": ["plnat"]}, "survival.species.*'plant'"),
        ({"breeding.species": ["plnat"]}, "breeding.species.*'plant'"),
        ({"survival.species": ["rock"], "prefabs.rock.body": {}}, "survival.species.*needs a genome"),
        ({"breeding.species": ["rock"], "prefabs.rock.body": {}}, "breeding.species.*needs a genome"),
    ],
)
def test_bad_settings_are_named(load, overrides, message):
    with pytest.raises(ecosim.InputError, match=message):
        load(overrides)


@pytest.mark.parametrize(("world", "plugin"), [("forage", "reproduction"), ("hardy_weinberg", "wright_fisher")])
def test_no_prefab_has_two_life_cycles(world, plugin):
    with pytest.raises(ecosim.InputError, match=rf"breeding\.species.*\[{plugin}\]"):
        ecosim.load(world, overrides={"breeding.species": ["organism"]})


@pytest.mark.parametrize(
    ("world", "key", "value", "message"),
    [
        ("forage", "breeding", "true", "applies to nobody"),
        ("forage", "survival", "true", "kills nobody"),
        ("cline", "breeding.energy_share", "0.1", "has no effect"),
    ],
)
def test_a_rule_that_can_do_nothing_gets_a_warning(cli, world, key, value, message):
    assert message in str(cli("check", world, "--set", f"{key}={value}"))
