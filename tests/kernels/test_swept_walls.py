"""Steps among obstacles, against plain geometry."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ecosim import ObstacleShape
from ecosim.kernels.walls import index_walls, slide_all, touching_walls

SIDE = 50.0


def walls_of(*shapes):
    return index_walls(np.array([ObstacleShape(**shape).row for shape in shapes], float), SIDE, SIDE)


def step(walls, start, steps, radius):
    position = np.array(start, float, ndmin=2)
    steps = np.broadcast_to(np.array(steps, float), position.shape).copy()
    slide_all(walls, SIDE, SIDE, position, np.full(len(position), radius, float), steps)
    return position


def clearance(shapes, points):
    """The distance from each point to the nearest obstacle."""
    least = np.full(points.shape[:-1], np.inf)
    for shape in shapes:
        ((kind, numbers),) = shape.items()
        corner, rest = np.array(numbers[:2]), np.array(numbers[2:])
        if kind == "rect":
            closest = np.clip(points, corner, corner + rest)
        elif kind == "segment":
            along = rest - corner
            closest = corner + np.clip((points - corner) @ along / (along @ along), 0, 1)[..., None] * along
        else:
            closest = corner
        least = np.minimum(least, np.linalg.norm(points - closest, axis=-1) - (rest[0] if kind == "circle" else 0))
    return least


def clutter(random, count):
    shapes = []
    for x, y, a, b in random.uniform([-2, -2, 0, 0], [50, 50, 4, 4], (count, 4)).tolist():
        shapes += [{"rect": (x, y, a, b)}, {"circle": (y, x, a / 2)}, {"segment": (50 - x, y, 50 - x + 3 * a, y - b)}]
    return shapes


@pytest.mark.parametrize("radius", [0.01, 0.25, 2])
def test_touching_equals_brute_force(radius):
    random = np.random.default_rng(1)
    shapes, points = clutter(random, 12), random.uniform(0, SIDE, (3000, 2))
    touching = touching_walls(walls_of(*shapes), points, np.full(3000, radius, float))
    assert np.array_equal(touching, clearance(shapes, points) < radius)


@pytest.mark.parametrize("radius", [0.05, 0.7])
def test_a_step_is_whole_if_its_way_is_clear_and_never_ends_in_a_wall(radius):
    random = np.random.default_rng(2)
    shapes, start = clutter(random, 8), random.uniform(0, SIDE, (500, 2))
    start = start[clearance(shapes, start) > radius]
    steps = np.clip(start + random.uniform(-6, 6, start.shape), 0, SIDE) - start
    end = step(walls_of(*shapes), start, steps, radius)
    on_the_way = clearance(shapes, start + np.linspace(0, 1, 250)[:, None, None] * steps).min(0)
    whole = np.isclose(end, start + steps, rtol=0, atol=1e-12).all(1)
    assert whole[on_the_way > radius + 0.02].all()
    assert not whole[on_the_way < radius - 1e-6].any() and (~whole).sum() > 20
    assert clearance(shapes, end).min() >= radius - 1e-7


@pytest.mark.parametrize("radius", [0, 0.05, 1])
@pytest.mark.parametrize("length", [0.8, 1e3, 1e9])
@pytest.mark.parametrize("wall", [{"segment": (25, 0, 25, 50)}, {"rect": (25, 0, 0, 50)}, {"rect": (25, 0, 1e-9, 50)}])
def test_nothing_crosses_the_thinnest_wall(wall, length, radius):
    random = np.random.default_rng(3)
    walls, position = walls_of(wall), random.uniform([22, 0], [23.9, SIDE], (200, 2))
    for _ in range(30):
        position = step(walls, position, random.uniform([-0.1, -1], [1, 1], (200, 2)) * length, radius)
        assert position[:, 0].max() <= 25 - radius + 1e-7 * bool(radius)
    assert position[:, 0].max() > 24.99 - radius


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(
    st.lists(st.tuples(*[st.floats(-60, 60) | st.integers(-20, 20)] * 2), min_size=1, max_size=12),
    st.sampled_from([0, 0.1, 1]),
)
def test_nothing_leaks_through_the_corners_of_a_pen(steps, radius):
    corners = np.array([[10, 20], [40, 24], [12, 31]])
    ends = np.roll(corners, -1, 0)
    walls = walls_of(*({"segment": (*a, *b)} for a, b in zip(corners.tolist(), ends.tolist(), strict=True)))
    position = np.array([[20.0, 25.0]])
    for each in [*steps, None, None]:
        position = step(walls, position, 3 * (corners[1] - position) if each is None else each, radius)
        (ax, ay), (bx, by) = (ends - corners).T, (position - corners).T
        assert (ax * by - ay * bx > 0).all()


def test_a_step_cannot_clip_a_corner():
    end = step(walls_of({"rect": (10, 10, 5, 5)}), [9, 11.1], [2.1, -2.1], 0)[0]
    assert end == pytest.approx([10, 9], abs=1e-5)


def test_a_body_slides_along_a_wall():
    end = step(walls_of({"rect": (10, 0, 5, 50)}), [9, 20], [2, 3], 0.5)[0]
    assert end == pytest.approx([9.5, 23], abs=1e-5)


def test_a_body_that_overlaps_a_wall_may_leave_but_not_go_deeper():
    walls = walls_of({"segment": (10, 0, 10, 50)})
    assert step(walls, [[9.9, 5], [9.9, 5]], [[-1, 0], [1, 0]], 0.5)[:, 0] == pytest.approx([8.9, 9.9], abs=1e-5)


def test_the_field_bounds_a_bodys_centre():
    assert step(None, [[1, 1], [49, 20]], [[-5, -5], [5, 1]], 0.5).tolist() == [[0, 0], [50, 21]]
