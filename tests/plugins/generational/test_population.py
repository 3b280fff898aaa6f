"""The genomes of a generational world are organisms: they have parents, lines, a pedigree and named genes."""

import numpy as np
import pyarrow.parquet as pq
import pytest

import ecosim
from ecosim import Genome, Life
from ecosim.genetics import GeneSequence, Population, Strategy
from ecosim.run.extra_plugins import load_extra_plugins
from ecosim.run.scene_source import SimulationScene

SMALL = {"evolve.population": 30}
CLASSIC = {"evolve.strategy": "classic", "evolve.crossover": "uniform", "evolve.elites": 2, "evolve.immigrants": 3}
STRIDE = {
    "prefabs.dot.genome.stride": {"min": 0.5, "max": 3, "start": [1, 1], "step": 0.1},
    "prefabs.dot.stride.scale": {"gene": "stride"},
}


def load(world, overrides=None, seed=1, **options):
    return ecosim.load(world, seed=seed, threads=1, overrides=SMALL | (overrides or {}), **options)


def population_of(app):
    (population,) = app.offers.of("population").values()
    return population


def history(simulation, generations):
    """Every organism of that many generations, by id, with its fields, its sequence and its line if it has one."""
    found, population = {}, population_of(simulation.app)
    table = simulation.world.entities.tables[population.prefab]
    for _ in range(generations):
        simulation.run(generations=1)
        for row, entity in enumerate(table.columns["ids"].tolist()):
            found[entity] = {name: table.columns[name][row].tolist() for name in table.full_columns}
            found[entity]["sequence"] = population.sequence_of(entity)
    return found


def with_parents(organisms):
    return [
        (child, organisms[child["life.first_parent"]], organisms.get(child["life.second_parent"]))
        for child in organisms.values()
        if child["life.first_parent"]
    ]


def test_each_gene_of_a_child_comes_from_one_of_the_parents_that_it_names():
    organisms = history(load("onemax", CLASSIC | {"vectors.organisms": True, "evolve.mutation_chance": 0}), 5)
    children = with_parents(organisms)
    assert len(children) == 4 * (30 - 3) and sum(second is None for _, _, second in children) == 4 * 2
    for child, first, second in children:
        genes = child["sequence"]
        assert ((genes == first["sequence"]) | (genes == (second or first)["sequence"])).all()
        assert child["life.generation"] == first["life.generation"] + 1


@pytest.mark.parametrize("world", ["dots", "maze"])
def test_the_archive_names_parents_from_any_earlier_generation(world):
    children = with_parents(history(load(world), 25))
    assert len(children) == 24 * 30
    assert max(child["life.generation"] - first["life.generation"] for child, first, _ in children) > 5
    # A child begins as its first parent does, or after a crossover as its second, unless mutation has hit the start.
    alike = [
        child["sequence"][:3].tolist() == (second or first)["sequence"][:3].tolist()
        for child, first, second in children
    ]
    assert np.mean(alike) > 0.75


@pytest.mark.parametrize(("world", "prefab"), [("dots", "dot"), ("dots_classic", "dot"), ("birds", "bird")])
def test_named_genes_and_lines_come_from_those_parents(world, prefab):
    gene = {f"prefabs.{prefab}.genome.mark": {"min": 0, "max": 1, "rate": 0}, "lines": True}
    children = with_parents(history(load(world, gene), 8))
    assert len(children) > 150
    for child, first, second in children:
        assert child["genome.mark"] in (first["genome.mark"], (second or first)["genome.mark"])
        assert child["note line"] == (first["note line"] or first["ids"])


def test_diploid_alleles_segregate_and_elites_keep_theirs():
    gene = {"alleles": {"a": 0, "b": 1}, "start": {"a": 0.5, "b": 0.5}, "rate": 0}
    world = CLASSIC | {"prefabs.vector": {"inheritance": {"ploidy": 2}, "genome": {"colour": gene}}}
    for child, first, second in with_parents(history(load("onemax", world), 5)):
        from_first, from_second = child["_dna.colour"]
        if second is None:
            assert child["_dna.colour"] == first["_dna.colour"]
        else:
            assert from_first in first["_dna.colour"] and from_second in second["_dna.colour"]


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_longer_stride_evolves_where_the_genes_run_out_before_the_goal(seed):
    world = STRIDE | {"evolve.strategy": "classic", "evolve.population": 100, "course.obstacles": [], "dots.length": 40}
    traits = load("dots", world, seed).run(generations=60).summary()["traits"]["dot"]["stride"]
    assert traits["first"] == 1 and traits["mean"] > 2


def test_long_strides_do_not_jump_walls():
    world = STRIDE | {"evolve.genes.stride": 3, "course.obstacles": [{"segment": [0, 540, 600, 540]}]}
    simulation = load("dots", world)
    for _ in range(10):
        assert simulation.run(generations=1).population()["body.position.y"].min() >= 540


def test_the_control_gene_is_logged_and_leaves_the_search_as_it_was():
    plain, controlled = (load("dots", given).run(generations=20).metrics() for given in ({}, {"control": True}))
    assert all(np.array_equal(plain[name], controlled[name], equal_nan=True) for name in plain)
    assert len(set(controlled["dot.control.mean"])) == 20


@pytest.mark.parametrize("strategy", ["archive", "classic"])
def test_named_genes_resume_exactly_with_or_without_lines(strategy, tmp_path):
    simulation = load("dots", STRIDE | {"evolve.strategy": strategy, "control": True})
    with ecosim.record(simulation, file := tmp_path / "run.ecosim"):
        middle = simulation.run(generations=6).tick - 3
        simulation.run(generations=6)
    assert ecosim.verify(file) is None
    for occasion in ("out", "window"):  # the window adds lines
        load_extra_plugins((resumed := ecosim.resume(file, middle)).app, occasion)
        assert resumed.run(simulation.tick - middle).state_hash() == simulation.state_hash()
        assert np.array_equal(resumed.population()["life.first_parent"], simulation.population()["life.first_parent"])


def test_a_gene_can_be_added_to_a_run_and_a_generation_that_is_tried_again_keeps_its_genes():
    simulation = load("dots").run(generations=5)
    ecosim.change(simulation, {"control": True})
    before = simulation.run(generations=3).population()
    ecosim.change(simulation, {"course.goal": [200, 50]})
    after = simulation.population()
    assert np.array_equal(after["life.first_parent"], before["id"])
    assert np.array_equal(after["genome.control"], before["genome.control"])


def test_the_champion_file_has_the_named_genes_that_earned_its_fitness(cli, write):
    genes = {
        "number": "{ min = 0.5, max = 3 }",
        "loci": "{ loci = 20, min = 0.5, max = 3, noise = 0.1 }",
        "alleles": "{ alleles = { a = 0.5, b = 1 }, heterozygotes = { 'a/b' = 3 } }",
    }
    for name, gene in genes.items():
        world = write(
            f"{name}.toml",
            f"extends = 'dots'\n[prefabs.dot]\ninheritance.ploidy = 2\nstride.scale = {{ gene = 's' }}\n"
            f"[prefabs.dot.genome]\ns = {gene}\nlist = {{ min = 0, max = 1, length = 3 }}\n",
        )
        best = cli(world, "--headless", "--seed", 1, "--generations", 3, "--out", name, "--json").json["best"]
        assert cli(f"{name}/champion.toml", "--headless", "--json").json["best"] == best
        assert best["genome"].keys() == {"s", "list"} and "path" in best


@pytest.mark.parametrize(("world", "prefab"), [("dots", "dot"), ("walkers", "creature"), ("drift", "vector")])
def test_the_pedigree_has_every_genome_and_exports(cli, world, prefab):
    ran = cli(world, "--headless", "--seed", 1, "--generations", 3, "--set", "pedigree=true", "--out", "run", "--json")
    rows = {row["id"]: row for row in pq.read_table("run/pedigree.parquet").to_pylist()}
    assert len(rows) == ran.json["evaluations"] and {row["prefab"] for row in rows.values()} == {prefab}
    children = [row for row in rows.values() if row["first_parent"]]
    assert len(children) > len(rows) / 2
    assert all(rows[row["first_parent"]]["died"] <= row["born"] for row in children)
    assert cli("pedigree", "run", "--newick", "tree.nwk").code == 0


def test_the_inspector_shows_the_sequence_the_named_genes_and_the_family():
    simulation = load("dots", {"control": True, "lines": True}).run(generations=3).run(5)
    entity = int(simulation.population()["id"][0])
    sections = SimulationScene(simulation).inspect(entity).sections
    shown = {each.title: {value.name: value for value in each.readings} for each in sections}
    assert shown["genome"].keys() == {"control", "sequence"}
    assert shown["genome"]["sequence"].value == tuple(population_of(simulation.app).sequence_of(entity))
    assert shown["family"]["parents"].links[0].entity == simulation.get(entity, Life).first_parent
    assert "line's founder" in shown["family"] and simulation.get(entity, Life).age == 4


@ecosim.system(leaps=True)
def copy_first_gene(sequence: GeneSequence, genome: Genome, population: Population, place: int) -> None:
    genome.first = population.gene(sequence, place)


def reader(app, place: int = 0):
    app.require("dots")
    app.add_gene("first", min=0, max=360)
    app.add_system(copy_first_gene.bind(population=population_of(app), place=place))


def test_a_system_function_reads_the_sequence():
    simulation = load("dots", mods=[reader]).run(generations=2)
    population = population_of(simulation.app)
    assert population.trait("first").tolist() == [population.sequence_of(entity)[0] for entity in population.ids]
    with pytest.raises(ecosim.RunError, match="no gene at that place"):
        load("dots", {"reader.place": 10_000}, mods=[reader]).run(1)


def strategy_mod(name_parents):
    class Copier(Strategy):
        def __init__(self):
            self.best = 0

        def ask(self, count, random):
            self.parent_ids = name_parents(self.best, count)
            return self.task.kind.founders(count, random)

        def tell(self, results):
            self.best = int(results.ids[results.fitness.argmax()])

    def plugin(app):
        app.offer("strategy", "copier", Copier)

    return {"overrides": {"evolve.strategy": "copier", "control": {"step": 0}}, "mods": [plugin]}


def test_a_mods_strategy_may_name_parents_and_is_warned_if_genes_need_them():
    naming = load("dots", **strategy_mod(lambda best, count: [[best, 0]] * count)).run(generations=2)
    assert len(set(naming.population()["genome.control"])) == 1
    with pytest.warns(ecosim.EcosimWarning, match="sets no parent_ids"):
        silent = load("dots", **strategy_mod(lambda best, count: None)).run(generations=2)
    assert not silent.population()["life.first_parent"].any()
    with pytest.raises(ecosim.RunError, match="it gave 999 in parent_ids"):
        load("dots", **strategy_mod(lambda best, count: [[999, 0]] * count))


@pytest.mark.parametrize(
    ("world", "setting", "message"),
    [
        ("dots", "evolve.genes.contrl=2", "evolve.genes.contrl: unknown gene"),
        ("dots", "evolve.genes.control=9", "evolve.genes.control: found 9"),
        ("dots", "evolve.genes.control=[1, 2]", "evolve.genes.control: it should be one value"),
    ],
)
def test_bad_genes_for_the_first_generation_are_named(cli, world, setting, message):
    outcome = cli("check", world, "--set", "control=true", "--set", setting)
    assert outcome.code == 2 and message in outcome.err


@pytest.mark.parametrize(
    ("world", "generations", "state_hash"),
    [
        ("dots", 40, "d584ea1eff85a5d54ee64025e18f8839"),
        ("maze", 30, "733dadec15e7c98f90f81070a6557f8a"),
        ("onemax", 50, "09fc692ee601eca34a38801adcef29ae"),
    ],
)
def test_parents_are_not_hashed_so_earlier_replays_still_verify(world, generations, state_hash):
    assert ecosim.load(world, seed=1).run(generations=generations).state_hash() == state_hash
