import pyarrow.parquet as pq
import pytest
import tskit

EXPERIMENT = """
world = "forage"
ticks = 150
seeds = 2
control = false
keep = ["population", "pedigree", "ancestry"]
"""
FILES = {"world.toml", "metrics.csv", "summary.json", "population.parquet", "pedigree.parquet", "ancestry.trees"}


def test_each_run_keeps_its_files_and_a_rerun_writes_the_same(sweep, rows, folder, cli):
    assert sweep(EXPERIMENT).code == sweep(EXPERIMENT.partition("keep")[0], out="plain").code == 0
    assert [row["state_hash"] for row in rows()] == [row["state_hash"] for row in rows("plain/runs.parquet")]
    assert not (folder / "plain/runs").exists()
    for row in rows():
        own = folder / f"out/runs/{row['run']}"
        assert {path.name for path in own.iterdir()} == FILES
        living = [each["id"] for each in rows(own / "pedigree.parquet") if each["died"] is None]
        assert [each["id"] for each in rows(own / "population.parquet")] == sorted(living)
        assert tskit.load(own / "ancestry.trees").num_samples == len(living) == row["organism.population"]
    assert cli("rerun", "out", 1, "--headless", "--out", "again").code == 0
    for name in ("population.parquet", "pedigree.parquet"):
        assert pq.read_table(f"again/{name}") == pq.read_table(f"out/runs/1/{name}")


def test_an_interrupted_sweep_keeps_the_files_of_its_finished_runs(sweep, folder, monkeypatch):
    from ecosim.experiments.running import sweep as running

    def store_only_the_first(result, *arguments):
        if result.run == 1:
            raise KeyboardInterrupt
        store(result, *arguments)

    with monkeypatch.context() as patch:
        store = running._store
        patch.setattr(running, "_store", store_only_the_first)
        assert sweep(EXPERIMENT).code != 0
    first = (folder / "out/runs/0/ancestry.trees").read_bytes()  # no two files have the same UUID
    assert "1 was there already" in sweep(EXPERIMENT).out
    assert (folder / "out/runs/0/ancestry.trees").read_bytes() == first
    assert {path.name for path in (folder / "out/runs/1").iterdir()} == FILES


def test_force_loses_no_file_of_the_users(sweep, folder):
    sweep(EXPERIMENT)
    (notes := folder / "out/runs/0/notes.txt").write_text("mine")
    (edited := folder / "out/runs/1/pedigree.parquet").write_text("edited")
    refusal = sweep(EXPERIMENT, "--force")
    assert refusal.code == 2 and "pedigree.parquet: it has been changed" in refusal.err
    assert (folder / "out/runs/0/pedigree.parquet").exists()
    less = EXPERIMENT.replace('"pedigree", ', "")
    assert "kept files" in sweep(less).err
    assert sweep(less, "--force").code == 0
    assert (notes.read_text(), edited.read_text()) == ("mine", "edited")
    assert not (folder / "out/runs/0/pedigree.parquet").exists()


def test_runs_from_a_replay_keep_files_too(sweep, cli, rows):
    cli("forage", "--headless", "--seed", 1, "--ticks", 20, "--record", "past.ecosim")
    assert sweep(EXPERIMENT.replace('world = "forage"', 'replay = "past.ecosim"')).code == 0
    assert tskit.load("out/runs/1/ancestry.trees").num_samples == rows()[1]["organism.population"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('keep = ["pedigre"]', "trial.toml: keep: unknown plugin 'pedigre'; did you mean 'pedigree'?"),
        ('keep = ["food"]', "trial.toml: keep: the plugin 'food' writes no files"),
        ('keep = ["vcf"]', "trial.toml: keep: vcf: no gene has"),
        ('keep = ["pedigree"]\n[set]\npedigree = false', "keep: names 'pedigree', which [set] switches off"),
    ],
)
def test_what_cannot_be_kept_is_refused(sweep, lines, message):
    outcome = sweep(f'world = "forage"\nticks = 5\n{lines}')
    assert outcome.code == 2 and message in outcome.err


def test_files_that_are_asked_for_but_not_kept_get_a_warning(sweep):
    assert 'write keep = ["ancestry"]' in sweep('world = "forage"\nticks = 5\nseeds = 2\n[set]\nancestry = true').err
