"""The VCF, population.parquet, and the genotypes in a pedigree."""

import csv

import numpy as np
import pyarrow.parquet as pq
import pytest

import ecosim
from ecosim import Genome
from tests.plugins.analysis import breeding_world
from tools.results import results_in


@pytest.fixture
def run(write, folder):
    def run(overrides, ticks=20):
        world = write("moths.toml", breeding_world.WORLD)
        simulation = ecosim.load(world, seed=1, mods=[breeding_world.__file__], overrides=overrides, threads=1)
        with results_in(folder / "out", simulation):
            return simulation.run(ticks)

    return run


@pytest.mark.parametrize("ploidy", [1, 2])
def test_an_outside_reader_finds_the_right_genotypes(run, folder, ploidy):
    allel = pytest.importorskip("allel")
    many = {"alleles": [f"a{number:02}" for number in range(30)]}
    simulation = run({"vcf": True, "prefabs.moth.inheritance.ploidy": ploidy, "prefabs.moth.genome.many": many})
    world, numbers = simulation.world, {"ALT": 29, "ALLELES": 30, "GT": ploidy}
    read = allel.read_vcf("out/moth.vcf", fields="*", numbers=numbers)
    rows = world.columns_of("moth", Genome).ids.argsort()
    assert read["samples"].tolist() == [f"id{entity}" for entity in simulation.population()["id"]]
    sites = {gene: (each.name, loci) for each in world.chromosomes("moth") for gene, loci in each.loci.items()}
    for name, gene in world.genes("moth").items():
        lines = read["variants/GENE"] == name
        calls = read["calldata/GT"][lines].reshape(gene.loci, len(rows), ploidy)
        assert (calls.transpose(1, 2, 0) == world.alleles("moth", name, rows)).all()
        assert tuple(filter(None, read["variants/ALLELES"][lines][0])) == gene.allele_names
        chromosome, loci = sites.get(name, (f"unlinked.{name}", np.zeros(1)))
        assert set(read["variants/CHROM"][lines]) == {chromosome} and (read["variants/POS"][lines] == loci + 1).all()
    text = (folder / "out/moth.vcf").read_text()
    assert str(simulation.result("moth.vcf")) == text and ("|" in text) == (ploidy == 2)


def test_a_vcf_of_nobody_still_lists_the_loci(run):
    lines = str(run({"vcf": True, "spawn.moth": 0}, 0).result("moth.vcf")).splitlines()
    assert [len(line.split("\t")) for line in lines if not line.startswith("##")] == [8] * 78


def test_a_world_with_no_alleles_has_no_vcf():
    with pytest.raises(ecosim.InputError, match="vcf: no gene has `alleles` or `loci`"):
        ecosim.load("forage", overrides={"vcf": True})


def test_an_unknown_result_says_what_there_is(run):
    with pytest.raises(ecosim.InputError, match=r"no result 'moths.vcf'.*moth\.vcf"):
        run({"vcf": True}, 0).result("moths.vcf")


def test_the_population_and_the_pedigree_have_genotypes_as_text(run, cli):
    simulation = run({"population": True} | breeding_world.SECOND_SPECIES)
    moths, mites = simulation.population("moth"), simulation.population("mite")
    table = pq.read_table("out/population.parquet").to_pydict()
    assert table["id"] == [*mites["id"], *moths["id"]] and table["prefab"].count("mite") == len(mites["id"])
    assert table["genotype.colour"] == [None] * len(mites["id"]) + moths["genotype.colour"].tolist()
    assert table["body.position.x"] == [*mites["body.position.x"], *moths["body.position.x"]]
    rows = {row["id"]: row for row in pq.read_table("out/pedigree.parquet").to_pylist()}
    assert [rows[entity]["genotype.colour"] for entity in moths["id"]] == moths["genotype.colour"].tolist()
    for child in (row for row in rows.values() if row["prefab"] == "moth" and row["generation"]):
        assert {*child["genotype.colour"].split("/")} & {*rows[child["first_parent"]]["genotype.colour"].split("/")}
    assert cli("pedigree", "out", "--alife", "all.csv").code == 0
    with open("all.csv", newline="") as file:  # noqa: PTH123
        for line in csv.DictReader(file):
            assert line["genotype.colour"] == (rows[int(line["id"])]["genotype.colour"] or "")
            assert float(line["born.x"]) == rows[int(line["id"])]["born.x"]
