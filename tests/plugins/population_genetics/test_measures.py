"""Frequencies, heterozygosity, linkage, Fst and transects, each against a slow calculation from the organisms."""

import csv
import itertools
from collections import Counter

import numpy as np
import pyarrow.parquet as pq
import pytest

import ecosim
from ecosim.run.scene_source import SimulationScene
from tools.results import results_in

# Three valleys, whose founders differ in every gene.
WORLD = """
    size = [30, 10]
    wright_fisher = { population = { fly = 90 } }
    [spawn]
    fly = [
        { count = 20, rect = [0, 0, 10, 10], genes = { eyes = "red", wings = "long", z = 0.2 } },
        { count = 30, rect = [10, 0, 10, 10] },
        { count = 40, rect = [20, 0, 10, 10], genes = { wings = "short", z = 0.9 } },
    ]
    [prefabs.fly]
    inheritance = { ploidy = 2 }
    offspring = { dispersal = 1 }
    genome.eyes = { alleles = ["red", "white", "brown"] }
    genome.wings = { alleles = { long = 1, short = 0 }, dominant = ["long"] }
    genome.z = { loci = 70, min = 0, max = 1 }
"""
VALLEYS = {f"regions.areas.{name}.rect": [10 * number, 0, 10, 10] for number, name in enumerate("abc")}
ALL = VALLEYS | {"frequencies": {"hardy_weinberg": True, "linkage": [["eyes", "wings"]]}, "transect": {}}


@pytest.fixture
def load(write):
    return lambda overrides=None: ecosim.load(write("flies.toml", WORLD), seed=1, overrides=overrides, threads=1)


def differences(pairs):
    return np.mean([np.count_nonzero(one != other) for one, other in pairs])


@pytest.mark.parametrize(
    ("ploidy", "loci", "start"), [(1, 1, 0.5), (1, 64, 1), (2, 64, 1), (2, 65, 0.3), (2, 700, 0.5)]
)
def test_alleles_are_counted_from_the_bits_as_from_the_array(load, ploidy, loci, start):
    fly = {
        "inheritance": {"ploidy": ploidy},
        "genome": {"z": {"loci": loci, "start": start}, "wings": {"dominant": []}},
    }
    world = load({"spawn.fly": 600, "prefabs.fly": fly}).world
    for gene, rows in itertools.product(("z", "eyes"), (slice(None), np.arange(600) % 3 == 0, np.arange(0), [7, 5])):
        alleles, (counts, heterozygous) = world.alleles("fly", gene, rows), world.count_alleles("fly", gene, rows)
        slow = [(alleles == index).sum(axis=(0, 1)) for index in range(3 if gene == "eyes" else 2)]
        assert counts.T.tolist() == np.array(slow).tolist()
        assert heterozygous == np.count_nonzero(alleles[:, 0] != alleles[:, -1])


def test_frequencies_and_heterozygosity_are_logged_without_asking(load):
    simulation = load().run(3)
    sample, genotypes = simulation.sample(), Counter(simulation.world.genotypes("fly", "eyes").tolist())
    for pair in itertools.combinations_with_replacement(("brown", "red", "white"), 2):
        assert sample[f"genotype.fly.eyes.{'.'.join(pair)}.observed"] == pytest.approx(genotypes["/".join(pair)] / 90)
    assert sample["allele.fly.eyes.red"] == pytest.approx("/".join(genotypes.elements()).count("red") / 180)
    for gene, loci in (("eyes", 1), ("z", 70)):
        alleles = simulation.world.alleles("fly", gene)
        any_two = itertools.product(alleles.reshape(180, loci), repeat=2)
        slow = {"expected": differences(any_two) / loci, "observed": differences(alleles) / loci}
        assert simulation.summary()["heterozygosity"]["fly"][gene] == pytest.approx(slow)


def test_only_the_chosen_genes_and_what_their_ploidy_allows_are_measured(load):
    haploid = {"prefabs.fly.inheritance.ploidy": 1, "prefabs.fly.genome.wings.dominant": []}
    metrics = load(haploid | {"frequencies.genes": ["wings"]}).app.metrics
    assert {*metrics} == {"allele.fly.wings.long", "allele.fly.wings.short", "heterozygosity.fly.wings.expected"}
    assert not load({"frequencies": False}).app.metrics and "frequencies" not in ecosim.load("forage").resolved()


def test_linkage_is_the_covariance_of_two_alleles_among_the_copies(load):
    simulation = load(ALL).run(2)
    brown, long = (simulation.world.alleles("fly", gene).ravel() == 0 for gene in ("eyes", "wings"))
    slow = {"D": np.cov(brown, long, bias=True)[0, 1], "r2": np.corrcoef(brown, long)[0, 1] ** 2}
    assert simulation.summary()["linkage"]["fly"]["eyes"]["wings"] == pytest.approx(slow) and slow["D"]


@pytest.mark.parametrize("gene", ["eyes", "z"])
def test_fst_is_hudsons_from_every_pair_of_copies(load, gene):
    simulation = load(VALLEYS)
    alleles, (body,) = simulation.world.alleles("fly", gene), simulation.columns(ecosim.Body)
    valleys = [np.concatenate(alleles[body.position[:, 0] // 10 == number]) for number in range(3)]

    def slow(groups):
        within = np.mean([differences(itertools.combinations(group, 2)) for group in groups])
        return 1 - within / np.mean([differences(itertools.product(*two)) for two in itertools.combinations(groups, 2)])

    sample = simulation.sample()
    assert sample[f"fst.fly.{gene}"] == pytest.approx(slow(valleys)) and slow(valleys) > 0.1
    assert sample[f"pairwise_fst.fly.{gene}.a.c"] == pytest.approx(slow(valleys[::2]))


def test_fst_is_1_between_fixed_regions_and_undefined_without_two_that_vary(load):
    def fst(*genotypes):
        groups = [
            {"count": 5, "rect": [10 * at, 0, 9, 9], "genes": {"wings": each}} for at, each in enumerate(genotypes)
        ]
        return load(VALLEYS | {"spawn.fly": groups}).summary()["fst"]["fly"]["wings"]

    assert (fst("long", "short"), fst("long", "long"), fst("long/short")) == (1, None, None)


def test_a_transect_gives_the_slope_and_a_table_of_the_last_tick_even_after_a_change(load, folder):
    with results_in(folder / "out", simulation := load({"transect": {"traits": ["z"], "strips": 3}})):
        ecosim.change(simulation.run(1), {"prefabs.fly.offspring.dispersal": 2})
        simulation.run(1)
    x, z = (simulation.population()[column] for column in ("body.position.x", "genome.z"))
    assert simulation.summary()["slope"] == {"fly": {"z": pytest.approx(np.polyfit(x / 30, z, 1)[0])}}
    rows = list(csv.DictReader((folder / "out" / "transect.csv").read_text().splitlines()))
    found = [[float(row[name]) for name in ("tick", "start", "count", "mean", "sd")] for row in rows]
    strips = [z[x // 10 == strip] for strip in range(3)]
    slow = [[2, 10 * number, len(each), each.mean(), each.std()] for number, each in enumerate(strips)]
    assert np.array(found) == pytest.approx(np.array(slow))


def test_a_transect_is_plotted_with_high_values_at_the_top(load):
    simulation = load({"transect": {"traits": ["z"], "strips": 3}})
    commands = {command.kind: command for command in SimulationScene(simulation).frame().draw_commands}
    assert commands["plot"].text == "z of fly against x"
    assert commands["lines"].shapes.ravel() == pytest.approx([5, -0.2, 15, -0.5, 15, -0.5, 25, -0.9], abs=0.03)


def test_genotypes_that_look_alike_share_a_colour_and_a_label(load):
    (look,) = (look for look in SimulationScene(load()).scene_info.looks if look.organism)
    labels = {colouring.name: colouring.labels for colouring in look.colourings}
    assert labels == {"eyes": (), "wings": ("short/short", "long/long, long/short"), "z": ()}


def test_measuring_never_changes_the_run(load, folder):
    with ecosim.record(measured := load(ALL | {"metrics.every": 1}), "run.ecosim"):
        measured.run(8)
    assert measured.state_hash() == load(VALLEYS | {"frequencies": False}).run(8).state_hash()
    assert ecosim.resume("run.ecosim", 4).run(4).summary()["fst"] == measured.summary()["fst"]


def test_a_sweep_has_each_measure_once_and_its_report_shows_them(cli, write, folder, no_processes):
    write("flies.toml", WORLD + "[regions.areas]\na.rect = [0, 0, 15, 10]\nb.rect = [15, 0, 15, 10]")
    write("sizes.toml", 'world = "flies.toml"\nticks = 5\nseeds = 2')
    assert cli("sweep", "sizes.toml", "--out", "sweep").code == cli("report", "sweep").code == 0
    columns, page = pq.read_schema("sweep/runs.parquet").names, (folder / "sweep/report.html").read_text("utf-8")
    assert [name for name in columns if "fst" in name] == ["fst.fly.eyes", "fst.fly.wings", "fst.fly.z"]
    assert "allele.fly.eyes.red" in page and "heterozygosity.fly.z.expected" in page and "fst.fly.z" in page


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"frequencies.genes": ["eye"]}, "frequencies.genes: .* did you mean 'eyes'"),
        ({"frequencies.linkage": [["eyes", "z"]]}, "frequencies.linkage: .z. is no gene with named alleles"),
        ({"frequencies.linkage": [["eyes", "eyes"]]}, "frequencies.linkage: .* two genes of one prefab"),
        ({"frequencies.linkage": [["eyes", "wings"]] * 65}, "frequencies.linkage: found 65 pairs, but the limit is 64"),
        ({"transect.traits": ["wing"]}, "transect.traits: unknown gene 'wing'; did you mean 'wings'"),
        ({"transect.axis": "z"}, "transect.axis: "),
    ],
)
def test_bad_settings_are_named(load, settings, message):
    with pytest.raises(ecosim.InputError, match=message):
        load(settings)
