"""Clusters of overlapping circles against brute force."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ecosim.kernels import build_grid, flag_crowded
from ecosim.kernels.contacts import PILE_BATCH_SIZE, PILE_CONTACTS
from ecosim.plugins.ecology import physics
from ecosim.plugins.ecology.physics import BATCH_SIZE


def clusters(position, radius, key=1):
    crowd, flags = physics.BodyBuffer(SimpleNamespace(threads=1), 5, 1), np.empty(len(radius), bool)
    crowd.reserve(len(radius))
    crowd.key, grid = key, build_grid(position, physics.BODIES_PER_CELL)
    flag_crowded(0, len(radius), grid, radius, flags)
    bounds = crowd.bounds[: physics.cut_clusters(crowd, grid, radius, flags) + 1]
    assert all(crowd.space_size(batch) >= size for batch, size in enumerate(np.diff(bounds)))
    return crowd.members[: bounds[-1]], bounds


def assert_clusters(position, radius, slack=1e-8):
    """Exactly the circles that overlap are listed, once each, and two that overlap share a batch."""
    members, bounds = clusters(position, radius)
    apart = np.hypot(*(position[:, None] - position).T)
    np.fill_diagonal(apart, np.inf)
    surely, perhaps = (apart < (radius[:, None] + radius) * (1 + sign * slack) for sign in (-1, 1))
    assert len(set(members)) == len(members) == bounds[-1]
    assert set(np.flatnonzero(surely.any(0))) <= set(members) <= set(np.flatnonzero(perhaps.any(0)))
    batch = np.full(len(radius), -1)
    batch[members] = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    first, second = np.nonzero(surely)
    assert np.array_equal(batch[first], batch[second])
    return np.diff(bounds)


@pytest.mark.parametrize("side", [15, 40, 400])
def test_clusters_equal_brute_force(side):
    random = np.random.default_rng(side)
    position = np.clip(random.uniform(-0.05 * side, 1.05 * side, (1200, 2)), 0, side)
    assert len(assert_clusters(position, random.uniform(0.05, 0.25, 1200)))


def test_small_clusters_fill_batches():
    pairs = np.repeat(np.arange(600.0), 2)
    sizes = assert_clusters(np.column_stack([pairs % 30, pairs // 30]), np.full(1200, 0.1))
    assert sizes.tolist() == [BATCH_SIZE] * (1200 // BATCH_SIZE) + [1200 % BATCH_SIZE]


def test_a_chain_longer_than_a_batch_stays_whole():
    position = np.column_stack([np.arange(700) * 0.15, np.zeros(700)])
    assert assert_clusters(position, np.full(700, 0.1)).tolist() == [700]


@pytest.mark.parametrize(("giant", "count"), [(3, 500), (20, 30), (1000, PILE_CONTACTS + 1)])
def test_a_giant_touches_all_that_it_covers(giant, count):
    radius = np.full(count, 0.05)
    radius[12] = giant
    assert len(assert_clusters(np.random.default_rng(giant).uniform(0, 50, (count, 2)), radius))


def test_a_giant_takes_on_a_bounded_number_in_one_tick():
    radius = np.full(500, 0.05)
    radius[12] = 1000
    members, _ = clusters(np.column_stack([np.arange(500.0) % 25, np.arange(500.0) // 25]), radius)
    assert 12 in members and len(members) == PILE_CONTACTS + 1


CIRCLES = st.tuples(*[st.integers(0, 400).map(lambda n: n / 40)] * 2, st.sampled_from([0, 0.05, 0.5, 1, 30]))


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(st.lists(CIRCLES, max_size=24))
def test_clusters_of_any_circles(circles):
    table = np.array(circles, float).reshape(-1, 3)
    assert_clusters(table[:, :2].copy(), table[:, 2].copy())


def test_circles_that_only_touch_do_not_overlap():
    assert len(clusters(np.array([[0.0, 0], [0.3, 0], [0.3, 0.3]]), np.array([0.1, 0.2, 0.1]))[0]) == 0


def test_a_circle_that_is_nowhere_touches_nothing():
    position = np.array([[1, 1], [np.nan, 1], [1.1, 1], [np.nan, np.nan], [np.inf, 1], [9, 9], [9, 9]], float)
    radius = np.array([0.1, 0.1, 0.1, 0.1, 0.1, np.nan, 0.1])
    assert sorted(clusters(position, radius)[0]) == [0, 2]


def test_a_pile_on_one_point_is_cut_into_small_groups():
    members, bounds = clusters(np.full((5000, 2), 3.0), np.random.default_rng(1).uniform(0.05, 0.25, 5000))
    assert sorted(members) == list(range(5000))
    assert np.diff(bounds).max() <= PILE_BATCH_SIZE


def test_a_crowd_too_large_for_one_space_is_cut_at_changing_places():
    lattice = np.stack(np.divmod(np.arange(100 * 100), 100), axis=1) * 0.19 + 15.0
    (members, bounds), (_, others) = (clusters(lattice, np.full(len(lattice), 0.1), key) for key in (1, 2))
    assert sorted(members) == list(range(len(lattice)))
    assert 0 < np.diff(bounds).min() <= np.diff(bounds).max() <= physics.MAX_CLUSTER_SIZE
    assert set(bounds) & set(others) == {0, len(lattice)}
