"""The window's font, with its fallbacks for Chinese and Japanese, and how text is wrapped or cut short to fit."""

import math
import unicodedata
from functools import lru_cache
from pathlib import Path

import pygame

from ecosim.view.painting import theme

FONT_FILE = Path(pygame.__file__).with_name(pygame.font.get_default_font())

# The bundled font has no Chinese or Japanese. These fonts of Linux, Windows and macOS do, the fullest first.
_CJK_FONTS = "Noto Sans CJK SC,WenQuanYi Micro Hei,Microsoft YaHei,Yu Gothic,Arial Unicode MS,Hiragino Sans GB"

_MAX_CHARACTERS = 600
# SDL places letters on whole pixels, which spaces small type unevenly unless it is drawn large and shrunk.
_OVERSAMPLING = 3


def printable(text: str) -> str:
    """Return one line of limited length, without the control characters and surrogates that SDL refuses."""
    return "".join(character if character.isprintable() else " " for character in text[:_MAX_CHARACTERS])


def _font(text: str, size: int) -> pygame.Font:
    return _load_font(size, not text.isascii() and any(unicodedata.east_asian_width(each) in "WFH" for each in text))


@lru_cache(maxsize=32)
def _load_font(size: int, cjk: bool) -> pygame.Font:
    pygame.font.init()
    # By its path the bundled font keeps its size in pixels, which Font(None, size) would shrink.
    return pygame.Font((cjk and pygame.font.match_font(_CJK_FONTS)) or FONT_FILE, size * _OVERSAMPLING)


def _width(text: str, size: int) -> int:
    return math.ceil(_font(text, size).size(text)[0] / _OVERSAMPLING)


def _characters_that_fit(text: str, size: int, max_width: int) -> int:
    """Return how many characters fit in `max_width` pixels."""
    low, high = 0, len(text)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if _width(text[:middle], size) <= max_width else (low, middle - 1)
    return low


@lru_cache(maxsize=512)
def label(text: str, size: int, colour: int, max_width: int = 4096) -> pygame.Surface:
    """Render one line, cut short with an ellipsis if it is wider than `max_width` pixels."""
    text = printable(text)
    if _width(text, size) > max_width:
        spare = max_width - math.ceil(_font(text, size).size("…")[0] / _OVERSAMPLING)
        text = text[: _characters_that_fit(text, size, spare)].rstrip() + "…" if spare >= 0 else ""
    font = _font(text, size)
    width, height = _width(text, size), math.ceil(font.get_height() / _OVERSAMPLING)
    # SDL refuses text with no width, such as a lone combining accent.
    if not width:
        return pygame.Surface((0, height))
    large = font.render(text, True, theme.rgba(colour | theme.BLACK))
    return pygame.transform.smoothscale(large, (width, height))


@lru_cache(maxsize=256)
def paragraph(text: str, size: int, colour: int, max_width: int, max_lines: int) -> tuple[pygame.Surface, ...]:
    """Render text as up to `max_lines` lines, broken between words where possible."""
    text = printable(text).strip()
    lines: list[str] = []
    while len(lines) < max_lines - 1 and (fits := _characters_that_fit(text, size, max_width)) < len(text):
        cut = text.rfind(" ", 0, fits + 1) + 1 or fits
        lines.append(text[:cut].rstrip())
        text = text[cut:]
    return tuple(label(line, size, colour, max_width) for line in (*lines, text))


def blit_at(surface: pygame.Surface, picture: pygame.Surface, **anchor: tuple[float, float]) -> pygame.Rect:
    """Draw a label or an icon, placed by one of a Rect's named points as in `midleft=(x, y)`. Return its rectangle."""
    rect = picture.get_rect(**anchor)
    surface.blit(picture, rect)
    return rect
