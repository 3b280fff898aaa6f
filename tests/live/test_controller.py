"""Changing, rewinding, forking and saving a live run, as the window does."""

import csv
import gc
import json
import random
import sys
import tempfile
import threading
import tomllib
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import ecosim
from ecosim.files import shipped
from ecosim.files.results.folder import claim_folder
from ecosim.kernels.walls import touching_walls
from ecosim.live import control_run, replay_buffer, replay_export
from ecosim.protocols.controls import SetValue, Stroke, UseTool
from ecosim.replay import recorder
from tests.replay.files import WINTER, records_of, small, system, write_records
from tests.replay.test_damage import disk_of

pytestmark = pytest.mark.usefixtures("folder")

FAILING = """
    import ecosim

    def plugin(app, until: int = 30, where: str = "system"):
        def check(world, place):
            assert where != place or world.tick < until
            return 0

        class Fail(ecosim.System):
            def process(self, dt):
                check(self.world, "system")

        app.add_system(Fail())
        app.add_metric("trouble", lambda world: check(world, "metric"))
        app.add_painter(lambda world, canvas: check(world, "painter"))
"""


def few(world, **overrides):
    return ecosim.load(world, seed=1, overrides={"evolve.population": 20} | overrides)


def go(bench, ticks):
    last = bench.tick + ticks
    while bench.tick < last and not bench.ending:
        bench.advance(last - bench.tick, 1.0)


def resimulate(bench):
    while bench.needs_resimulation:
        bench.resimulate()


def do(bench, *commands):
    for command in commands:
        bench.submit(command)
    assert bench.apply_commands() == []


def use(tool, start, end=None, reach=0.3):
    return UseTool(tool, Stroke(start, end or start, reach))


def count(source, prefab):
    return len(source.frame().entities[prefab]["ids"])


def value(bench, key):
    return next(dial.value for dial in bench.live_settings() if dial.key == key)


def live_hash(bench):
    return bench.branch.simulation.state_hash()


def check_saved(bench, name="saved.ecosim", mods=()):
    bench.save(Path(name))
    assert ecosim.verify(name, mods=mods) is None
    with ecosim.open_replay(name) as replay:
        assert (replay.span, replay.damage) == (bench.span, None)
        assert replay.summary()["state_hash"] == live_hash(bench)
        assert bench.span[0] or replay.interventions() == bench.interventions()
    resumed = ecosim.resume(name, mods=mods)
    assert resumed.state_hash() == live_hash(bench)
    np.testing.assert_equal(resumed.metrics(), bench.branch.simulation.metrics())
    return resumed


def some_value(dial, chance):
    if isinstance(dial.value, bool):
        return not dial.value
    if dial.choices:
        return chance.choice([choice for choice in dial.choices if choice != dial.value])
    return type(dial.value)(chance.uniform(dial.low, dial.high))


def shrunk(world):
    if "_10" in world:
        return ecosim.load(world, seed=1, overrides={"size": [30, 30], "spawn.organism": 40, "food.count": 20})
    simulation = ecosim.load(world, seed=1)
    return (
        few(world, **{"evolve.population": 6})
        if simulation.organisms and simulation.world.generation_size
        else simulation
    )


@pytest.mark.parametrize("world", shipped.worlds())
def test_every_dial_of_every_shipped_world_can_be_moved(world):
    chance, refused = random.Random(world), []
    with control_run(shrunk(world)) as bench:
        go(bench, 3)
        # A choice can take other dials away, so choices come last.
        for key in [dial.key for dial in sorted(bench.live_settings(), key=lambda dial: bool(dial.choices))]:
            for dial in (dial for dial in bench.live_settings() if dial.key == key):
                wanted, before = some_value(dial, chance), live_hash(bench)
                bench.submit(SetValue(key, wanted))
                if bench.apply_commands():
                    assert (value(bench, key), live_hash(bench)) == (dial.value, before)
                    refused.append(key)
                else:
                    assert key not in [each.key for each in bench.live_settings()] or value(bench, key) == wanted
                go(bench, 1)
                assert bench.failure is None, key
        assert len(refused) <= 3


def test_dials_have_ranges_and_descriptions_and_leave_out_what_cannot_act(write):
    with control_run(small([write("winter.py", WINTER)])) as bench:
        dials = {dial.key: dial for dial in bench.live_settings()}
        assert (dials["winter.chill"].low, dials["winter.chill"].high) == (0, pytest.approx(0.4))
        assert (dials["reproduction.mutation_chance"].high, dials["food.count"].high) == (1, 50)
        assert "stay alive" in dials["metabolism.upkeep"].description
        assert "prefabs.organism.genome.speed.step" in dials and "prefabs.organism.energy.level" not in dials
        do(bench, SetValue("food.count", 3))
        assert next(dial.high for dial in bench.live_settings() if dial.key == "food.count") == 50
    with control_run(ecosim.load("split")) as bench:
        assert value(bench, "regions.areas.east.costs.moving") == 4
    with control_run(few("dots")) as bench:
        keys = {dial.key for dial in bench.live_settings()}
        assert "evolve.polish" in keys and not keys & {"dots.length", "evolve.elites"}
        do(bench, SetValue("evolve.strategy", "classic"))
        assert value(bench, "evolve.elites") == 0


def test_the_food_follows_its_dial_up_and_down_at_once():
    with control_run(small()) as bench:
        for wanted in (40, 5, 0, 9):
            do(bench, SetValue("food.count", wanted))
            assert count(bench, "food") == wanted
            go(bench, 10)
            assert count(bench, "food") == wanted


def test_a_regions_food_follows_its_dial_at_once_and_no_rate_sows_meanwhile():
    areas = {"regions.areas.west.food.rate": False, "regions.areas.east.food.rate": 100}
    with control_run(ecosim.load("split", seed=1, overrides=areas)) as bench:
        for wanted in (5, 70):
            do(bench, SetValue("regions.areas.west.food.count", wanted))
            assert count(bench, "food") == wanted + 60


def test_a_choice_that_does_not_suit_the_genes_is_not_offered():
    for world, suited in {"dots_classic": {"regrow", "bend"}, "maze_classic": {"regrow"}, "birds": set()}.items():
        with control_run(few(world)) as bench:
            (choices,) = (dial.choices for dial in bench.live_settings() if dial.key == "evolve.mutation")
            assert {"regrow", "bend"}.intersection(choices) == suited


def test_upkeep_and_mutation_act():
    with control_run(small()) as bench:
        go(bench, 5)
        do(bench, SetValue("metabolism.upkeep", 4.0))
        ledger = bench.branch.simulation.world.ledger["organism"]
        before = ledger["living"]
        go(bench, 1)
        assert before - ledger["living"] == pytest.approx(20 * 4.0 * 0.1)

    def new_speeds(*commands):
        with control_run(simulation := small()) as bench:
            founders = set(simulation.population()["genome.speed"])
            do(bench, *commands)
            go(bench, 250)
            assert simulation.summary()["births"]["organism"]
            return set(simulation.population()["genome.speed"]) - founders

    assert new_speeds()
    assert not new_speeds(SetValue("reproduction.mutation_chance", 0.0))
    assert not new_speeds(SetValue("prefabs.organism.genome.speed.step", 0.0))


def test_the_population_of_the_next_generation_follows_its_dial():
    with control_run(simulation := few("dots_classic")) as bench:
        go(bench, 5)
        do(bench, SetValue("evolve.population", 33))
        while simulation.world.generations < 2:
            go(bench, 20)
        assert count(bench, "dot") == 33 and simulation.world.evaluations >= 53


@pytest.mark.parametrize("back", [0, 10])
def test_a_refused_command_says_why_and_changes_nothing(back):
    refused = {
        "feeding.leash: found 0.01, but it should be at least the reach, 0.1": SetValue("feeding.leash", 0.01),
        "spawn.organism cannot change during this run": SetValue("spawn.organism", 3),
        "no room": use("box", (-1, -1), (17, 17)),
        "on the field": use("add organism", (99, 1)),
        "finite": SetValue("metabolism.upkeep", float("nan")),
    }
    with control_run(small()) as bench:
        go(bench, 20)
        bench.seek(20 - back)
        for reason, command in refused.items():
            bench.submit(command)
            (given,) = bench.apply_commands()
            assert reason in given and len(given) < 90
        assert bench.other_branch is None and not bench.interventions()
        go(bench, 30 + back)
        assert live_hash(bench) == small().run(50).state_hash()


def test_moves_of_a_slider_between_two_ticks_are_one_intervention():
    with control_run(small()) as bench, control_run(small()) as once:
        for wanted in (11, 0, 30, 8):
            do(bench, SetValue("food.count", wanted + 1), SetValue("food.count", wanted))
        do(once, SetValue("food.count", 8))
        assert bench.interventions() == [(0, "food.count = 8")] and live_hash(bench) == live_hash(once)
        check_saved(bench)
        do(bench, SetValue("food.count", 9))
        check_saved(bench, "again.ecosim")


def test_an_added_organism_is_a_founder_and_the_books_stay_right():
    with control_run(simulation := ecosim.load("price", seed=1)) as bench:
        go(bench, 3)
        victim = simulation.population()
        do(bench, use("remove organisms", (victim["body.position.x"][0], victim["body.position.y"][0]), reach=0))
        do(bench, use("add organism", (4, 5)), use("add organism", (9, 9)))
        added = {name: column[-1] for name, column in simulation.population().items()}
        assert (added["body.position.x"], added["life.first_parent"], added["energy.level"]) == (9, 0, 400)
        go(bench, 3)
    summary = simulation.summary()
    assert (summary["births"], summary["deaths"]) == ({"organism": 0}, {"organism": {"removed": 1}})
    assert summary["ledger"]["organism"]["added"] == 800
    assert summary["ledger"]["organism"]["unposted"] == pytest.approx(0, abs=1e-6)
    assert summary["heredity"]["organism"]["speed"]["residual"] == pytest.approx(0, abs=1e-9)
    assert [each["tick"] for each in summary["interventions"]] == [3, 3, 3]


def test_food_is_added_to_free_tiles_and_removed():
    with control_run(small(**{"food.count": 0})) as bench:
        do(bench, use("add food", (3.2, 3.9)), use("add food", (3.7, 3.1)), use("add food", (-1, 3)))
        assert bench.frame().entities["food"]["position"].tolist() == [[3.5, 3.5]]
        do(bench, use("remove food", (9, 9)), use("remove food", (3.4, 3.4)))
        assert count(bench, "food") == 0 and len(bench.interventions()) == 2


def test_an_extinct_world_goes_on_once_an_organism_is_added():
    with control_run(small()) as bench:
        do(bench, use("remove organisms", (8, 8), reach=99))
        assert bench.ending
        do(bench, use("add organism", (8, 8)))
        go(bench, 5)
        assert (bench.ending, bench.tick) == (None, 5)
        check_saved(bench)


def test_the_first_wall_changes_the_stage_and_traps_nothing():
    with control_run(simulation := small()) as bench:
        go(bench, 10)
        do(bench, use("box", (2, 2), (13, 13)), use("add organism", (7, 7)))
        (body,), (food,) = simulation.columns(ecosim.Body), simulation.columns(ecosim.Food)
        assert len(body.ids) == 21 and not touching_walls(simulation.world.walls, body.position, body.radius).any()
        assert not ((food.position > 2) & (food.position < 13)).all(axis=1).any()
        go(bench, 10)
        check_saved(bench)
        with ecosim.open_replay("saved.ecosim") as replay:
            for source in (bench, replay):
                for tick, walled in [(15, True), (10, False), (11, True)]:
                    source.seek(tick)
                    drawn = {look.prefab for look in source.scene_info.looks}
                    assert drawn == source.frame().entities.keys() and ("wall" in drawn) == walled


@pytest.mark.parametrize("world", ["dots", "dots_classic"])
@pytest.mark.parametrize("live", [True, False])
def test_a_changed_course_is_scored_afresh(world, live):
    simulation, goal = few(world, **{"dots.most_steps": 60}), {"course.goal": [20, 20]}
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
    monkeypatch.setattr(replay_export, "OUTWEIGHED", 0)
    with control_run(small()) as bench:
        for command in (SetValue("metabolism.upkeep", 3.0), use("add organism", (4, 4))):
            go(bench, 10)
            do(bench, command)
            bench.fork()
        go(bench, 10)
        check_saved(bench)
    kept = [record for record in records_of("saved.ecosim") if new or record[0] != b"INTV" or old not in record[3]]
    write_records("forged.ecosim", [[*r[:3], r[3].replace(old, new or old) if r[0] == b"INTV" else r[3]] for r in kept])
    outcome = cli("replay", "forged.ecosim", "--verify")
    assert outcome.code == 1 and f"tick {tick} is the first" in outcome.err


def test_two_futures_go_on_side_by_side_and_either_can_be_kept():
    with control_run(small()) as bench:
        go(bench, 40)
        bench.seek(15)
        assert (bench.span, bench.metrics()["tick"].tolist()) == ((0, 40), [0, 10])
        do(bench, SetValue("food.count", 30))
        assert bench.span == (0, 15)
        for tick in (25, 60):
            go(bench, tick - bench.tick)
            assert (bench.other_branch.tick, count(bench.other_branch, "food"), count(bench, "food")) == (tick, 12, 30)
            assert bench.other_branch.metrics()["tick"].tolist() == bench.metrics()["tick"].tolist()
        bench.seek(5)
        assert (bench.other_branch.tick, value(bench, "food.count")) == (5, 12)
        bench.keep_branch(other=True)
        assert (bench.other_branch, bench.interventions(), bench.span) == (None, [], (0, 60))
        assert live_hash(bench) == small().run(60).state_hash()


def test_the_past_can_be_inspected():
    with control_run(small()) as bench:
        go(bench, 10)
        entity = int(bench.frame().entities["organism"]["ids"][0])
        then = bench.inspect(entity)
        go(bench, 30)
        bench.seek(10)
        assert not bench.needs_resimulation and bench.inspect(entity) is None and bench.needs_resimulation
        resimulate(bench)
        assert bench.inspect(entity) == then and not bench.needs_resimulation


@pytest.mark.parametrize("world", ["dots", "birds"])
def test_ticks_that_were_run_flat_out_have_no_frames_but_are_shown_and_verified(world):
    with control_run(few(world)) as bench:
        bench.advance(700, 99)
        straight = few(world).run(450)
        bench.seek(450)
        assert bench.frame().tick < 450
        resimulate(bench)
        frame = bench.frame()
        prefab = straight.organisms[0].prefab.name
        np.testing.assert_equal(frame.entities[prefab]["position"], straight.columns(ecosim.Body)[0].position)
        bench.fork()
        go(bench, 20)
        assert check_saved(bench).state_hash() == straight.run(20).state_hash()
    with ecosim.open_replay("saved.ecosim") as replay:
        replay.advance(1, 1)
        assert replay.tick == replay.frame().tick > 450


def test_save_never_overwrites_and_another_thread_can_read_the_run():
    Path("taken.ecosim").write_text("mine")
    with control_run(small()) as bench:
        go(bench, 50)
        for name in ("taken.ecosim", "no/such.ecosim"):
            with pytest.raises(ecosim.EcosimError, match=Path(name).name):
                bench.save(Path(name))
        seen = []
        with bench.recording() as recording:
            reading = threading.Thread(target=lambda: seen.extend(recording.seek(t) or recording.tick for t in [50, 3]))
            reading.start()
            go(bench, 50)
            reading.join()
    assert seen == [50, 3] and [path.read_text() for path in Path().iterdir()] == ["mine"]


@pytest.mark.parametrize("temporary", ["there", "missing"])
def test_the_temporary_file_is_bounded_and_has_no_name(monkeypatch, folder, temporary):
    monkeypatch.setattr(replay_buffer, "MOST_BYTES", most := 200_000)
    monkeypatch.setattr(tempfile, "tempdir", str(folder if temporary == "there" else folder / "none"))
    with control_run(small(**{"reproduction.children": 0, "metabolism.effort": 0})) as bench:
        for step in range(60):
            go(bench, 40)
            do(bench, SetValue("food.count", 20 + step % 2))
            assert sum(record.stored for record in bench.branch.records()) < 1.1 * most
        # On Windows it has a name until it is closed.
        assert (sys.platform == "win32" or not list(folder.iterdir())) and 0 < bench.span[0] < bench.span[1] == 2_400
        bench.seek(0)
        assert bench.tick == bench.frame().tick == bench.span[0]
        bench.fork()
        go(bench, 5)
        check_saved(bench)
    del bench
    gc.collect()
    assert not list(folder.glob("tmp*"))


@pytest.mark.posix("a limit on the size of files stands for a full disk")
def test_a_full_temporary_folder_does_not_stop_the_run():
    with control_run(small()) as bench:
        go(bench, 1)
        with disk_of(30_000):
            go(bench, 400)
            bench.seek(390)
            assert (bench.failure, bench.frame().tick) == (None, 390)
        check_saved(bench)


@pytest.mark.posix("a limit on the size of files stands for a full disk")
def test_a_full_disk_breaks_off_a_recorded_run_where_its_file_ends():
    with control_run(small(), record=Path("run.ecosim")) as bench:
        go(bench, 20)
        bench.branch.records()
        with disk_of(Path("run.ecosim").stat().st_size + 100):
            go(bench, 50)
            bench.seek(60)
            assert bench.frame().tick == 20
        assert "cannot write run.ecosim" in bench.failure and bench.span == (0, 20)
        bench.fork()
        go(bench, 10)
    assert (
        ecosim.verify("run.ecosim") is None and ecosim.resume("run.ecosim").state_hash() == small().run(30).state_hash()
    )


def test_a_mod_whose_state_cannot_be_saved_can_still_be_watched_and_rewound(write):
    mods = [write("winter.py", WINTER.replace("self.ticks = 0", "self.ticks, self.seen = 0, set()"))]
    with control_run(small(mods)) as bench:
        go(bench, 40)
        bench.submit(SetValue("food.count", 3))
        bench.seek(10)
        bench.fork()
        assert len(bench.apply_commands()) == 2 and bench.frame().tick == 10 and bench.live_settings()
        go(bench, 40)
        assert (bench.failure, live_hash(bench)) == (None, small(mods).run(50).state_hash())


@pytest.mark.parametrize("where", ["system", "metric", "painter"])
def test_a_mods_error_becomes_the_failure_and_the_past_can_be_forked(write, where):
    mods = [write("failing.py", FAILING)]
    with control_run(small(mods, **{"failing.where": where})) as bench:
        go(bench, 50)
        assert "failing.py failed at tick 30" in bench.failure and bench.ending == bench.failure
        assert bench.span == (0, 29) and bench.frame().tick == 29 and bench.metrics()["tick"][-1] == 20
        bench.save(Path("broken.ecosim"))
        assert ecosim.verify("broken.ecosim", mods=mods) is None
        Path("failing.py").write_text("what is running does not change with its file")
        do(bench, SetValue("failing.until", 99))
        go(bench, 20)
        assert (bench.failure, bench.tick, bench.other_branch.tick) == (None, 49, 29)
        check_saved(bench, mods=[write("failing.py", FAILING)])
    assert len(bench.errors) == 1


@pytest.fixture
def window(monkeypatch):
    """Lets a function stand in for the person at the window."""

    def window(person):
        monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
        monkeypatch.setattr("ecosim.view.watch", lambda bench, **_: person(bench))

    return window


def test_the_command_reports_a_failure_and_closes_at_it(cli, write, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    outcome = cli("forage", "--mod", write("failing.py", FAILING), "--set", "failing.until=3", "--ticks", 99)
    assert outcome.code == 1 and "failing.py failed at tick 3" in outcome.err


@pytest.mark.parametrize("keep", ["no fork", "fork", "first"])
def test_record_out_and_the_summary_are_of_the_future_that_was_kept(cli, window, keep):
    def person(bench):
        go(bench, 150)
        do(bench, SetValue("food.count", 70), use("add organism", (5, 5)), use("wall", (1, 1), (30, 30)))
        go(bench, 150)
        if keep != "no fork":
            bench.seek(200)
            do(bench, use("remove organisms", (25, 25), reach=9))
            go(bench, 150)
            bench.keep_branch(other=keep == "first")

    window(person)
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
    with claim_folder(Path("out"), may_hold_files=False) as out, control_run(simulation, out=out) as bench:
        go(bench, 200)
        do(bench, SetValue("dots.step", 3.0))
        go(bench, 300)
    assert [Path("out", name, "diary.txt").read_text() for name in ("", "from-tick-200")] == ["0 to 200", "200 to 500"]
    champion = ecosim.load("out/champion.toml", mods=[diary]).run()
    assert champion.summary()["best"]["fitness"] == simulation.summary()["best"]["fitness"]


@pytest.mark.parametrize("seed", range(12))
def test_whatever_is_done_the_saved_file_verifies_and_ends_where_the_run_is(monkeypatch, seed):
    monkeypatch.setattr(recorder, "WATCHED_KEYFRAME_SECONDS", 0 if seed % 2 else np.inf)
    monkeypatch.setattr(recorder, "KEYFRAME_SHARE", 0)
    chance = random.Random(seed)
    simulation = small() if seed % 3 else few(["dots", "maze", "dots_classic", "birds"][seed // 3 % 4])
    with control_run(simulation) as bench:

        def place():
            return tuple(chance.uniform(0, side) for side in bench.scene_info.size)

        for step in range(30):
            match chance.choice(["go", "go", "go", "set", "set", "use", "use", "seek", "fork", "choose", "save"]):
                case "go":
                    go(bench, chance.choice([1, 7, 40]))
                case "set":
                    dial = chance.choice(bench.live_settings())
                    for _ in range(chance.randint(1, 2)):
                        bench.submit(SetValue(dial.key, some_value(dial, chance)))
                        bench.apply_commands()
                case "use" if bench.tools():
                    bench.submit(
                        use(chance.choice(bench.tools()).name, place(), place(), bench.scene_info.size[0] / 20)
                    )
                case "seek":
                    bench.seek(chance.choice([chance.randint(*bench.span), 0, *dict(bench.interventions())]))
                case "fork":
                    bench.fork()
                    assert not [reason for reason in bench.apply_commands() if "fork" in reason]
                case "choose":
                    bench.keep_branch(other=chance.random() < 0.5)
                case "save":
                    bench.save(Path(f"{step}.ecosim"))
            for source in filter(None, (bench, bench.other_branch)):
                assert {look.prefab for look in source.scene_info.looks} == source.frame().entities.keys()
        assert bench.failure is None
        resumed = check_saved(bench)
        bench.seek(bench.span[1])
        go(bench, 10)
        assert resumed.run(bench.tick - resumed.tick).state_hash() == live_hash(bench)


def test_a_tool_cannot_change_the_world_behind_the_replays_back():
    def meddling(app):
        def feed(stroke):
            app.world.columns(ecosim.Energy)[0].level += 1

        app.add_tool("feed", "Changes the world itself", "click", feed)

    with control_run(simulation := ecosim.load("forage", seed=1, mods=[meddling])) as bench:
        before = simulation.state_hash()
        bench.submit(use("feed", (1, 1)))
        (reason,) = bench.apply_commands()
        assert "the tool 'feed' failed" in reason and simulation.state_hash() == before


def test_a_refusal_leaves_out_the_file_and_the_advice_for_a_command_line():
    def picky(app, level: float = 1.0):
        if level > 2:
            raise ecosim.SettingError("picky.level", "too high; far too high", "try --set picky.level=1")

    with pytest.raises(ecosim.InputError, match=r"as overridden: picky.level: too high; far too high; try --set"):
        ecosim.load("forage", mods=[picky], overrides={"picky.level": 3})
    with control_run(ecosim.load("forage", seed=1, mods=[picky])) as bench:
        bench.submit(SetValue("picky.level", 3.0))
        assert bench.apply_commands() == ["picky.level: too high; far too high"]


@pytest.mark.parametrize("world", ["forage", "split", "drift"])
def test_the_settings_keep_their_order_through_changes_rewinding_and_forks(world):
    with control_run(ecosim.load(world, seed=1)) as bench:
        order = [dial.key for dial in bench.live_settings()]
        go(bench, 4)
        slider = next(dial for dial in bench.live_settings() if type(dial.value) is float and dial.value < dial.high)
        for act in (lambda: do(bench, SetValue(slider.key, slider.high)), lambda: bench.seek(2), bench.fork):
            act()
            assert [dial.key for dial in bench.live_settings()] == order


def test_a_setting_that_could_do_nothing_is_refused_or_has_no_dial():
    with control_run(ecosim.load("split", seed=1)) as bench:
        bench.submit(SetValue("food.count", 5))
        assert "regions cover the whole arena" in bench.apply_commands()[0]
    with control_run(few("birds")) as bench:
        for mutation, offered in (("reshape", {"birds.curves.changes"}), ("drift", {"birds.drift.own_step"})):
            do(bench, SetValue("evolve.mutation", mutation))
            assert {dial.key for dial in bench.live_settings()} & {
                "birds.curves.changes",
                "birds.drift.own_step",
            } == offered
