import json
import sys

import msprime
import numpy as np
import pyarrow.parquet as pq
import pytest
import tskit

import ecosim
from ecosim import Genome
from ecosim.plugins.analysis.ancestry import recorder
from ecosim.replay import snapshot
from ecosim.replay.state_transfer import build_simulation, mods_of, stored_world_file, world_document
from tests.plugins.analysis import breeding_world
from tools.checks.ancestry import time_to_common_ancestor
from tools.results import results_in

MOD = breeding_world.__file__
LINKED = "colour", "z", "y"


@pytest.fixture
def load(write):
    def load(overrides=None, seed=1, **options):
        overrides = {"ancestry": True} | (overrides or {})
        world = write("moths.toml", breeding_world.WORLD)
        return ecosim.load(world, seed=seed, mods=[MOD], overrides=overrides, threads=1, **options)

    return load


@pytest.fixture
def simplifying_often(monkeypatch):
    monkeypatch.setattr(recorder, "MIN_BIRTHS", 1)
    monkeypatch.setattr(recorder, "BIRTHS_PER_ORGANISM", 0)


def alleles_by_id(simulation):
    """For each moth, its alleles at all the linked loci, by copy and locus."""
    genome = simulation.world.columns_of("moth", Genome)
    alleles = np.concatenate([simulation.world.alleles("moth", gene) for gene in LINKED], axis=2)
    return dict(zip(genome.ids.tolist(), alleles, strict=True))


def assert_gives_the_living_genotypes(trees, founders, simulation):
    """Put the founders' alleles on the trees as mutations, and read off the samples' genotypes."""
    ids, tables, living = trees.individuals_metadata["id"], trees.dump_tables(), alleles_by_id(simulation)
    [moths] = [each for each in trees.populations() if each.metadata["name"] == "moth"]
    positions = np.concatenate([moths.metadata["loci"][gene] for gene in LINKED])
    for locus, position in enumerate(positions):
        site = tables.sites.add_row(position, "?")
        for root in trees.at(position).roots:
            if trees.node(root).population == moths.id:
                founder = trees.individual(trees.node(root).individual)
                allele = founders[ids[founder.id]][founder.nodes.tolist().index(root), locus]
                tables.mutations.add_row(site, root, str(allele))
    tables.sort()
    samples = trees.samples(population=moths.id)
    found = tables.tree_sequence().genotype_matrix(samples=samples, alleles=(*"01234", "?"))
    owners = ids[trees.nodes_individual[samples]][:: moths.metadata["ploidy"]]
    assert sorted(owners) == sorted(living) and len(living) > 10
    assert (np.concatenate([living[owner] for owner in owners]) == found.T).all()


def assert_same(first, second):
    first.tables.assert_equals(second.tables, ignore_provenance=True)


@pytest.mark.parametrize("ploidy", [1, 2])
@pytest.mark.parametrize(
    "breeding", [{}, {"clones": 0.3, "selfed": 0.3}, {"clones": 1}, {"rounds": 2}], ids=lambda each: "-".join(each)
)
@pytest.mark.parametrize("ticks", [0, 7, 150])
def test_the_founders_alleles_give_the_living_genotypes(load, simplifying_often, ploidy, breeding, ticks):
    simulation = load({"prefabs.moth.inheritance.ploidy": ploidy, "breeding_world": breeding}, seed=ticks)
    founders = alleles_by_id(simulation)
    trees = simulation.run(ticks).result("ancestry.trees")
    assert_gives_the_living_genotypes(trees, founders, simulation)
    # tskit finds nothing more to drop or join.
    again = trees.simplify(keep_input_roots=True, filter_nodes=False).dump_tables().edges
    again.squash()
    assert edges_of(again) == edges_of(trees.tables.edges)


def edges_of(edges):
    return sorted(zip(edges.parent, edges.child, edges.left, edges.right, strict=True))


def test_simplifying_on_the_way_changes_nothing(load, monkeypatch):
    monkeypatch.setattr(recorder, "MIN_BIRTHS", 10**6)
    at_the_end = load().run(200).result("ancestry.trees")
    monkeypatch.setattr(recorder, "MIN_BIRTHS", 1)
    monkeypatch.setattr(recorder, "BIRTHS_PER_ORGANISM", 0)
    assert_same(load().run(200).result("ancestry.trees"), at_the_end)


def test_lineages_meet_where_the_pedigree_says(load, folder):
    """Among clones, the common ancestor of two organisms can be read from their parents."""
    simulation = load({"breeding_world.clones": 1, "prefabs.moth.inheritance.ploidy": 1})
    with results_in(folder / "out", simulation):
        simulation.run(60)
    rows = {row["id"]: row for row in pq.read_table("out/pedigree.parquet").to_pylist()}
    trees = tskit.load("out/ancestry.trees")
    tree, ids = trees.first(), trees.individuals_metadata["id"][trees.nodes_individual]

    def lineage(entity):
        return {entity} | lineage(rows[entity]["first_parent"]) if entity else set()

    for first in trees.samples():
        for second in trees.samples():
            common, node = lineage(ids[first]) & lineage(ids[second]), tree.mrca(first, second)
            assert (ids[node] if node >= 0 else None) == max(common, default=None)
    assert trees.nodes_time.tolist() == [60 - rows[entity]["born"] for entity in ids]


def test_individuals_have_ids_places_and_parents_and_species_are_populations(load):
    simulation = load(breeding_world.SECOND_SPECIES).run(30)
    trees = simulation.result("ancestry.trees")
    assert (trees.time_units, trees.sequence_length, trees.metadata["tick"]) == ("ticks", 1_000_071, 30)
    tskit.validate_provenance(record := json.loads(trees.provenance(0).record))
    assert record["parameters"]["seed"] == 1
    ids, linked = trees.individuals_metadata["id"], 0
    for population in trees.populations():
        living = simulation.population(population.metadata["name"])
        individuals = [trees.individual(i) for i in np.unique(trees.nodes_individual[trees.samples(population.id)])]
        assert [each.metadata["id"] for each in individuals] == living["id"].tolist()
        assert [each.location[0] for each in individuals] == living["body.position.x"].tolist()
        for each, parent in zip(individuals, living["life.first_parent"], strict=True):
            assert len(each.nodes) == population.metadata["ploidy"] and each.metadata["first_parent"] == parent
            assert each.parents[0] == (ids.tolist().index(parent) if parent in ids else -1)
            linked += each.parents[0] >= 0
    assert linked > 10
    mites = trees.simplify(trees.samples(population=0))
    assert mites.population(0).metadata["name"] == "mite" and set(mites.edges_right) == {1}


def test_it_does_not_change_the_run(load):
    assert load().run(50).state_hash() == load({"ancestry": False}).run(50).state_hash()


def test_it_survives_changes_culls_and_newcomers(load, folder):
    events = [{"tick": 15, "cull": {"prefab": "moth", "share": 0.5}}]
    simulation = load({"events": events})
    founders = alleles_by_id(simulation)
    with results_in(folder / "out", simulation):
        ecosim.change(simulation.run(10), {"breeding_world.selfed": 0.2})
        ecosim.change(simulation.run(10), {"prefabs.moth.inheritance.chromosomes.first.recombination": 0.3})
        ecosim.change(simulation.run(10), {"prefabs.mite": breeding_world.SECOND_SPECIES["prefabs.mite"]})
        newcomers = [simulation.spawn(prefab) for prefab in ["moth", "mite"] * 10]
        founders |= {entity: alleles_by_id(simulation)[entity] for entity in newcomers[::2]}
        simulation.run(10)
    assert_gives_the_living_genotypes(trees := tskit.load("out/ancestry.trees"), founders, simulation)
    assert len(trees.samples(population=1)) == len(simulation.population("mite")["id"]) > 0


def test_a_resumed_run_and_a_fork_hold_the_whole_ancestry(load):
    simulation = load()
    founders = alleles_by_id(simulation)
    with ecosim.record(simulation, "run.ecosim"):
        simulation.run(300).result("ancestry.trees")
        simulation.run(10)
    assert ecosim.verify("run.ecosim", mods=[MOD]) is None
    resumed = ecosim.resume("run.ecosim", mods=[MOD]).run(20)
    assert_same(resumed.result("ancestry.trees"), simulation.run(20).result("ancestry.trees"))
    fork = ecosim.resume("run.ecosim", 12, seed=2, mods=[MOD]).run(10)
    assert_gives_the_living_genotypes(fork.result("ancestry.trees"), founders, fork)


def test_switched_on_later_it_begins_with_those_alive_then(load):
    simulation = load({"ancestry": False}).run(20)
    ecosim.change(simulation, {"ancestry": True})
    founders = alleles_by_id(simulation)
    trees = simulation.run(15).result("ancestry.trees")
    assert_gives_the_living_genotypes(trees, founders, simulation)
    assert trees.max_root_time == 15


@pytest.mark.parametrize(("name", "cell", "value"), [("births", (3, 4), 9), ("edges", (0, 3), 10**9)])
def test_a_damaged_genealogy_is_refused(load, simplifying_often, name, cell, value):
    simulation = load().run(30)
    state = snapshot.take(simulation)
    state["memory"][f"ancestry.AncestryRecorder.{name}"][cell] = value
    empty = build_simulation(stored_world_file("", "", world_document(simulation)), mods_of(simulation), 1)
    with pytest.raises(ValueError, match="ancestry is damaged"):
        snapshot.restore(empty, state)


def test_what_it_holds_does_not_grow_with_the_run(load):
    simulation, sizes = load(), []
    for _ in range(3):
        memory = snapshot.take(simulation.run(2_000))["memory"]
        sizes.append(sum(value.nbytes for value in memory.values() if isinstance(value, np.ndarray)))
    assert simulation.world.births("moth") > 80_000 and 0 < sizes[2] < 1.5 * sizes[0] < 10**6


def test_after_an_extinction_it_is_empty(load):
    simulation = load().run(5)
    for entity in simulation.population()["id"]:
        simulation.despawn(entity)
    assert simulation.result("ancestry.trees").num_nodes == 0


@pytest.mark.filterwarnings("ignore::msprime.TimeUnitsMismatchWarning")
def test_msprime_adds_the_founders_past_and_mutations(load):
    trees = load().run(20).result("ancestry.trees")
    assert {trees.node(root).time for tree in trees.trees() for root in tree.roots} == {20}
    demography = msprime.Demography.from_tree_sequence(trees, initial_size=40)
    whole = msprime.sim_ancestry(initial_state=trees, demography=demography, recombination_rate=1e-6, random_seed=1)
    assert {tree.num_roots for tree in whole.trees()} == {1}
    mutated = msprime.sim_mutations(whole, rate=1e-5, random_seed=1)
    assert mutated.diversity() == pytest.approx(1e-5 * whole.diversity(mode="branch"), rel=0.2)


def test_the_command_line_writes_it_for_a_world_with_no_chromosome(cli):
    summary = cli("forage", "--headless", "--json", "--seed", 1, "--ticks", 400, "--set", "ancestry=true", "--out", "o")
    trees = tskit.load("o/ancestry.trees")
    assert (trees.sequence_length, trees.num_samples) == (1, summary.json["population"]["organism"])
    assert trees.first().num_roots < 80 and trees.max_root_time == 400


def test_without_tskit_the_message_names_the_extra(cli, folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "tskit", None)
    outcome = cli("forage", "--headless", "--set", "ancestry=true", "--out", "out")
    assert outcome.code == 2 and ".[ancestry]" in outcome.err and not (folder / "out/world.toml").exists()


@pytest.mark.parametrize("world", ["boids", "dots"])
def test_a_world_without_living_parents_is_refused(world):
    with pytest.raises(ecosim.InputError, match="ancestry: there is no prefab to follow"):
        ecosim.load(world, overrides={"ancestry": True})


@pytest.mark.parametrize("ploidy", [1, 2])
def test_two_genomes_share_an_ancestor_as_many_generations_ago_as_there_are_genomes(ploidy):
    measured = time_to_common_ancestor(size=15, replicates=20, ploidy=ploidy)
    assert measured.agrees_with(15 * ploidy) and not measured.agrees_with(15 * (3 - ploidy))
