"""The markers of events, interventions and the fork on charts over time, and the names "New branch" and "Old branch".

It also holds each branch's metrics, which those charts share.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pygame

from ecosim.compiler.kernel import Array
from ecosim.protocols.scene import SceneSource
from ecosim.view.charts.axes import OLD_BRANCH_ENTRY, Plot
from ecosim.view.charts.downsampling import Buckets
from ecosim.view.charts.surface import Entry
from ecosim.view.painting import theme
from ecosim.view.painting.icons import fill_rounded
from ecosim.view.playback.event_times import Occurrence, occurrences

BRANCH_NAMES = ("New branch", "Old branch")
_MAX_CHANGES_IN_TOOLTIP = 3


@dataclass
class ChartHistory:
    """This is a run up to the tick that is shown. `branches` has the new branch's metrics, then any old one's."""

    branches: Sequence[Mapping[str, Array]]
    interventions: Sequence[tuple[int, str]] = ()
    fork_tick: int | None = None
    events: Sequence[Occurrence] = ()
    _buckets: dict[tuple[str, int], list[Buckets]] = field(default_factory=dict)

    @staticmethod
    def of(source: SceneSource, other: SceneSource | None) -> "ChartHistory":
        interventions = [each for each in getattr(source, "interventions", tuple)() if each[0] <= source.tick]
        fork = getattr(source, "forked_at", None) if other else None
        branches = [each.metrics() for each in (source, other) if each]
        fork = fork if fork is not None and fork <= source.tick else None
        return ChartHistory(branches, interventions, fork, occurrences(source, 0, source.tick))

    def buckets(self, x_metric: str, count: int) -> list[Buckets]:
        if (x_metric, count) not in self._buckets:
            self._buckets[x_metric, count] = [Buckets(metrics, count, x_metric) for metrics in self.branches]
        return self._buckets[x_metric, count]

    @property
    def key(self) -> list[Entry]:
        changed = [Entry("change", "", theme.WARNING, "down")] if self.interventions else []
        return (
            [OLD_BRANCH_ENTRY] * (len(self.branches) > 1)
            + changed
            + [Entry("event", "", theme.EVENT, "down")] * bool(self.events)
        )

    def draw_events(self, plot: Plot) -> list[Entry]:
        """Mark the fork, the interventions and the events. Return tool tip lines for those near the pointer."""
        figure, px = plot.figure, plot.figure.px
        if self.fork_tick is not None:
            x = float(self._x_of_ticks(plot, [self.fork_tick])[0])
            plot.vertical_line(theme.faded(theme.TEXT, 0.6), x)
            side = -1 if x - px(34) >= plot.area.left else 1
            rect = pygame.Rect(0, 0, px(26), px(13)).move_to(midtop=(x + side * px(18), plot.area.top))
            fill_rounded(figure.surface, rect, theme.CARD, px(3))
            figure.write("fork", 11, theme.TEXT, center=rect.center)
        xs = self._x_of_ticks(plot, [tick for tick, _ in self.interventions])
        # A brush makes hundreds within a few pixels.
        for index in np.unique(xs // px(5), return_index=True)[1]:
            plot.draw_marker("down", theme.WARNING, xs[index], plot.area.bottom - px(3), 8)
        near = np.flatnonzero(abs(xs - figure.pointer[0]) <= px(5))[-_MAX_CHANGES_IN_TOOLTIP:]
        changes = [Entry(self.interventions[index][1], "", theme.WARNING, "down") for index in near]
        return changes + self._draw_world_events(plot)

    def _draw_world_events(self, plot: Plot) -> list[Entry]:
        """Each event has a line across the plot, and a gradual one a band as well."""
        area, px = plot.area, plot.figure.px
        starts = np.clip(self._x_of_ticks(plot, [each.tick for each in self.events]), area.left, area.right)
        ends = np.clip(self._x_of_ticks(plot, [each.last_tick for each in self.events]), area.left, area.right)
        for index in np.unique(starts // px(5), return_index=True)[1]:
            if ends[index] > starts[index]:
                plot.figure.canvas.boxes(
                    theme.faded(theme.EVENT, 0.1), starts[index], area.top, ends[index], area.bottom
                )
            plot.vertical_line(theme.faded(theme.EVENT, 0.5), starts[index])
            plot.draw_marker("down", theme.EVENT, starts[index], area.top, 8)
        x = plot.figure.pointer[0]
        near = np.flatnonzero((starts - px(5) <= x) & (x <= ends + px(5)))[-_MAX_CHANGES_IN_TOOLTIP:]
        return [Entry(self.events[index].event.what, "", theme.EVENT, "down") for index in near]

    def _x_of_ticks(self, plot: Plot, ticks: Sequence[int]) -> Array:
        metrics, values = self.branches[0], np.array(ticks, float)
        known, x_values = metrics.get("tick", ()), metrics.get(plot.x_axis.name, ())
        if plot.x_axis.name != "tick" and len(values) and len(known) == len(x_values) > 0:
            values = np.interp(values, known, x_values)
        return plot.x(values)
