"""The strip under the arena that explains its ground: which layer is shown, its colours, and the value under the
pointer. While the user paints, it is also where the brush's value and radius are picked.
"""

import math
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
import pygame

from ecosim.common.rounding import round_up
from ecosim.compiler.kernel import Array
from ecosim.protocols.scene import Ground
from ecosim.view.painting import theme
from ecosim.view.painting.formatting import format_number
from ecosim.view.painting.icons import fill_rounded, icon
from ecosim.view.painting.text import blit_at, label

Part = Literal["layer", "value", "radius"]

HEIGHT = 50  # pixels at scale 1
_MAX_WIDTH, _MIN_WIDTH_FOR_ALL = 720, 380
_RADII = (0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 100, 150, 250)  # tiles
_VALUE_STEPS = 100


class GroundLegend:
    """A ground legend holds the user's choices, which all branches share, and draws the strip.

    `pointed` is the tile under the pointer, if any. `is_painting` adds the brush's two sliders.
    """

    def __init__(self) -> None:
        self.pointed: tuple[int, int] | None = None
        self.is_painting = False
        self._grounds: Sequence[Ground] = ()
        # The name of the layer that the user has chosen, or "" for the plain ground.
        self._chosen: str | None = None
        # How far along its slider the brush's value is, from 0 to 1, and the same for its radius.
        self._shares: dict[Part, float] = {"value": 1.0, "radius": 0.5}
        self._radii: Sequence[float] = _RADII
        self._area = pygame.Rect()
        self._parts: dict[Part, pygame.Rect] = {}

    @property
    def state(self) -> tuple[object, ...]:
        """A value that changes whenever the strip or the ground must be drawn again."""
        return self._chosen, self.ground and self.pointed, self.is_painting, *self._shares.values()

    @property
    def ground(self) -> Ground | None:
        """The ground that is shown."""
        named = (each for each in self._grounds if each.layer == self._chosen)
        return next(named, self._grounds[0] if self._grounds and self._chosen != "" else None)

    def offer(self, grounds: Sequence[Ground], arena_size: tuple[float, float]) -> None:
        self._grounds = grounds
        self._radii = [radius for radius in _RADII if radius <= max(*arena_size, 8) / 4]

    def show(self, layer: str) -> None:
        self._chosen = layer

    def cycle(self) -> None:
        """Show the next layer, or after the last one the plain ground. A brush keeps its own layer in view."""
        order = [*(each.layer for each in self._grounds), ""]
        if not self.is_painting:
            self._chosen = order[(order.index(self.ground.layer if self.ground else "") + 1) % len(order)]

    @property
    def brush_value(self) -> float:
        """It is a round number, except at the ends of the scale."""
        if (ground := self.ground) is None:
            return 0.0
        span = ground.high - ground.low
        step = round_up(span / _VALUE_STEPS)
        value = float(f"{round((ground.low + self._shares['value'] * span) / step) * step:.12g}")
        return {0.0: ground.low, 1.0: ground.high}.get(self._shares["value"], min(max(value, ground.low), ground.high))

    @property
    def brush_radius(self) -> float:
        return self._radii[round(self._shares["radius"] * (len(self._radii) - 1))]

    def covers(self, pixel: tuple[int, int]) -> bool:
        """Whether the strip is at this pixel of the arena's picture."""
        return bool(self._grounds) and self._area.collidepoint(pixel)

    def part_at(self, pixel: tuple[int, int]) -> Part | None:
        reaches = {part: rect.inflate(rect.height / 2, 0) for part, rect in self._parts.items()}
        return next((part for part, rect in reaches.items() if rect.collidepoint(pixel)), None)

    def rect_of(self, part: Part) -> pygame.Rect:
        return self._parts[part]

    def slide(self, part: Part, pixel: tuple[int, int]) -> None:
        if rect := self._parts.get(part):
            self._shares[part] = min(max((pixel[0] - rect.left) / max(rect.width, 1), 0.0), 1.0)

    def draw(
        self, surface: pygame.Surface, area: pygame.Rect, px: Callable[[float], int], values: Array | None
    ) -> None:
        """Draw the strip within `area`. `values` are those of the layer that is shown."""
        self._area = area
        surface.fill(theme.rgba(theme.BACKGROUND), area)
        card = area.inflate(min(px(_MAX_WIDTH) - area.width, -px(24)), -px(8)).move(0, -px(2))
        fill_rounded(surface, card, theme.CARD, px(8))
        inside, ground = card.inflate(-px(12), -px(10)), self.ground
        # The tool's own button names the layer too, so a narrow strip can do without.
        has_name = not (self.is_painting and ground) or inside.width >= px(_MIN_WIDTH_FOR_ALL)
        button = inside.move_to(width=min(px(130), inside.width // 3) * has_name)
        self._parts = {"layer": button} if has_name else {}
        if has_name:
            self._draw_button(surface, button, px)
        if ground is None:
            return
        last = inside.move_to(width=min(px(110), inside.width // 4), right=inside.right - px(8))
        scale = inside.move_to(left=button.right + px(10), width=max(last.left - button.right - px(24), 1))
        _draw_scale(surface, scale, px, ground)
        if self.is_painting:
            self._parts |= {"value": scale, "radius": last}
            fill_rounded(surface, _bar_of(last, px).inflate(0, -px(6)), theme.BUTTON_HOVER, px(2))
            _draw_marker(surface, scale, px, self._shares["value"], f"paint {format_number(self.brush_value, 5)}")
            _draw_marker(surface, last, px, self._shares["radius"], f"radius {self.brush_radius:g}")
        elif self.pointed and values is not None:
            value = float(values[tuple(min(at, side - 1) for at, side in zip(self.pointed, values.shape, strict=True))])
            if math.isfinite(value):
                _draw_marker(surface, scale, px, (value - ground.low) / (ground.high - ground.low), "")
            text = format_number(value) + " here" * (inside.width >= px(_MIN_WIDTH_FOR_ALL))
            blit_at(surface, label(text, px(13), theme.TEXT, last.width), midright=last.midright)

    def _draw_button(self, surface: pygame.Surface, rect: pygame.Rect, px: Callable[[float], int]) -> None:
        has_arrow = not self.is_painting and rect.width >= px(100)
        if not self.is_painting:
            fill_rounded(surface, rect, theme.BUTTON, px(6))
        if has_arrow:
            blit_at(surface, icon("play", px(10), theme.TEXT_MUTED), midright=(rect.right - px(8), rect.centery))
        text = self.ground.layer if self.ground else "no layer"
        name = label(text, px(13), theme.TEXT, rect.width - px(32 if has_arrow else 14))
        blit_at(surface, name, midleft=(rect.left + px(10), rect.centery))


def _bar_of(rect: pygame.Rect, px: Callable[[float], int]) -> pygame.Rect:
    return rect.move_to(top=rect.top + px(4), height=px(10))


def _draw_scale(surface: pygame.Surface, rect: pygame.Rect, px: Callable[[float], int], ground: Ground) -> None:
    bar = _bar_of(rect, px)
    pygame.draw.rect(surface, theme.rgba(theme.DISABLED), bar.inflate(2, 2), 1)
    colours = theme.gradient(ground.colours, bar.width).astype(np.uint32)
    surface.blit(
        pygame.transform.scale(pygame.image.frombuffer(colours.tobytes(), (bar.width, 1), "BGRA"), bar.size), bar
    )
    for anchor, value in (("bottomleft", ground.low), ("bottomright", ground.high)):
        blit_at(surface, label(format_number(value), px(11), theme.TEXT_MUTED), **{anchor: getattr(rect, anchor)})


def _draw_marker(
    surface: pygame.Surface, rect: pygame.Rect, px: Callable[[float], int], share: float, text: str
) -> None:
    bar = _bar_of(rect, px)
    x = bar.left + round(min(max(share, 0), 1) * bar.width)
    marker = pygame.Rect(0, 0, px(4), bar.height + px(6)).move_to(center=(x, bar.centery))
    surface.fill(theme.rgba(theme.BLACK), marker.inflate(2, 2))
    surface.fill(theme.rgba(theme.ACCENT), marker)
    blit_at(surface, label(text, px(11), theme.TEXT), midbottom=rect.midbottom)
