"""Draws the inspector's diagram of a neural network: its colours, how many connections show, and its tool tip."""

from collections.abc import Sequence

import numpy as np
import pygame

from ecosim.protocols.scene import NeuronLayer
from ecosim.view.charts.surface import ChartSurface, Entry
from ecosim.view.painting import raster, theme

POSITIVE, NEGATIVE = theme.category_colour(1), theme.category_colour(0)
_MAX_CONNECTIONS_DRAWN = 160
_MAX_WEIGHTS_IN_TOOLTIP = 8
_KEY = (
    Entry("positive", "", POSITIVE, "circle"),
    Entry("negative", "", NEGATIVE, "ring"),
    Entry("thick: large weight"),
    Entry("bright: strong signal"),
)


def network_height(figure: ChartSurface, layers: Sequence[NeuronLayer]) -> int:
    return figure.px(20 * max(len(layer.names) for layer in layers) + 36)


def draw_network(figure: ChartSurface, bounds: pygame.Rect, layers: Sequence[NeuronLayer]) -> None:
    px, canvas = figure.px, figure.canvas
    figure.key(bounds.move_to(top=bounds.bottom - px(30), height=px(30)), _KEY)
    height = bounds.height - px(36)
    first, last = (
        min(
            max((figure.text_width(name, 12) for name in layer.names), default=0) + px(54),
            round(bounds.width * max_share),
        )
        for layer, max_share in ((layers[0], 0.54), (layers[-1], 0.32))
    )
    xs = np.linspace(bounds.left + first, bounds.right - last, len(layers))
    ys = [bounds.top + (np.arange(len(each.names)) + 0.5) * height / max(len(each.names), 1) for each in layers]
    hovered = _hovered_neuron(figure, bounds, xs.tolist(), ys)
    for index, layer in enumerate(layers[1:], 1):
        weights = np.nan_to_num(layer.weights[:, 1:])
        signals = abs(weights * np.nan_to_num(layers[index - 1].activity))
        drawn = np.argsort(abs(weights), axis=None)[-_MAX_CONNECTIONS_DRAWN:]
        to, start = np.unravel_index(drawn[np.argsort(signals.ravel()[drawn])], weights.shape)
        opacity = 0.14 + 0.86 * np.clip(signals[to, start] / max(signals.max(initial=0), 0.5), 0, 1)
        if hovered:
            connected = (to == hovered[1]) & (index == hovered[0]) | (start == hovered[1]) & (index - 1 == hovered[0])
            opacity = np.where(connected, 1.0, 0.06)
        colours = np.where(weights[to, start] > 0, POSITIVE, NEGATIVE) & 0xFFFFFF | (255 * opacity).astype(int) << 24
        widths = px(10) / 10 * (0.25 + 1.25 * abs(weights[to, start]) / max(abs(weights).max(initial=0), 1))
        canvas.lines(colours, xs[index - 1], ys[index - 1][start], xs[index], ys[index][to], widths)
    for index, (layer, x, y) in enumerate(zip(layers, xs, ys, strict=True)):
        activity = np.nan_to_num(layer.activity)
        size = px(7) * np.sqrt(np.clip(abs(activity), 0, 1))
        canvas.spots(raster.DISC, theme.BUTTON_HOVER, x, y, px(8))
        canvas.spots(raster.DISC, theme.BACKGROUND, x, y, px(7))
        canvas.spots(raster.DISC, np.where(activity > 0, POSITIVE, NEGATIVE), x, y, np.where(size, size, np.nan))
        canvas.spots(raster.DISC, theme.BACKGROUND, x, y, np.where(activity < 0, size / 2, np.nan))
        for name, value, middle in zip(layer.names, layer.activity, y, strict=True):
            if not -px(10) < middle < figure.surface.height + px(10):
                continue
            if index == 0:
                figure.write(name, 12, theme.TEXT_MUTED, first - px(48), midleft=(bounds.left, middle))
                figure.write(_signed(value), 12, theme.TEXT, px(38), midright=(x - px(11), middle))
            elif index == len(layers) - 1:
                figure.write(_signed(value), 12, theme.TEXT, px(38), midleft=(x + px(11), middle))
                figure.write(name, 12, theme.TEXT_MUTED, last - px(48), midright=(bounds.right, middle))
            elif len(layer.names) * px(32) <= height:
                figure.write(name, 11, theme.TEXT, px(60), midbottom=(x, middle - px(9)))
    if hovered:
        figure.set_tooltip(_tooltip(layers, *hovered))


def _hovered_neuron(
    figure: ChartSurface, bounds: pygame.Rect, xs: list[float], ys: Sequence[np.ndarray]
) -> tuple[int, int] | None:
    """Return the indices of the layer and the neuron under the pointer."""
    if figure.is_hovered(bounds):
        for index, (x, y) in enumerate(zip(xs, ys, strict=True)):
            for neuron in np.flatnonzero(np.hypot(x - figure.pointer[0], y - figure.pointer[1]) <= figure.px(10)):
                return index, int(neuron)
    return None


def _tooltip(layers: Sequence[NeuronLayer], index: int, neuron: int) -> list[Entry]:
    layer = layers[index]
    tooltip = [Entry(layer.names[neuron], _signed(layer.activity[neuron]))]
    if index:
        bias, *weights = layer.weights[neuron]
        tooltip.append(Entry("bias", _signed(bias)))
        connections = [
            (f"weight from {name}", each) for name, each in zip(layers[index - 1].names, weights, strict=True)
        ]
    else:
        ahead = [zip(each.names, each.weights[:, 1 + neuron], strict=True) for each in layers[1:2]]
        connections = [(f"weight to {name}", weight) for each in ahead for name, weight in each]
    connections.sort(key=lambda connection: -abs(connection[1]))
    return tooltip + [Entry(name, _signed(weight)) for name, weight in connections[:_MAX_WEIGHTS_IN_TOOLTIP]]


def _signed(value: float) -> str:
    return f"{value:+.2f}" if value else "0"
