"""Where the neurons of a network's diagram stand, and how its links curve around them.

A point is a complex number, x + iy, in pixels at scale 1 from the top of the column of inputs.
"""

import numpy as np

from ecosim.compiler.kernel import Array
from ecosim.protocols.scene import NetworkDiagram

PITCH = 20
"""The least distance between two neurons."""

_ROOM_FOR_NAMES = 1.75  # in rows, for each neuron of a short column
_SHORT_COLUMN = 8
_CLEARANCE = 11
_PIECES = 16


def place_neurons(network: NetworkDiagram, width: float) -> tuple[Array, float]:
    """Return each neuron's place, and the diagram's height in rows. The outputs stand `width` right of the inputs.

    A hidden neuron stands to the right of those that it hears in the same tick, as far as there is room.
    """
    hidden = np.arange(network.inputs, len(network.names) - network.outputs)
    depths = np.zeros(len(network.names), int)
    for neuron in hidden:
        depths[neuron] = 1 + depths[network.sources[network.targets == neuron]].max(initial=0)
    columns, room = depths[hidden] - 1, max(int(width // PITCH) - 1, 1)
    if columns.max(initial=0) >= room:
        columns[np.argsort(columns, kind="stable")] = np.arange(len(hidden)) * room // len(hidden)
    sizes = np.bincount(columns)
    tallest = int(sizes.max(initial=0))
    rows = max(network.inputs, network.outputs, tallest, _ROOM_FOR_NAMES * min(len(hidden), _SHORT_COLUMN))

    def column(count: int, across: float, down: float = 0.5) -> Array:
        spare = PITCH * rows / max(count, 1) - PITCH
        return across * width + 1j * (np.arange(count) * (PITCH + spare) + PITCH / 2 + spare * down)

    places = np.concatenate([column(network.inputs, 0), np.zeros(len(hidden)), column(network.outputs, 1)])
    for index, size in enumerate(sizes):
        # Each column is a little lower than the last, so that a chain of neurons does not hide its own links.
        share = (index + 1) / (len(sizes) + 1)
        places[hidden[columns == index]] = column(size, share, share)
    return places, rows


def link_curves(places: Array, sources: Array, targets: Array, is_dashed: Array) -> Array:
    """Return the starts and the ends of the straight pieces of each link, with NaN for a piece that is left out.

    A link that runs to the right is straight, unless it must bend to miss a neuron. Any other is an arc with an
    arrowhead, and a link from a neuron to itself is a loop.
    """
    start, end = places[sources], places[targets]
    length = abs(end - start)
    along = (end - start) / np.maximum(length, 1)
    is_forward, is_loop = along.real > 0, sources == targets
    arc = np.minimum(8 + length / 6, 30) * np.where(along.real == 0, np.sign(along.imag) * (1 + is_dashed / 3), 1)
    bend = 1j * along * np.where(is_forward, _swerve(places, start, along, length), arc)
    first = np.where(is_loop, start + 30 - 22j, start + (end - start) / 3 + bend)
    second = np.where(is_loop, start + 30 + 22j, end - (end - start) / 3 + bend)
    t = np.linspace(0, 1, _PIECES + 1)
    bezier = np.array([(1 - t) ** 3, 3 * (1 - t) ** 2 * t, 3 * (1 - t) * t**2, t**3])
    points = np.einsum("cl,cp->lp", [start, first, second, end], bezier)
    is_gap = is_dashed[:, None] & (np.arange(_PIECES) % np.where(length < 60, 4, 2)[:, None] == 1) & ~is_loop[:, None]
    tip, back = points[:, _PIECES // 2 + 1], points[:, _PIECES // 2] - points[:, _PIECES // 2 + 1]
    back *= np.where(is_forward | is_loop, np.nan, 5 / np.maximum(abs(back), 1e-9))
    starts = np.column_stack([np.where(is_gap, np.nan, points[:, :-1]), tip, tip])
    return np.array([starts, np.column_stack([points[:, 1:], tip + back * (1 + 0.6j), tip + back * (1 - 0.6j)])])


def _swerve(places: Array, start: Array, along: Array, length: Array) -> Array:
    """How far each straight link should bend sideways, to miss the neuron that is most in its way."""
    if not len(start):
        return np.zeros(0)
    seen = (places - start[:, None]) * along.conj()[:, None]
    is_between = (seen.real > PITCH) & (seen.real < length[:, None] - PITCH) & (places.real > start.real[:, None])
    is_between &= places.real < (start + along * length).real[:, None] - 1
    aside = np.where(is_between, seen.imag, np.inf)
    nearest = aside[np.arange(len(start)), abs(aside).argmin(axis=1)]
    return np.asarray(np.where(nearest < 0, 1.5, -1.5) * np.maximum(_CLEARANCE - abs(nearest), 0))
