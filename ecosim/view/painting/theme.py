"""The window's colours: background, ground, text, accent, warning, and the gradient that colours entities by a gene.

Colours are 0xAARRGGBB, and the functions here derive others from them.
"""

import itertools
import re
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import pygame

from ecosim.common.colours import PALETTE, packed_colour
from ecosim.compiler.kernel import Array

ColourOrArray = TypeVar("ColourOrArray", int, Array)

BACKGROUND = 0xFF0A0E14
PANEL = 0xFF111823
CARD = 0xFF151E2B
BORDER = 0xFF243143
BUTTON = 0xFF222E40
BUTTON_HOVER = 0xFF33455F
GROUND = 0xFF101F26
ARENA_BORDER = 0xFF2F5560
TEXT = 0xFFE8EEF6
TEXT_MUTED = 0xFFAAB8CA
TEXT_FAINT = 0xFF8190A6
DISABLED = 0xFF4C5A70
ACCENT = 0xFF4FD6BE
WARNING = 0xFFFFC861
EVENT = 0xFFC9A8FF
WHITE = 0xFFFFFFFF
BLACK = 0xFF000000
UNKNOWN = 0xFF8A8F98  # for a missing or unusable value
OTHERS = 0xFF4A525E  # for all the groups that are too small for a colour of their own

# The gradient colours entities by a number. Its lightness rises all the way,
# so the order survives any colour blindness, and a projector.
_GRADIENT_STOPS = ("#3d6bff", "#a868ff", "#f76fc0", "#ff9a76", "#ffcb52", "#fbfb9a")


def category_colour(index: int) -> int:
    return parse(PALETTE[index % len(PALETTE)])


def parse(colour: str) -> int:
    """Read "#rrggbb" or "#rrggbbaa". Anything else is grey."""
    if not re.fullmatch(r"#[0-9a-fA-F]{6}([0-9a-fA-F]{2})?", colour):
        return UNKNOWN
    return packed_colour(colour)


def distinct_colours(wanted: Sequence[str | None]) -> list[int]:
    """Return opaque colours for the lines of one chart. A missing or repeated colour is replaced by an unused one."""
    own = [None if colour is None else parse(colour) | BLACK for colour in wanted]
    unused = itertools.cycle([parse(each) for each in PALETTE if parse(each) not in own] or [TEXT])
    return [each if each is not None and own.index(each) == index else next(unused) for index, each in enumerate(own)]


def lightened(colour: int) -> int:
    """Return the colour half way to white."""
    return BLACK | (colour & 0xFEFEFE) // 2 + 0x7F7F7F


def faded(colours: ColourOrArray, opacity: float) -> ColourOrArray:
    """Multiply the alpha of a colour, or of an array of them, by `opacity` (0 to 1)."""
    return colours & 0xFFFFFF | ((colours >> 24) * round(opacity * 256) >> 8) << 24


def rgba(colour: int) -> pygame.Color:
    return pygame.Color(colour >> 16 & 255, colour >> 8 & 255, colour & 255, colour >> 24)


def gradient(colours: Sequence[str], steps: int = 256) -> Array:
    """Return so many opaque colours, which run evenly through the given ones."""
    stops = np.array([parse(stop) for stop in colours])
    along = np.linspace(0, len(stops) - 1, steps)
    mixed = np.full(steps, BLACK)
    for shift in (0, 8, 16):
        mixed |= np.interp(along, np.arange(len(stops)), stops >> shift & 255).round().astype(np.int64) << shift
    return mixed


GRADIENT = gradient(_GRADIENT_STOPS)
