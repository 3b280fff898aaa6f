"""Sexes, clones, litters, mate choice, ageing and wander ranges, in small foraging worlds."""

import math
import warnings

import numpy as np
import pytest

import ecosim
from ecosim import Body, Energy, Genome, Life, Mating, Motion, Sex, SexKind

# A crowd that stands on one spot, sees everything, needs no food, and mates once.
CROWD = """
size = [40, 40]
dt = 0.1
[spawn]
organism = 600
[prefabs.organism]
body = { position = [20, 20], radius = 0.01 }
motion = { speed = 1 }
sense = { range = 100 }
energy = { level = 1000, capacity = 1000 }
fertility = { age = 0, energy = 500 }
genome = { mark = { min = 0, max = 1, step = 0 } }
[sensing]
[behaviour]
[movement]
[reproduction]
reach = 100
duration = 0
cooldown = 1000
"""
MARK = {"gene": "mark"}


@pytest.fixture
def crowd(write):
    """Loads the crowd, with these components. Any warning, as of plain Python, is an error."""

    def crowd(settings=None, mods=(), **components):
        overrides = {f"prefabs.organism.{name}": value for name, value in components.items()} | (settings or {})
        return ecosim.load(write("crowd.toml", CROWD), seed=1, overrides=overrides, mods=mods)

    with warnings.catch_warnings(action="error"):
        warnings.filterwarnings("ignore", "the gene .mark. of organism has had no effect")
        yield crowd


def families(simulation, ticks=40):
    """Run, and give the columns of the children, of their mothers and of their fathers, a row for each child."""
    everyone = simulation.run(ticks).population("organism")
    is_child = everyone["life.first_parent"] > 0
    mothers, fathers = (everyone[f"life.{which}_parent"][is_child] for which in ("first", "second"))
    rows = is_child, *(np.searchsorted(everyone["id"], parents) for parents in (mothers, fathers))
    assert is_child.sum() >= 50
    return [{name: column[each] for name, column in everyone.items()} for each in rows]


def near(share, count):
    """Four standard errors around a share of `count` independent trials."""
    return pytest.approx(share, abs=4 * math.sqrt(share * (1 - share) / count))


def test_every_child_has_a_female_and_a_male_for_parents(crowd):
    children, mothers, fathers = families(crowd(sex={}))
    assert set(mothers["sex.kind"]) == {SexKind.FEMALE} and set(fathers["sex.kind"]) == {SexKind.MALE}
    assert set(children["sex.kind"]) == {SexKind.FEMALE, SexKind.MALE}


def test_the_gene_of_the_mother_sets_the_chance_of_a_son_and_that_of_the_father_does_not(crowd):
    children, mothers, fathers = families(
        crowd({"reproduction.children": 8, "reproduction.child_energy": 30}, sex={"male_chance": MARK})
    )
    surprise = children["sex.kind"] - mothers["genome.mark"]
    limit = 4 * 0.5 / math.sqrt(len(surprise) / 2)
    for parent in (mothers, fathers):
        is_high = parent["genome.mark"] > np.median(parent["genome.mark"])
        assert abs(surprise[is_high].mean()) < limit and abs(surprise[~is_high].mean()) < limit


def test_founders_get_a_sex_unless_they_are_given_one_and_one_sex_alone_cannot_breed(crowd):
    assert crowd(sex={"male_chance": 0.2}).run(0).metrics()["organism.sex_ratio"][0] == near(0.2, 600)
    males = crowd(sex={"kind": "male"}).run(10)
    assert males.world.births("organism") == 0 and males.world.columns_of("organism", Mating).ready.all()


def test_a_clone_has_one_parent_who_pays_for_everything(crowd):
    children, mothers, _ = families(crowd(offspring={"clonal": True}), 3)
    assert len(children["id"]) == 1200 and not children["life.second_parent"].any()
    assert (children["genome.mark"] == mothers["genome.mark"]).all() and set(mothers["energy.level"]) == {760}


def test_males_do_not_clone(crowd):
    _, mothers, _ = families(crowd(sex={}, offspring={"clonal": True}), 3)
    assert set(mothers["sex.kind"]) == {SexKind.FEMALE}


@pytest.mark.parametrize("sex", [{}, False])
def test_a_litter_is_rounded_at_random_and_each_parent_pays_its_share_for_each_child(crowd, sex):
    simulation = crowd(sex=sex, offspring={"litter": 2.3, "mother_share": 0.75})
    children, mothers, fathers = families(simulation)
    _, first, sizes = np.unique(children["life.first_parent"], return_index=True, return_counts=True)
    assert set(sizes) == {2, 3} and np.mean(sizes == 3) == near(0.3, len(sizes))
    assert 1000 - mothers["energy.level"][first] == pytest.approx(90 * sizes)
    assert 1000 - fathers["energy.level"][first] == pytest.approx(30 * sizes)
    assert simulation.world.columns_of("organism", Energy).level.sum() == pytest.approx(600_000)
    assert sum(simulation.world.ledger["organism"].values()) == pytest.approx(0, abs=1e-6)


def test_a_litter_is_cut_to_what_the_parents_can_pay(crowd):
    children, mothers, _ = families(crowd(sex={}, offspring={"litter": 50, "mother_share": 1}))
    assert set(np.unique(children["life.first_parent"], return_counts=True)[1]) == {8}
    assert set(mothers["energy.level"]) == {40}


def test_children_land_at_the_distance_that_their_mothers_gene_sets(crowd):
    still = {"motion": {"speed": 0}, "offspring": {"clonal": True, "dispersal": MARK | {"scale": 3, "offset": 1}}}
    children, mothers, _ = families(crowd(**still), 1)
    for axis in "xy":
        offsets = (children[f"body.position.{axis}"] - 20) / mothers["offspring.dispersal"]
        assert abs(offsets.mean()) < 4 / math.sqrt(1200) and abs(offsets.std() - 1) < 4 / math.sqrt(2400)


def test_edges_reflect_children_and_walls_hold_them_back(crowd):
    far = {"clonal": True, "dispersal": 1000}
    x = families(crowd(offspring=far), 1)[0]["body.position.x"]
    assert x.min() > 0 and x.max() < 40 and np.mean(x < 10) == near(0.25, 1200)
    walled = crowd({"walls.obstacles": [{"rect": [25, -1, 1, 42]}]}, offspring=far)
    assert 24 < families(walled, 1)[0]["body.position.x"].max() < 25


def test_mates_are_alike_in_so_far_as_they_are_choosy(crowd):
    def likeness(choosiness):
        _, mothers, fathers = families(crowd(mate_choice={"trait": MARK, "preference": MARK, "choosiness": choosiness}))
        return np.corrcoef(mothers["genome.mark"], fathers["genome.mark"])[0, 1]

    assert abs(likeness(0)) < 0.4 and likeness(100) > 0.9


def test_females_choose_by_their_preference_and_males_only_if_it_is_mutual(crowd):
    taste = {"trait": MARK, "preference": 1, "choosiness": 30}
    _, mothers, fathers = families(crowd(sex={}, mate_choice=taste))
    assert fathers["genome.mark"].min() > 0.3 > mothers["genome.mark"].min()
    _, mothers, _ = families(crowd(sex={}, mate_choice=taste | {"mutual": True}))
    assert mothers["genome.mark"].min() > 0.3


@pytest.mark.parametrize(("sex", "expected"), [({}, 0.5), (False, 0.25)])
def test_a_refusal_lasts_and_comes_as_often_as_the_formula_says(crowd, sex, expected):
    """Couples stand far from each other. One acceptance is needed with sexes, and two without."""
    taste = {"trait": 2, "preference": 0, "choosiness": math.log(2) / 4}
    simulation = crowd({"spawn.organism": 800}, sex=sex, mate_choice=taste, motion={"speed": 0}, sense={"range": 0.5})
    couples = np.arange(800) // 2
    simulation.world.columns_of("organism", Body).position[:] = np.c_[couples % 20, couples // 20] * 2 + 1
    if sex is not False:
        simulation.world.columns_of("organism", Sex).kind[:] = np.arange(800) % 2
    assert simulation.run(30).world.births("organism") / 800 == near(expected, 400)


def test_organisms_with_brains_follow_the_same_rules():
    overrides = {"prefabs.organism.sex": {}, "prefabs.organism.offspring": {"litter": 3}}
    simulation, couples = ecosim.load("brains", seed=1, overrides=overrides), set()
    for _ in range(150):
        mating, sex = simulation.run(5).world.columns_of("organism", Mating, Sex)
        partners = mating.rows_of(mating.partner)
        couples |= set(zip(sex.kind[partners >= 0], sex.kind[partners[partners >= 0]], strict=True))
    assert couples == {(0, 1), (1, 0)} and simulation.world.births("organism")


def test_nobody_outlives_the_limit_which_a_gene_can_set(crowd):
    simulation = crowd(lifespan={"limit": MARK | {"scale": 4}}, fertility={"age": 1000}).run(20)
    assert simulation.world.columns_of("organism", Genome).mark.min() == pytest.approx(1.9 / 4, abs=0.01)
    assert simulation.world.deaths("organism").keys() == {"old age"}


def test_survival_follows_gompertzs_law(crowd):
    old = {"lifespan": {"mortality": 0.01, "doubling_time": 2}, "fertility": {"age": 1000}}
    simulation = crowd({"spawn.organism": 4000}, **old)
    for age in (4, 8, 12):
        expected = math.exp(-0.01 * 2 / math.log(2) * (2 ** ((age - 0.05) / 2) - 1))
        assert len(simulation.run(40).world.columns_of("organism", Life).ids) / 4000 == near(expected, 4000)


def test_a_gene_can_set_the_wander_range_and_a_fraction_of_a_tile_counts(crowd):
    simulation = crowd({"spawn.organism": 3000}, wander={"range": MARK | {"offset": 1}}, fertility={"age": 1000})
    motion, genome = simulation.run(1).world.columns_of("organism", Motion, Genome)
    tiles = np.abs(motion.target - 20.5).max(axis=1)
    assert set(tiles) == {0, 1, 2}
    for is_chosen, mean_mark in ((genome.mark < 0.5, 0.25), (genome.mark > 0.5, 0.75)):
        assert np.mean(tiles[is_chosen] == 2) == near(mean_mark * 16 / 25, is_chosen.sum())


@pytest.mark.parametrize(
    ("world", "component", "more"),
    [
        ("brains", "wander", {}),
        ("forage", "viability", {}),
        *(("forage", each, {"reproduction": False}) for each in ("sex", "offspring", "mate_choice", "lifespan")),
    ],
)
def test_a_component_that_nothing_applies_gets_a_warning(world, component, more):
    with pytest.warns(ecosim.EcosimWarning, match=f"prefabs.organism.{component} has no effect"):
        ecosim.load(world, overrides={f"prefabs.organism.{component}": {}} | more)


RULE = """
import ecosim
from ecosim.genetics import Mate

def plugin(app: ecosim.App, width: float = 0.05) -> None:
    def alike(chooser: Mate, candidate: Mate) -> float:
        return {}

    app.offer("mate choice", "{}", alike)
"""
ALIKE = "1.0 if abs(chooser.genome.mark - candidate.genome.mark) < width and candidate.energy.level > 0 else 0.0"


ONLY_BREEDING = {"sensing": False, "behaviour": False, "movement": False, "reproduction": False}
LIFE_CYCLES = {
    "reproduction": {},
    "breeding": ONLY_BREEDING | {"breeding": {}, "prefabs.organism.fertility": False},
    "wright_fisher": ONLY_BREEDING | {"wright_fisher.population.organism": 600, "prefabs.organism.fertility": False},
}


@pytest.mark.parametrize("life_cycle", LIFE_CYCLES)
def test_sexes_ages_and_a_mods_mate_choice_work_in_every_life_cycle(crowd, write, life_cycle):
    simulation = crowd(LIFE_CYCLES[life_cycle], [write("alike.py", RULE.format(ALIKE, "*"))], sex={})
    founders = simulation.run(0).population("organism")
    while not simulation.world.births("organism"):
        living = simulation.run(1).population("organism")
    is_child = living["life.first_parent"] > 0
    mothers, fathers = (
        np.searchsorted(founders["id"], living[f"life.{which}_parent"][is_child]) for which in ("first", "second")
    )
    assert is_child.sum() > 20 and set(living["sex.kind"][is_child]) == {SexKind.FEMALE, SexKind.MALE}
    assert not founders["sex.kind"][mothers].any() and founders["sex.kind"][fathers].all()
    assert np.abs(founders["genome.mark"][mothers] - founders["genome.mark"][fathers]).max() < 0.05
    assert living["life.age"] == pytest.approx(np.where(is_child, 0, 0.1 * simulation.world.tick))


def test_a_mods_mate_choice_gives_the_same_run_compiled_or_not_and_follows_its_settings(crowd, write):
    mod, few = write("alike.py", RULE.format(ALIKE, "organism")), {"spawn.organism": 80}
    compiled = crowd(few, mods=[mod])
    _, mothers, fathers = families(compiled, 10)
    assert np.abs(mothers["genome.mark"] - fathers["genome.mark"]).max() < 0.05
    assert (
        ecosim.load("crowd.toml", seed=1, overrides=few, mods=[mod], compile=False).run(10).state_hash()
        == compiled.state_hash()
    )
    changed = crowd(few, mods=[mod]).run(1)
    ecosim.change(changed, {"alike.width": 0.0})
    assert changed.run(10).world.births("organism") == 0


def test_a_mate_choice_that_cannot_be_compiled_still_gives_the_same_run_twice(crowd, write):
    mod = write("alike.py", "import random\n" + RULE.format("random.random()", "*"))
    with pytest.warns(ecosim.EcosimWarning, match="alike.py, line 8"):
        first, second = (crowd({"spawn.organism": 40}, [mod]).run(3) for _ in range(2))
    assert first.world.births("organism") and first.state_hash() == second.state_hash()


@pytest.mark.parametrize(
    ("result", "prefab", "message"),
    [("2.0", "*", "should return a probability"), ("1.0", "organsim", "did you mean 'organism'")],
)
def test_a_mistake_in_a_mods_mate_choice_is_explained(cli, write, result, prefab, message):
    mod, world = write("alike.py", RULE.format(result, prefab)), write("crowd.toml", CROWD)
    outcome = cli(world, "--headless", "--ticks", 3, "--mod", mod, "--no-compile")
    assert outcome.code and message in outcome.err and "Traceback" not in outcome.err


def test_a_mod_may_have_its_own_component_called_sex(crowd, write):
    source = """
    import ecosim

    @ecosim.component
    class Sex:
        female: bool = True

    def plugin(app):
        app.add_component(Sex)
    """
    assert families(crowd(mods=[write("own.py", source)], sex={"female": False}))[0]["sex.female"].sum() == 0


def test_all_of_it_together_resumes_exactly_after_a_change_and_with_any_number_of_threads(folder, monkeypatch):
    for least in ("ROWS_PER_THREAD", "SEARCHES_PER_THREAD"):
        monkeypatch.setattr(f"ecosim.ecs.systems.runner.{least}", 1)
    size = {"gene": "size"}
    components = {
        "sex": {},
        "offspring": {"litter": size, "dispersal": size, "mother_share": 0.7},
        "mate_choice": {"trait": size, "preference": size},
        "lifespan": {"mortality": 0.002, "doubling_time": 20},
        "wander": {"range": size | {"scale": 4}},
    }
    overrides = {f"prefabs.organism.{name}": value for name, value in components.items()}
    simulation, threaded = (ecosim.load("forage", seed=1, overrides=overrides, threads=count) for count in (1, 3))
    with ecosim.record(simulation, "run.ecosim"):
        ecosim.change(simulation.run(150), {"reproduction.cooldown": 3})
        simulation.run(150)
    ecosim.change(threaded.run(150), {"reproduction.cooldown": 3})
    assert simulation.world.births("organism") and simulation.world.deaths("organism")["old age"]
    assert ecosim.resume("run.ecosim", 200).run(100).state_hash() == threaded.run(150).state_hash()
    assert simulation.state_hash() == threaded.state_hash()
    assert abs(simulation.summary()["ledger"]["organism"]["unposted"]) < 1e-6
