"""The world navigators: its random courses, what its brains are scored on, its champion, and its window."""

from itertools import islice

import numpy as np
import pygame
import pytest
from scipy.stats import kstest, uniform

import ecosim
from ecosim.live.outputs import control_run
from ecosim.plugins.generational.robots.drawing import CHAMPION
from ecosim.plugins.generational.robots.random_courses import RandomCourseSettings, design_of, is_blocked, random_course
from ecosim.view import watch
from tests.live.driving import advance_by, check_saved
from tests.replay.files import system
from tests.view.conftest import user  # noqa: F401 (it is a fixture)
from tools.checks.navigators import any_courses, is_solvable, solves
from tools.checks.robot_paths import NAVIGATOR, Ground, check_robot_path, ground_of
from tools.results import results_in

pytestmark = pytest.mark.usefixtures("folder")

RAYS = "rods", CHAMPION
SMALL = {"evolve.population": 12, "robots.most_steps": 250, "robots.random_courses": {"count": 4, "tests": 16}}


def load(overrides=None, seed=1, threads=1):
    return ecosim.load("navigators", seed=seed, overrides=SMALL | (overrides or {}), threads=threads)


def task_of(simulation):
    return simulation.app.offers.of("task")["robot"]


def test_random_courses_keep_to_their_ranges_and_can_be_solved():
    design = design_of(RandomCourseSettings(walls=2), 8.0)  # too few to block the way, so that no draw is left out
    courses = [random_course(design, number) for number in range(500)]
    x1, y1, x2, y2 = np.vstack([course.walls[0][:2, :4] for course in courses]).T
    ends = np.array([(*course.start, *course.goal, course.heading) for course in courses])
    drawn = {(40, 100): np.hypot(x2 - x1, y2 - y1), (-0.6, 0.6): np.arctan2(y2 - y1, x2 - x1)}
    drawn |= {(0, 300): (x1 + x2) / 2, (65, 235): (y1 + y2) / 2, (30, 270): ends[:, [0, 2]].ravel()}
    for (low, high), values in drawn.items():
        assert low <= values.min() < values.max() <= high
        assert kstest(values, uniform(low, high - low).cdf).pvalue > 0.001
    assert (ends[:, [1, 3, 4]] == (280, 20, 270)).all()

    crowded = design_of(RandomCourseSettings(walls=14), 8.0)
    for course in (random_course(crowded, number) for number in range(10)):
        walls = [{"segment": row[:4]} for row in course.walls[0]]
        assert len(walls) == 18 and is_solvable(Ground(course.start, course.heading, course.goal, walls))


def test_a_course_is_blocked_just_where_a_flood_finds_no_way():
    """The flood's grid can miss a gap that is barely wider than the robot."""
    design, blocked = design_of(RandomCourseSettings(), 8.0), []
    for sparse, more in islice(zip(any_courses(seed=1), any_courses(seed=2), strict=True), 50):
        ground = sparse._replace(obstacles=sparse.obstacles + more.obstacles[4:])
        shapes = np.array([[*wall["segment"], 0, 0] for wall in ground.obstacles[4:]])
        blocked.append(is_blocked(design, shapes))
        assert blocked[-1] <= (not is_solvable(ground)) <= is_blocked(design._replace(radius=8.5), shapes)
    assert 3 < sum(blocked) < 40


def test_each_generation_meets_fresh_courses_of_which_half_were_hard_for_the_champion():
    simulation, met = load(), []

    def note_and_score(measures, count):
        met.append(measures["courses"][0].tolist())
        return score(measures, count)

    scoring = simulation.app.offers.of("scoring")["evolve"]
    score, scoring.score = scoring.score, note_and_score
    task = task_of(simulation.run(generations=9))
    hardest, champion = task.hardest.copy(), task.champion[None]
    simulation.run(generations=1)
    assert len(set(np.ravel(met))) == 40 and met[-1][:2] == hardest[:2].tolist()
    scores = task.training._scores(task.training._try(simulation.world, champion, hardest))[0]
    assert (np.diff(scores) >= 0).all() and scores[0] < scores[-1]


def test_the_course_in_the_arena_counts_for_nothing():
    plain, walled = load(), load({"course.obstacles": [{"segment": [0, 100, 250, 100]}], "course.goal": [20, 20]})
    for simulation in (plain, walled):
        simulation.run(generations=4)
    np.testing.assert_array_equal(task_of(plain).champion, task_of(walled).champion)
    assert plain.summary()["best"]["path"] != walled.summary()["best"]["path"]


def test_the_champion_learns_and_its_file_tries_one_course_alone(folder):
    with results_in(folder, simulation := load({"evolve.population": 20, "robots.random_courses.count": 8})):
        best = simulation.run(generations=40).summary()["best"]
    check_robot_path(best["path"], ground_of(simulation.resolved()), NAVIGATOR, arrives=best["reached"])
    assert best["solved"] == simulation.metrics()["solved"][-1]
    assert ecosim.load("champion.toml", seed=9).run().summary()["best"]["fitness"] == best["fitness"]
    courses = islice(filter(is_solvable, any_courses(seed=2)), 12)
    assert sum(solves(folder / "champion.toml", ground) for ground in courses) >= 7
    alone = ecosim.load("champion.toml", overrides={"course.file": "course.txt"}).run()
    assert "solved" not in alone.summary()["best"] and alone.world.evaluations == 1


def test_threads_change_nothing():
    one, three = (load(threads=threads).run(generations=3) for threads in (1, 3))
    assert (one.state_hash(), one.summary()["best"]) == (three.state_hash(), three.summary()["best"])


def test_nearness_is_the_inverse_of_distance():
    tasks = [task_of(load({"robots.ray_reading": reading})) for reading in ("distance", "nearness")]
    far, near = (task.episode(np.random.default_rng(1)) for task in tasks)
    for _ in range(60):
        assert near.observe() == pytest.approx([*0.25 / far.observe()[:8], *far.observe()[8:]])
        assert (near.low <= near.observe()).all() and (near.observe() <= near.high).all()
        for episode in (far, near):
            episode.step(np.array([0.1, 1.0]))


def test_an_episode_is_on_a_random_course():
    task = task_of(load())
    first, same, other = (task.episode(np.random.default_rng(seed)).course.goal for seed in (1, 1, 2))
    assert first == same != other


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"walls": 60}, "fewer than one in 50 of these courses can be solved"),
        ({"goal_y": 60}, r"goal_y: should lie between 8 and 28\.7"),
        ({"start_y": 299}, "start_y: should lie between"),
        ({"size": [200, 300]}, "ends_x: should lie between 8 and 192"),
        ({"lengths": [50, 40]}, "lengths should be"),
        ({"count": 10_000}, "more than the limit of 1,000,000 trials"),
    ],
)
def test_courses_that_cannot_be_used_are_refused(settings, message):
    with pytest.raises(ecosim.InputError, match=f"robots.random_courses.*{message}"):
        load({"robots.random_courses": settings, "evolve.population": 200})


def test_training_can_be_switched_off_and_on_during_a_run():
    simulation = load().run(generations=2)
    ecosim.change(simulation, {"robots.random_courses.count": 0})
    assert "solved" not in simulation.run(generations=2).summary()["best"]
    ecosim.change(simulation, {"robots.random_courses.count": 2})
    assert "solved" in simulation.run(generations=2).summary()["best"]


def test_a_wall_and_a_dragged_goal_show_the_champion_coping_and_lose_nothing(user):  # noqa: F811
    def use(tool, start, end):
        user.click(next(button for each, button in user.screen.palette.buttons.items() if each and each.name == tool))
        yield
        user.drag(user.pixel_of(start), user.pixel_of(end))
        yield from range(3)

    def search_state():
        strategy = system(controller.branch.simulation, "DiagonalCMA")
        return strategy.mean.tolist(), strategy.deviations.tolist()

    def script():
        user.press(pygame.K_SPACE)
        yield
        for stroke in (("wall", (30, 255), (110, 255)), ("move", (220, 20), (60, 30))):
            before = task_of(controller.branch.simulation)
            champion, poses = before.champion.copy(), before.champion_poses.copy()
            search = search_state()
            yield from use(*stroke)
            assert search_state() == search
            after = task_of(controller.branch.simulation)
            assert (after.champion == champion).all() and not np.array_equal(after.champion_poses, poses)
            ground = ground_of(controller.branch.simulation.resolved())
            path = after.champion_poses[:, :2]
            check_robot_path(path, ground, NAVIGATOR, arrives=np.hypot(*(path[-1] - ground.goal)) <= 10)
        assert ground.goal == pytest.approx((60, 30), abs=2) and len(ground.obstacles) == 13
        rays = [command for command in controller.frame().draw_commands if (command.kind, command.colour) == RAYS]
        assert sum(len(command.shapes) for command in rays) == 8

    with control_run(load().run(generations=10).run(30)) as controller:
        user.drive(watch, controller, script, recorded=True)
        assert user.finished_script
        advance_by(controller, 300)
        controller.seek(controller.tick - 100)
        controller.fork()
        advance_by(controller, 400)
        check_saved(controller)
