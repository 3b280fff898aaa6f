"""The run so far, as the charts over time need it: each future's metrics, and what was done to the run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pygame

from ecosim.compiler.kernel import Array
from ecosim.protocols.scene import SceneSource
from ecosim.view.charts.downsampling import Buckets
from ecosim.view.charts.plots import OTHER_FUTURE, Plot
from ecosim.view.charts.surface import Entry
from ecosim.view.painting import theme
from ecosim.view.painting.icons import plate

NAMES = ("New branch", "Old branch")
_MOST_TOLD = 3


@dataclass
class ChartHistory:
    """`futures` has the metrics of the present one, and then those of the other if there is one."""

    futures: Sequence[Mapping[str, Array]]
    interventions: Sequence[tuple[int, str]] = ()
    fork: int | None = None
    _buckets: dict[tuple[str, int], list[Buckets]] = field(default_factory=dict)

    @staticmethod
    def of(source: SceneSource, other: SceneSource | None) -> "ChartHistory":
        done = [each for each in getattr(source, "interventions", tuple)() if each[0] <= source.tick]
        fork = getattr(source, "forked_at", None) if other else None
        futures = [each.metrics() for each in (source, other) if each]
        return ChartHistory(futures, done, fork if fork is not None and fork <= source.tick else None)

    def buckets(self, across: str, count: int) -> list[Buckets]:
        if (across, count) not in self._buckets:
            self._buckets[across, count] = [Buckets(metrics, count, across) for metrics in self.futures]
        return self._buckets[across, count]

    @property
    def key(self) -> list[Entry]:
        changed = [Entry("change", "", theme.NOTICE, "down")] if self.interventions else []
        return [OTHER_FUTURE] * (len(self.futures) > 1) + changed

    def mark(self, plot: Plot) -> list[Entry]:
        """Mark the fork and the interventions along a time axis. Returns a readout of those near the pointer."""
        paper, px = plot.paper, plot.paper.px
        if self.fork is not None:
            x = float(self._places(plot, [self.fork])[0])
            plot.upright(theme.faded(theme.INK, 0.6), x)
            side = -1 if x - px(34) >= plot.area.left else 1
            place = pygame.Rect(0, 0, px(26), px(13)).move_to(midtop=(x + side * px(18), plot.area.top))
            plate(paper.surface, place, theme.CARD, px(3))
            paper.write("fork", 11, theme.INK, center=place.center)
        places = self._places(plot, [tick for tick, _ in self.interventions])
        # A brush makes hundreds within a few pixels.
        for x in np.unique(places // px(5), return_index=True)[1]:
            plot.mark("down", theme.NOTICE, places[x], plot.area.bottom - px(3), 8)
        near = np.flatnonzero(abs(places - paper.pointer[0]) <= px(5))[-_MOST_TOLD:]
        return [Entry(self.interventions[index][1], "", theme.NOTICE, "down") for index in near]

    def _places(self, plot: Plot, ticks: Sequence[int]) -> Array:
        metrics, values = self.futures[0], np.array(ticks, float)
        known, across = metrics.get("tick", ()), metrics.get(plot.across.name, ())
        if plot.across.name != "tick" and len(values) and len(known) == len(across) > 0:
            values = np.interp(values, known, across)
        return plot.x(values)
