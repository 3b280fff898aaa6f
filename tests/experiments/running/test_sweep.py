"""What a sweep writes into its folder, and when it continues one. The runs are done in the test's own process."""

import csv
import json
import os
import subprocess
import sys

import pandas as pd
import polars as pl
import pytest

import ecosim
from ecosim.experiments.running import sweep_tables
from ecosim.files import shipped

FOOD = """
world = "forage"
ticks = 155
seeds = 3
[vary]
"food.count" = [40, 80]
"""
FRAGILE = """
import os
import ecosim

class Snap(ecosim.System):
    def process(self, dt):
        if self.world.tick == 37 and self.world.streams.seed == 2 and not os.path.exists("mended"):
            raise ValueError("snapped")

def plugin(app, note=""):
    app.add_system(Snap())
"""


def test_each_row_is_the_run_that_its_seed_and_keys_give_alone(sweep, rows, cli):
    outcome = sweep(FOOD)
    assert (outcome.code, "6 of 6 runs" in outcome.out, "remaining" in outcome.err) == (0, True, True)
    assert [(row["food.count"], row["seed"]) for row in rows()] == [(n, seed) for n in (40, 80) for seed in (1, 2, 3)]
    assert len({row["state_hash"] for row in rows()}) == 6
    for row in rows():
        alone = ecosim.load("forage", seed=row["seed"], overrides={"food.count": row["food.count"]}).run(155)
        size = alone.summary()["traits"]["organism"]["size"]
        assert row["state_hash"] == alone.state_hash()
        assert (row["organism.size.first"], row["organism.size.mean"]) == (size["first"], size["mean"])
        series = [each for each in rows("out/series.parquet") if each["run"] == row["run"]]
        assert [each["tick"] for each in series] == [*range(0, 151, 10), 155]
        assert [each["organism.population"] for each in series] == list(alone.metrics()["organism.population"])
    assert cli("rerun", "out", 4, "--headless", "--json").json["state_hash"] == rows()[4]["state_hash"]
    assert cli("out/world.toml", "--seed", 2, "--headless", "--json").json["state_hash"] == rows()[1]["state_hash"]
    assert cli("rerun", "out", 6).code == 2


def test_a_row_runs_again_in_the_window(sweep, rows):
    sweep('world = "forage"\nticks = 5\nseeds = [7]')
    script = (
        "import ecosim.cli, ecosim.view as view; watch = view.watch;"
        "view.watch = lambda source, **given: print('watched') or "
        "watch(source, **given | {'interrupted': lambda: bool(source.at_limit)});"
        "ecosim.cli.main(['rerun', 'out', '0'])"
    )
    environment = os.environ | {"SDL_VIDEODRIVER": "dummy"}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment, timeout=300)
    assert "watched" in done.stdout
    assert rows()[0]["state_hash"] in done.stdout


@pytest.mark.parametrize("world", [name for name in shipped.worlds() if not name.startswith(("forage_", "dots_"))])
def test_any_world_can_be_swept_and_its_neutral_genes_change_nothing(world, sweep, rows):
    assert sweep(f'world = "{world}"\nticks = 130\nseeds = [5]').code == 0
    assert rows()[0]["state_hash"] == ecosim.load(world, seed=5).run(130).state_hash()


def test_a_generational_world_gives_a_row_for_each_generation(sweep, rows):
    sweep('world = "dots_classic"\nseeds = 1\n[set]\nevolve.population = 60\n[vary]\ngenerations = [2, 3]')
    alone = ecosim.load("dots_classic", seed=1, overrides={"evolve.population": 60}).run(generations=3).summary()
    assert (rows()[1]["best.fitness"], rows()[1]["measured.generations"]) == (alone["best"]["fitness"], 3)
    assert [row["generation"] for row in rows("out/series.parquet")] == [1, 2, 1, 2, 3]


def test_the_folder_holds_the_worlds_seeds_and_versions_and_opens_in_pandas_and_polars(sweep, folder, rows):
    sweep(FOOD, "--csv")
    design = json.loads((folder / "out/sweep.json").read_text())
    assert (design["seeds"], design["versions"]["ecosim"]) == ([1, 2, 3], ecosim.__version__)
    assert [json.loads(row["world"])["food"]["count"] for row in rows("out/worlds.parquet")] == [40, 80]
    for name in ("out/runs", "out/series"):
        assert pl.read_parquet(f"{name}.parquet").shape == pd.read_parquet(f"{name}.parquet").shape
        assert list(pl.read_csv(f"{name}.csv")["organism.size.mean"]) == [
            row["organism.size.mean"] for row in rows(f"{name}.parquet")
        ]


def test_the_series_is_the_same_when_it_is_written_in_batches(sweep, rows, folder, monkeypatch):
    sweep(FOOD, "--csv")
    monkeypatch.setattr(sweep_tables, "BATCH_CELLS", 400)
    sweep(FOOD, "--csv", out="batches")
    assert rows("batches/series.parquet") == rows("out/series.parquet")
    assert (folder / "batches/series.csv").read_text() == (folder / "out/series.csv").read_text()


def test_text_stays_text_in_csv(sweep, rows, folder):
    texts = ["=1+1", '@a,"b"\nc', "-2", "plain"]
    sweep(f'world = "forage"\nticks = 0\nseeds = 1\n[vary]\ndescription = {json.dumps(texts)}', "--csv")
    assert [row["description"] for row in rows()] == texts
    for name in ("runs", "series"):
        with (folder / f"out/{name}.csv").open(newline="") as file:
            assert [row["description"] for row in csv.DictReader(file)] == ["'=1+1", "'" + texts[1], "'-2", "plain"]


def test_the_runs_from_one_replay_are_forks_of_it(sweep, rows, cli, folder):
    cli("forage", "--headless", "--seed", 9, "--ticks", 200, "--record", "past.replay")
    assert sweep(FOOD.replace('world = "forage"', 'replay = "past.replay"\nfrom_tick = 130')).code == 0
    past = ecosim.resume("past.replay", 130).sample()
    assert len({row["state_hash"] for row in rows()}) == 6
    for row in rows()[2:4]:
        fork = ecosim.resume("past.replay", 130, seed=row["seed"], overrides={"food.count": row["food.count"]})
        assert (row["state_hash"], row["ticks"]) == (fork.run(155).state_hash(), 285)
    first = rows("out/series.parquet")[0]
    assert first["tick"] == 130
    assert first["organism.size.mean"] == first["organism.size.twin"] == past["organism.size.mean"]
    (folder / "past.replay").unlink()
    assert cli("rerun", "out", 5, "--headless", "--json").json["state_hash"] == rows()[5]["state_hash"]


def test_a_mod_can_be_varied_and_switched_off(sweep, rows, cli):
    sweep('world = "forage"\nticks = 90\nseeds = 1\n[vary]\nseasons = [false, { depth = 0.9 }]', "--mod", "seasons")
    on = ecosim.load("forage", seed=1, mods=["seasons"], overrides={"seasons.depth": 0.9}).run(90)
    assert [row["state_hash"] for row in rows()] == [
        ecosim.load("forage", seed=1).run(90).state_hash(),
        on.state_hash(),
    ]
    assert "--mod seasons.py" in cli("rerun", "out", 1).err
    assert cli("rerun", "out", 1, "--mod", "seasons", "--headless", "--json").json["state_hash"] == on.state_hash()


def test_a_failed_run_is_recorded_while_the_rest_go_on_and_is_tried_again(sweep, rows, write):
    outcome = sweep(FOOD, "--mod", write("fragile.py", FRAGILE))
    assert outcome.code == 1
    assert "2 failed" in outcome.out
    assert [row["state_hash"] is None for row in rows()] == [False, True, False] * 2
    assert rows()[1]["error"].startswith("fragile.py failed at tick 37")
    assert "ValueError: snapped" in outcome.err
    write("mended", "")
    outcome = sweep(FOOD, "--mod", "fragile.py")
    assert (outcome.code, "4 were there already" in outcome.out) == (0, True)
    assert not any(row["error"] for row in rows())


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [("155", "156", "world or limit"), ("80]", "81]", "varied keys"), ("= 3", "= 4", "seeds")],
)
def test_a_changed_experiment_is_never_mixed_into_old_results(old, new, named, sweep, folder, rows):
    sweep(FOOD)
    before = {path.name: path.read_bytes() for path in (folder / "out").iterdir()}
    outcome = sweep(FOOD.replace(old, new))
    assert (outcome.code, named in outcome.err) == (2, True)
    assert {path.name: path.read_bytes() for path in (folder / "out").iterdir()} == before
    assert sweep(FOOD.replace(old, new), "--force").code == sweep(FOOD.replace(old, new), out="fresh").code == 0
    assert rows() == rows("fresh/runs.parquet")


def test_an_edited_world_mod_or_import_is_a_change_but_a_new_title_is_not(sweep, write):
    text = 'world = "mine.toml"\nticks = 1\nseeds = 1'
    files = {"mine.toml": 'extends = "forage"\ndt = 0.1', "own.py": "import part\nplugin = part.plugin  # 0.1"}
    files["part.py"] = "def plugin(app, rate=0.1): pass"
    for name, content in files.items():
        write(name, content)
    assert sweep(text, "--mod", "own.py").code == 0
    for name, content in files.items():
        write(name, content.replace("0.1", "0.2"))
        assert "different experiment" in sweep(text, "--mod", "own.py").err
        write(name, content)
    assert "1 was there already" in sweep(f'title = "New"\n{text}', "--mod", "own.py").out


def test_a_folder_that_is_not_the_sweeps_own_is_left_alone(sweep, folder):
    (folder / "out").mkdir()
    (folder / "out/essay.txt").write_text("mine")
    assert "not empty" in sweep(FOOD).err
    assert [path.name for path in (folder / "out").iterdir()] == ["essay.txt"]
    (folder / "out/journal.sqlite").write_text("my own " * 100)
    for options in ((), ("--force",)):
        assert "ecosim did not write it" in sweep(FOOD, *options).err


def test_a_damaged_journal_is_refused_and_force_starts_again(sweep, folder):
    sweep(FOOD)
    (folder / "out/journal.sqlite").write_text("not a database " * 100)
    assert "damaged" in sweep(FOOD).err
    assert sweep(FOOD, "--force").code == 0


@pytest.mark.parametrize(
    "options", [("--workers", 0), ("--scheduler", ""), ("--workers", 1, "--scheduler", "127.0.0.1:1")]
)
def test_bad_options_are_refused(options, sweep):
    outcome = sweep(FOOD, *options)
    assert (outcome.code, options[0] in outcome.err) == (2, True)


def test_a_file_from_windows_with_unquoted_keys_is_the_same_experiment(sweep, cli, folder):
    sweep(FOOD)
    (folder / "saved.toml").write_text(FOOD.replace('"food.count"', "food.count"), "utf-8-sig", newline="\r\n")
    assert "6 were there already" in cli("sweep", "saved.toml", "--out", "out").out


def test_a_plain_run_imports_none_of_the_libraries_for_experiments(folder):
    script = "import sys, ecosim.cli; ecosim.cli.main(['forage', '--headless', '--ticks', '1']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"ecosim.experiments", "pyarrow", "matplotlib", "jinja2", "scipy.stats", "distributed"} & set(loaded)


def test_a_warning_names_the_settings_of_the_run_that_gave_it(cli, write, no_processes):
    write("mine.py", "def plugin(app): app.offer('crossover', 'mine', lambda first, *_: first)")
    write("both.toml", 'world = "onemax"\ngenerations = 2\nseeds = 2\nvary."evolve.crossover" = ["mine", "uniform"]')
    outcome = cli("sweep", "both.toml", "--mod", "mine.py", "--out", "both")
    (warning,) = (line for line in outcome.err.splitlines() if "does nothing" in line)
    assert outcome.code == 0 and warning.startswith('Warning: in a run with evolve.crossover = "uniform": mine.py')
