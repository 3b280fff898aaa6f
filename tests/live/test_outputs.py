"""What is left of a watched run afterwards, however it was steered and however it ended."""

import json
import shutil
from pathlib import Path

import pytest

import ecosim
from ecosim.files.results.folder import claim_folder
from ecosim.live import control_run
from ecosim.protocols.controls import SetValue
from tests.live.test_controller import check_saved, do, few, go, live_hash, use
from tests.replay.files import small

pytestmark = pytest.mark.usefixtures("folder")


def test_a_fork_at_the_first_tick_of_a_resumed_run_keeps_the_interventions_that_it_began_with():
    with ecosim.record(simulation := small(), "run.ecosim"):
        ecosim.change(simulation.run(10), {"food.count": 30})
    with (
        claim_folder(Path("out"), may_hold_files=False) as out,
        control_run(ecosim.resume("run.ecosim"), out=out) as bench,
    ):
        do(bench, SetValue("food.count", 5))
        go(bench, 10)
        bench.seek(10)
        do(bench, SetValue("metabolism.upkeep", 2.0))
        go(bench, 10)
        assert bench.interventions() == [(10, "food.count = 30"), (10, "metabolism.upkeep = 2")]
    assert json.loads(Path("out/summary.json").read_text())["state_hash"] == live_hash(bench)


def test_a_saved_run_resumes_before_at_and_after_each_intervention_and_can_be_saved_again():
    hashes = {}
    with control_run(small()) as bench:
        for command in (SetValue("food.count", 30), use("add organism", (4, 4)), use("wall", (1, 1), (9, 9))):
            for step in range(3):
                do(bench, *[command] * (step == 1))
                hashes[bench.tick] = live_hash(bench)
                go(bench, 1)
            check_saved(bench, name := f"{bench.tick}.ecosim")
    assert {tick: ecosim.resume(name, tick).state_hash() for tick in hashes} == hashes


def test_a_stroke_made_while_paused_reaches_the_file_without_another_tick():
    with control_run(small(), record=Path("run.ecosim")) as bench:
        go(bench, 5)
        do(bench, use("wall", (1, 1), (9, 9)))
        bench.branch._recorder.flush()  # as its thread does within a second
        shutil.copy("run.ecosim", "killed.ecosim")
    assert ecosim.resume("killed.ecosim", warn=lambda _: None).state_hash() == live_hash(bench)


def test_a_second_ctrl_c_leaves_every_future_playable_and_says_where():
    said = []
    with pytest.raises(KeyboardInterrupt), control_run(small(), record=Path("run.ecosim"), notify=said.append) as bench:
        go(bench, 20)
        bench.seek(10)
        do(bench, SetValue("food.count", 30))
        go(bench, 5)
        raise KeyboardInterrupt
    assert ecosim.resume("run.ecosim", warn=lambda _: None).state_hash() == small().run(20).state_hash()
    assert ecosim.resume("run-fork1.ecosim", warn=lambda _: None).state_hash() == live_hash(bench)
    assert "run-fork1.ecosim" in said[-1]


def test_a_time_lapse_says_so_verifies_and_resumes_at_any_tick(cli):
    with control_run(few("dots")) as bench:
        go(bench, 100)
        do(bench, SetValue("dots.step", 3.0))
        go(bench, 100)
        check_saved(bench)
    assert 150 < cli("replay", "saved.ecosim", "--verify", "--json").json["ticks_without_frames"] < 200
    assert "time-lapse" in cli("replay", "saved.ecosim").out
    straight = few("dots")
    for tick in (1, 57, 99, 100, 101, 163, 200):
        straight.run(tick - straight.tick)
        if tick == 100:
            ecosim.change(straight, {"dots.step": 3.0})
        assert ecosim.resume("saved.ecosim", tick).state_hash() == straight.state_hash()
