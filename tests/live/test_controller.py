"""Changing, rewinding, forking and saving a live run, as the window does."""

import gc
import random
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np
import pytest

import ecosim
from ecosim.kernels.walls import touching_walls
from ecosim.live import control_run, replay_buffer, replay_export
from ecosim.protocols.controls import SetValue
from ecosim.replay import keyframe_timing
from tests.live.driving import (
    FAILING,
    advance_by,
    another_value,
    apply,
    check_saved,
    count,
    live_hash,
    resimulate,
    small_generational,
    use,
    value,
)
from tests.replay.files import WINTER, disk_of, records_of, small, system, write_records

pytestmark = pytest.mark.usefixtures("folder")


@pytest.mark.parametrize("back", [0, 10])
def test_a_refused_command_says_why_and_changes_nothing(back):
    refused = {
        "feeding.leash: found 0.01, but it should be at least the reach, 0.1": SetValue("feeding.leash", 0.01),
        "spawn.organism cannot change during this run": SetValue("spawn.organism", 3),
        "no room": use("box", (-1, -1), (17, 17)),
        "in the arena": use("add organism", (99, 1)),
        "finite": SetValue("metabolism.upkeep", float("nan")),
    }
    with control_run(small()) as controller:
        advance_by(controller, 20)
        controller.seek(20 - back)
        for reason, command in refused.items():
            controller.submit(command)
            (given,) = controller.apply_commands()
            assert reason in given and len(given) < 90
        assert controller.other_branch is None and not controller.interventions()
        advance_by(controller, 30 + back)
        assert live_hash(controller) == small().run(50).state_hash()


def test_moves_of_a_slider_between_two_ticks_are_one_intervention():
    with control_run(small()) as controller, control_run(small()) as once:
        for wanted in (11, 0, 30, 8):
            apply(controller, SetValue("food.count", wanted + 1), SetValue("food.count", wanted))
        apply(once, SetValue("food.count", 8))
        assert controller.interventions() == [(0, "food.count = 8")] and live_hash(controller) == live_hash(once)
        check_saved(controller)
        apply(controller, SetValue("food.count", 9))
        check_saved(controller, "again.ecosim")


def test_an_added_organism_is_a_founder_and_the_ledger_stays_right():
    with control_run(simulation := ecosim.load("price", seed=1)) as controller:
        advance_by(controller, 3)
        victim = simulation.population()
        apply(
            controller, use("remove organisms", (victim["body.position.x"][0], victim["body.position.y"][0]), reach=0)
        )
        apply(controller, use("add organism", (4, 5)), use("add organism", (9, 9)))
        added = {name: column[-1] for name, column in simulation.population().items()}
        assert (added["body.position.x"], added["life.first_parent"], added["energy.level"]) == (9, 0, 400)
        advance_by(controller, 3)
    summary = simulation.summary()
    assert (summary["births"], summary["deaths"]) == ({"organism": 0}, {"organism": {"removed": 1}})
    assert summary["ledger"]["organism"]["added"] == 800
    assert summary["ledger"]["organism"]["unposted"] == pytest.approx(0, abs=1e-6)
    assert summary["heredity"]["organism"]["speed"]["residual"] == pytest.approx(0, abs=1e-9)
    assert [each["tick"] for each in summary["interventions"]] == [3, 3, 3]


def test_food_is_added_to_free_tiles_and_removed():
    with control_run(small(**{"food.count": 0})) as controller:
        apply(controller, use("add food", (3.2, 3.9)), use("add food", (3.7, 3.1)), use("add food", (-1, 3)))
        assert controller.frame().entities["food"]["position"].tolist() == [[3.5, 3.5]]
        apply(controller, use("remove food", (9, 9)), use("remove food", (3.4, 3.4)))
        assert count(controller, "food") == 0 and len(controller.interventions()) == 2


def test_an_extinct_world_goes_on_once_an_organism_is_added():
    with control_run(small()) as controller:
        apply(controller, use("remove organisms", (8, 8), reach=99))
        assert controller.ending
        apply(controller, use("add organism", (8, 8)))
        advance_by(controller, 5)
        assert (controller.ending, controller.tick) == (None, 5)
        check_saved(controller)


def test_the_first_wall_changes_the_scene_info_and_traps_nothing():
    with control_run(simulation := small()) as controller:
        advance_by(controller, 10)
        apply(controller, use("box", (2, 2), (13, 13)), use("add organism", (7, 7)))
        (body,), (food,) = simulation.columns(ecosim.Body), simulation.columns(ecosim.Food)
        assert len(body.ids) == 21 and not touching_walls(simulation.world.walls, body.position, body.radius).any()
        assert not ((food.position > 2) & (food.position < 13)).all(axis=1).any()
        advance_by(controller, 10)
        check_saved(controller)
        with ecosim.open_replay("saved.ecosim") as replay:
            for source in (controller, replay):
                for tick, walled in [(15, True), (10, False), (11, True)]:
                    source.seek(tick)
                    drawn = {look.prefab for look in source.scene_info.looks}
                    assert drawn == source.frame().entities.keys() and ("wall" in drawn) == walled


@pytest.mark.parametrize("world", ["dots", "dots_classic"])
@pytest.mark.parametrize("live", [True, False])
def test_a_changed_course_is_scored_afresh(world, live):
    simulation, goal = small_generational(world, **{"dots.most_steps": 60}), {"course.goal": [20, 20]}
    with ecosim.record(simulation, "run.ecosim"):
        simulation.run(generations=4).run(7)
    assert "path" in simulation.summary()["best"]
    if live:
        ecosim.change(simulation, goal)
    else:
        simulation = ecosim.resume("run.ecosim", overrides=goal)
    assert "best" not in simulation.summary() and not len(system(simulation, "Dots").followed)
    assert world != "dots" or system(simulation, "Archive").lookup is None
    assert len(np.unique(simulation.columns(ecosim.Body)[0].position, axis=0)) == 1
    best = simulation.run(generations=1).summary()["best"]
    assert best["fitness"] == pytest.approx(-np.hypot(*np.subtract(best["path"][-1], 20)), abs=1)


def test_resume_gives_the_settings_of_its_tick_and_python_can_change_a_recorded_run():
    with ecosim.record(simulation := small(), "run.ecosim"):
        simulation.run(10).spawn("organism")
        ecosim.change(simulation, {"food.count": 30})
        simulation.spawn("organism")
        ecosim.change(simulation.run(10), {"food.count": 2})
        simulation.run(10)
    assert ecosim.verify("run.ecosim") is None
    for tick, food in [(9, 12), (10, 30), (19, 30), (20, 2), (30, 2)]:
        assert ecosim.resume("run.ecosim", tick).resolved()["food"]["count"] == food
    assert ecosim.resume("run.ecosim", 25).run(5).state_hash() == simulation.state_hash()


@pytest.mark.parametrize(
    ("old", "new", "tick"),
    [(b'upkeep":3.0}', b'upkeep":3.5}', 11), (b'"organism",4.0', b'"organism",4.5', 20), (b'"organism",4', None, 21)],
)
def test_verify_makes_the_interventions_again_and_trusts_no_keyframe(monkeypatch, cli, old, new, tick):
    monkeypatch.setattr(replay_export, "FRAMES_TO_CHECKPOINT_RATIO", 0)
    with control_run(small()) as controller:
        for command in (SetValue("metabolism.upkeep", 3.0), use("add organism", (4, 4))):
            advance_by(controller, 10)
            apply(controller, command)
            controller.fork()
        advance_by(controller, 10)
        check_saved(controller)
    kept = [record for record in records_of("saved.ecosim") if new or record[0] != b"INTV" or old not in record[3]]
    write_records("forged.ecosim", [[*r[:3], r[3].replace(old, new or old) if r[0] == b"INTV" else r[3]] for r in kept])
    outcome = cli("replay", "forged.ecosim", "--verify")
    assert outcome.code == 1 and f"tick {tick} is the first" in outcome.err


def test_two_branches_go_on_side_by_side_and_either_can_be_kept():
    with control_run(small()) as controller:
        advance_by(controller, 40)
        controller.seek(15)
        assert (controller.span, controller.metrics()["tick"].tolist()) == ((0, 40), [0, 10])
        apply(controller, SetValue("food.count", 30))
        assert controller.span == (0, 15)
        for tick in (25, 60):
            advance_by(controller, tick - controller.tick)
            assert (
                controller.other_branch.tick,
                count(controller.other_branch, "food"),
                count(controller, "food"),
            ) == (tick, 12, 30)
            assert controller.other_branch.metrics()["tick"].tolist() == controller.metrics()["tick"].tolist()
        controller.seek(5)
        assert (controller.other_branch.tick, value(controller, "food.count")) == (5, 12)
        controller.keep_branch(other=True)
        assert (controller.other_branch, controller.interventions(), controller.span) == (None, [], (0, 60))
        assert live_hash(controller) == small().run(60).state_hash()


def test_the_past_can_be_inspected():
    with control_run(small()) as controller:
        advance_by(controller, 10)
        entity = int(controller.frame().entities["organism"]["ids"][0])
        then = controller.inspect(entity)
        advance_by(controller, 30)
        controller.seek(10)
        assert (
            not controller.needs_resimulation and controller.inspect(entity) is None and controller.needs_resimulation
        )
        resimulate(controller)
        assert controller.inspect(entity) == then and not controller.needs_resimulation


@pytest.mark.parametrize("world", ["dots", "birds"])
def test_ticks_that_were_run_flat_out_have_no_frames_but_are_shown_and_verified(world):
    with control_run(small_generational(world)) as controller:
        controller.advance(700, 99)
        straight = small_generational(world).run(450)
        controller.seek(450)
        assert controller.frame().tick < 450
        resimulate(controller)
        frame = controller.frame()
        prefab = straight.organisms[0].prefab.name
        np.testing.assert_equal(frame.entities[prefab]["position"], straight.columns(ecosim.Body)[0].position)
        controller.fork()
        advance_by(controller, 20)
        assert check_saved(controller).state_hash() == straight.run(20).state_hash()
    with ecosim.open_replay("saved.ecosim") as replay:
        replay.advance(1, 1)
        assert replay.tick == replay.frame().tick > 450


def test_save_never_overwrites_and_another_thread_can_read_the_run():
    Path("taken.ecosim").write_text("mine")
    with control_run(small()) as controller:
        advance_by(controller, 50)
        for name in ("taken.ecosim", "no/such.ecosim"):
            with pytest.raises(ecosim.EcosimError, match=Path(name).name):
                controller.save(Path(name))
        seen = []
        with controller.recording() as recording:
            reading = threading.Thread(target=lambda: seen.extend(recording.seek(t) or recording.tick for t in [50, 3]))
            reading.start()
            advance_by(controller, 50)
            reading.join()
    assert seen == [50, 3] and [path.read_text() for path in Path().iterdir()] == ["mine"]


@pytest.mark.parametrize("temporary", ["there", "missing"])
def test_the_temporary_file_is_bounded_and_has_no_name(monkeypatch, folder, temporary):
    monkeypatch.setattr(replay_buffer, "MAX_BYTES", max_bytes := 200_000)
    monkeypatch.setattr(tempfile, "tempdir", str(folder if temporary == "there" else folder / "none"))
    with control_run(small(**{"reproduction.children": 0, "metabolism.effort": 0})) as controller:
        for step in range(60):
            advance_by(controller, 40)
            apply(controller, SetValue("food.count", 20 + step % 2))
            assert sum(record.stored_size for record in controller.branch.records()) < 1.1 * max_bytes
        # On Windows it has a name until it is closed.
        assert (sys.platform == "win32" or not list(folder.iterdir())) and 0 < controller.span[0] < controller.span[
            1
        ] == 2_400
        controller.seek(0)
        assert controller.tick == controller.frame().tick == controller.span[0]
        controller.fork()
        advance_by(controller, 5)
        check_saved(controller)
    del controller
    gc.collect()
    assert not list(folder.glob("tmp*"))


@pytest.mark.posix("a limit on the size of files stands for a full disk")
def test_a_full_temporary_folder_does_not_stop_the_run():
    with control_run(small()) as controller:
        advance_by(controller, 1)
        with disk_of(30_000):
            advance_by(controller, 400)
            controller.seek(390)
            assert (controller.failure, controller.frame().tick) == (None, 390)
        check_saved(controller)


@pytest.mark.posix("a limit on the size of files stands for a full disk")
def test_a_full_disk_breaks_off_a_recorded_run_where_its_file_ends():
    with control_run(small(), record=Path("run.ecosim")) as controller:
        advance_by(controller, 20)
        controller.branch.records()
        with disk_of(Path("run.ecosim").stat().st_size + 100):
            advance_by(controller, 50)
            controller.seek(60)
            assert controller.frame().tick == 20
        assert "cannot write run.ecosim" in controller.failure and controller.span == (0, 20)
        controller.fork()
        advance_by(controller, 10)
    assert (
        ecosim.verify("run.ecosim") is None and ecosim.resume("run.ecosim").state_hash() == small().run(30).state_hash()
    )


def test_a_mod_whose_state_cannot_be_saved_can_still_be_watched_and_rewound(write):
    mods = [write("winter.py", WINTER.replace("self.ticks = 0", "self.ticks, self.seen = 0, set()"))]
    with control_run(small(mods)) as controller:
        advance_by(controller, 40)
        controller.submit(SetValue("food.count", 3))
        controller.seek(10)
        controller.fork()
        assert len(controller.apply_commands()) == 2 and controller.frame().tick == 10 and controller.live_settings()
        advance_by(controller, 40)
        assert (controller.failure, live_hash(controller)) == (None, small(mods).run(50).state_hash())


@pytest.mark.parametrize("where", ["system", "metric", "painter"])
def test_a_mods_error_becomes_the_failure_and_the_past_can_be_forked(write, where):
    mods = [write("failing.py", FAILING)]
    with control_run(small(mods, **{"failing.where": where})) as controller:
        advance_by(controller, 50)
        assert "failing.py failed at tick 30" in controller.failure and controller.ending == controller.failure
        assert controller.span == (0, 29) and controller.frame().tick == 29 and controller.metrics()["tick"][-1] == 20
        controller.save(Path("broken.ecosim"))
        assert ecosim.verify("broken.ecosim", mods=mods) is None
        Path("failing.py").write_text("what is running does not change with its file")
        apply(controller, SetValue("failing.until", 99))
        advance_by(controller, 20)
        assert (controller.failure, controller.tick, controller.other_branch.tick) == (None, 49, 29)
        check_saved(controller, mods=[write("failing.py", FAILING)])
    assert len(controller.errors) == 1


@pytest.mark.parametrize("seed", range(12))
def test_whatever_is_done_the_saved_file_verifies_and_ends_where_the_run_is(monkeypatch, seed):
    monkeypatch.setattr(keyframe_timing, "WATCHED_KEYFRAME_SECONDS", 0 if seed % 2 else np.inf)
    monkeypatch.setattr(keyframe_timing, "RUN_TO_KEYFRAME_TIME_RATIO", 0)
    rng = random.Random(seed)
    simulation = small() if seed % 3 else small_generational(["dots", "maze", "dots_classic", "birds"][seed // 3 % 4])
    with control_run(simulation) as controller:

        def place():
            return tuple(rng.uniform(0, side) for side in controller.scene_info.size)

        for step in range(30):
            match rng.choice(["go", "go", "go", "set", "set", "use", "use", "seek", "fork", "choose", "save"]):
                case "go":
                    advance_by(controller, rng.choice([1, 7, 40]))
                case "set":
                    setting = rng.choice(controller.live_settings())
                    for _ in range(rng.randint(1, 2)):
                        controller.submit(SetValue(setting.key, another_value(setting, rng)))
                        controller.apply_commands()
                case "use" if controller.tools():
                    controller.submit(
                        use(rng.choice(controller.tools()).name, place(), place(), controller.scene_info.size[0] / 20)
                    )
                case "seek":
                    controller.seek(rng.choice([rng.randint(*controller.span), 0, *dict(controller.interventions())]))
                case "fork":
                    controller.fork()
                    assert not [reason for reason in controller.apply_commands() if "fork" in reason]
                case "choose":
                    controller.keep_branch(other=rng.random() < 0.5)
                case "save":
                    controller.save(Path(f"{step}.ecosim"))
            for source in filter(None, (controller, controller.other_branch)):
                assert {look.prefab for look in source.scene_info.looks} == source.frame().entities.keys()
        assert controller.failure is None
        resumed = check_saved(controller)
        controller.seek(controller.span[1])
        advance_by(controller, 10)
        assert resumed.run(controller.tick - resumed.tick).state_hash() == live_hash(controller)


def test_a_tool_cannot_change_the_world_behind_the_replays_back():
    def meddling(app):
        def feed(stroke):
            app.world.columns(ecosim.Energy)[0].level += 1

        app.add_tool("feed", "Changes the world itself", "click", feed)

    with control_run(simulation := ecosim.load("forage", seed=1, mods=[meddling])) as controller:
        before = simulation.state_hash()
        controller.submit(use("feed", (1, 1)))
        (reason,) = controller.apply_commands()
        assert "the tool 'feed' failed" in reason and simulation.state_hash() == before


def test_a_refusal_leaves_out_the_file_and_the_advice_for_a_command_line():
    def picky(app, level: float = 1.0):
        if level > 2:
            raise ecosim.SettingError("picky.level", "too high; far too high", "try --set picky.level=1")

    with pytest.raises(ecosim.InputError, match=r"as overridden: picky.level: too high; far too high; try --set"):
        ecosim.load("forage", mods=[picky], overrides={"picky.level": 3})
    with control_run(ecosim.load("forage", seed=1, mods=[picky])) as controller:
        controller.submit(SetValue("picky.level", 3.0))
        assert controller.apply_commands() == ["picky.level: too high; far too high"]
