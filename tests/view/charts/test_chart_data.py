"""Downsampling, histogram bins, and the colours of groups."""

import numpy as np

from ecosim.protocols.scene import GroupCounts
from ecosim.view.charts.axes import Axis
from ecosim.view.charts.distributions import bin_counts
from ecosim.view.charts.downsampling import Buckets, value_axis
from ecosim.view.charts.group_colours import GroupColours
from ecosim.view.charts.scales import grid_values_between
from tests.view.fake_runs import CHARTS


def test_thinning_keeps_spikes_and_gaps():
    ticks = np.arange(20_001)
    values = np.where((ticks >= 5000) & (ticks < 7000), np.nan, 1.0)
    values[12_345] = 90
    with np.errstate(invalid="ignore"):
        trace = Buckets({"tick": ticks, "population": values}, 100).trace(CHARTS[0].series[0])
    assert len(trace.mean) <= 101
    assert trace.maximum[np.argmin(abs(trace.ticks - 12_345))] == 90
    assert np.array_equal(np.isnan(trace.mean), (trace.ticks > 5000) & (trace.ticks < 7000))
    assert value_axis([trace], None, None) == (0, 90)
    assert grid_values_between(0, 100, 5) == [0, 20, 40, 60, 80, 100]
    assert value_axis([trace], 0.5, 8) == (0.5, 8)
    assert value_axis([trace], 0, 1000) == (0, 200)
    assert grid_values_between(0.5, 8, 4) == [2, 4, 6, 8]


def test_a_leading_group_keeps_its_colour_when_others_overtake_it():
    census = GroupCounts("ant", "line", "", "count", tuple((f"id{rank}", f"share{rank}") for rank in range(9)))

    def metrics(groups):
        shares = np.linspace(0.2, 0.02, 9)
        columns = {f"id{rank}": group for rank, group in enumerate(groups)} | {"tick": 0, "count": 9}
        columns |= {f"share{rank}": share for rank, share in enumerate(shares)}
        return {name: np.array([value], float) for name, value in columns.items()}

    group_colours = GroupColours([census])
    group_colours.update([metrics(range(1, 10))])
    assert group_colours.by_colour("line") == (1, 2, 3, 4, 5, 6, 7, 8)
    group_colours.update([metrics([9, 8, 7, 6, 5, 4, 2, 1, 3])])
    assert group_colours.by_colour("line") == (1, 2, 9, 4, 5, 6, 7, 8)


def test_bin_counts_agree_with_numpys_histogram():
    values = np.random.default_rng(1).uniform(-2, 6, 1000)
    assert (
        bin_counts(np.append(values, np.nan), Axis("", -2, 6)).tolist() == np.histogram(values, 32, (-2, 6))[0].tolist()
    )
