"""A picture of a neural network at work."""

from collections.abc import Sequence

import numpy as np
import pygame

from ecosim.protocols.scene import NeuronLayer
from ecosim.view.charts.surface import ChartSurface, Entry
from ecosim.view.painting import raster, theme

POSITIVE, NEGATIVE = theme.category(1), theme.category(0)
_MOST_DRAWN = 160
_STRONGEST_TOLD = 8
_KEY = (
    Entry("positive", "", POSITIVE, "circle"),
    Entry("negative", "", NEGATIVE, "ring"),
    Entry("thick: large weight"),
    Entry("bright: strong signal"),
)


def network_height(paper: ChartSurface, layers: Sequence[NeuronLayer]) -> int:
    return paper.px(20 * max(len(layer.names) for layer in layers) + 36)


def draw_network(paper: ChartSurface, room: pygame.Rect, layers: Sequence[NeuronLayer]) -> None:
    px, canvas = paper.px, paper.canvas
    paper.key(room.move_to(top=room.bottom - px(30), height=px(30)), _KEY)
    height = room.height - px(36)
    first, last = (
        min(max((paper.width(name, 12) for name in layer.names), default=0) + px(54), round(room.width * most))
        for layer, most in ((layers[0], 0.54), (layers[-1], 0.32))
    )
    xs = np.linspace(room.left + first, room.right - last, len(layers))
    ys = [room.top + (np.arange(len(each.names)) + 0.5) * height / max(len(each.names), 1) for each in layers]
    pointed = _pointed(paper, room, xs.tolist(), ys)
    for index, layer in enumerate(layers[1:], 1):
        weights = np.nan_to_num(layer.weights[:, 1:])
        signals = abs(weights * np.nan_to_num(layers[index - 1].activity))
        drawn = np.argsort(abs(weights), axis=None)[-_MOST_DRAWN:]
        to, start = np.unravel_index(drawn[np.argsort(signals.ravel()[drawn])], weights.shape)
        opacity = 0.14 + 0.86 * np.clip(signals[to, start] / max(signals.max(initial=0), 0.5), 0, 1)
        if pointed:
            joined = (to == pointed[1]) & (index == pointed[0]) | (start == pointed[1]) & (index - 1 == pointed[0])
            opacity = np.where(joined, 1.0, 0.06)
        colours = np.where(weights[to, start] > 0, POSITIVE, NEGATIVE) & 0xFFFFFF | (255 * opacity).astype(int) << 24
        widths = px(10) / 10 * (0.25 + 1.25 * abs(weights[to, start]) / max(abs(weights).max(initial=0), 1))
        canvas.lines(colours, xs[index - 1], ys[index - 1][start], xs[index], ys[index][to], widths)
    for index, (layer, x, y) in enumerate(zip(layers, xs, ys, strict=True)):
        activity = np.nan_to_num(layer.activity)
        size = px(7) * np.sqrt(np.clip(abs(activity), 0, 1))
        canvas.spots(raster.DISC, theme.BUTTON_LIT, x, y, px(8))
        canvas.spots(raster.DISC, theme.BACKDROP, x, y, px(7))
        canvas.spots(raster.DISC, np.where(activity > 0, POSITIVE, NEGATIVE), x, y, np.where(size, size, np.nan))
        canvas.spots(raster.DISC, theme.BACKDROP, x, y, np.where(activity < 0, size / 2, np.nan))
        for name, value, middle in zip(layer.names, layer.activity, y, strict=True):
            if not -px(10) < middle < paper.surface.height + px(10):
                continue
            if index == 0:
                paper.write(name, 12, theme.MUTED, first - px(48), midleft=(room.left, middle))
                paper.write(_signed(value), 12, theme.INK, px(38), midright=(x - px(11), middle))
            elif index == len(layers) - 1:
                paper.write(_signed(value), 12, theme.INK, px(38), midleft=(x + px(11), middle))
                paper.write(name, 12, theme.MUTED, last - px(48), midright=(room.right, middle))
            elif len(layer.names) * px(32) <= height:
                paper.write(name, 11, theme.INK, px(60), midbottom=(x, middle - px(9)))
    if pointed:
        paper.tell(_read_out(layers, *pointed))


def _pointed(
    paper: ChartSurface, room: pygame.Rect, xs: list[float], ys: Sequence[np.ndarray]
) -> tuple[int, int] | None:
    """The layer and the neuron under the pointer."""
    if paper.points_at(room):
        for index, (x, y) in enumerate(zip(xs, ys, strict=True)):
            for neuron in np.flatnonzero(np.hypot(x - paper.pointer[0], y - paper.pointer[1]) <= paper.px(10)):
                return index, int(neuron)
    return None


def _read_out(layers: Sequence[NeuronLayer], index: int, neuron: int) -> list[Entry]:
    layer = layers[index]
    told = [Entry(layer.names[neuron], _signed(layer.activity[neuron]))]
    if index:
        bias, *weights = layer.weights[neuron]
        told.append(Entry("bias", _signed(bias)))
        joins = [(f"weight from {name}", each) for name, each in zip(layers[index - 1].names, weights, strict=True)]
    else:
        ahead = [zip(each.names, each.weights[:, 1 + neuron], strict=True) for each in layers[1:2]]
        joins = [(f"weight to {name}", weight) for each in ahead for name, weight in each]
    joins.sort(key=lambda join: -abs(join[1]))
    return told + [Entry(name, _signed(weight)) for name, weight in joins[:_STRONGEST_TOLD]]


def _signed(value: float) -> str:
    return f"{value:+.2f}" if value else "0"
