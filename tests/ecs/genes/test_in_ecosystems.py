"""The kinds of gene together with the rest: foraging, replays, threads and sweeps."""

import re

from pyarrow import parquet

import ecosim
from tests.experiments.conftest import Page

BEETLES = """
extends = "forage"

[prefabs.organism.inheritance]
ploidy = 2
chromosomes.first = { genes = ["speed", "build", "store"], recombination = 0.02 }

[prefabs.organism.genome]
speed = { rate = 0.2, distribution = "normal" }
build = { alleles = { heavy = 4, slight = 1.5 }, start = { slight = 0.3 }, dominant = ["heavy"] }
store = { loci = 100, min = 400, max = 800, noise = 10, rate = 0.001 }

[prefabs.organism]
body = { mass = { gene = "build" } }
energy = { capacity = { gene = "store" } }
"""


def test_diploid_foragers_record_verify_resume_and_fork(write, cli):
    run = ("--headless", "--json", "--seed", 3)
    whole = cli(write("beetles.toml", BEETLES), "--ticks", 600, *run, "--record", "whole.ecosim").json
    assert whole["births"]["organism"] > 50 and cli("replay", "whole.ecosim", "--verify").code == 0
    assert ecosim.resume("whole.ecosim", 250).run(350).summary()["state_hash"] == whole["state_hash"]
    change = {"prefabs.organism.genome.build.dominant": ["slight"]}
    changed = ecosim.load("beetles.toml", seed=3).run(250)
    ecosim.change(changed, change)
    fork = ecosim.resume("whole.ecosim", 250, overrides=change).run(350)
    assert fork.summary()["state_hash"] == changed.run(350).summary()["state_hash"] != whole["state_hash"]


def test_an_inherited_gene_can_become_another_kind(write):
    genes = "speed = { loci = 20, min = 1, max = 3 }\nsize = { alleles = { small = 1, large = 3 } }"
    simulation = ecosim.load(write("mine.toml", f'extends = "forage"\n[prefabs.organism.genome]\n{genes}'), seed=1)
    assert set(simulation.population()["body.mass"]) == {1, 3}
    assert simulation.world.alleles("organism", "speed").shape == (80, 1, 20)


def test_a_sweep_judges_alleles_like_any_gene_and_leaves_the_run_as_it_is(write, cli, folder, no_processes):
    write("beetles.toml", BEETLES)
    assert (
        cli("sweep", write("trial.toml", 'world = "beetles.toml"\nticks = 3000\nseeds = 10'), "--out", "out").code == 0
    )
    assert cli("report", "out").code == 0
    text = Page(folder / "out/report.html").text
    assert re.search(r"Build fell from \S+ to \S+ Drift alone took its neutral gene to \S+ Selection lowered it", text)
    rows = parquet.read_table(folder / "out/runs.parquet").to_pylist()
    assert not any(value for row in rows for name, value in row.items() if name.endswith("twin_differs"))
    assert rows[0]["state_hash"] == ecosim.load("beetles.toml", seed=rows[0]["seed"]).run(3000).summary()["state_hash"]
