import json
import tomllib

from hypothesis import given, settings
from hypothesis import strategies as st

from ecosim.experiments.planning.variation import Variation


def values(given, samples=None, seed=1):
    return [each["a"] for each in Variation(tomllib.loads(f"a = {given}"), samples, seed).combinations()]


def test_ranges():
    assert values("{ from = 0, to = 0.3, step = 0.1 }") == [0, 0.1, 0.2, 0.3]
    assert values("{ from = 10, to = 45, step = 10 }") == [10, 20, 30, 40]
    assert values("{ from = 0.001, to = 1, count = 4, log = true }") == [0.001, 0.01, 0.1, 1]
    assert json.dumps(values("{ from = 1, to = 2, count = 3 }")) == "[1, 1.5, 2]"


def test_random_samples():
    assert set(values("{ random = [1, 3], whole = true }", 60)) == {1, 2, 3}
    assert values("{ random = [0, 1] }", 5) == values("{ random = [0, 1] }", 5) != values("{ random = [0, 1] }", 5, 2)
    assert 70 < sum(value < 0.01 for value in values("{ random = [0.0001, 1], log = true }", 200)) < 130
    mixed = Variation({"a": [1, 2], "b": {"random": [0, 1]}, "c": {"random": [0, 1]}}, 3, 1).combinations()
    assert [(each["b"], each["c"]) for each in mixed[:3]] == [(each["b"], each["c"]) for each in mixed[3:]]
    assert all(each["b"] != each["c"] for each in mixed)


@settings(derandomize=True, max_examples=50)
@given(st.integers(-999, 999), st.integers(1, 500), st.integers(1, 99))
def test_a_range_in_hundredths_is_the_range_in_whole_numbers(start, length, step):
    found = values(f"{{ from = {start / 100}, to = {(start + length) / 100}, step = {step / 100} }}")
    assert found == [number / 100 for number in range(start, start + length + 1, step)]
