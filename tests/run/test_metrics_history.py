"""A history of metrics gives back every row, without keeping them all in memory."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ecosim.run import metrics_history

pytestmark = pytest.mark.usefixtures("folder")


@settings(derandomize=True, max_examples=40, database=None, deadline=None)
@given(st.lists(st.sampled_from(["a", "a", "a", "b"]), max_size=60), st.integers(-1, 60))
def test_a_history_and_its_fork_give_back_their_rows(names, cut):
    rows = [{"tick": tick, name: tick / 3} for tick, name in enumerate(names)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(metrics_history, "MAX_VALUES_IN_MEMORY", 6)
        history = metrics_history.MetricsHistory(max_rows=8)
        assert all(map(history.add, rows)) and not any(map(history.add, rows))
        (fork := history.until(cut)).add(last := {"tick": 99, "a": 1})
    assert [*metrics_history.samples_in(history.blocks())] == rows
    assert [*metrics_history.samples_in(fork.blocks())] == [*rows[: cut + 1], last]


@pytest.mark.parametrize("temporary", ["usual", "missing"])
def test_rows_leave_memory_unless_there_is_no_temporary_folder(monkeypatch, temporary):
    monkeypatch.setattr(metrics_history, "MAX_VALUES_IN_MEMORY", 2_000)
    if temporary == "missing":
        monkeypatch.setattr("tempfile.tempdir", "missing")
    history, row = metrics_history.MetricsHistory(max_rows=8), dict.fromkeys("abcdefghi", 1.0)
    tracemalloc.start()
    for tick in range(5_000):
        history.add(row | {"tick": tick})
    used, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (used < 100_000) == (temporary == "usual")
    assert metrics_history.join_blocks([*history.blocks()])["tick"].tolist() == [*range(5_000)]


def test_the_metrics_kept_in_memory_are_bounded_and_evenly_spaced():
    history = metrics_history.MetricsHistory(max_rows=64)
    for tick in range(0, 50_000, 10):
        history.add({"tick": tick, "double": 2 * tick})
    columns = history.overview.columns()
    assert 32 <= len(columns["tick"]) < 64 and len(set(np.diff(columns["tick"]))) == 1
    assert np.array_equal(columns["double"], 2 * columns["tick"]) and columns["tick"][-1] > 48_000
