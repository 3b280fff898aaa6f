import math
import random

import pytest

from tools.checks.oracles import check_dot_path, check_maze_path, fewest_moves, fewest_steps


def rects(*boxes):
    return [{"rect": list(box)} for box in boxes]


GAPS = [(140, 90), (260, 480), (380, 130), (480, 420)]
COURSES = {
    131: rects((100, 290, 400, 20)),
    146: rects((100, 170, 400, 20), (100, 410, 400, 20)),
    166: rects((100, 290, 400, 20), (0, 420, 400, 20), (200, 180, 400, 20)),
    198: rects((0, 480, 400, 20), (200, 360, 400, 20), (0, 240, 400, 20), (200, 120, 400, 20)),
    152: rects((150, 150, 300, 12), (150, 150, 12, 435), (438, 150, 12, 435)),
    289: rects(*[box for y, x in GAPS for box in [(0, y, x, 16), (x + 14, y, 586 - x, 16)]]),
}


def bound(obstacles, reach=8, step=5):
    return fewest_steps((600, 600), (300, 570), (300, 50), reach, step, obstacles)


@pytest.mark.parametrize("steps", COURSES)
def test_the_bounds_of_the_six_courses(steps):
    assert bound(COURSES[steps]) == steps


def test_an_exact_number_of_steps_is_not_rounded_up():
    assert bound([], reach=10) == 102
    assert bound(rects((300, 200, 50, 100)), reach=10) == 102
    assert bound([], reach=600) == 0


def test_the_way_round_a_circle_is_a_tight_lower_bound():
    exact = 2 * math.sqrt(260**2 - 100**2) + 200 * math.asin(100 / 260) - 8
    assert exact - 0.2 < bound([{"circle": [300, 310, 100]}], step=0.01) * 0.01 <= exact + 0.01


@pytest.mark.parametrize(
    "barrier",
    [
        lambda gap: rects((gap, 290, 600, 20)),
        lambda gap: rects((-50, 290, 350, 20), (300 + gap, 290, 400, 20)),
        lambda gap: rects((0, 280, 300, 20), (300 + gap, 300 + gap, 300, 20)),
        lambda gap: [{"segment": [0, 200, 250, 300]}, {"segment": [250 + gap, 300, 600, 170]}],
        lambda gap: [{"circle": [300, 300, 300 - gap]}, *rects((0, 0, 1, 1))],
        lambda gap: [{"circle": [100, 250, 125]}, {"circle": [340, 320, 125 - gap]}, *rects((400, 320, 200, 1))],
        lambda gap: [{"circle": [100, 300, 125 - gap]}, {"segment": [192, 431, 248, 239]}, *rects((248, 239, 352, 0))],
    ],
)
def test_nothing_squeezes_between_shapes_that_touch(barrier):
    def steps(gap):
        return fewest_steps((600, 600), (10, 590), (590, 10), 8, 5, barrier(gap))

    assert steps(0) is None
    assert steps(0.5) > 160


def test_a_goal_counts_from_wherever_it_is_in_reach():
    assert bound([{"segment": [0, 54, 600, 54]}]) == 103
    assert bound([{"segment": [0, 60, 600, 60]}]) is None
    assert bound(rects((296, 0, 8, 100)), step=0.1) == math.ceil(10 * (math.hypot(4, 470) + 50 - math.sqrt(48)))
    assert bound(rects((290, 560, 20, 20))) is None


def test_a_dot_path_must_keep_its_step_and_stay_in_the_arena():
    check_dot_path((10, 10), 5, [], [(0, 0), (3, 4), (8, 4)])
    check_dot_path((10, 10), None, [], [(0, 0), (3, 4), (4, 4)])
    for path, fault in [
        ([(0, 0), (3, 3.99)], "long"),
        ([(8, 0), (11, 4)], "outside"),
        ([(math.nan, 0)], "outside"),
        ([], "empty"),
    ]:
        with pytest.raises(AssertionError, match=fault):
            check_dot_path((10, 10), 5, [], path)


@pytest.mark.parametrize(
    ("obstacle", "touched"),
    [
        ({"rect": [2, 0, 5, 3]}, True),
        ({"rect": [3, 0, 5, 3]}, False),
        ({"rect": [-1, -1, 20, 20]}, True),
        ({"segment": [0, 4, 4, 1]}, True),
        ({"segment": [0, 4, 2.5, 3]}, True),
        ({"segment": [0, 4, 2.4, 3]}, False),
        ({"segment": [7, 9, 10, 13]}, False),
        ({"segment": [0, 9.5, 9, 0.5]}, False),
        ({"circle": [3.3, 2.4, 1.01]}, True),
        ({"circle": [3.3, 2.4, 0.99]}, False),
    ],
)
def test_a_step_is_swept(obstacle, touched):
    arguments = (10, 10), 5, [obstacle], [(1, 1), (4, 5)]
    if touched:
        with pytest.raises(AssertionError, match="touches"):
            check_dot_path(*arguments)
    else:
        check_dot_path(*arguments)


def test_no_legal_path_beats_the_bound():
    rng, compared = random.Random(1), 0

    def place():
        return [rng.uniform(0, 20), rng.uniform(0, 20)]

    for _ in range(40):
        obstacles = [{"rect": [*place(), 6, 2]}, {"circle": [*place(), 3]}, {"segment": place() + place()}]
        path = [place() for _ in range(3)]
        try:
            check_dot_path((20, 20), None, obstacles, path)
        except AssertionError:
            continue
        length = math.dist(*path[:2]) + math.dist(*path[1:])
        assert fewest_steps((20, 20), path[0], path[2], 0, 0.01, obstacles) <= math.ceil(length / 0.01)
        compared += 1
    assert compared > 5


def test_maze_routes_and_paths():
    exits = [[2, 2, 0], [9, 5, 0]]
    assert fewest_moves(exits, (0, 0), [(1, 0)]) == 3
    assert fewest_moves(exits, [0, 0], [[1, 0], [1, 1]]) == 2
    assert fewest_moves(exits, (0, 0), [(2, 0)]) is None
    check_maze_path(exits, [[0, 0], [0, 0], [0, 1], [1, 1], [1, 0]])
    for path in ([(0, 0), (1, 0)], [(0, 0), (1, 1)], [(0, 0.5)], [(-1, 0)], []):
        with pytest.raises(AssertionError):
            check_maze_path(exits, path)
