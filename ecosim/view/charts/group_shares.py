"""Draws the stacked chart of groups' shares, such as founders' lines: its bands, their names and its percentages."""

from collections.abc import Mapping

import numpy as np
import pygame

from ecosim.common.rounding import round_up
from ecosim.compiler.kernel import Array
from ecosim.protocols.scene import GroupCounts
from ecosim.view.charts.axes import Axis, Plot
from ecosim.view.charts.group_colours import GroupHistory
from ecosim.view.charts.scales import time_axis
from ecosim.view.charts.surface import ChartSurface, Entry
from ecosim.view.charts.time_axis import ChartHistory
from ecosim.view.painting import theme


def draw_shares(
    figure: ChartSurface,
    title: str,
    census: GroupCounts,
    leading: Mapping[int, int],
    history: ChartHistory,
    branch: int,
    card: pygame.Rect,
) -> None:
    """Draw the chart for one branch. `leading` has the groups that get a band, by their index in the palette."""
    px, groups = figure.px, GroupHistory(census, history.branches[branch])
    bands = [
        (f"#{group}", theme.category_colour(slot), 100 * groups.share_of(group)) for slot, group in leading.items()
    ]
    rest = 100.0 * (groups.counts > 0) - sum((shares for *_, shares in bands), np.zeros(len(groups.ticks)))
    bands.append(("others", theme.OTHERS, np.maximum(rest.round(9), 0)))

    def key_at(row: int) -> list[Entry]:
        if not len(groups.ticks):
            return []
        # Only the largest groups are logged, so any other is known only to be no larger than those.
        unlogged = groups.counts[row] > len(groups.shares) > 0
        zero = f"\N{LESS-THAN OR EQUAL TO}{max(100 * groups.shares[-1, row], 0.1):.1f}%" if unlogged else "0%"
        return [
            Entry(name, _percent(each[row]) if each[row] else zero, colour, "square") for name, colour, each in bands
        ]

    # While even the largest are slivers, the axis shows only the foot of the stack.
    highest = min(round_up(max(2 * (100 - rest[groups.counts > 0].min(initial=100)), 1e-4), (1, 2.5, 5, 10)), 100)
    x_axis, y_axis = Axis("tick", *time_axis(groups.ticks, "tick")), Axis("% of total", 0, highest)
    remaining = f"{groups.counts[-1]:,.0f} left" if len(groups.counts) else ""
    plot = Plot(figure, figure.card(card), title, key_at(-1), x_axis, y_axis, remaining)
    if not len(groups.ticks):
        return
    x, tops = plot.x(groups.ticks), np.cumsum([shares for *_, shares in bands], axis=0)
    for (_, colour, shares), top in zip(bands, tops, strict=True):
        plot.shade(colour, x, plot.y(top), plot.y(top - shares))
    for (name, _, shares), top in zip(bands[:-1], tops, strict=False):
        y = np.where(shares / highest * plot.area.height > px(2), plot.y(top), np.nan)
        figure.canvas.lines(theme.CARD, x[:-1], y[:-1], x[1:], y[1:], px(5) / 10)
        _name_band(figure, name, x, plot.y(top), plot.y(top - shares))
    nearby_changes = history.draw_events(plot) if not branch else []
    if hovered := plot.hovered:
        row = int(abs(groups.ticks - hovered[0]).argmin())
        plot.vertical_line(theme.TEXT, x[row])
        heading = Entry(f"tick {groups.ticks[row]:,.0f}", f"{groups.counts[row]:,.0f} left")
        figure.set_tooltip([heading, *reversed(key_at(row)), *nearby_changes])


def _percent(share: float) -> str:
    return f"{share:.0f}%" if share >= 9.5 else f"{share:.1f}%" if share >= 0.1 else "<0.1%"


def _name_band(figure: ChartSurface, name: str, x: Array, top: Array, bottom: Array) -> None:
    """Write a band's name where the band is thickest, if it fits anywhere."""
    half = figure.text_width(name, 11) / 2 + figure.px(2)
    middles = np.arange(x[0] + half, x[-1] - half, figure.px(6))
    if len(middles):
        spans = middles[:, None] + np.linspace(-half, half, 9)
        highest, lowest = np.interp(spans, x, top).max(axis=1), np.interp(spans, x, bottom).min(axis=1)
        best = int((lowest - highest).argmax())
        if lowest[best] - highest[best] >= figure.px(11):
            figure.write(name, 11, theme.BLACK, center=(middles[best], (highest[best] + lowest[best]) / 2))
