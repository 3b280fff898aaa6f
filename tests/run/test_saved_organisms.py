"""Saving organisms and champions, and putting them into other worlds, from TOML and from Python."""

import csv
import json
import tomllib
from pathlib import Path

import numpy as np
import pytest

import ecosim
from ecosim.editing.key_edits import with_paths_relative_to
from ecosim.files.results.folder import claim_folder
from ecosim.live import control_run
from ecosim.protocols.controls import AddSaved
from tests.live.driving import advance_by, apply, check_saved, small_generational

pytestmark = pytest.mark.usefixtures("folder")

GENES = {
    "prefabs.organism.genome": {
        "colour": {"alleles": ["dark", "grey", "light"]},
        "store": {"loci": 70, "min": 400, "max": 800},
        "song": {"min": 0, "max": 1, "length": 3},
    },
    "prefabs.organism.energy.capacity": {"gene": "store"},
}
BIG = "ecosim_organism = 1\n[genes]\nsize = 4.25\n"


def beetles(ploidy, seed=1, **overrides):
    return ecosim.load(
        "forage", seed=seed, overrides=GENES | {"prefabs.organism.inheritance.ploidy": ploidy} | overrides
    )


def founded_by(path, count=3, **more):
    return {"spawn.organism": {"count": count, "saved": path, **more}}


def sizes(simulation):
    return simulation.population("organism")["genome.size"].tolist()


@pytest.mark.parametrize("ploidy", [1, 2])
def test_every_kind_of_gene_arrives_whole_and_sets_its_fields(ploidy):
    old = beetles(ploidy)
    ids = old.world.columns_of("organism", ecosim.Genome).ids
    for row in range(4):
        old.save_organism(ids[row], "a.toml", overwrite=True)
        new = beetles(ploidy, 2, **founded_by("a.toml"))
        for gene in ("colour", "store"):
            assert (new.world.alleles("organism", gene) == old.world.alleles("organism", gene, [row])).all()
        before, after = old.population(), new.population()
        for column in (name for name in before if name.startswith(("genome.", "energy.capacity", "body.radius"))):
            np.testing.assert_allclose(after[column], before[column][before["id"] == ids[row]][0], rtol=1e-14)
        songs = [each.world.saved(entity).genes["song"] for each, entity in ((old, ids[row]), (new, after["id"][0]))]
        np.testing.assert_allclose(*(song["copies"] if ploidy == 2 else song for song in songs), atol=1e-15)
        assert ploidy == 1 or songs[0]["copies"][0] != songs[0]["copies"][1]


def test_a_haploid_becomes_a_homozygote_but_a_diploid_needs_two_copies():
    for ploidy in (1, 2):
        (old := beetles(ploidy)).save_organism(old.population()["id"][0], f"{ploidy}.toml")
    alleles = beetles(2, **founded_by("1.toml")).world.alleles("organism", "store")
    assert (alleles[:, 0] == alleles[:, 1]).all() and alleles.any()
    with pytest.raises(ecosim.InputError, match=r"2.toml: genes.colour: .* set inheritance.ploidy = 2"):
        beetles(1, **founded_by("2.toml"))


def test_genes_overrule_it_and_what_it_lacks_is_random(write):
    write("a.toml", "ecosim_organism = 1\n[genes]\nsize = 4.25\nspeed = 99\n")
    population = ecosim.load("forage", seed=1, overrides=founded_by("a.toml", genes={"speed": 2})).population()
    assert (set(population["genome.size"]), set(population["genome.speed"])) == ({4.25}, {2})
    assert len(set(population["genome.sense"])) == 3


@pytest.mark.parametrize(
    ("genes", "message"),
    [
        ("sise = 2\nwings = 1", r"genes.sise: 'organism' has no such gene, nor \[\"wings\"\]; did you mean 'size'"),
        ("size = 99", "genes.size: found 99.0, but it should be from"),
        ("size = [1, 2]", "genes.size: found a list of 2 numbers, but it should be a number"),
        ("song = [1, 1]", "genes.song: found a list of 2 numbers, but it should be a list of 3 numbers"),
        ('colour = "pink"', 'genes.colour: unknown allele "pink"'),
        ("colour = 1", "genes.colour: found 1, but it should be alleles"),
        ('store = { copies = ["0101"] }', "genes.store: it has 4 loci, but it should have 70"),
        ('store = { copies = ["0121"] }', "genes.store: .* a 0 or 1 for each locus"),
        ('[sequence]\ntask = "dot"\ngenes = [1]', "sequence: it was bred for the task"),
        ("[brain]\ninputs = []\noutputs = []\nlinks = []", "brain: 'organism' has no brain in this world"),
    ],
)
def test_what_does_not_fit_is_refused_with_file_and_key(write, genes, message):
    write("a.toml", f"ecosim_organism = 1\n[genes]\n{genes}")
    with pytest.raises(ecosim.InputError, match=f"spawn.organism.saved: a.toml: {message}"):
        beetles(1, **founded_by("a.toml"))
    before = (simulation := beetles(1)).state_hash()
    with pytest.raises(ecosim.InputError, match=f"^a.toml: {message}"):
        ecosim.introduce(simulation, "a.toml")
    assert (simulation.state_hash(), simulation.interventions) == (before, [])


def test_saving_replaces_no_file_and_needs_an_organism(write):
    simulation = ecosim.load("forage", seed=1)
    with pytest.raises(ecosim.InputError, match="that file exists"):
        simulation.save_organism(simulation.population()["id"][0], write("a.toml", "mine"))
    assert Path("a.toml").read_text() == "mine"
    with pytest.raises(ecosim.InputError, match="has no genes"):
        simulation.save_organism(simulation.population("food")["id"][0], "b.toml")
    with pytest.raises(ecosim.InputError, match="only a genetic algorithm has a champion"):
        simulation.save_champion("b.toml")
    with pytest.raises(ecosim.InputError, match="no champion until"):
        small_generational("dots").save_champion("b.toml")


@pytest.mark.parametrize("brains", [{}, {"prefabs.organism.inheritance.ploidy": 2}])
def test_a_foragers_brain_arrives_whole_or_the_difference_is_named(brains):
    old = ecosim.load("brains", seed=1, overrides=brains).run(150)
    old.save_organism(entity := old.population()["id"][-1], "a.toml")
    new = ecosim.load("brains", seed=2, overrides=brains | founded_by("a.toml"))
    for each in new.population()["id"]:
        np.testing.assert_allclose(new.get(each, ecosim.Genome).weights, old.get(entity, ecosim.Genome).weights)
    with pytest.raises(ecosim.InputError, match=r'brain.inputs: it has "mate ahead", .* and it lacks "noise"'):
        ecosim.load("brains", overrides=brains | founded_by("a.toml") | {"brains.inputs": ["food", "noise"]})


def test_replays_results_forks_and_sweeps_need_no_file(write, cli, no_processes):
    Path("zoo").mkdir()
    write("zoo/big.toml", BIG)
    world = """
        extends = "forage"
        ticks = 20
        spawn.organism = [{ count = 5 }, { count = 2, saved = "big.toml" }]
        events = [{ tick = 10, introduce = { prefab = "organism", count = 4, saved = "big.toml" } }]
    """
    run = cli(write("zoo/w.toml", world), "--seed", 1, "--headless", "--json", "--out", "out", "--record", "r.ecosim")
    assert run.json["interventions"][0]["what"] == "introduce 4 organism from big.toml"
    write("e.toml", 'world = "zoo/w.toml"\nseeds = [1]\ncontrol = false')
    assert cli("sweep", "e.toml", "--out", "sweep").code == 0
    Path("zoo/big.toml").unlink()
    assert cli("out/world.toml", "--headless", "--json").json["state_hash"] == run.json["state_hash"]
    assert cli("rerun", "sweep", 0, "--headless").code == 0
    assert ecosim.verify("r.ecosim") is None
    assert sizes(ecosim.resume("r.ecosim", 5, overrides={"food.count": 9}).run(6)).count(4.25) == 6


def test_an_organism_that_is_added_to_a_watched_run_is_in_its_replay_and_results(write):
    simulation = ecosim.load("forage", seed=1)
    with claim_folder(Path("out"), may_hold_files=False) as out, control_run(simulation, out=out) as controller:
        advance_by(controller, 12)
        controller.seek(6)
        apply(controller, AddSaved(Path(write("big.toml", BIG)), (3.0, 4.0)))
        Path("big.toml").unlink()
        advance_by(controller, 5)
        assert controller.interventions() == [(6, "added organism from big.toml at 3.0, 4.0")]
        assert sizes(check_saved(controller)).count(4.25) == 1
    with Path("out/interventions.csv").open(encoding="utf-8") as file:
        assert json.loads(next(csv.DictReader(file))["saved"])["genes"] == {"size": 4.25}


def test_it_is_added_as_its_own_prefab_or_the_first_that_fits(write):
    simulation = ecosim.load("predators", seed=1)
    for prefab, genes, chosen in (("hunter", "sense = 2", None), ("x", "sense = 9", None), ("x", "sense = 2", "prey")):
        write("a.toml", f'ecosim_organism = 1\nprefab = "{prefab}"\n[genes]\n{genes}')
        ecosim.introduce(simulation, "a.toml", prefab=chosen)
    assert [each.added[0][0] for each in simulation.interventions] == ["hunter", "hunter", "prey"]


@pytest.mark.parametrize("world", ["dots", "maze", "onemax", "birds", "walkers"])
def test_a_champion_has_its_fitness_again_as_a_founder_and_as_a_newcomer(world, cli):
    old = small_generational(world).run(generations=4)
    old.save_champion("best.toml")
    fitness, alone = old.summary()["best"]["fitness"], {"evolve.population": 1, "evolve.founders": ["best.toml"]}
    assert small_generational(world, **alone).run(generations=1).summary()["best"]["fitness"] == fitness
    new = small_generational(world, **{"evolve.population": 2}).run(generations=1)
    with ecosim.record(new, "r.ecosim"):
        ecosim.introduce(new, "best.toml")
        Path("best.toml").unlink()
        assert new.summary()["best"]["fitness"] < fitness
        assert new.run(generations=1).summary()["best"]["fitness"] == fitness
    assert ecosim.verify("r.ecosim") is None
    assert ecosim.resume("r.ecosim").state_hash() == new.state_hash()


def test_a_dot_walks_the_same_way_again_with_its_named_genes_and_no_parents():
    genes = {"prefabs.dot.genome.z": {"loci": 20, "min": 0, "max": 1}, "prefabs.dot.inheritance.ploidy": 2}
    old = small_generational("dots", **genes).run(generations=2).run(40)
    old.save_organism(old.population("dot")["id"][7], "dot.toml")
    old.save_champion("best.toml")
    dot, best = (ecosim.read_organism(name) for name in ("dot.toml", "best.toml"))
    new = small_generational("dots", **genes, **{"evolve.founders": ["dot.toml", [1, 2]], "evolve.copies": [2, 1]})
    before, after = old.population("dot"), new.run(40).population("dot")
    assert after["body.position.x"][:2].tolist() == [before["body.position.x"][7]] * 2
    assert [new.world.saved(each).genes == dot.genes for each in after["id"][:4]] == [True, True, False, False]
    ecosim.introduce(new, "best.toml")
    after = new.run(generations=2).population("dot")
    assert new.world.saved(after["id"][-1]).genes == best.genes and len(best.genes["z"]["copies"]) == 2
    assert (after["life.first_parent"] == 0).tolist() == [False] * 19 + [True]


def test_a_sequence_for_another_task_is_refused():
    small_generational("maze").run(generations=1).save_champion("best.toml")
    with pytest.raises(ecosim.InputError, match=r"evolve.founders\[1\]: best.toml: sequence.\w+: found"):
        small_generational("dots", **{"evolve.founders": [[1], "best.toml"]})


def test_a_world_with_lists_and_organisms_as_founders_is_written_out_whole(cli):
    small_generational("onemax").run(generations=1).save_champion("best.toml")
    founders = f"evolve.founders=[{[0] * 100}, 'best.toml']"
    first = cli("onemax", "--set", founders, "--generations", 2, "--headless", "--json", "--out", "out").json
    assert tomllib.loads(Path("out/world.toml").read_text())["evolve"]["founders"][1]["name"] == "best.toml"
    Path("best.toml").unlink()
    assert cli("out/world.toml", "--headless", "--json").json["best"] == first["best"]


def test_the_editor_keeps_its_paths_right_when_a_world_moves():
    def keys(path):
        group = {"count": 1, "saved": path}
        return {"spawn": {"a": [dict(group)]}, "events": [{"introduce": group}], "evolve": {"founders": [[1], path]}}

    plugins = small_generational("dots").app.plugins
    assert with_paths_relative_to(keys("x.toml"), Path("old"), Path(), plugins, (9, 9)) == keys("old/x.toml")


def test_it_is_not_taken_for_a_world(write, cli):
    assert "that is a saved organism, not a world" in cli(write("big.toml", BIG), "--headless").err
