"""The window's colours, as 0xAARRGGBB."""

import itertools
import re
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import pygame

from ecosim.common.colours import PALETTE, packed_colour
from ecosim.compiler.kernel import Array

Colours = TypeVar("Colours", int, Array)

BACKDROP = 0xFF0A0E14
PANEL = 0xFF111823
CARD = 0xFF151E2B
EDGE = 0xFF243143
BUTTON = 0xFF222E40
BUTTON_LIT = 0xFF33455F
GROUND = 0xFF101F26
FENCE = 0xFF2F5560
INK = 0xFFE8EEF6
MUTED = 0xFFAAB8CA
FAINT = 0xFF8190A6
DISABLED = 0xFF4C5A70
ACCENT = 0xFF4FD6BE
NOTICE = 0xFFFFC861
WHITE = 0xFFFFFFFF
BLACK = 0xFF000000
UNKNOWN = 0xFF8A8F98
OTHERS = 0xFF4A525E

# Lightness rises all the way, so the order survives any colour blindness, and a projector.
_SCALE_STOPS = ("#3d6bff", "#a868ff", "#f76fc0", "#ff9a76", "#ffcb52", "#fbfb9a")


def category(index: int) -> int:
    return parse(PALETTE[index % len(PALETTE)])


def parse(colour: str) -> int:
    """Read "#rrggbb" or "#rrggbbaa". Anything else is grey."""
    if not re.fullmatch(r"#[0-9a-fA-F]{6}([0-9a-fA-F]{2})?", colour):
        return UNKNOWN
    return packed_colour(colour)


def told_apart(wanted: Sequence[str | None]) -> list[int]:
    """Opaque colours for the lines of one chart. One that has none, or the same as an earlier one, gets a spare one."""
    own = [None if colour is None else parse(colour) | BLACK for colour in wanted]
    spare = itertools.cycle([parse(each) for each in PALETTE if parse(each) not in own] or [INK])
    return [each if each is not None and own.index(each) == index else next(spare) for index, each in enumerate(own)]


def paler(colour: int) -> int:
    """Half way to white."""
    return BLACK | (colour & 0xFEFEFE) // 2 + 0x7F7F7F


def faded(colours: Colours, opacity: float) -> Colours:
    return colours & 0xFFFFFF | ((colours >> 24) * round(opacity * 256) >> 8) << 24


def rgba(colour: int) -> pygame.Color:
    return pygame.Color(colour >> 16 & 255, colour >> 8 & 255, colour & 255, colour >> 24)


def _blend_stops(steps: int) -> Array:
    stops = np.array([parse(stop) for stop in _SCALE_STOPS])
    along = np.linspace(0, len(stops) - 1, steps)
    colours = np.full(steps, BLACK)
    for shift in (0, 8, 16):
        colours |= np.interp(along, np.arange(len(stops)), stops >> shift & 255).astype(np.int64) << shift
    return colours


SCALE = _blend_stops(256)
