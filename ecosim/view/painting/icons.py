"""The shapes of the buttons' icons, the charts' markers and the logo, and smooth rounded rectangles.

The font has no symbols, and pygame's curves are jagged.
"""

from collections.abc import Callable
from functools import lru_cache

import pygame

from ecosim.view.painting import theme

Polygon = tuple[tuple[float, float], ...]

_OVERSAMPLING = 4


def _bar(left: float, top: float, right: float, bottom: float) -> Polygon:
    return (left, top), (right, top), (right, bottom), (left, bottom)


def _arrow(base: float, tip: float, half_height: float = 0.36) -> Polygon:
    return (base, 0.5 - half_height), (tip, 0.5), (base, 0.5 + half_height)


def _corner(x: float, y: float) -> Polygon:
    points = ((0.08, 0.08), (0.4, 0.08), (0.4, 0.2), (0.2, 0.2), (0.2, 0.4), (0.08, 0.4))
    return tuple((abs(x - u), abs(y - v)) for u, v in points)


_POLYGONS: dict[str, tuple[Polygon, ...]] = {
    "play": (_arrow(0.22, 0.92, 0.42),),
    "pause": (_bar(0.18, 0.12, 0.41, 0.88), _bar(0.59, 0.12, 0.82, 0.88)),
    "step": (_arrow(0.14, 0.68), _bar(0.7, 0.14, 0.86, 0.86)),
    "back": (_arrow(0.86, 0.32), _bar(0.14, 0.14, 0.3, 0.86)),
    "faster": (_arrow(0.04, 0.52), _arrow(0.52, 1.0)),
    "slower": (_arrow(0.96, 0.48), _arrow(0.48, 0.0)),
    "fit": (_corner(0, 0), _corner(0, 1), _corner(1, 0), _corner(1, 1)),
    "leave": (((0.62, 0.08), (0.76, 0.22), (0.48, 0.5), (0.76, 0.78), (0.62, 0.92), (0.2, 0.5)),),
    "side": (_bar(0, 0.1, 1, 0.2), _bar(0, 0.8, 1, 0.9), _bar(0, 0.1, 0.1, 0.9), _bar(0.6, 0.1, 1, 0.9)),
    "fork": (
        _bar(0, 0.66, 1, 0.84),
        ((0.16, 0.7), (0.54, 0.16), (1, 0.16), (1, 0.34), (0.64, 0.34), (0.36, 0.74)),
    ),
    "save": (_bar(0.4, 0.02, 0.6, 0.4), ((0.18, 0.36), (0.82, 0.36), (0.5, 0.72)), _bar(0.06, 0.82, 0.94, 0.98)),
    "undo": (
        ((0.0, 0.32), (0.4, 0.02), (0.4, 0.62)),
        (
            (0.4, 0.24),
            (0.8, 0.24),
            (0.96, 0.42),
            (0.96, 0.74),
            (0.8, 0.92),
            (0.25, 0.92),
            (0.25, 0.76),
            (0.72, 0.76),
            (0.8, 0.67),
            (0.8, 0.49),
            (0.72, 0.4),
            (0.4, 0.4),
        ),
    ),
    "diamond": (((0.5, 0.0), (1.0, 0.5), (0.5, 1.0), (0.0, 0.5)),),
    "square": (_bar(0.1, 0.1, 0.9, 0.9),),
    "down": (((0.0, 0.1), (1.0, 0.1), (0.5, 0.95)),),
    "cross": (_bar(0.0, 0.36, 1.0, 0.64), _bar(0.36, 0.0, 0.64, 1.0)),
    "hourglass": (((0.05, 0.05), (0.95, 0.05), (0.05, 0.95), (0.95, 0.95)),),
    "obstacle": (_bar(0.0, 0.3, 1.0, 0.7),),
}


def _antialiased(size: tuple[int, int], colour: int, draw: Callable[[pygame.Surface], object]) -> pygame.Surface:
    """Draw at a larger size and shrink the result, which smooths its edges."""
    large = pygame.Surface((size[0] * _OVERSAMPLING, size[1] * _OVERSAMPLING), pygame.SRCALPHA)
    # Clear pixels have the shape's own colour, or shrinking would darken its edge.
    large.fill(theme.rgba(theme.faded(colour, 0)))
    draw(large)
    return pygame.transform.smoothscale(large, size)


@lru_cache(maxsize=128)
def icon(name: str, size: int, colour: int) -> pygame.Surface:
    """Return the icon of a button's symbol or of a Look's shape. "ring" gives a ring, and an unknown name a disc."""

    def draw(surface: pygame.Surface) -> None:
        if name not in _POLYGONS:
            pygame.draw.ellipse(surface, theme.rgba(colour), surface.get_rect(), surface.width // 6 * (name == "ring"))
        for polygon in _POLYGONS.get(name, ()):
            points = [(x * (surface.width - 1), y * (surface.height - 1)) for x, y in polygon]
            pygame.draw.polygon(surface, theme.rgba(colour), points)

    return _antialiased((size, size), colour, draw)


@lru_cache(maxsize=4)
def logo(size: int) -> pygame.Surface:
    """Return ecosim's logo: three organisms, in colours from the gradient."""

    def draw(surface: pygame.Surface) -> None:
        side = surface.width
        for x, y, radius, shade in ((0.32, 0.66, 0.3, 20), (0.66, 0.26, 0.22, 110), (0.83, 0.72, 0.15, 210)):
            colour = theme.rgba(int(theme.GRADIENT[shade]))
            pygame.draw.circle(surface, colour, (x * side, y * side), radius * side)

    return _antialiased((size, size), theme.PANEL, draw)


def fill_rounded(surface: pygame.Surface, rect: pygame.Rect, colour: int, radius: int) -> None:
    """Fill a rectangle with rounded corners. The colour may be translucent."""
    surface.blit(_rounded_rect(rect.size, colour, min(radius, rect.width // 2, rect.height // 2)), rect)


@lru_cache(maxsize=64)
def _rounded_rect(size: tuple[int, int], colour: int, radius: int) -> pygame.Surface:
    picture = pygame.Surface(size, pygame.SRCALPHA)
    picture.fill(theme.rgba(colour))
    disc = icon("circle", 2 * radius, colour)
    for right in (0, 1):
        for bottom in (0, 1):
            corner = pygame.Rect(right * (size[0] - radius), bottom * (size[1] - radius), radius, radius)
            picture.fill(0, corner)
            picture.blit(disc, corner, (right * radius, bottom * radius, radius, radius))
    return picture
