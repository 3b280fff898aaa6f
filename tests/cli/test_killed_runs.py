"""What a process that is killed outright leaves in `--out`."""

import csv
import shutil
import tomllib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ecosim
from ecosim.files.results.pedigree_export import read_pedigree
from ecosim.plugins.analysis import pedigree
from ecosim.plugins.generational.evolve import champion
from tools.results import results_in

KILL = """
    import os
    import signal

    import ecosim

    class Kill(ecosim.System):
        def process(self, dt):
            if self.world.tick == 2_505:
                os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

    def plugin(app):
        app.add_system(Kill())
"""


def test_the_metrics_the_world_and_the_dead_are_kept(cli, new_process, write, folder):
    run = "forage", "--headless", "--seed", 1, "--out"
    assert new_process(*run, "killed", "--ticks", 9_000, "--mod", write("kill.py", KILL)).code != 0
    assert cli(*run, "whole", "--ticks", 2_500).code == 0
    assert {path.name for path in (folder / "killed").glob("[!.]*")} == {"world.toml", "metrics.csv", "pedigree.arrows"}
    assert (folder / "killed/metrics.csv").read_bytes() == (folder / "whole/metrics.csv").read_bytes()
    assert tomllib.loads((folder / "killed/world.toml").read_text())["seed"] == 1
    kept = pa.ipc.open_stream((folder / "killed/pedigree.arrows").read_bytes()).read_all().to_pylist()
    dead = [row for row in pq.read_table("whole/pedigree.parquet").to_pylist() if row["died"]]
    assert kept == dead[: len(kept)]
    assert dead[len(kept)]["died"] > 2_505 - pedigree.MAX_TICKS_WAITING

    exported = cli("pedigree", "killed")
    assert (exported.code, "killed or is still going" in exported.err) == (0, True)
    with (folder / "killed/phylogeny.csv").open() as table:
        assert [int(row["id"]) for row in csv.DictReader(table)] == sorted(row["id"] for row in kept)
    assert cli(*run, "killed", "--ticks", 1, "--force", "--set", "pedigree=false").code == 0
    assert not list((folder / "killed").glob("pedigree*"))


def test_a_pedigree_that_is_cut_anywhere_gives_its_first_rows_or_a_message(folder, monkeypatch):
    monkeypatch.setattr(pedigree, "MAX_TICKS_WAITING", 100)
    with results_in(folder, simulation := ecosim.load("forage", seed=1)):
        simulation.run(700)
        stream = (folder / "pedigree.arrows").read_bytes()
    rows, counts = pq.read_table("pedigree.parquet").to_pylist(), set()
    for length in range(0, len(stream), 97):
        (cut := folder / "cut.arrows").write_bytes(stream[:length])
        try:
            found = read_pedigree(cut).table.to_pylist()
        except ecosim.InputError:
            assert not counts
            continue
        assert found == sorted(rows[: len(found)], key=lambda row: row["id"])
        counts.add(len(found))
    assert len(counts) > 3


def test_a_changed_byte_in_a_pedigree_is_noticed(cli, folder):
    cli("forage", "--headless", "--seed", 1, "--ticks", 50, "--out", "run")
    gene = pq.read_table(path := folder / "run/pedigree.parquet")["genome.size"].to_numpy()[40].tobytes()
    path.write_bytes(path.read_bytes().replace(gene, bytes([gene[0] ^ 1]) + gene[1:]))
    with pytest.raises(ecosim.InputError, match="not a whole pedigree"):
        read_pedigree(path)


def test_the_champion_is_on_disk_while_the_run_goes_on(folder, monkeypatch):
    monkeypatch.setattr(champion, "SECONDS_BETWEEN_SAVES", 0)
    (folder / "out").mkdir()
    with results_in(folder / "out", simulation := ecosim.load("birds", seed=1)):
        best = simulation.run(generations=3).summary()["best"]
        shutil.copytree("out", "killed")
    assert ecosim.load("killed/champion.toml").run().summary()["best"] == best
