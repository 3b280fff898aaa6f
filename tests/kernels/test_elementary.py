"""The portable exponential and logarithm, the random numbers that are built on them, and strings of bits."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from ecosim.kernels import exp, gap, log, normal, spacing_of, unit_vector
from ecosim.kernels.bits import copy_bits, count_ones

quick = settings(deadline=None, derandomize=True, max_examples=300)


@quick
@given(st.floats(-1000, 1000))
def test_a_unit_vector_is_the_cosine_and_the_sine_and_its_mirror_image_is_exact(degrees):
    x, y = unit_vector(degrees)
    assert (x, y) == pytest.approx((math.cos(math.radians(degrees)), math.sin(math.radians(degrees))), abs=1e-12)
    assert degrees % 180 == 0 or unit_vector(-degrees) == (x, -y)


@quick
@given(st.floats(-745, 709.7))
def test_exp_is_within_two_last_digits_of_the_library(x):
    assert abs(exp(x) - math.exp(x)) <= 2 * math.ulp(math.exp(x))


@quick
@given(st.floats(min_value=0, exclude_min=True, allow_infinity=False) | st.floats(0.5, 2))
def test_log_is_within_three_last_digits_of_the_library(x):
    assert abs(log(x) - math.log(x)) <= 3 * math.ulp(math.log(x))


def test_the_ends_of_the_ranges():
    assert [exp(0.0), exp(-1e9), exp(-math.inf), exp(709.9), exp(math.inf)] == [1, 0, 0, math.inf, math.inf]
    assert [log(1.0), log(0.0), log(math.inf)] == [0, -math.inf, math.inf]
    assert all(map(math.isnan, [exp(math.nan), log(math.nan), log(-1.0)]))


def test_normal_numbers_are_normal_and_independent():
    drawn = np.array([[normal(5, entity, draw) for draw in range(2)] for entity in range(20_000)])
    assert stats.kstest(drawn.ravel(), "norm").pvalue > 1e-3
    assert abs(np.corrcoef(drawn.T)[0, 1]) < 4 / math.sqrt(len(drawn))


@pytest.mark.parametrize("probability", [0.5, 0.01, 1e-8])
def test_gaps_are_geometric(probability):
    gaps = np.array([gap(3, entity, 0, spacing_of(probability)) for entity in range(20_000)])
    expected = stats.geom(probability, loc=-1)
    assert gaps.mean() == pytest.approx(expected.mean(), abs=4 * expected.std() / math.sqrt(len(gaps)))
    assert (gaps <= expected.median()).mean() == pytest.approx(expected.cdf(expected.median()), abs=0.015)


def test_a_certain_event_has_no_gap_and_an_impossible_one_never_comes():
    assert gap(1, 1, 0, spacing_of(1.0)) == 0 and gap(1, 1, 0, spacing_of(0.0)) > 10**15


@quick
@given(st.lists(st.integers(-(2**63), 2**63 - 1), min_size=6, max_size=6), st.integers(0, 191), st.integers(0, 191))
def test_copying_and_counting_bits(numbers, one, other):
    words, (begin, last) = np.array(numbers), sorted([one, other])
    expected = np.unpackbits(words.view(np.uint8), bitorder="little")
    assert count_ones(words[0]) == expected[:64].sum()
    expected[192 + begin : 193 + last] = expected[begin : last + 1]
    copy_bits(words, 0, 3, begin, last + 1)
    assert (np.unpackbits(words.view(np.uint8), bitorder="little") == expected).all()
