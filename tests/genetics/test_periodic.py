import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ecosim.genetics import CurveSettings, GenomeBatch, curve_at, curve_mutation

CURVES = CurveSettings(periods=(20.0, 1000.0), start_periods=(30.0, 180.0), most_points=16)
WINGS = CURVES.genome_spec({"shoulder": (0, 180), "elbow": (0, 180)}, {}, steps_per_unit=1.0)
LEGS = CURVES.genome_spec(
    {"hip": (-60, 60), "knee": (-90, 10), "ankle": (0, 5)}, {"shin": (0.1, 0.4)}, steps_per_unit=1000.0
)
DNA = [[6, 229, 164, 32, 64, 112, 70, 171, 164], [3, 95, 18, 76, 140, 18]]
quick = settings(derandomize=True, max_examples=25, deadline=None, database=None)


def copies(dna, count=2000):
    return WINGS.clamped(np.tile(WINGS.read(dna), (count, 1)))


def written(genomes, spec=WINGS):
    return [spec.written(genes) for genes in genomes.genes]


@quick
@given(st.lists(st.floats(0, 180), min_size=1, max_size=16), st.floats(20, 1000))
def test_a_curve_joins_its_points_with_straight_lines_and_repeats(points, period):
    curve = [len(points), period, *points, points[0]]
    genes, times = WINGS.read([DNA[0], curve]), np.linspace(0, 3 * period, 100)
    expected = np.interp(times, np.arange(len(points)) * period / len(points), points, period=period)
    assert [curve_at(genes, WINGS.stride, time) for time in times] == pytest.approx(expected, abs=1e-8)
    assert WINGS.written(genes) == [DNA[0], curve]


@quick
@given(st.integers(0, 2**32))
def test_whatever_is_bred_can_be_written_and_read_again(seed):
    random = np.random.default_rng(seed)
    genomes = LEGS.founders(10, random)
    for _ in range(5):
        genomes = curve_mutation.drift(
            curve_mutation.reshape(genomes, LEGS, random, 4.0), LEGS, random, 10.0, 10.0, 1.0, 0.5
        )
        for dna in written(genomes, LEGS):
            assert LEGS.written(LEGS.read(dna)) == dna


@quick
@given(st.lists(st.floats() | st.floats(-200, 200), max_size=50))
def test_any_numbers_are_clamped_to_a_genome(numbers):
    (dna,) = written(WINGS.clamped(np.array([numbers], float)))
    assert WINGS.written(WINGS.read(dna)) == dna


def test_founders_cover_their_ranges_evenly():
    curves = [curve for dna in written(WINGS.founders(2000, np.random.default_rng(1))) for curve in dna]
    assert np.bincount([curve[0] for curve in curves]) == pytest.approx([0, 0, *[4000 / 9] * 9], rel=0.15)
    assert {curve[1] for curve in curves} == set(range(30, 181))
    assert {point for curve in curves for point in curve[2:]} == set(range(181))


def test_drift_moves_points_by_up_to_ten_and_the_periods_together():
    children = written(curve_mutation.drift(copies(DNA), WINGS, np.random.default_rng(1), 10.0, 10.0, 1.0, 0.0))
    assert {dna[0][3] - 32 for dna in children} == {dna[1][3] - 76 for dna in children} == set(range(-10, 11))
    assert {dna[0][1] - 229 for dna in children} == set(range(-11, 12))
    assert {dna[0][1] - dna[1][1] - (229 - 95) for dna in children} == set(range(-2, 3))
    assert {(dna[0][0], dna[1][0]) for dna in children} == {(6, 3)}


def test_drift_keeps_the_shortest_period_and_two_points_and_sometimes_changes_the_count():
    parents = copies([[2, 20, 0, 180, 0], DNA[1]])
    children = written(curve_mutation.drift(parents, WINGS, np.random.default_rng(1), 10.0, 10.0, 1.0, 0.2))
    assert min(dna[0][1] for dna in children) == 20
    assert {dna[0][0] for dna in children} == {2, 3}
    assert np.bincount([dna[1][0] for dna in children])[2:] == pytest.approx([200, 1600, 200], rel=0.2)


def test_reshape_ties_periods_shifts_and_repeats_but_adds_no_more_points_than_a_founder_has():
    children = written(curve_mutation.reshape(copies(DNA), WINGS, np.random.default_rng(1), 1.0))
    assert any(dna[0][1] == dna[1][1] for dna in children)
    assert [DNA[0], [3, 95, 76, 140, 18, 76]] in children
    assert any(dna[1] == [6, 95, 18, 76, 140, 18, 76, 140, 18] for dna in children)
    assert max(curve[0] for dna in children for curve in dna) == 10


def test_reshape_leaves_the_parents_alone():
    parents = copies(DNA, 50)
    curve_mutation.reshape(GenomeBatch(parents.genes, parents.lengths), WINGS, np.random.default_rng(1), 3.0)
    assert written(parents) == [DNA] * 50
