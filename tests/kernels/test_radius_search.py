"""Searches within a radius against brute force."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ecosim
from ecosim.kernels import kernel, neighbour, neighbourhood, neighbours, wrapped


def field(width, height):
    return ecosim.World((float(width), float(height)), 0.1, 1, 100, 1)


def brute_force(size, points, radius, among, wrap):
    """The distance of each pair that is near enough, by trying every copy of the field around this one."""
    copies = [(x * size[0], y * size[1]) for x in (-1, 0, 1) for y in (-1, 0, 1)] if wrap else [(0, 0)]
    offsets = (points if among is None else among)[None, :, None] + np.array(copies) - points[:, None, None]
    squared = (offsets * offsets).sum(axis=3).min(axis=2)
    rows, others = np.nonzero(squared <= radius * radius)
    pairs = zip(rows.tolist(), others.tolist(), strict=True)
    return {pair: squared[pair] for pair in pairs if among is not None or pair[0] != pair[1]}


@st.composite
def scenes(draw):
    """Eighths add and multiply exactly, so points land on edges, on cell borders and exactly a radius apart."""
    size = np.array([draw(st.sampled_from([1, 2, 7, 16, 50, 300])) for _ in "xy"])
    random = np.random.default_rng(draw(st.integers(0, 10**6)))

    def points():
        step, count = draw(st.sampled_from([0.125, 1, 4])), draw(st.sampled_from([0, 1, 2, 9, 150]))
        spread = draw(st.sampled_from([(0, 1), (-1, 2), (0, 0.1), (0.9, 1), (0.5, 0.5)]))
        return np.clip(np.rint(random.uniform(*spread, (count, 2)) * size / step) * step, 0, size)

    radius = draw(st.sampled_from([0, 0.125, 1, 3, 5, 12, min(size) / 2, max(size) / 2, 1_000, np.inf]))
    return size, points(), radius, points() if draw(st.booleans()) else None, draw(st.booleans())


@settings(derandomize=True, max_examples=400, deadline=None)
@given(scenes())
def test_pairs_are_those_that_brute_force_finds(scene):
    size, points, radius, among, wrap = scene
    rows, others, offsets = field(*size).neighbours(points, radius, among=among, wrap=wrap)
    expected = brute_force(*scene)
    assert dict(zip(zip(rows, others, strict=True), (offsets * offsets).sum(axis=1), strict=True)) == expected
    assert len(rows) == len(expected) and (np.diff(rows) >= 0).all()
    missed_by = points[rows] + offsets - (points if among is None else among)[others]
    assert not (missed_by % size if wrap else missed_by).any()


@kernel
def count_after_moving(points, steps, radius, size, slack):
    near, counts = neighbourhood(points, radius, size, slack), np.zeros((len(points), len(points)), np.int64)
    for row in range(len(points)):
        for axis in range(2):
            points[row, axis] = wrapped(points[row, axis] + steps[row, axis], size[axis])
    for row in range(len(points)):
        for each in neighbours(near, points[row, 0], points[row, 1], row):
            counts[row, neighbour(near, each)[0]] += 1
    return counts


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, 10**6), st.sampled_from([0.5, 4.0, 13.0, 90.0]), st.sampled_from([0.3, 3.0, 70.0]))
def test_points_that_move_within_the_slack_are_found_where_they_are_now(seed, radius, slack):
    random, size = np.random.default_rng(seed), (60.0, 25.0)
    points, steps = random.random((200, 2)) * size, random.normal(size=(200, 2))
    counts = count_after_moving(points, steps * slack / np.hypot(*steps.T)[:, None], radius, size, slack)
    assert ((points >= 0) & (points <= size)).all() and counts.max() <= 1
    assert set(zip(*np.nonzero(counts), strict=True)) == set(brute_force(size, points, radius, None, True))


def test_points_off_a_torus_come_round_and_those_that_are_nowhere_have_no_neighbours():
    rows, others, offsets = field(10, 10).neighbours([(-21, 5), (np.nan, 5), (30.5, 5)], 2, wrap=True)
    assert (rows.tolist(), others.tolist(), offsets.tolist()) == ([0, 2], [2, 0], [[1.5, 0], [-1.5, 0]])


def test_bad_searches_are_refused(monkeypatch):
    world = field(10, 10)
    with pytest.raises(ecosim.InputError, match="radius -1"):
        world.neighbours([(1, 1)], -1)
    with pytest.raises(ecosim.InputError, match=r"shape \(4, 3\)"):
        world.neighbours(np.zeros((4, 3)), 1)
    monkeypatch.setattr("ecosim.ecs.neighbour_pairs.MAX_PAIRS", 90)
    assert len(world.neighbours(np.zeros((10, 2)), 1)[0]) == 90
    with pytest.raises(ecosim.InputError, match="over 90 pairs"):
        world.neighbours(np.zeros((11, 2)), 1)
