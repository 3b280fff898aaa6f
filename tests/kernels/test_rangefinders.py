"""Rays among obstacles, against plain geometry."""

import numpy as np
import pytest

from ecosim.kernels import cast_rays
from ecosim.kernels.rangefinders import FEW_SHAPES
from tests.kernels.test_swept_walls import SIDE, walls_of
from tests.support.plain_robot import ray_length
from tools.checks.robot_paths import distance_from


def shares_of(walls, x, y, heading, angles, length):
    shares, radians = np.full(len(angles) + 1, -1.0), np.radians(angles)
    ahead = length * np.cos(np.radians(heading)), length * np.sin(np.radians(heading))
    cast_rays(walls, float(x), float(y), *ahead, np.column_stack([np.cos(radians), np.sin(radians)]), shares)
    assert shares[-1] == -1
    return shares[:-1]


@pytest.mark.parametrize(("shapes", "rays"), [(3, 1), (9, 8), (FEW_SHAPES, 9), (FEW_SHAPES + 1, 6), (200, 19)])
def test_each_ray_stops_at_the_first_obstacle(shapes, rays):
    random, seen, size = np.random.default_rng(shapes), [], 40 / np.sqrt(shapes)
    obstacles = []
    for number, (x, y) in enumerate(random.uniform(-2, SIDE + 2, (shapes, 2)).tolist()):
        dx, dy = random.uniform(-size, size, 2).tolist()
        kinds = {"segment": [x, y, x + dx, y + dy], "rect": [x, y, abs(dx), abs(dy)], "circle": [x, y, abs(dx) / 2]}
        obstacles.append(dict([[*kinds.items()][number % 3]]))
    walls = walls_of(*obstacles)
    for x, y, heading, length in random.uniform((0, 0, 0, 1), (SIDE, SIDE, 360, 2 * size + 9), (40, 4)):
        if min(distance_from(each, (x, y)) for each in obstacles) > 0:
            angles = random.uniform(-180, 180, rays)
            wanted = [ray_length(obstacles, x, y, heading + angle, length) / length for angle in angles]
            assert shares_of(walls, x, y, heading, angles, length) == pytest.approx(wanted, abs=1e-9)
            seen += wanted
    assert min(seen) < 0.7 and max(seen) == 1


def test_no_ray_slips_through_a_joint():
    for x, y in np.random.default_rng(1).uniform(20, 30, (100, 2)).tolist():
        walls = walls_of({"segment": [5, 45, x, y]}, {"segment": [x, y, 45, 5]})
        (share,) = shares_of(walls, 1, 2, np.degrees(np.arctan2(y - 2, x - 1)), [0], 50)
        assert share * 50 == pytest.approx(np.hypot(x - 1, y - 2))


def test_with_no_walls_or_one_seen_edge_on_a_ray_has_its_whole_length():
    assert shares_of(None, 1, 1, 0, [0, 90], 10).tolist() == [1, 1]
    assert shares_of(walls_of({"segment": [3, 1, 6, 1]}), 1, 1, 0, [0, 180], 10).tolist() == [1, 1]
