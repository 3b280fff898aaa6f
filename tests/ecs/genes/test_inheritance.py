"""What children get from their parents, for each kind of gene, ploidy and chromosome."""

import math

import numpy as np
import pytest
import tomlkit
from scipy import stats

import ecosim
from ecosim import Genome, Life
from ecosim.kernels import first_stretch, gamete_number, stretch_at
from ecosim.run.scene_source import SimulationScene

CHILDREN = 4_000
COLOUR = {"alleles": {"light": 0.9, "dark": 0.1}}
CROSS = """
import ecosim


@ecosim.system
def cross(ctx: ecosim.Context, second: int, chance: float, children: int) -> None:
    for _ in range(children):
        ctx.spawn_child(1, second, (1, 1), chance)


def plugin(app, second: int = 2, chance: float = 1.0, children: int = 4000):
    app.add_system(cross.bind(second=second, chance=chance, children=children))
"""


@pytest.fixture
def load(write):
    def load(genome, *, ploidy=2, chromosomes=None, founders=0, mods=(), prefab=None, **tables):
        inheritance = {"ploidy": ploidy, "chromosomes": chromosomes or {}}
        moth = {"genome": genome, "inheritance": inheritance, "body": {}, "life": {}, **(prefab or {})}
        world = {"seed": 1, "stop_when_extinct": False, "spawn": {"moth": founders}, "prefabs": {"moth": moth}}
        return ecosim.load(write("moths.toml", tomlkit.dumps(world | tables)), mods=mods)

    return load


@pytest.fixture
def cross(load, write):
    """Cross two parents, of whom some genes can be chosen. They have the rows 0 and 1."""

    def cross(genome, first=None, second=None, **settings):
        simulation = load(genome, mods=[write("cross.py", CROSS)], **settings)
        for genes in (first, second):
            simulation.spawn("moth", genes=genes or {})
        return simulation.run(1)

    return cross


def traits(simulation, gene):
    return simulation.world.columns_of("moth", Genome)[gene]


def about(share, count=CHILDREN):
    return pytest.approx(share, abs=4 * math.sqrt(share * (1 - share) / count))


def test_two_heterozygotes_give_three_dark_to_one_light(cross):
    parent = {"colour": "dark/light"}
    simulation = cross({"colour": COLOUR | {"dominant": ["dark"]}}, parent, parent)
    genotypes = simulation.world.genotypes("moth", "colour")[2:]
    assert [(genotypes == each).mean() for each in ("dark/dark", "dark/light")] == [about(0.25), about(0.5)]
    assert (traits(simulation, "colour")[2:] == np.where(genotypes == "light/light", 0.9, 0.1)).all()


def test_dominance_is_ordered_and_a_heterozygote_can_have_any_trait(load):
    gene = {"alleles": {"a": 1, "b": 2, "c": 4, "d": 8}, "dominant": ["b", "a"], "heterozygotes": {"d/a": 20}}
    simulation = load({"kind": gene}, prefab={"body": {"mass": {"gene": "kind"}}})
    for genotype in ("a/b", "c/a", "c/d", "a/d", "d"):
        simulation.spawn("moth", genes={"kind": genotype})
    population = simulation.population()
    assert population["genome.kind"].tolist() == population["body.mass"].tolist() == [2, 1, 6, 20, 8]
    assert population["genotype.kind"].tolist() == ["a/b", "a/c", "c/d", "a/d", "d/d"]
    assert not any("dna" in column for column in population)


def test_founders_have_the_starting_frequencies(load):
    genome = {
        "kind": {"alleles": ["x", "b", "a"], "start": {"x": 0.6}},
        "z": {"loci": 70, "min": 0, "max": 140, "start": 0.2},
    }
    simulation = load(genome, founders=2_000)
    kinds, bits = (simulation.world.alleles("moth", gene) for gene in genome)
    assert [(kinds == index).mean() for index in range(3)] == [about(0.2), about(0.2), about(0.6)]
    assert bits.shape == (2_000, 2, 70) and bits.mean() == about(0.2, bits.size)
    assert (traits(simulation, "z") == bits.sum(axis=(1, 2))).all()


@pytest.mark.parametrize("ploidy", [1, 2])
def test_every_linked_gene_follows_the_crossovers_that_ancestry_finds(cross, ploidy):
    genome = {
        "z": {"loci": 150, "min": 0, "max": 1},
        "kind": {"alleles": [f"a{number}" for number in range(200)]},
        "y": {"loci": 9, "min": 0, "max": 1},
    }
    chromosome = {
        "genes": [*genome],
        "sites": 1_000,
        "recombination": 0.004,
        "positions": {"z": [0, 894], "kind": [301], "y": [991]},
    }
    world = cross(genome, ploidy=ploidy, chromosomes={"one": chromosome}, cross={"children": 60}).world
    (chromosome,), ids = world.chromosomes("moth"), world.columns_of("moth", Genome).ids
    for gene, sites in chromosome.loci.items():
        alleles = world.alleles("moth", gene)
        for row in range(2, len(ids)):
            for copy in range(ploidy):
                gamete = chromosome.key, chromosome.spacing, gamete_number(ids[row], copy)
                strands = [stretch_at(*gamete, first_stretch(*gamete), site)[0] for site in sites]
                source = alleles[copy] if ploidy == 2 else alleles[:2, 0]
                assert (alleles[row, copy] == source[strands, np.arange(len(sites))]).all()


@pytest.mark.parametrize("recombination", [0.0, 0.03, 0.5, None])
def test_loci_recombine_as_haldane_says(cross, recombination):
    genome = {"z": {"loci": 130, "min": 0, "max": 1}, "number": {"min": 0, "max": 1, "rate": 0}}
    linked = {} if recombination is None else {"one": {"genes": [*genome], "recombination": recombination}}
    simulation = cross(genome, {"z": 0, "number": 0}, {"z": 1, "number": 1}, ploidy=1, chromosomes=linked)
    strands = np.column_stack([simulation.world.alleles("moth", "z")[2:, 0], traits(simulation, "number")[2:]])
    for first, second in [(0, 1), (63, 64), (60, 70), (0, 129), (129, 130)]:
        expected = (1 - (1 - 2 * (0.5 if recombination is None else recombination)) ** (second - first)) / 2
        assert (strands[:, first] != strands[:, second]).mean() == about(expected)
        assert strands[:, second].mean() == about(0.5)


def test_a_diploid_number_is_the_mean_of_two_copies_that_segregate(cross):
    simulation = cross({"speed": {"min": 0, "max": 1, "rate": 0}}, second={"speed": 0.5})
    speed = traits(simulation, "speed")
    low, high = np.unique(speed[2:].round(12))
    assert (low + high) / 2 == pytest.approx((speed[0] + 0.5) / 2) and (speed[2:] > low + 1e-9).mean() == about(0.5)


@pytest.mark.parametrize(
    ("distribution", "expected"), [("uniform", stats.uniform(-2, 4)), ("normal", stats.norm(0, 2))]
)
def test_a_number_mutates_at_its_own_rate_and_by_its_own_steps(cross, distribution, expected):
    gene = {"min": -50, "max": 50, "start": [0, 0], "step": 2, "rate": 0.6, "distribution": distribution}
    changes = traits(cross({"speed": gene}, ploidy=1, cross={"chance": 0.5}), "speed")[2:]
    assert (changes != 0).mean() == about(0.3) and stats.kstest(changes[changes != 0], expected.cdf).pvalue > 1e-3


def test_alleles_mutate_at_their_rates(cross):
    genome = {
        "kind": {"alleles": ["a", "b", "c"], "start": {"b": 1}, "rate": 0.2},
        "z": {"loci": 100, "min": 0, "max": 200, "start": 0, "rate": 0.02},
    }
    simulation = cross(genome, cross={"chance": 0.5})
    kinds, bits = (simulation.world.alleles("moth", gene)[2:] for gene in genome)
    assert [(kinds == index).mean() for index in (0, 2)] == [about(0.05, kinds.size)] * 2
    assert bits.mean() == about(0.01, bits.size) and bits.any(axis=0).all()
    assert (traits(simulation, "z")[2:] == bits.sum(axis=(1, 2))).all()


def test_a_clone_has_both_copies_of_its_parent_but_its_own_noise(cross):
    genome = {"z": {"loci": 100, "min": 0, "max": 200, "noise": 3}, "speed": {"min": 0, "max": 1, "rate": 0}}
    simulation = cross(genome, cross={"second": 0})
    bits, life = simulation.world.alleles("moth", "z"), simulation.world.columns_of("moth", Life)
    assert (bits[2:] == bits[0]).all() and traits(simulation, "speed")[2:] == pytest.approx(
        traits(simulation, "speed")[0]
    )
    assert stats.kstest(traits(simulation, "z")[2:], stats.norm(bits[0].sum(), 3).cdf).pvalue > 1e-3
    assert (life.first_parent[2:] == 1).all() and not life.second_parent.any()


def test_hatching_does_not_pass_noise_on(load):
    class Hatch(ecosim.System):
        def process(self, dt):
            self.hatch(self.columns(Genome)[0], [0] * 500)

    def hatching(app):
        app.add_system(Hatch())

    genome, body = {"z": {"loci": 100, "min": 1, "max": 201, "noise": 3}}, {"body": {"mass": {"gene": "z"}}}
    population = load(genome, founders=1, mods=[hatching], prefab=body).run(1).population()
    assert 2.6 < population["genome.z"].std() < 3.4 and (population["body.mass"] == population["genome.z"]).all()


def test_a_chosen_trait_gets_alleles_that_give_it_on_average(load):
    simulation = load({"z": {"loci": 500, "min": 0, "max": 10}})
    for _ in range(20):
        simulation.spawn("moth", genes={"z": 8})
    assert simulation.world.alleles("moth", "z").mean() == about(0.8, 20_000)


def test_adding_a_gene_changes_no_other(cross):
    genome = {"z": {"loci": 70, "min": 0, "max": 1, "rate": 0.1, "noise": 0.1}, "colour": COLOUR | {"rate": 0.1}}
    one, other = cross(genome), cross(genome | {"added": genome["z"], "b": COLOUR})
    assert all((traits(one, gene) == traits(other, gene)).all() for gene in genome)


ENGINEER = """
import ecosim


@ecosim.system
def engineer(body: ecosim.Body, ctx: ecosim.Context, copy: int, allele: int) -> None:
    child = ctx.spawn_child(body.id, body.id, body.position)
    ctx.set_allele(child, "colour", copy, allele)
    ctx.set_allele(child, "z", copy, 1 - ctx.allele(body.id, "z", copy, 65), 65)
    ctx.set_allele(body.id, "colour", copy, allele)


def plugin(app, copy: int = 1, allele: int = 0):
    app.add_system(engineer.bind(copy=copy, allele=allele))
"""
ENGINEERED = {"colour": COLOUR | {"start": {"light": 1}}, "z": {"loci": 66, "min": 0, "max": 132, "start": 0}}


@pytest.mark.parametrize("no_compile", ["", "1"])
def test_a_mod_changes_alleles_and_only_a_newborns_trait_follows(load, write, monkeypatch, no_compile):
    monkeypatch.setenv("ECOSIM_NO_COMPILE", no_compile)
    body = {"body": {"mass": {"gene": "colour"}}}
    population = load(ENGINEERED, founders=1, mods=[write("engineer.py", ENGINEER)], prefab=body).run(1).population()
    assert population["genotype.colour"].tolist() == ["dark/light"] * 2
    assert population["body.mass"].tolist() == [0.9, 0.5] and population["genome.z"].tolist() == [0, 1]


@pytest.mark.parametrize(("setting", "message"), [({"copy": 2}, "no such copy"), ({"allele": 2}, "no allele with")])
def test_a_mod_cannot_write_outside_a_gene(load, write, setting, message):
    simulation = load(ENGINEERED, founders=1, mods=[write("engineer.py", ENGINEER)], engineer=setting)
    with pytest.raises(ecosim.EcosimError, match=rf"engineer.py.*line 8.*{message}"):
        simulation.run(1)


def test_the_living_get_the_traits_that_their_alleles_now_give(load):
    simulation = load({"colour": COLOUR}, founders=50, prefab={"body": {"mass": {"gene": "colour"}}}).run(1)
    before = simulation.population()["genotype.colour"]
    ecosim.change(simulation, {"prefabs.moth.genome.colour.dominant": ["dark"]})
    after = simulation.population()
    assert (after["genotype.colour"] == before).all() and "dark/light" in before
    assert (after["body.mass"] == np.where(before == "light/light", 0.9, 0.1)).all()


@pytest.mark.parametrize(
    ("key", "value"), [("inheritance.ploidy", 1), ("genome.colour.alleles.grey", 0.5), ("genome.z.loci", 65)]
)
def test_a_run_refuses_a_change_that_would_scramble_its_alleles(load, key, value):
    simulation = load(ENGINEERED, founders=5).run(1)
    with pytest.raises(ecosim.InputError, match="cannot change in a run that has begun"):
        ecosim.change(simulation, {f"prefabs.moth.{key}": value})


def test_the_inspector_shows_what_was_inherited(load):
    simulation = load(ENGINEERED | {"speed": {"min": 2, "max": 2}}, founders=1)
    (genome,) = (each for each in SimulationScene(simulation).inspect(1).sections if each.title == "genome")
    assert all(text in repr(genome) for text in ("light/light", "0 of 132 are 1", "2 and 2"))


ONE = {"genes": ["colour"], "recombination": 0.1}


@pytest.mark.parametrize(
    ("gene", "settings", "message"),
    [
        ({"start": {"drak": 0.1}}, {}, "genome.colour.start: unknown allele \"drak\"; did you mean 'dark'"),
        ({"dominant": ["Dark"]}, {}, "genome.colour.dominant: unknown allele"),
        ({"start": {"dark": 0.1, "light": 0.8}}, {}, "genome.colour.start: the frequencies add up to 0.9"),
        ({"start": {"dark": 10}}, {}, "genome.colour.start.dark: found 10"),
        ({"heterozygotes": {"dark/grey": 1}}, {}, "heterozygotes: unknown allele"),
        ({"heterozygotes": {"dark": 1}}, {}, "two different alleles"),
        ({"heterozygotes": {"dark/light": 1, "light/dark": 2}}, {}, "given twice"),
        ({"dominant": ["dark"]}, {"ploidy": 1}, "dominant: dominance needs two copies"),
        ({"alleles": ["a"]}, {}, "from 2 to 255 alleles"),
        ({"alleles": ["a", "a"]}, {}, "names an allele twice"),
        ({"alleles": ["a", "b/c"]}, {}, "must start with a letter"),
        ({"step": 1}, {}, "genome.colour.step: a gene with alleles has only the keys"),
        ({}, {"ploidy": 3}, "inheritance.ploidy: found 3"),
        ({}, {"chromosomes": {"one": ONE | {"genes": ["color"]}}}, "one.genes: unknown gene 'color'"),
        ({}, {"chromosomes": {"one": ONE, "two": ONE}}, "on the chromosome 'one' already"),
        ({}, {"chromosomes": {"one": {"genes": ["colour"]}}}, "one.recombination: is missing"),
        ({}, {"chromosomes": {"one": ONE | {"sites": 10**9}}}, "crossovers in each gamete, but the limit"),
        ({}, {"chromosomes": {"one": ONE | {"sites": 5, "positions": {"colour": [5]}}}}, "within the sites 0 to 4"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_key(load, gene, settings, message):
    with pytest.raises(ecosim.InputError) as error:
        load({"colour": COLOUR | gene}, **settings)
    assert "moths.toml" in str(error.value) and "prefabs.moth." in str(error.value) and message in str(error.value)


def test_spawning_an_unknown_allele_is_refused(load):
    with pytest.raises(ecosim.InputError, match='unknown allele "grey"'):
        load({"colour": COLOUR}).spawn("moth", genes={"colour": "dark/grey"})
