"""The look of the HTML report's charts: their colours and fonts, the length of labels, and the most dots.

Each function returns an SVG image as a `data:` URL, to embed in the page.
"""

import base64
import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter

from ecosim.experiments.analysis.effect_sizes import LevelRow
from ecosim.experiments.analysis.grouping import CombinationGroup
from ecosim.experiments.analysis.number_format import format_number
from ecosim.experiments.analysis.sensitivity import FittedCurve
from ecosim.experiments.analysis.statistics import Estimate
from ecosim.experiments.report.events import Period
from ecosim.kernels import Array

# After Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#555555")
_TEXT_COLOUR = "#39424e"
_MAX_LABEL_LENGTH = 18
_MAX_DOTS = 500


@contextmanager
def chart_style() -> Iterator[None]:
    """Draw charts within this block. Their text is left for the browser to render, and $ begins no formula."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|constrained_layout")
        matplotlib.rcdefaults()
        matplotlib.rc("svg", fonttype="none", hashsalt="ecosim")
        matplotlib.rc("text", parse_math=False, color=_TEXT_COLOUR)
        matplotlib.rc("font", size=9)
        matplotlib.rc("axes", edgecolor="#aab2bd", labelcolor=_TEXT_COLOUR, axisbelow=True)
        matplotlib.rc("axes.spines", top=False, right=False)
        matplotlib.rc("axes.formatter", useoffset=False)
        matplotlib.rc("xtick", color="#aab2bd", labelcolor=_TEXT_COLOUR)
        matplotlib.rc("ytick", color="#aab2bd", labelcolor=_TEXT_COLOUR)
        matplotlib.rc("grid", color="#e9ecf0")
        yield


def over_time(
    clock: str,
    times: Array,
    lines: Sequence[Estimate],
    neutral_lines: Sequence[Estimate],
    events: Sequence[set[Period]],
) -> str:
    """A line with a band for each group, and a dashed line of the same colour for its neutral gene.

    `events` has each group's. One that they all share is marked in grey, and any other in its group's colour.
    """
    figure, axes = _new_chart(2.7)
    shared = set.intersection(*events) if events else set()
    for periods, colour in [(shared, _TEXT_COLOUR), *zip((each - shared for each in events), COLOURS, strict=False)]:
        for start, end in sorted(periods):
            axes.axvline(start, color=colour, linewidth=1, linestyle=":", gid="event")
            if end > start:
                axes.axvspan(start, min(end, times[-1]), color=colour, alpha=0.07, linewidth=0)
    for line, colour in zip(lines, COLOURS, strict=False):
        axes.fill_between(times, line.low, line.high, color=colour, alpha=0.16, linewidth=0)
        axes.plot(times, line.mean, color=colour, linewidth=1.6, marker="o" if len(times) == 1 else "")
    for neutral, colour in zip(neutral_lines, COLOURS, strict=False):
        axes.plot(times, neutral.mean, color=colour, linewidth=1, linestyle=(0, (3, 2)))
    _limit_y_axis(axes, [*lines, *neutral_lines])
    axes.margins(x=0)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.set_xlabel(clock)
    return _data_url(figure)


def by_level(key: str, rows: Sequence[LevelRow], joined: bool) -> str:
    """A mean with error bars for each level, evenly spaced. If `joined`, numeric levels are connected by a line."""
    figure, axes = _new_chart(2.1)
    means = np.array([each.value.mean for each in rows])
    ordered = joined and rows[0].level.numeric
    errors = np.abs(np.array([(each.value.low, each.value.high) for each in rows]).T - means)
    axes.errorbar(range(len(means)), means, errors, fmt="o-" if ordered else "o", color=COLOURS[0], capsize=3, lw=1.2)
    _limit_y_axis(axes, [each.value for each in rows])
    axes.set_xlim(-0.5, len(means) - 0.5)
    _label_x_axis(axes, key, [each.level for each in rows])
    return _data_url(figure)


def by_sample(key: str, curve: FittedCurve, fitted: bool, y_range: tuple[float, float]) -> str:
    """A dot for each sample. The y axis covers `y_range`, so the scatter of a key with no effect is not magnified."""
    figure, axes = _new_chart(2.1)
    many = len(curve.values) > _MAX_DOTS
    axes.plot(curve.values, curve.points, "o", color=COLOURS[0], markersize=1 if many else 4, rasterized=many)
    if fitted:
        axes.plot(curve.values, curve.fitted, color=COLOURS[1], linewidth=1.4)
    if curve.logarithmic:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.update_datalim([(curve.values[0], end) for end in y_range])
    axes.autoscale_view()
    axes.set_xlabel(key)
    return _data_url(figure)


def heat_map(
    keys: tuple[str, str], across: Sequence[CombinationGroup], down: Sequence[CombinationGroup], means: Array
) -> str:
    figure, axes = _new_chart(2.9)
    mesh = axes.pcolormesh(range(len(across)), range(len(down)), means, cmap="viridis", edgecolors="white", lw=0.5)
    axes.grid(False)
    axes.spines[:].set_visible(False)
    axes.set_facecolor("#e9ecf0")
    _label_x_axis(axes, keys[0], across)
    axes.set_yticks(range(len(down)), [_shortened(each.label) for each in down])
    axes.set_ylabel(keys[1])
    figure.colorbar(mesh)
    if max(means.shape) <= 6:
        for (row, column), mean in np.ndenumerate(means):
            colour = "white" if np.less(mesh.norm(mean), 0.6) else "black"
            axes.text(column, row, format_number(mean), ha="center", va="center", color=colour, size=8)
    return _data_url(figure)


def _new_chart(height: float) -> tuple[Figure, Axes]:
    figure = Figure((4.6, height), layout="constrained")
    axes = figure.add_subplot()
    axes.grid(axis="y")
    return figure, axes


def _limit_y_axis(axes: Axes, estimates: Sequence[Estimate]) -> None:
    """An interval from two or three survivors can be huge. Let it run off the chart, or it would flatten the rest."""
    means = np.concatenate([np.ravel(each.mean) for each in estimates])
    if len(means := means[np.isfinite(means)]) and (margin := max(np.ptp(means), abs(means).max() / 2)):
        low, high = axes.get_ylim()
        floor = -0.04 * means.max() if means.min() >= 0 else -np.inf
        axes.set_ylim(max(low, means.min() - margin, floor), min(high, means.max() + margin))


def _label_x_axis(axes: Axes, key: str, levels: Sequence[CombinationGroup]) -> None:
    labels = [_shortened(each.label) for each in levels]
    if levels[0].numeric:
        labels = [label.replace(" to ", " to\n") for label in labels]
    crowded = len(labels) * (max(len(line) for label in labels for line in label.split("\n")) + 1) > 48
    axes.set_xticks(range(len(labels)), labels, rotation=35 if crowded else 0, ha="right" if crowded else "center")
    axes.set_xlabel(key)


def _shortened(label: str) -> str:
    half = _MAX_LABEL_LENGTH // 2
    return label if len(label) <= _MAX_LABEL_LENGTH else f"{label[: half - 1]}\N{HORIZONTAL ELLIPSIS}{label[-half:]}"


def _data_url(figure: Figure) -> str:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
