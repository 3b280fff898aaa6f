"""The grid's searches against brute force."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ecosim
from ecosim.kernels import build_grid, kernel
from ecosim.kernels.grid import find_nearest, tie_breaking_offset
from ecosim.kernels.line_of_sight import horizon
from ecosim.kernels.walls import first_hit, index_walls


@kernel
def nearest_to_each(food, seekers, reach, walls, key):
    grid, found = build_grid(food, 0.5), np.empty(len(seekers), np.int64)
    for row in range(len(seekers)):
        x, y = seekers[row, 0] + tie_breaking_offset(key)[0], seekers[row, 1] + tie_breaking_offset(key)[1]
        found[row] = find_nearest(grid, walls, None, -1, x, y, reach[row])
    return found


def find(food, seekers, reach, walls=None, key=1):
    food, seekers = np.array(food, float).reshape(-1, 2), np.array(seekers, float).reshape(-1, 2)
    return nearest_to_each(food, seekers, np.full(len(seekers), reach, float), walls, key)


def distances(seekers, points):
    offsets = np.reshape(seekers, (-1, 1, 2)) - np.reshape(points, (1, -1, 2))
    return np.nan_to_num(np.hypot(*offsets.T).T, nan=np.inf, posinf=np.inf)


def assert_nearest(found, apart, reach):
    for index, row, limit in zip(found, apart, np.broadcast_to(reach, len(found)), strict=True):
        least = row.min(initial=np.inf)
        if index < 0:
            assert least > limit
        else:
            assert row[index] <= min(least, limit) + 1e-9


LAYOUTS = {
    "scattered": lambda random: random.uniform(0, 50, (300, 2)),
    "on whole numbers": lambda random: random.integers(0, 21, (300, 2)).astype(float),
    "on the edges": lambda random: np.clip(random.uniform(-40, 90, (300, 2)), 0, 50),
    "in a row": lambda random: random.uniform(0, 50, (300, 2)) * [1, 0],
    "in a column": lambda random: random.uniform(0, 50, (300, 2)) * [0, 1],
    "on one point": lambda random: np.full((300, 2), 7.0),
    "a clump and an outlier": lambda random: np.vstack([random.normal(5, 0.01, (299, 2)), [9000, 9000]]),
    "one": lambda random: random.uniform(0, 50, (1, 2)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("reach", [0, 0.5, 1, 5, 1e6])
def test_nearest_equals_brute_force(layout, reach):
    random = np.random.default_rng(1)
    food = LAYOUTS[layout](random)
    seekers = np.vstack([LAYOUTS[layout](random), random.uniform(-5, 55, (100, 2)), food[:20]])
    assert_nearest(find(food, seekers, reach), distances(seekers, food), reach)


def test_nearest_on_the_borders_of_cells():
    corners = [[0.0, 0.0], [50.0, 50.0]]
    food = np.vstack([corners, np.random.default_rng(2).uniform(0, 50, (198, 2))])
    side = 1 / build_grid(food, 0.5)[5]
    food[2:] = np.floor(food[2:] / side) * side
    assert build_grid(food, 0.5)[5] == 1 / side
    for reach in (side, 4 * side):
        seekers = np.vstack([food + step for step in np.array([[side, 0], [0, -side], [-side, 4 * side]]) * 0.999999])
        assert_nearest(find(food, seekers, reach), distances(seekers, food), reach)


POINTS = st.lists(st.tuples(*[st.floats(0, 100) | st.integers(0, 4).map(float)] * 2), max_size=25)


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(POINTS, POINTS, st.floats(0, 300))
def test_nearest_for_any_points(food, seekers, reach):
    assert_nearest(find(food, seekers, reach), distances(seekers, food), reach)


@pytest.mark.parametrize("odd", [np.nan, np.inf, -np.inf, 1e300])
def scattered_walls(random):
    starts, boxes = random.uniform(0, 50, (400, 2)), random.random(400) < 0.3
    ends = starts + np.where(boxes[:, None], random.uniform(0, 1, (400, 2)), random.uniform(-4, 4, (400, 2)))
    return np.column_stack([starts, ends, (random.random(400) < 0.2) * ~boxes * 0.3, boxes])


def corridors(random):
    sides = [
        [x, y, x + along, y + 2 - along, 0, 0] for x in range(0, 51, 2) for y in range(0, 51, 2) for along in (0, 2)
    ]
    return np.array(sides, float)[random.random(len(sides)) < np.tile([0.3, 0.97], len(sides) // 2)]


@pytest.mark.parametrize("shapes", [scattered_walls, corridors])
@pytest.mark.parametrize("reach", [3, 1e6])
def test_sight_among_many_walls_equals_trying_every_line(shapes, reach):
    random = np.random.default_rng(4)
    food, seekers = random.uniform(0, 50, (150, 2)) * [1, 0.5], random.uniform(0, 50, (200, 2)) * [1, 0.7]
    walls = index_walls(shapes(random), 50.0, 50.0)
    hidden = np.array([[first_hit(walls, *eye, *(item - eye), 0.0)[0] <= 1 for item in food] for eye in seekers])
    found = find(food, seekers, reach, walls)
    assert_nearest(found, np.where(hidden, np.inf, distances(seekers, food)), reach)
    assert 0.2 < np.mean(found >= 0) < 0.9


@pytest.mark.parametrize("shapes", [scattered_walls, corridors])
def test_nothing_is_in_sight_beyond_the_horizon(shapes):
    random = np.random.default_rng(5)
    walls, shut_in = index_walls(shapes(random), 50.0, 50.0), 0
    for x, y in random.uniform(0, 50, (200, 2)):
        if (far := horizon(walls, x, y, 100.0)) < 100:
            shut_in += 1
            for angle in random.uniform(0, 2 * np.pi, 100):
                assert first_hit(walls, x, y, far * np.cos(angle), far * np.sin(angle), 0.0)[0] <= 1
    assert shut_in > 5


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_nearest_mate_is_another_that_is_ready(layout):
    random = np.random.default_rng(5)
    position = LAYOUTS[layout](random)
    count = len(position)
    ready, reach = random.random(count) < 0.6, random.uniform(0, 6, count)
    alone = dict.fromkeys(("behaviour", "movement", "physics", "reproduction"), False)
    sim = ecosim.load("forage", seed=1, overrides=alone | {"spawn.organism": count, "prefabs.organism.mating": {}})
    body, sense, mating = sim.world.columns_of("organism", ecosim.Body, ecosim.Sense, ecosim.Mating)
    body.position, sense.range, mating.ready = position, reach, ready
    seen = body.rows_of(sim.run(1).world.columns_of("organism", ecosim.Sense).mate) + 1
    allowed = ready[:, None] & ready & ~np.eye(count, dtype=bool)
    assert_nearest(seen - 1, np.where(allowed, distances(position, position), np.inf), reach)
