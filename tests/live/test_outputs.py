"""What is left of a watched run afterwards, however it was changed and however it ended."""

import csv
import json
import shutil
import tomllib
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import ecosim
from ecosim.files.results.folder import claim_folder
from ecosim.live import control_run
from ecosim.protocols.controls import SetValue
from tests.live.driving import (
    FAILING,
    advance_by,
    apply,
    check_saved,
    live_hash,
    small_generational,
    use,
)
from tests.replay.files import small

pytestmark = pytest.mark.usefixtures("folder")


def test_a_fork_at_the_first_tick_of_a_resumed_run_keeps_the_interventions_that_it_began_with():
    with ecosim.record(simulation := small(), "run.ecosim"):
        ecosim.change(simulation.run(10), {"food.count": 30})
    with (
        claim_folder(Path("out"), may_hold_files=False) as out,
        control_run(ecosim.resume("run.ecosim"), out=out) as controller,
    ):
        apply(controller, SetValue("food.count", 5))
        advance_by(controller, 10)
        controller.seek(10)
        apply(controller, SetValue("metabolism.upkeep", 2.0))
        advance_by(controller, 10)
        assert controller.interventions() == [(10, "food.count = 30"), (10, "metabolism.upkeep = 2")]
    assert json.loads(Path("out/summary.json").read_text())["state_hash"] == live_hash(controller)


def test_a_saved_run_resumes_before_at_and_after_each_intervention_and_can_be_saved_again():
    hashes = {}
    with control_run(small()) as controller:
        for command in (SetValue("food.count", 30), use("add organism", (4, 4)), use("wall", (1, 1), (9, 9))):
            for step in range(3):
                apply(controller, *[command] * (step == 1))
                hashes[controller.tick] = live_hash(controller)
                advance_by(controller, 1)
            check_saved(controller, name := f"{controller.tick}.ecosim")
    assert {tick: ecosim.resume(name, tick).state_hash() for tick in hashes} == hashes


def test_a_stroke_made_while_paused_reaches_the_file_without_another_tick():
    with control_run(small(), record=Path("run.ecosim")) as controller:
        advance_by(controller, 5)
        apply(controller, use("wall", (1, 1), (9, 9)))
        controller.branch._recorder.flush()  # as its thread does within a second
        shutil.copy("run.ecosim", "killed.ecosim")
    assert ecosim.resume("killed.ecosim", warn=lambda _: None).state_hash() == live_hash(controller)


def test_a_second_ctrl_c_leaves_every_branch_playable_and_says_where():
    messages = []
    with (
        pytest.raises(KeyboardInterrupt),
        control_run(small(), record=Path("run.ecosim"), notify=messages.append) as controller,
    ):
        advance_by(controller, 20)
        controller.seek(10)
        apply(controller, SetValue("food.count", 30))
        advance_by(controller, 5)
        raise KeyboardInterrupt
    assert ecosim.resume("run.ecosim", warn=lambda _: None).state_hash() == small().run(20).state_hash()
    assert ecosim.resume("run-fork1.ecosim", warn=lambda _: None).state_hash() == live_hash(controller)
    assert "run-fork1.ecosim" in messages[-1]


def test_a_time_lapse_says_so_verifies_and_resumes_at_any_tick(cli):
    with control_run(small_generational("dots")) as controller:
        advance_by(controller, 100)
        apply(controller, SetValue("dots.step", 3.0))
        advance_by(controller, 100)
        check_saved(controller)
    assert 150 < cli("replay", "saved.ecosim", "--verify", "--json").json["ticks_without_frames"] < 200
    assert "time-lapse" in cli("replay", "saved.ecosim").out
    straight = small_generational("dots")
    for tick in (1, 57, 99, 100, 101, 163, 200):
        straight.run(tick - straight.tick)
        if tick == 100:
            ecosim.change(straight, {"dots.step": 3.0})
        assert ecosim.resume("saved.ecosim", tick).state_hash() == straight.state_hash()


@pytest.fixture
def window(monkeypatch):
    """Lets a function stand in for the user at the window."""

    def window(user_actions):
        monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
        monkeypatch.setattr("ecosim.view.watch", lambda controller, **_: user_actions(controller))

    return window


def test_the_command_reports_a_failure_and_closes_at_it(cli, write, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    outcome = cli("forage", "--mod", write("failing.py", FAILING), "--set", "failing.until=3", "--ticks", 99)
    assert outcome.code == 1 and "failing.py failed at tick 3" in outcome.err


@pytest.mark.parametrize("keep", ["no fork", "fork", "first"])
def test_record_out_and_the_summary_are_of_the_branch_that_was_kept(cli, window, keep):
    def user_actions(controller):
        advance_by(controller, 150)
        apply(controller, SetValue("food.count", 70), use("add organism", (5, 5)), use("wall", (1, 1), (30, 30)))
        advance_by(controller, 150)
        if keep != "no fork":
            controller.seek(200)
            apply(controller, use("remove organisms", (25, 25), reach=9))
            advance_by(controller, 150)
            controller.keep_branch(other=keep == "first")

    window(user_actions)
    summary = cli("forage", "--seed", 1, "--record", "run.ecosim", "--out", "out", "--json").json
    assert len(summary["interventions"]) == 3 + (keep == "fork")
    assert json.loads(Path("out/summary.json").read_text()) | {"seconds": 0} == summary | {"seconds": 0}
    played = cli("replay", "run.ecosim", "--verify", "--json").json
    assert (played["first_tick"], played["state_hash"]) == (0, summary["state_hash"])
    left = {"no fork": [], "fork": ["run-first1.ecosim"], "first": ["run-fork1.ecosim"]}[keep]
    assert [path.name for path in Path().glob("run-*")] == left and all(ecosim.verify(name) is None for name in left)
    metrics, made = (
        list(csv.DictReader(Path("out", n).read_text().splitlines())) for n in ("metrics.csv", "interventions.csv")
    )
    assert [int(row["tick"]) for row in metrics] == list(range(0, summary["ticks"] + 1, 10))
    assert [row["what"] for row in made] == [each["what"] for each in summary["interventions"]]
    pedigree = pq.read_table("out/pedigree.parquet").to_pydict()
    assert len(set(pedigree["id"])) == len(pedigree["id"]) == 80 + 1 + summary["births"]["organism"]
    assert pedigree["died"].count(None) == summary["population"]["organism"]
    assert pedigree["cause"].count("removed") == summary["deaths"]["organism"].get("removed", 0)
    worlds = [tomllib.loads(Path(f"out/{name}.toml").read_text()) for name in ("start", "world")]
    assert [world["food"]["count"] for world in worlds] == [40, 70]
    assert "ecosim replay run.ecosim --verify" in cli("out/world.toml").err


def test_the_champion_and_a_mods_output_outlive_a_change():
    def diary(app):
        from contextlib import contextmanager

        @contextmanager
        def write(world, folder):
            first = world.tick
            yield
            (folder / "diary.txt").write_text(f"{first} to {world.tick}")

        app.add_output(write)

    Path("out").mkdir()
    simulation = ecosim.load("dots", seed=1, overrides={"evolve.population": 20}, mods=[diary])
    with claim_folder(Path("out"), may_hold_files=False) as out, control_run(simulation, out=out) as controller:
        advance_by(controller, 200)
        apply(controller, SetValue("dots.step", 3.0))
        advance_by(controller, 300)
    assert [Path("out", name, "diary.txt").read_text() for name in ("", "from-tick-200")] == ["0 to 200", "200 to 500"]
    champion = ecosim.load("out/champion.toml", mods=[diary]).run()
    assert champion.summary()["best"]["fitness"] == simulation.summary()["best"]["fitness"]
