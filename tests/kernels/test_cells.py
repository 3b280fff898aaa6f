"""Cells and turns against slow, obvious references."""

import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ecosim.kernels import beside, cell_at, headcount, move_to, occupants, shuffled, sides_below, step_to_any

SIDES = ((1, 0), (0, 1), (-1, 0), (0, -1))


@pytest.mark.parametrize("shape", [(1, 1), (2, 5), (4, 3)])
def test_the_cells_around_each_cell_of_a_torus(shape):
    layer = np.random.default_rng(1).integers(3, size=shape)
    for x, y in np.ndindex(shape):
        around = {(dx, dy): ((x + dx) % shape[0], (y + dy) % shape[1]) for dx in (-1, 0, 1) for dy in (-1, 0, 1)}
        assert {step: beside(layer, (x, y), *step) for step in around} == around
        below = sum(1 << side for side, step in enumerate(SIDES) if layer[around[step]] < 1)
        assert sides_below(layer, (x, y), 1) == below


@pytest.mark.parametrize("sides", range(16))
def test_a_step_goes_to_each_chosen_side_equally_often(sides):
    reached = Counter(step_to_any(np.zeros((5, 5)), (0, 4), sides, (draw + 0.5) / 120) for draw in range(120))
    allowed = [(dx % 5, (4 + dy) % 5) for side, (dx, dy) in enumerate(SIDES) if sides >> side & 1] or [(0, 4)]
    assert reached == dict.fromkeys(allowed, 120 / len(allowed))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.floats(-2, 6), st.floats(-2, 6)), max_size=40), st.integers(0, 2**62))
def test_every_point_is_counted_and_queued_once_in_its_cell(points, key):
    layer, points = np.zeros((4, 3)), np.array(points, float).reshape(-1, 2)
    cells = np.clip(np.floor(points), 0, (3, 2))
    counts, (first, after) = headcount(layer, points), occupants(key, layer, points)
    for cell in np.ndindex(layer.shape):
        queue = [first[cell]]
        while queue[-1] >= 0:
            queue.append(after[queue[-1]])
        assert sorted(queue[:-1]) == np.flatnonzero((cells == cell).all(axis=1)).tolist()
        assert counts[cell] == len(queue) - 1
    assert after[-1] == -1


def test_every_order_of_turns_is_equally_likely():
    orders = Counter(tuple(shuffled(key, 4).tolist()) for key in range(24_000))
    assert orders.keys() == set(itertools.permutations(range(4)))
    assert all(abs(count - 1_000) < 4 * 31 for count in orders.values())
    assert len(shuffled(1, 0)) == 0


@pytest.mark.parametrize("index", [-(10**9), 10**9])
def test_a_wild_index_is_an_error(index):
    layer, points = np.zeros((3, 3)), np.zeros((2, 2))
    for call, arguments in {
        sides_below: (layer, (index, 0), 1),
        cell_at: (layer, points, index),
        move_to: (points, index, (0, 0)),
    }.items():
        with pytest.raises(IndexError):
            call(*arguments)
