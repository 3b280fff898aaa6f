"""Who breeds under `[wright_fisher]`, and how that life cycle combines with the rest."""

import numpy as np
import pytest

import ecosim
from ecosim.live.sliders import LiveSettingFinder

WORLD = """
    spawn = { organism = 200 }
    wright_fisher = { population = { organism = 200 } }
    [prefabs.organism]
    inheritance = { ploidy = 2 }
    genome = { colour = { alleles = { dark = 1, light = 0.25 } } }
"""
FOUNDERS = {"spawn.organism": [{"count": 100, "genes": {"colour": each}} for each in ("dark", "light")]}


@pytest.fixture
def load(write):
    def load(overrides=None, **components):
        given = {f"prefabs.organism.{name}": fields for name, fields in components.items()}
        return ecosim.load(write("world.toml", WORLD), seed=1, overrides=given | (overrides or {}), threads=1)

    return load


def parents(simulation, column="id"):
    """Run one generation, and give this column of each child's mother and father."""
    adults, children = simulation.population(), simulation.run(generations=1).population()
    rows = (np.searchsorted(adults["id"], children[f"life.{each}_parent"]) for each in ("first", "second"))
    return [adults[column][each] for each in rows]


def test_children_replace_all_the_adults_every_so_many_ticks(load):
    simulation = load({"wright_fisher.every": 4, "wright_fisher.population.organism": 70, "metrics.every": 1})
    summary = simulation.run(generations=3).summary()
    assert simulation.metrics()["organism.population"].tolist() == [200] * 4 + [70] * 9
    assert summary["deaths"]["organism"] == {"replaced": 340} and summary["generation_time"]["organism"] == 4
    assert set(simulation.population()["life.generation"]) == {3}


def test_each_prefab_has_its_own_number_which_is_a_slider(load):
    other = {"spawn.other": 5, "prefabs.other.genome.size": {"min": 0, "max": 1}, "wright_fisher.population.other": 9}
    simulation = load(other).run(2)
    assert "wright_fisher.population.other" in [each.key for each in LiveSettingFinder().find(simulation)]
    assert simulation.summary()["population"] == {"organism": 200, "other": 9}
    ecosim.change(simulation, {"wright_fisher.population.other": 31})
    assert simulation.run(1).summary()["population"] == {"organism": 200, "other": 31}


def test_both_parents_are_drawn_by_viability_and_only_mothers_by_litter(load):
    many = FOUNDERS | {"wright_fisher.population.organism": 10_000}
    selected = parents(load(many, viability={"chance": {"gene": "colour"}}), "genome.colour")
    assert np.mean(np.equal(selected, 1), axis=1) == pytest.approx([0.8, 0.8], abs=0.02)
    fertile = parents(load(many, offspring={"litter": {"gene": "colour"}}), "genome.colour")
    assert np.mean(np.equal(fertile, 1), axis=1) == pytest.approx([0.8, 0.5], abs=0.02)


@pytest.mark.parametrize(("selfing", "share"), [(True, 0.25), (False, 0)])
def test_one_child_in_n_is_selfed_unless_that_is_forbidden(load, selfing, share):
    few = {"spawn.organism": 4, "wright_fisher": {"population": {"organism": 5_000}, "selfing": selfing}}
    assert np.mean(np.equal(*parents(load(few)))) == pytest.approx(share, rel=0.1)


def test_mothers_are_female_and_fathers_male(load):
    mothers, fathers = parents(load(sex={"male_chance": 0.1}), "sex.kind")
    assert len(mothers) == 200 and {*mothers} == {ecosim.SexKind.FEMALE} and {*fathers} == {ecosim.SexKind.MALE}


def test_choosy_mothers_mate_with_their_own_kind(load):
    choice = {"trait": {"gene": "colour"}, "preference": {"gene": "colour"}, "choosiness": 1_000}
    mothers, fathers = parents(load(FOUNDERS, mate_choice=choice), "genome.colour")
    assert len(mothers) == 200 and len({*mothers}) == 2 and (mothers == fathers).all()


def test_clones_have_one_parent_and_stay_heterozygous(load):
    hybrids = {"spawn.organism": {"count": 20, "genes": {"colour": "dark/light"}}}
    simulation = load(hybrids, offspring={"clonal": True}).run(3)
    assert not simulation.population()["life.second_parent"].any()
    assert simulation.sample()["heterozygosity.organism.colour.observed"] == 1


def test_children_land_clear_of_walls_or_near_a_mother_who_has_a_dispersal(load):
    walled = load({"walls.obstacles": [{"rect": [0, 0, 25, 50]}]}).run(2).population()["body.position.x"]
    assert 25 < walled.min() < 27 and walled.max() > 48
    mothers, _ = parents(simulation := load(offspring={"dispersal": 0.5}), "body.position.x")
    assert np.std(simulation.population()["body.position.x"] - mothers) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    "settings",
    [
        {"prefabs.organism.viability.chance": 0},
        {"prefabs.organism.sex.male_chance": 0},
        {"spawn.organism": 1, "wright_fisher.selfing": False},
    ],
)
def test_a_population_in_which_no_two_can_breed_dies_out(load, settings):
    summary = load(settings).run(5).summary()
    assert (summary["ticks"], summary["ending"]) == (1, "every organism has died")
    assert summary["allele"]["organism"]["colour"] == {"dark": None, "light": None}


def test_foragers_can_breed_this_way_and_the_ledger_still_balances():
    cycle = {"reproduction": False, "wright_fisher": {"population": {"organism": 60}, "every": 100}}
    summary = ecosim.load("forage", seed=1, overrides=cycle, threads=1).run(200).summary()
    assert summary["population"]["organism"] == 60 and summary["ledger"]["organism"]["eaten"] > 0
    assert summary["ledger"]["organism"]["unposted"] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("world", "setting", "message"),
    [
        ("bottleneck", "wright_fisher.population.organsm=5", "population.organsm: unknown species or prefab"),
        ("bottleneck", "wright_fisher.population.organism=0", "wright_fisher.population.organism: found 0"),
        ("bottleneck", "wright_fisher.every=0", "wright_fisher.every: found 0"),
        ("forage", "wright_fisher=true", "wright_fisher.population.organism: it already breeds by [reproduction]"),
        ("cline", "wright_fisher=true", "wright_fisher.population.organism: it already breeds by [breeding]"),
        ("drift", "wright_fisher=true", "generations"),
    ],
)
def test_bad_settings_are_named(cli, world, setting, message):
    outcome = cli("check", world, "--set", setting)
    assert outcome.code == 2 and message in outcome.err


def test_a_setting_that_can_do_nothing_gets_a_warning(load):
    with pytest.warns(ecosim.EcosimWarning, match="wright_fisher.selfing has no effect"):
        load({"wright_fisher.selfing": False}, sex={})
    with pytest.warns(ecosim.EcosimWarning, match="wright_fisher.mutation_chance has no effect"):
        load({"wright_fisher.mutation_chance": 0.5})
