"""The report's charts, each as an SVG image in a data address."""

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

from ecosim.experiments.analysis.effects import LevelRow
from ecosim.experiments.analysis.grouping import CombinationGroup
from ecosim.experiments.analysis.sensitivity import Curve
from ecosim.experiments.analysis.statistics import Estimate, figure
from ecosim.kernels import Array

# After Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#555555")
_INK = "#39424e"
_LONGEST_LABEL = 18
_MOST_DOTS = 500


@contextmanager
def drawing() -> Iterator[None]:
    """Draw charts within this block. Their text stays text, for the browser to set, and $ is no formula."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|constrained_layout")
        matplotlib.rcdefaults()
        matplotlib.rc("svg", fonttype="none", hashsalt="ecosim")
        matplotlib.rc("text", parse_math=False, color=_INK)
        matplotlib.rc("font", size=9)
        matplotlib.rc("axes", edgecolor="#aab2bd", labelcolor=_INK, axisbelow=True)
        matplotlib.rc("axes.spines", top=False, right=False)
        matplotlib.rc("axes.formatter", useoffset=False)
        matplotlib.rc("xtick", color="#aab2bd", labelcolor=_INK)
        matplotlib.rc("ytick", color="#aab2bd", labelcolor=_INK)
        matplotlib.rc("grid", color="#e9ecf0")
        yield


def over_time(clock: str, times: Array, lines: Sequence[Estimate], twins: Sequence[Estimate]) -> str:
    page, axes = _blank(2.7)
    for line, colour in zip(lines, COLOURS, strict=False):
        axes.fill_between(times, line.low, line.high, color=colour, alpha=0.16, linewidth=0)
        axes.plot(times, line.mean, color=colour, linewidth=1.6, marker="o" if len(times) == 1 else "")
    for twin, colour in zip(twins, COLOURS, strict=False):
        axes.plot(times, twin.mean, color=colour, linewidth=1, linestyle=(0, (3, 2)))
    _fit(axes, [*lines, *twins])
    axes.margins(x=0)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.set_xlabel(clock)
    return _address(page)


def by_level(key: str, rows: Sequence[LevelRow], joined: bool) -> str:
    """The levels are evenly spaced, in order. Numbers may be `joined` by a line."""
    page, axes = _blank(2.1)
    means = np.array([each.value.mean for each in rows])
    ordered = joined and rows[0].level.numeric
    errors = np.abs(np.array([(each.value.low, each.value.high) for each in rows]).T - means)
    axes.errorbar(range(len(means)), means, errors, fmt="o-" if ordered else "o", color=COLOURS[0], capsize=3, lw=1.2)
    _fit(axes, [each.value for each in rows])
    axes.set_xlim(-0.5, len(means) - 0.5)
    _name_columns(axes, key, [each.level for each in rows])
    return _address(page)


def by_sample(key: str, curve: Curve, fitted: bool, reach: tuple[float, float]) -> str:
    """A dot for each sample. The axis covers `reach`, so that the scatter of a key with no effect is not magnified."""
    page, axes = _blank(2.1)
    many = len(curve.values) > _MOST_DOTS
    axes.plot(curve.values, curve.points, "o", color=COLOURS[0], markersize=1 if many else 4, rasterized=many)
    if fitted:
        axes.plot(curve.values, curve.fitted, color=COLOURS[1], linewidth=1.4)
    if curve.logarithmic:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.update_datalim([(curve.values[0], end) for end in reach])
    axes.autoscale_view()
    axes.set_xlabel(key)
    return _address(page)


def heat_map(
    keys: tuple[str, str], across: Sequence[CombinationGroup], down: Sequence[CombinationGroup], means: Array
) -> str:
    page, axes = _blank(2.9)
    mesh = axes.pcolormesh(range(len(across)), range(len(down)), means, cmap="viridis", edgecolors="white", lw=0.5)
    axes.grid(False)
    axes.spines[:].set_visible(False)
    axes.set_facecolor("#e9ecf0")
    _name_columns(axes, keys[0], across)
    axes.set_yticks(range(len(down)), [_short(each.label) for each in down])
    axes.set_ylabel(keys[1])
    page.colorbar(mesh)
    if max(means.shape) <= 6:
        for (row, column), mean in np.ndenumerate(means):
            colour = "white" if np.less(mesh.norm(mean), 0.6) else "black"
            axes.text(column, row, figure(mean), ha="center", va="center", color=colour, size=8)
    return _address(page)


def _blank(height: float) -> tuple[Figure, Axes]:
    page = Figure((4.6, height), layout="constrained")
    axes = page.add_subplot()
    axes.grid(axis="y")
    return page, axes


def _fit(axes: Axes, estimates: Sequence[Estimate]) -> None:
    """An interval from two or three survivors can be huge. It runs off the chart rather than flatten the rest."""
    means = np.concatenate([np.ravel(each.mean) for each in estimates])
    if len(means := means[np.isfinite(means)]) and (room := max(np.ptp(means), abs(means).max() / 2)):
        low, high = axes.get_ylim()
        floor = -0.04 * means.max() if means.min() >= 0 else -np.inf
        axes.set_ylim(max(low, means.min() - room, floor), min(high, means.max() + room))


def _name_columns(axes: Axes, key: str, levels: Sequence[CombinationGroup]) -> None:
    labels = [_short(each.label) for each in levels]
    if levels[0].numeric:
        labels = [label.replace(" to ", " to\n") for label in labels]
    crowded = len(labels) * (max(len(line) for label in labels for line in label.split("\n")) + 1) > 48
    axes.set_xticks(range(len(labels)), labels, rotation=35 if crowded else 0, ha="right" if crowded else "center")
    axes.set_xlabel(key)


def _short(label: str) -> str:
    half = _LONGEST_LABEL // 2
    return label if len(label) <= _LONGEST_LABEL else f"{label[: half - 1]}\N{HORIZONTAL ELLIPSIS}{label[-half:]}"


def _address(page: Figure) -> str:
    svg = io.BytesIO()
    page.savefig(svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
