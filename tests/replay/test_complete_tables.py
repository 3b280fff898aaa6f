"""Tables end on the run's last tick, drop no row, and say where they came from."""

import csv
import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from pyarrow import parquet

import ecosim
from ecosim.files.results.folder import claim_folder
from ecosim.live import control_run
from ecosim.protocols.controls import SetValue
from ecosim.replay.interventions import intervene
from ecosim.run.intervention import Intervention
from tests.replay.files import system
from tests.support.paths import FIXTURES

pytestmark = pytest.mark.usefixtures("folder", "no_processes")

RELEASED_RESULTS = FIXTURES / "results_0_1_0"
RUN = "--headless", "--seed", 1
COUNTER = """
    from contextlib import contextmanager

    def plugin(app, writes=True):
        @contextmanager
        def output(world, folder):
            yield
            (folder / "count.txt").write_text(f"{world.streams.seed} {world.tick}")

        if writes:
            app.add_output(output)
        app.add_metric("doubled", lambda world: 2 * world.tick)
        app.add_report(lambda world: {"seen": [world.streams.seed, world.tick]})
"""


def column(folder, name="tick"):
    with Path(folder, "metrics.csv").open() as file:
        return [float(row[name] or "nan") for row in csv.DictReader(file)]


def summary(folder):
    return json.loads(Path(folder, "summary.json").read_text())


def run_as_advised(cli, world):
    refused = cli(world, "--headless")
    assert refused.code == 2
    return cli(*shlex.split(refused.err.split("again: ecosim ")[1].splitlines()[0]), "--json").json


def test_a_long_run_keeps_every_row_in_a_sweep_in_python_and_in_a_fork(cli, write):
    write("e.toml", 'world = "onemax"\ngenerations = 17000\nseeds = 1\n[set]\nevolve.population = 4')
    assert cli("sweep", "e.toml", "--out", "out").code == 0
    every = [*range(1, 17_001)]
    assert parquet.read_table("out/series.parquet")["generation"].to_pylist() == every
    simulation = ecosim.load("onemax", seed=1, overrides={"evolve.population": 4}).run(generations=17_000)
    assert simulation.metrics()["generation"].tolist() == every
    with ecosim.record(simulation, "end.ecosim"), ecosim.open_replay("end.ecosim", warn=str) as replay:
        assert replay.metrics()["generation"].tolist() == every
    assert cli("resume", "end.ecosim", "--headless", "--generations", 1, "--out", "more").code == 0
    assert column("more", "generation") == [*every, 17_001]


@pytest.mark.parametrize(("world", "ticks"), [("forage", 35), ("forage", 0), ("dots_classic", 7), ("onemax", 0)])
def test_every_interface_gives_the_same_table_and_it_ends_on_the_last_tick(cli, write, world, ticks):
    assert cli(world, *RUN, "--ticks", ticks, "--out", "out", "--record", "run.ecosim").code == 0
    assert cli("replay", "run.ecosim", "--out", "again").code == cli("report", "out").code == 0
    assert cli("sweep", write("e.toml", f'world = "{world}"\nticks = {ticks}\nseeds = 1'), "--out", "sweep").code == 0
    metrics = ecosim.load(world, seed=1).run(ticks).metrics()
    assert column("out") == metrics["tick"].tolist() == parquet.read_table("sweep/series.parquet")["tick"].to_pylist()
    assert column("out")[-1] == ticks
    assert Path("again/metrics.csv").read_bytes() == Path("out/metrics.csv").read_bytes()
    with ecosim.open_replay("run.ecosim") as replay:
        replay.seek(ticks)
        np.testing.assert_equal(replay.metrics(), metrics)


def test_asking_for_the_metrics_on_the_way_adds_no_row():
    simulation = ecosim.load("forage", seed=1)
    assert simulation.run(15).metrics()["tick"].tolist() == [0, 10, 15]
    assert simulation.run(10).metrics()["tick"].tolist() == [0, 10, 20, 25]


def changed_in_the_window(**options):
    with control_run(ecosim.load("forage", seed=1), **options) as controller:
        controller.advance(50, 60)
        controller.submit(SetValue("food.count", 5))
        controller.advance(75, 60)
        controller.save(Path("saved.ecosim"))
    return controller.branch.simulation


def test_a_replay_gives_the_run_as_it_happened(cli):
    with claim_folder(Path("live"), may_hold_files=False) as out:
        simulation = changed_in_the_window(out=out)
    assert cli("replay", "saved.ecosim", "--out", "again").code == 0
    for name in ("metrics.csv", "interventions.csv", "pedigree.parquet"):
        assert Path("again", name).read_bytes() == Path("live", name).read_bytes()
    assert summary("again") | {"seconds": 0} == summary("live") | {"seconds": 0}
    for folder in ("live", "again"):
        assert run_as_advised(cli, f"{folder}/world.toml")["state_hash"] == simulation.state_hash()
        assert ecosim.load(f"{folder}/start.toml").resolved()["food"]["count"] == 40
    assert cli("replay", "saved.ecosim", "--out", "again").code == 2
    assert "would replace" in cli("replay", "live/run.ecosim", "--out", "live", "--force").err


def test_the_report_of_a_replay_tells_its_changes_and_replaces_no_other_page(cli):
    changed_in_the_window()
    assert "Wrote saved-report.html" in cli("report", "saved.ecosim").out
    page = Path("saved-report.html")
    assert "food.count = 5 at tick 50" in page.read_text(encoding="utf-8")
    assert cli("report", "saved.ecosim").code == 0
    page.write_bytes(page.read_bytes().replace(b"tick 50", b"tick 60"))
    assert (cli("report", "saved.ecosim").code, cli("report", "saved.ecosim", "--force").code) == (2, 0)
    page.write_text("mine")
    assert (cli("report", "saved.ecosim", "--force").code, page.read_text()) == (2, "mine")


def test_a_replay_gives_its_metrics_without_its_mod_and_all_with_it(cli, write):
    cli("forage", *RUN, "--ticks", 25, "--mod", write("counter.py", COUNTER), "--record", "run.ecosim")
    without = cli("replay", "run.ecosim", "--out", "out")
    assert (without.code, "left out" in without.err, "--mod counter.py" in without.err) == (0, True, True)
    assert column("out", "doubled") == [0, 20, 40, 50] and not list(Path("out").glob("pedigree*"))
    assert "left out" not in cli("replay", "run.ecosim", "--out", "out", "--force", "--mod", "counter.py").err
    assert Path("out/count.txt").read_text() == "1 25" and Path("out/pedigree.parquet").exists()


def test_a_cut_replay_gives_what_it_has_and_says_so(cli):
    with ecosim.record(simulation := ecosim.load("forage", seed=1), "run.ecosim"):
        simulation.run(205)
        simulation.despawn(int(simulation.population()["id"][0]))
        simulation.run(3)
    Path("cut.ecosim").write_bytes(Path("run.ecosim").read_bytes()[:-3_000])
    done = cli("replay", "cut.ecosim", "--out", "out")
    assert (done.code, "changed from Python" in done.err) == (0, True)
    assert column("out")[-1] == 208 and "cut off" in summary("out")["ending"]
    assert column("out", "organism.population")[-1] == simulation.summary()["population"]["organism"]
    assert column("out", "organism.deaths")[-1] == simulation.metrics()["organism.deaths"][-1]
    assert cli("out/world.toml").code == 2


def test_a_fork_names_its_parent_and_what_it_leaves_behind(cli, write):
    changed_in_the_window()
    fork = cli("resume", "saved.ecosim", "--from-tick", 33, "--ticks", 30, "--set", "food.count=80", "--out", "my fork")
    assert "leaves behind" in fork.err and "food.count = 5 at tick 50" in fork.err
    told = "It went on from tick 33 of saved.ecosim, with food.count = 80."
    assert told in fork.out and told in cli("replay", "saved-fork1.ecosim").out
    assert cli("report", "my fork").code == 0 and told in Path("my fork/report.html").read_text(encoding="utf-8")
    assert column("my fork") == [*range(0, 61, 10), 63]
    assert run_as_advised(cli, "my fork/world.toml")["state_hash"] == summary("my fork")["state_hash"]
    assert ecosim.load(write("new.toml", 'extends = "my fork/world.toml"')).resolved()["food"]["count"] == 80


def acting_at(tick, action):
    return f"""
        import ecosim

        class Once(ecosim.System):
            def process(self, dt):
                if self.world.tick == {tick}:
                    {action}

        def plugin(app):
            app.add_system(Once())
    """


def test_a_fork_of_a_fork_names_every_change_that_led_to_it(cli):
    cli("forage", *RUN, "--ticks", 20, "--record", "a.ecosim")
    cli("resume", "a.ecosim", "--headless", "--ticks", 5, "--set", "food.count=80", "--record", "b.ecosim")
    cli("resume", "b.ecosim", "--headless", "--ticks", 5, "--record", "c.ecosim", "--out", "unchanged")
    done = cli("resume", "c.ecosim", "--headless", "--ticks", 5, "--seed", 2, "--out", "out")
    assert "with seed = 2. Before that, it went on from tick 20 of a.ecosim, with food.count = 80." in done.out
    for folder in ("unchanged", "out"):
        [first] = summary(folder)["parent"]["earlier"]
        assert (first["file"], first["changes"]) == ("a.ecosim", {"food.count": 80})


def test_a_run_that_only_its_mod_changed_is_given_again_by_its_world(cli, write):
    mod = "--mod", write("drought.py", acting_at(13, "ecosim.change(self.world, {'food.count': 5})"))
    whole = cli("forage", *RUN, "--ticks", 25, *mod, "--record", "run.ecosim", "--out", "out", "--json").json
    cli("replay", "run.ecosim", "--out", "exported", *mod)
    for folder in ("out", "exported"):
        assert cli(f"{folder}/world.toml", "--headless", *mod, "--json").json["state_hash"] == whole["state_hash"]
        assert "food.count = 5" in Path(folder, "interventions.csv").read_text()
    fork = cli("resume", "run.ecosim", "--headless", "--from-tick", 5, "--ticks", 20, *mod, "--out", "fork")
    assert "behind" not in fork.err + fork.out
    assert run_as_advised(cli, "fork/world.toml")["state_hash"] == whole["state_hash"]


def test_a_champion_is_tried_with_the_settings_that_a_mod_changed(cli, write):
    mod = "--mod", write("moving.py", acting_at(900, "ecosim.change(self.world, {'course.goal': [50, 50]})"))
    best = cli("dots", *RUN, "--set", "evolve.population=10", "--ticks", 2_000, *mod, "--out", "out", "--json").json[
        "best"
    ]
    assert cli("out/champion.toml", "--headless", *mod, "--json").json["best"]["fitness"] == best["fitness"]


def test_a_failed_run_says_where_its_table_ends_and_its_replay_gives_the_rest(cli, write):
    run = "forage", *RUN, "--mod", write("faulty.py", acting_at(27, "raise ValueError"))
    failed = cli(*run, "--out", "failed", "--record", "run.ecosim")
    assert (failed.code, column("failed")[-1]) == (1, 20)
    assert "ends at tick 20" in failed.err and "again with --ticks 26." in failed.err
    assert cli(*run, "--ticks", 26, "--out", "whole").code == 0
    cli("replay", "run.ecosim", "--out", "exported", "--mod", "faulty.py")
    assert Path("exported/metrics.csv").read_bytes() == Path("whole/metrics.csv").read_bytes()
    assert "part of that row is empty" in cli("replay", "run.ecosim", "--out", "without").err
    assert column("without")[-1] == 26 and np.isnan(column("without", "organism.deaths")[-1])


def test_an_earlier_versions_fork_says_that_it_lacks_some_of_its_parents_rows(cli):
    assert "only some of the rows" in cli("replay", RELEASED_RESULTS / "thinned.ecosim", "--out", "out").err
    assert column("out")[:3] == [1, 3, 5]
    assert "only some of the rows" not in cli("replay", RELEASED_RESULTS / "changed.ecosim", "--out", "whole").err


def test_the_champion_of_a_fork_still_runs(cli):
    cli("onemax", *RUN, "--generations", 4, "--record", "run.ecosim")
    best = cli("resume", "run.ecosim", "--headless", "--seed", 2, "--generations", 2, "--out", "out", "--json").json
    assert cli("out/champion.toml", "--headless", "--json").json["best"]["fitness"] == best["best"]["fitness"]


def test_a_sweep_of_forks_and_its_rerun_say_how_to_run_them_again(cli, write):
    cli("forage", *RUN, "--ticks", 30, "--record", "past.ecosim")
    write("e.toml", 'replay = "past.ecosim"\nticks = 15\nseeds = [4, 5]\n[set]\nfood.count = 9')
    assert cli("sweep", "e.toml", "--out", "sweep").code == cli("rerun", "sweep", 1, "--out", "one").code == 0
    again = [run_as_advised(cli, f"{folder}/world.toml")["state_hash"] for folder in ("sweep", "one")]
    assert again == parquet.read_table("sweep/runs.parquet")["state_hash"].to_pylist()
    assert summary("one")["parent"]["changes"] == {"food.count": 9, "seed": 5}


@pytest.mark.parametrize("writes", [True, False])
def test_a_sweep_keeps_what_a_mod_writes_and_reports_in_each_run(cli, write, writes):
    write("e.toml", f'world = "forage"\nticks = 15\nseeds = [4, 5]\n[set]\ncounter.writes = {str(writes).lower()}')
    assert cli("sweep", "e.toml", "--out", "out", "--mod", write("counter.py", COUNTER)).code == 0
    assert [summary(f"out/runs/{run}")["seen"] for run in (0, 1)] == [[4, 15], [5, 15]]
    assert [path.read_text() for path in sorted(Path("out").rglob("count.txt"))] == ["4 15", "5 15"] * writes
    assert not list(Path("out").rglob("pedigree*"))
    hashes = parquet.read_table("out/runs.parquet")["state_hash"].to_pylist()
    assert summary("out/runs/1")["state_hash"] == hashes[1]
    if writes:
        assert column("out/runs/1") == [0, 10, 15]
        assert run_as_advised(cli, "out/runs/1/world.toml")["state_hash"] == hashes[1]
    assert (
        cli("sweep", RELEASED_RESULTS / "food.toml", "--out", "out", "--force").code == 0
        and not Path("out/runs").exists()
    )


@pytest.mark.parametrize("name", ["run", "sweep", "changed.ecosim"])
def test_what_an_earlier_version_wrote_still_reports(cli, name):
    shutil.copytree(RELEASED_RESULTS, "earlier")
    page = Path(cli("report", Path("earlier", name)).out.removeprefix("Wrote ").strip()).read_text(encoding="utf-8")
    assert "organism.population" in page and "data:image" in page


def test_an_earlier_versions_folders_still_export_and_rerun(cli):
    shutil.copytree(RELEASED_RESULTS, "earlier")
    assert cli("pedigree", "earlier/run", "--force").code == 0
    assert Path("earlier/run/tree.nwk").read_bytes() == (RELEASED_RESULTS / "run/tree.nwk").read_bytes()
    again = cli("rerun", "earlier/sweep", 3, "--headless", "--json")
    assert (again.json["ticks"], "this is not the sweep's run 3" in again.err) == (45, True)


def test_an_earlier_versions_replay_plays_resumes_from_its_keyframes_and_gives_its_tables(cli):
    file, last_hash = RELEASED_RESULTS / "changed.ecosim", "cf89f2dba50b07376952aa4afa0bb101"
    with ecosim.open_replay(file) as replay:
        replay.seek(205)
        assert len(replay.frame().entities["organism"]["ids"]) == 30
        assert (replay.metrics()["tick"][-1], replay.metrics()["organism.size.mean"][-1]) == (205, 3.055255183684917)
    assert ecosim.resume(file).state_hash() == last_hash and ecosim.resume(file).run(5).tick == 210
    with pytest.warns(UserWarning, match="food.count = 20 at tick 100"):
        assert ecosim.resume(file, 0).run(5).tick == 5
    done = cli("replay", file, "--out", "out")
    assert (done.code, "does not come out as recorded" in done.err) == (0, True)
    assert column("out") == [*range(0, 201, 10), 205] and column("out", "organism.size.mean")[-1] == 3.055255183684917
    assert summary("out")["state_hash"] == last_hash and not list(Path("out").glob("pedigree*"))


@pytest.mark.parametrize("changes", [False, True])
def test_an_attribute_that_is_changed_by_hand_is_recorded(write, changes):
    tax = """
        import ecosim

        class Tax(ecosim.System):
            rate = 0.0

            def process(self, dt):
                self.rate += 0.01
                for (energy,) in self.columns(ecosim.Energy):
                    energy.level -= self.rate

        def plugin(app):
            app.add_system(Tax())
    """
    simulation = ecosim.load("forage", seed=1, mods=[write("tax.py", tax)])
    with ecosim.record(simulation, "run.ecosim"):
        ecosim.change(simulation.run(5).run(5), {"food.count": 9})
        if changes:
            system(simulation, "Tax").rate = 2.0
        simulation.run(10)
    assert ecosim.verify("run.ecosim", mods=["tax.py"]) is None
    resumed = ecosim.resume("run.ecosim", 7, mods=["tax.py"], warn=str)
    assert len(resumed.parent["left_behind"]) == 1 + changes
    assert ecosim.resume("run.ecosim", 15, mods=["tax.py"]).run(5).state_hash() == simulation.state_hash()


def test_a_resumed_pedigree_has_no_birth_tick_where_no_age_tells_it(cli):
    cli("forage", *RUN, "--ticks", 20, "--set", "reproduction=false", "--record", "run.ecosim")
    assert cli("resume", "run.ecosim", "--headless", "--ticks", 1, "--out", "out").code == 0
    assert set(parquet.read_table("out/pedigree.parquet")["born"].to_pylist()) == {None}


def test_the_pedigree_follows_a_change_that_adds_or_removes_genes_and_prefabs(cli):
    with ecosim.record(simulation := ecosim.load("forage", seed=1), "run.ecosim"):
        simulation.run(300)
        ecosim.change(simulation, {"prefabs.extra": {"body": {}, "genome": {"charm": {"min": 0, "max": 1}}}})
        intervene(simulation, Intervention("added one", added=(("extra", 5.0, 5.0),)))
        ecosim.change(simulation.run(10), {"prefabs.extra": False, "control": True})
        ended = simulation.run(10).summary()
    assert "left out" not in cli("replay", "run.ecosim", "--out", "out").err
    rows = parquet.read_table("out/pedigree.parquet").to_pylist()
    assert len(rows) == 80 + ended["births"]["organism"] + 1
    [extra] = [row for row in rows if row["prefab"] == "extra"]
    assert (extra["born"], extra["died"], extra["cause"], 0 <= extra["genome.charm"] <= 1) == (
        300,
        310,
        "removed",
        True,
    )
    assert all((row["genome.control"] is None) == ((row["died"] or 320) <= 310) for row in rows)
