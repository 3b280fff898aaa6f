"""A stacked chart of which groups, such as founders' lines, are taking over."""

from collections.abc import Mapping

import numpy as np
import pygame

from ecosim.common.rounding import round_up
from ecosim.compiler.kernel import Array
from ecosim.protocols.scene import GroupCounts
from ecosim.view.charts.group_colours import GroupHistory
from ecosim.view.charts.history import ChartHistory
from ecosim.view.charts.plots import Axis, Plot
from ecosim.view.charts.scales import time_axis
from ecosim.view.charts.surface import ChartSurface, Entry
from ecosim.view.painting import theme


def draw_shares(
    paper: ChartSurface,
    card: pygame.Rect,
    title: str,
    census: GroupCounts,
    leading: Mapping[int, int],
    past: ChartHistory,
    future: int,
) -> None:
    """`leading` has the groups that get a band of their own, by their places in the palette."""
    px, standings = paper.px, GroupHistory(census, past.futures[future])
    bands = [(f"#{group}", theme.category(place), 100 * standings.share_of(group)) for place, group in leading.items()]
    rest = 100.0 * (standings.counts > 0) - sum((shares for *_, shares in bands), np.zeros(len(standings.ticks)))
    bands.append(("others", theme.OTHERS, np.maximum(rest.round(9), 0)))

    def key_at(row: int) -> list[Entry]:
        if not len(standings.ticks):
            return []
        # Only the largest are logged, so of another it is known only that it was no larger than those.
        unlogged = standings.counts[row] > len(standings.shares) > 0
        zero = f"\N{LESS-THAN OR EQUAL TO}{max(100 * standings.shares[-1, row], 0.1):.1f}%" if unlogged else "0%"
        return [
            Entry(name, _percent(each[row]) if each[row] else zero, colour, "square") for name, colour, each in bands
        ]

    # While even the largest are slivers, the scale shows only the foot of the stack.
    highest = min(round_up(max(2 * (100 - rest[standings.counts > 0].min(initial=100)), 1e-4), (1, 2.5, 5, 10)), 100)
    across, up = Axis("tick", *time_axis(standings.ticks, "tick")), Axis("% of total", 0, highest)
    left = f"{standings.counts[-1]:,.0f} left" if len(standings.counts) else ""
    plot = Plot(paper, paper.card(card), title, key_at(-1), across, up, left)
    if not len(standings.ticks):
        return
    x, tops = plot.x(standings.ticks), np.cumsum([shares for *_, shares in bands], axis=0)
    for (_, colour, shares), top in zip(bands, tops, strict=True):
        plot.shade(colour, x, plot.y(top), plot.y(top - shares))
    for (name, _, shares), top in zip(bands[:-1], tops, strict=False):
        y = np.where(shares / highest * plot.area.height > px(2), plot.y(top), np.nan)
        paper.canvas.lines(theme.CARD, x[:-1], y[:-1], x[1:], y[1:], px(5) / 10)
        _name_band(paper, name, x, plot.y(top), plot.y(top - shares))
    near = past.mark(plot) if not future else []
    if pointed := plot.pointed:
        row = int(abs(standings.ticks - pointed[0]).argmin())
        plot.upright(theme.INK, x[row])
        heading = Entry(f"tick {standings.ticks[row]:,.0f}", f"{standings.counts[row]:,.0f} left")
        paper.tell([heading, *reversed(key_at(row)), *near])


def _percent(share: float) -> str:
    return f"{share:.0f}%" if share >= 9.5 else f"{share:.1f}%" if share >= 0.1 else "<0.1%"


def _name_band(paper: ChartSurface, name: str, x: Array, top: Array, bottom: Array) -> None:
    """Write its name on it where there is most room, if there is enough anywhere."""
    half = paper.width(name, 11) / 2 + paper.px(2)
    middles = np.arange(x[0] + half, x[-1] - half, paper.px(6))
    if len(middles):
        spans = middles[:, None] + np.linspace(-half, half, 9)
        highest, lowest = np.interp(spans, x, top).max(axis=1), np.interp(spans, x, bottom).min(axis=1)
        best = int((lowest - highest).argmax())
        if lowest[best] - highest[best] >= paper.px(11):
            paper.write(name, 11, theme.BLACK, center=(middles[best], (highest[best] + lowest[best]) / 2))
