import numpy as np

from ecosim.run.metrics_history import MetricsHistory


def test_the_metrics_kept_in_memory_are_bounded_and_evenly_spaced():
    history = MetricsHistory(max_rows=64)
    for tick in range(0, 50_000, 10):
        history.add({"tick": tick, "double": 2 * tick})
    columns = history.overview.columns()
    assert 32 <= len(columns["tick"]) < 64 and len(set(np.diff(columns["tick"]))) == 1
    assert np.array_equal(columns["double"], 2 * columns["tick"]) and columns["tick"][-1] > 48_000
