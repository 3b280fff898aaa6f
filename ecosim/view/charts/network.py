"""Draws the inspector's diagram of a neural network: its colours, how many links show, and its tool tip."""

import numpy as np
import pygame

from ecosim.compiler.kernel import Array
from ecosim.protocols.scene import NetworkDiagram
from ecosim.view.charts.network_layout import PITCH, link_curves, place_neurons
from ecosim.view.charts.surface import ChartSurface, Entry
from ecosim.view.painting import raster, theme

POSITIVE, NEGATIVE = theme.category_colour(1), theme.category_colour(0)
_MAX_LINKS_DRAWN = 160
_MAX_WEIGHTS_IN_TOOLTIP = 10
# With more hidden neurons than these, first the numbers and then the hidden neurons' names give up their room.
_MAX_HIDDEN_WITH_NUMBERS, _MAX_HIDDEN_WITH_NAMES = 8, 40
_KEY = (
    Entry("positive", "", POSITIVE, "circle"),
    Entry("negative", "", NEGATIVE, "ring"),
    Entry("thick: large weight"),
    Entry("bright: strong signal"),
)


class NetworkChart:
    """This chart shows one network, `width` pixels wide. It needs `height` pixels."""

    def __init__(self, figure: ChartSurface, network: NetworkDiagram, width: int) -> None:
        self.figure, self.network, px = figure, network, figure.px
        self._first_output = len(network.names) - network.outputs
        self._hidden = self._first_output - network.inputs
        self._number_width = px(38) * (self._hidden <= _MAX_HIDDEN_WITH_NUMBERS)
        self._left, self._right = (
            self._number_width
            + px(16)
            + min(max((figure.text_width(name, 12) for name in names), default=0), round(width * max_share))
            for names, max_share in (
                (network.names[: network.inputs], 0.38),
                (network.names[self._first_output :], 0.16),
            )
        )
        self._scale = px(100) / 100
        self._places, rows = place_neurons(network, (width - self._left - self._right) / self._scale)
        self._is_delayed = network.sources >= network.targets
        self._key = [*_KEY, *[Entry("from the tick before", shape="dashes")] * bool(self._is_delayed.any())]
        if (count := len(network.weights)) > _MAX_LINKS_DRAWN:
            self._key.append(Entry(f"the largest {_MAX_LINKS_DRAWN} of {count:,} links"))
        self._key_top = px(PITCH * rows + 6)
        self.height = self._key_top + px(15) * (2 + (count > _MAX_LINKS_DRAWN))

    def draw(self, bounds: pygame.Rect) -> None:
        figure = self.figure
        figure.key(bounds.move_to(top=bounds.top + self._key_top, height=self.height - self._key_top), self._key)
        corner = complex(bounds.left + self._left, bounds.top)
        places = corner + self._places * self._scale
        under_pointer = np.flatnonzero(abs(places - complex(*figure.pointer)) <= figure.px(10))
        hovered = int(under_pointer[0]) if len(under_pointer) and figure.is_hovered(bounds) else None
        self._draw_links(corner, hovered)
        self._draw_neurons(places)
        self._write_names(bounds, places)
        if hovered is not None:
            figure.set_tooltip(_tooltip(self.network, hovered))

    def _draw_links(self, corner: complex, hovered: int | None) -> None:
        network, weights = self.network, np.nan_to_num(self.network.weights)
        signals = abs(weights * np.nan_to_num(network.activity)[network.sources])
        brightness = 0.16 + 0.84 * np.clip(signals / max(signals.max(initial=0), 0.5), 0, 1)
        is_hovered = (network.sources == hovered) | (network.targets == hovered)
        if hovered is not None:
            brightness = np.where(is_hovered, 1.0, 0.06)
        drawn = np.lexsort((abs(weights), is_hovered))[-_MAX_LINKS_DRAWN:]
        drawn = drawn[np.argsort(brightness[drawn], kind="stable")]
        sources, targets = network.sources[drawn], network.targets[drawn]
        starts, ends = corner + self._scale * link_curves(self._places, sources, targets, self._is_delayed[drawn])
        colours = _on_card(np.where(weights[drawn] > 0, POSITIVE, NEGATIVE), brightness[drawn])
        widths = self._scale * (0.25 + 1.25 * abs(weights[drawn]) / max(abs(weights).max(initial=0), 1))
        colours, widths, starts, ends = (
            each.ravel() for each in np.broadcast_arrays(colours[:, None], widths[:, None], starts, ends)
        )
        self.figure.canvas.lines(colours, starts.real, starts.imag, ends.real, ends.imag, widths)

    def _draw_neurons(self, places: Array) -> None:
        px, canvas, x, y = self.figure.px, self.figure.canvas, places.real, places.imag
        activity = np.nan_to_num(self.network.activity)
        size = px(7) * np.sqrt(np.clip(abs(activity), 0, 1))
        canvas.spots(raster.DISC, theme.BUTTON_HOVER, x, y, px(8))
        canvas.spots(raster.DISC, theme.BACKGROUND, x, y, px(7))
        canvas.spots(raster.DISC, np.where(activity > 0, POSITIVE, NEGATIVE), x, y, np.where(size, size, np.nan))
        canvas.spots(raster.DISC, theme.BACKGROUND, x, y, np.where(activity < 0, size / 2, np.nan))

    def _write_names(self, bounds: pygame.Rect, places: Array) -> None:
        """A hidden neuron's name is written only if no other neuron is in its way."""
        figure, px, network = self.figure, self.figure.px, self.network
        margin = self._number_width + px(10)
        for neuron in np.flatnonzero((-px(10) < places.imag) & (places.imag < figure.surface.height + px(10))):
            name, value = network.names[neuron], _signed(network.activity[neuron]) * bool(self._number_width)
            x, middle = places[neuron].real, places[neuron].imag
            if neuron < network.inputs:
                figure.write(name, 12, theme.TEXT_MUTED, self._left - margin, midleft=(bounds.left, middle))
                figure.write(value, 12, theme.TEXT, px(38), midright=(x - px(11), middle))
            elif neuron >= self._first_output:
                figure.write(value, 12, theme.TEXT, px(38), midleft=(x + px(11), middle))
                figure.write(name, 12, theme.TEXT_MUTED, self._right - margin, midright=(bounds.right, middle))
            elif (
                self._hidden <= _MAX_HIDDEN_WITH_NAMES
                and (abs(places - complex(x, middle - px(15))) < px(17)).sum() == 1
            ):
                figure.write(name, 11, theme.TEXT, px(60), midbottom=(x, middle - px(9)))


def _on_card(colours: Array, shares: Array) -> Array:
    """Mix colours with the card's. Translucent ones would show a bead wherever two pieces of a curve overlap."""
    shifts = np.array([0, 8, 16])
    own, card = colours[:, None] >> shifts & 255, theme.CARD >> shifts & 255
    return np.asarray(((card + (own - card) * shares[:, None]).astype(int) << shifts).sum(axis=1) | theme.BLACK)


def _tooltip(network: NetworkDiagram, neuron: int) -> list[Entry]:
    """A neuron's value and bias, and its largest weights: those that it hears, or an input's to those that hear it."""
    tooltip = [Entry(network.names[neuron], _signed(network.activity[neuron]))]
    word, own_ends, other_ends = "to", network.sources, network.targets
    if neuron >= network.inputs:
        tooltip.append(Entry("bias", _signed(network.biases[neuron])))
        word, own_ends, other_ends = "from", network.targets, network.sources
    links = sorted(np.flatnonzero(own_ends == neuron), key=lambda link: -abs(network.weights[link]))
    return tooltip + [
        Entry(f"weight {word} {network.names[other_ends[link]]}", _signed(network.weights[link]))
        for link in links[:_MAX_WEIGHTS_IN_TOOLTIP]
    ]


def _signed(value: float) -> str:
    return f"{value:+.2f}" if value else "0"
