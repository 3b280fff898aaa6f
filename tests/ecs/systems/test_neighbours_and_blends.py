"""Counting neighbours many at a time, meeting them in a random order, and a layer's values between its tiles."""

import numpy as np
import pytest
from scipy import stats

import ecosim
from ecosim import Body, Context, Layer, Nearby
from tests.ecs.systems.meadow import Notes, load, rabbits, run_both_ways, run_compiled


@ecosim.system
def survey(body: Body, notes: Notes, others: Nearby[Body], radius: float) -> None:
    notes.count = len(others.within(body.position, radius))
    for offset, other in others.around(body.position, radius, random_order=True):
        notes.number += other.id
        notes.place += offset * other.id


@pytest.mark.parametrize("layout", ["even", "whole tiles", "clump", "line", "one spot"])
@pytest.mark.parametrize(("count", "radius"), [(1, 3), (25, np.inf), (400, 0), (400, 1), (400, 5)])
def test_neighbours_agree_with_brute_force(layout, count, radius):
    even = np.random.default_rng(count).uniform(0, 20, (count, 2))
    layouts = {"even": even, "whole tiles": even.round(), "clump": even**4 / 8000, "line": even * (1, 0)}
    position = layouts.get(layout, even * 0 + 3)
    simulation = load(survey.bind(radius=radius), **{"spawn.rabbit": count, "spawn.fox": 0})
    rabbits(simulation, Body).position[:] = position
    notes = rabbits(run_compiled(simulation))

    offsets = position - position[:, None]
    near = ((offsets**2).sum(axis=2) <= radius**2) & ~np.eye(count, dtype=bool)
    assert np.array_equal(notes.count, near.sum(axis=1))
    assert np.array_equal(notes.number, near @ notes.ids)
    assert np.allclose(notes.place, (offsets * (near * notes.ids)[..., None]).sum(axis=1))


def test_the_first_neighbour_that_is_accepted_is_a_fair_draw():
    @ecosim.system
    def vote(body: Body, others: Nearby[Body, Notes], ctx: Context) -> None:
        for other, theirs in others.within(body.position, 100, random_order=True):
            if other.id % 2:
                theirs.count += 1
                break

    notes = rabbits(run_both_ways(vote, ticks=100, **{"spawn.fox": 0}))
    assert notes.count.sum() == 1200 and not notes.count[notes.ids % 2 == 0].any()
    assert stats.chisquare(notes.count[notes.ids % 2 == 1]).pvalue > 0.001


@ecosim.system
def taste(body: Body, notes: Notes, grass: Layer) -> None:
    notes.number = grass.interpolated(body.position)


@pytest.mark.parametrize("size", [(20, 7), (2, 2), (5, 1), (1, 1)])
@pytest.mark.parametrize("compile", [True, False])
def test_a_gradient_is_exact_up_to_the_edges(size, compile):
    simulation = load(taste, compile=compile, size=list(size), **{"spawn.rabbit": 50})
    slope, position = np.where(np.array(size) > 1, (0.3, -2), 0), rabbits(simulation, Body).position
    position[:4] = (0, 0), size, (size[0], 0), (-1, size[1] + 1)
    simulation.world.layers["grass"] = 1 + np.tensordot(slope, np.indices(size) + 0.5, 1)
    assert rabbits(simulation.run(1)).number == pytest.approx(1 + position.clip(0, size) @ slope, abs=1e-12)


def test_a_peak_falls_away_towards_the_centres_of_the_next_tiles():
    simulation = load(taste)
    simulation.world.layers["grass"][5, 5] = 9
    rabbits(simulation, Body).position[:4] = (5.5, 5.5), (6, 5.5), (5, 6), (6.5, 5.5)
    assert rabbits(simulation.run(1)).number[:4].tolist() == [9, 5, 3, 1]
