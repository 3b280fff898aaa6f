"""Robots: their rules against plain Python, their paths against an independent check, and their runs' exactness."""

import math

import numpy as np
import pytest

import ecosim
from ecosim import Body, Context, Goal
from ecosim.genetics import Walk
from ecosim.kernels import neuron_count, think
from ecosim.plugins.generational.robots.task import Steering
from ecosim.replay.state_transfer import fork_simulation
from tests.support.plain_robot import PlainRobot
from tools.checks.robot_paths import LEHMAN, NAVIGATOR, Ground, check_robot_path, ground_of, read_wall_list

SLIDING = {"control": "direct", "slides": True, "top_turn": 20, "reach": 10, "most_steps": 800}
SLIDING = {f"robots.{key}": value for key, value in SLIDING.items()}
ROOM = "5\n30 70\n300\n75 25\n5 5 95 5\n95 5 95 95\n95 95 5 95\n5 95 5 5\n5 45 40 40\n"


def load(overrides=None, seed=1, **options):
    overrides = {"evolve.population": 32} | (overrides or {})
    return ecosim.load("robots", seed=seed, overrides=overrides, **{"threads": 1} | options)


def task_of(simulation):
    return simulation.app.offers.of("task")["robot"]


def test_an_episode_follows_the_rules_of_lehman_and_stanley():
    obstacles = [{"segment": [0, 120, 90, 110]}, {"circle": [120, 150, 15]}, {"rect": [60, 180, 30, 12]}]
    simulation, random = load({"course.obstacles": obstacles, "course.heading": -20}), np.random.default_rng(1)
    ground, quadrants, blocked = ground_of(simulation.resolved()), 0, 0
    for _ in range(3):
        episode, plain, total = task_of(simulation).episode(random), PlainRobot(ground), 0
        for step, actions in enumerate(random.uniform(-1, 1, (40, 2)).repeat(10, axis=0), 1):
            assert episode.observe() == pytest.approx(plain.inputs(), abs=1e-7)
            reward, has_arrived, is_out_of_time = episode.step(actions)
            plain.step(*actions)
            assert episode.state[:2] == pytest.approx((plain.x, plain.y), abs=1e-7)
            assert (has_arrived, is_out_of_time) == (False, step == 400)
            total, quadrants = total + reward, quadrants + episode.observe()[6:]
        gain = math.dist(ground.start, ground.goal) - math.dist((plain.x, plain.y), ground.goal)
        assert total == pytest.approx(gain)
        blocked += plain.blocked
    assert quadrants.all() and 100 < blocked < 1100


def test_direct_control_turns_at_once_and_slides_along_a_wall():
    simulation = load(SLIDING | {"robots.goal_sense": "direction", "course.goal": [40, 70], "course.obstacles": []})
    episode = task_of(simulation).episode(None)
    assert episode.observe()[6:] == pytest.approx([0, -1, 0.5]) and episode.low[6:].tolist() == [-1, -1, 0]
    episode.step(np.array([1.0, -1.0]))
    assert episode.state[:3] == pytest.approx([40, 170, 20])
    for _ in range(50):
        episode.step(np.array([0.0, 1.0]))
    assert episode.state[:2] == pytest.approx([40 + 150 * math.cos(math.radians(20)), 192])


@pytest.mark.parametrize("brain", [{"brains.grows": False, "brains.memory": True}, {"brains.grows": True}])
def test_a_generation_and_an_episode_agree(brain):
    task = task_of(load(brain | {"evolve.strategy": "classic"}).run(generations=2))
    genomes, measures, _ = task.outcome()
    episode, values = task.episode(None), np.zeros(neuron_count(task.shape))
    for _ in range(measures["steps"][5]):
        values[:10] = episode.observe()
        think(task.shape, genomes.genes[5], values)
        episode.step(values[-3:-1].copy())
    assert np.array_equal(episode.state[:2], measures["behaviour"][5])


@pytest.mark.parametrize(("settings", "limits"), [({}, LEHMAN), (SLIDING, NAVIGATOR)])
def test_a_champion_arrives_by_a_path_that_passes_the_independent_check(write, settings, limits):
    simulation = load(settings | {"course.file": write("room.txt", ROOM), "evolve.stop_on_arrival": True})
    summary, task, ground = simulation.run(evaluations=10_000).summary(), task_of(simulation), read_wall_list(ROOM)
    assert summary["first_arrival"] == summary["evaluations"] and summary["best"]["reached"]
    check_robot_path(summary["best"]["path"], ground, limits)
    for genes, reached in zip(task.brains[:8], task.outcome()[1]["reached"], strict=False):
        check_robot_path(task.poses_of(genes)[:, :2].tolist(), ground, limits, arrives=reached)


STRAIGHT = [(10 + x, 10) for x in (0, 0.5, 1.5, 3, 5)]


@pytest.mark.parametrize(
    ("path", "obstacles", "problem"),
    [
        (STRAIGHT[1:], [], "begin at the start"),
        (STRAIGHT[:-1], [], "from the goal"),
        ([*STRAIGHT, (17, 10)], [], "drives on"),
        (STRAIGHT[:1] * 400 + STRAIGHT, [], "404 steps"),
        ([*STRAIGHT[:-1], (16.1, 10)], [], "long"),
        ([*STRAIGHT[:-1], (15.1, 10)], [], "too sharply"),
        ([*STRAIGHT[:-1], (14.99, 10.11)], [], "too sharply"),
        ([(10, 10), (10, 10.5)], [], "too sharply"),
        (STRAIGHT, [{"segment": [0, 17.9, 30, 17.9]}], "from a wall"),
        (STRAIGHT, [{"circle": [25, 10, 2.1]}], "from a wall"),
        (STRAIGHT, [{"rect": [22.9, 0, 5, 20]}], "from a wall"),
    ],
)
def test_the_independent_check_refuses(path, obstacles, problem):
    check_robot_path(STRAIGHT, Ground((10, 10), 0, (19.5, 10), []))
    with pytest.raises(AssertionError, match=problem):
        check_robot_path(path, Ground((10, 10), 0, (19.5, 10), obstacles))


def test_ticks_leaps_and_threads_give_one_run(monkeypatch):
    ticking, threaded, jobs = load(), load(threads=3), []
    for _ in range(900):
        ticking.run(1)
    run_jobs = threaded.world.thread_pool.run
    monkeypatch.setattr(threaded.world.thread_pool, "run", lambda given: (jobs.append(len(given)), run_jobs(given)))
    for other in (load().run(900), threaded.run(900)):
        assert other.state_hash() == ticking.state_hash()
        assert [other.summary()[key] == ticking.summary()[key] for key in ("best", "organism_ticks")] == [True, True]
    assert set(jobs) == {3} and len(jobs) < 30


def test_it_records_and_resumes_in_the_middle_of_a_generation(cli):
    options = "--headless", "--json", "--threads", 1
    world = "robots", "--seed", 3, "--set", "evolve.population=16", *options
    whole = cli(*world, "--ticks", 1300).json
    assert cli(*world, "--ticks", 570, "--record", "part.replay").code == 0
    assert cli("replay", "part.replay", "--verify").code == 0
    resumed = cli("resume", "part.replay", "--ticks", 730, *options).json
    assert (resumed["state_hash"], resumed["best"]) == (whole["state_hash"], whole["best"])


def test_champion_toml_repeats_the_champion_and_takes_another_course(cli, write):
    options = "--headless", "--json", "--threads", 1
    best = cli("robots", "--seed", 2, "--generations", 3, "--set", "course.heading=40", "--out", "out", *options).json
    again = cli("out/champion.toml", *options)
    assert again.json["best"] == best["best"] and "warning" not in again.err.lower()
    elsewhere = cli("out/champion.toml", "--set", f"course.file={write('room.txt', ROOM)}", *options).json
    assert elsewhere["evaluations"] == 1
    check_robot_path(elsewhere["best"]["path"], read_wall_list(ROOM), arrives=elsewhere["best"]["reached"])


def test_the_heading_comes_from_the_settings_or_else_from_a_wall_list(write):
    room, cells = {"course.file": write("room.txt", ROOM)}, {"course.file": write("cells.txt", "SOO\nXXO\nFOO\n")}
    for settings, heading in [(room, 300), (room | {"course.heading": 10}, 10), (cells, 0)]:
        assert set(load(settings).columns(Steering)[0].heading) == {heading}
    edges = [{"rect": [0, 30, 60, 30]}]
    best = load(cells).run(generations=2).summary()["best"]
    ground = ground_of({"size": [90, 90], "course": {"start": [15, 15], "goal": [15, 75], "obstacles": edges}})
    check_robot_path(best["path"], ground, arrives=best["reached"])


def test_after_a_wall_is_drawn_the_last_champion_tries_the_new_course():
    simulation = load({"course.obstacles": []}).run(generations=3).run(50)
    before = task_of(simulation).champion
    fork = fork_simulation(simulation, {"course.obstacles": [{"segment": [0, 140, 260, 140]}]})
    task = task_of(fork)
    assert "best" not in fork.summary() and np.array_equal(task.champion, before)
    assert task_of(simulation).followed[:, 1].min() < 140 and task.followed[:, 1].min() >= 148
    assert (fork.run(generations=1).columns(Body)[0].position[:, 1] >= 148).all()


@ecosim.system
def bring_goal(goal: Goal, ctx: Context) -> None:
    if ctx.tick == 2:
        goal.position = ecosim.Vector(40, 170)


def test_robots_notice_a_goal_that_a_mod_has_moved():
    def mover(app):
        app.add_system(bring_goal)

    simulation = load(mods=[mover], compile=False).run(generations=1)
    assert set(simulation.columns(Walk)[0].steps) == {3} and len(simulation.summary()["best"]["path"]) == 4


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"course.start": [5, 170]}, "course.start.*would touch a wall"),
        ({"robots.top_speed": 9}, "robots.top_speed.*jump over a wall"),
        ({"robots.rays": [0, 0]}, "robots.rays.*none twice"),
        ({"robots.rays": [*range(65)]}, "robots.rays.*at most 64"),
        ({"robots.rays": [], "robots.goal_sense": "none"}, "sense nothing"),
        ({"brains": False}, "brains"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ecosim.InputError, match=message):
        load(settings)


def test_a_gap_that_is_too_narrow_for_a_robot_gets_a_warning(cli):
    for gap, is_warned in [(15, True), (20, False)]:
        walls = f"[{{segment = [0, 100, 120, 100]}}, {{segment = [{120 + gap}, 100, 260, 100]}}]"
        outcome = cli("check", "robots", "--set", f"course.obstacles={walls}")
        assert ("cannot be reached" in outcome.out + outcome.err) == is_warned


def test_robots_with_the_plugins_of_foragers_get_a_clear_error():
    with pytest.raises(ecosim.InputError, match="brains: no prefab can have a brain here"):
        ecosim.load("robots", overrides={"sensing": True, "movement": True})
