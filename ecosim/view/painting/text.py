"""Labels that fit their room, whatever they say."""

import math
import unicodedata
from functools import lru_cache
from pathlib import Path

import pygame

from ecosim.view.painting import theme

FONT_FILE = Path(pygame.__file__).with_name(pygame.font.get_default_font())

# The bundled font has no Chinese or Japanese. Those of Linux, Windows and macOS that do, the fullest first.
_WIDE_FONTS = "Noto Sans CJK SC,WenQuanYi Micro Hei,Microsoft YaHei,Yu Gothic,Arial Unicode MS,Hiragino Sans GB"

_LONGEST = 600
# SDL places letters on whole pixels, which spaces small type unevenly unless it is drawn large and shrunk.
_OVERSAMPLING = 3


def printable(text: str) -> str:
    """One line of bounded length, without the control characters and surrogates that SDL refuses."""
    return "".join(character if character.isprintable() else " " for character in text[:_LONGEST])


def _font(text: str, size: int) -> pygame.Font:
    return _opened(size, not text.isascii() and any(unicodedata.east_asian_width(each) in "WFH" for each in text))


@lru_cache(maxsize=32)
def _opened(size: int, wide: bool) -> pygame.Font:
    pygame.font.init()
    # By its path the bundled font keeps its size in pixels, which Font(None, size) would shrink.
    return pygame.Font((wide and pygame.font.match_font(_WIDE_FONTS)) or FONT_FILE, size * _OVERSAMPLING)


def _width(text: str, size: int) -> int:
    return math.ceil(_font(text, size).size(text)[0] / _OVERSAMPLING)


def _fitting(text: str, size: int, room: int) -> int:
    """How many characters fit."""
    low, high = 0, len(text)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if _width(text[:middle], size) <= room else (low, middle - 1)
    return low


@lru_cache(maxsize=512)
def label(text: str, size: int, colour: int, room: int = 4096) -> pygame.Surface:
    """One line, cut short with an ellipsis if it is wider than `room`."""
    text = printable(text)
    if _width(text, size) > room:
        spare = room - math.ceil(_font(text, size).size("…")[0] / _OVERSAMPLING)
        text = text[: _fitting(text, size, spare)].rstrip() + "…" if spare >= 0 else ""
    font = _font(text, size)
    width, height = _width(text, size), math.ceil(font.get_height() / _OVERSAMPLING)
    # SDL refuses text with no width, such as a lone combining accent.
    if not width:
        return pygame.Surface((0, height))
    large = font.render(text, True, theme.rgba(colour | theme.BLACK))
    return pygame.transform.smoothscale(large, (width, height))


@lru_cache(maxsize=256)
def paragraph(text: str, size: int, colour: int, room: int, most_lines: int) -> tuple[pygame.Surface, ...]:
    """Lines broken between words where possible."""
    text = printable(text).strip()
    lines: list[str] = []
    while len(lines) < most_lines - 1 and (fits := _fitting(text, size, room)) < len(text):
        cut = text.rfind(" ", 0, fits + 1) + 1 or fits
        lines.append(text[:cut].rstrip())
        text = text[cut:]
    return tuple(label(line, size, colour, room) for line in (*lines, text))


def put(surface: pygame.Surface, picture: pygame.Surface, **anchor: tuple[float, float]) -> pygame.Rect:
    """Place a label or icon by one of a Rect's named points, as in `midleft=(x, y)`."""
    place = picture.get_rect(**anchor)
    surface.blit(picture, place)
    return place
