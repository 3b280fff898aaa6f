"""The mouse in the arena: the wheel's zoom step, when a click becomes a drag, how near a click must be to select, a
brush's radius, and a tool's preview outline.

Mouse events become panning, zooming, clicks, the strokes of a tool, and choices on the legend of the ground.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pygame

from ecosim.protocols.controls import Point, Stroke, Tool
from ecosim.view.arena.camera import Camera
from ecosim.view.arena.ground_legend import Part
from ecosim.view.painting import theme

Pixel = tuple[int, int]

_ZOOM_PER_WHEEL_NOTCH = 1.25
_REACH = 12  # pixels at scale 1: how far from an entity a click still selects it, and a brush's radius
_DRAG_THRESHOLD = 5  # pixels at scale 1: a press that moves further is a drag, not a click
_MAX_BRUSH_STROKES = 64  # for one movement of the mouse
_BRUSHES = ("brush", "paint")


@dataclass
class _Press:
    """A press is a mouse button that is being held."""

    button: int
    area: int
    pixel: Pixel
    point: Point
    """Where the press began, or where a brush was last used."""
    tool: Tool | None
    moved: bool = False
    deferred: list[Stroke] = field(default_factory=list)


class Gestures:
    """This class handles the mouse. The left button uses `tool`, or with no tool it clicks or pans.

    The other buttons always pan, and the wheel zooms. `areas` are the rectangles that show the camera's view, one for
    each branch, and a tool works only in the first. `on_click` gets the area's index, the point, and the reach in world
    units. `on_release` is called after the last stroke of a gesture. While `defers_strokes` returns true, a brush acts
    only once it is released.
    """

    def __init__(
        self,
        camera: Camera,
        on_stroke: Callable[[Tool, Stroke], None],
        on_click: Callable[[int, Point, float], None] = lambda area, point, reach: None,
        on_release: Callable[[], None] = lambda: None,
    ) -> None:
        self._tool: Tool | None = None
        self.camera = camera
        self.defers_strokes: Callable[[], bool] = lambda: False
        self._on_stroke, self._on_click, self._on_release = on_stroke, on_click, on_release
        self._pointer = (-1, -1)
        self.place([], lambda length: round(length))

    @property
    def tool(self) -> Tool | None:
        return self._tool

    @tool.setter
    def tool(self, tool: Tool | None) -> None:
        self._tool, self.camera.legend.is_painting = tool, bool(tool and tool.gesture == "paint")
        if tool and tool.layer:
            self.camera.legend.show(tool.layer)

    def place(self, areas: Sequence[pygame.Rect], px: Callable[[float], int]) -> None:
        self._areas, self._px = areas, px
        self._press: _Press | None = None
        # The slider of the legend that is being dragged, and the area that it is in.
        self._slider: tuple[Part, int] | None = None

    def cancel(self) -> bool:
        """Cancel the gesture in progress. Return False if there is none."""
        press, self._press, self._slider = self._press, None, None
        if press and press.tool:
            self._on_release()
        return press is not None

    def handle(self, event: pygame.Event) -> None:
        self._pointer = (-1, -1) if event.type == pygame.WINDOWLEAVE else getattr(event, "pos", self._pointer)
        area = pygame.Rect(self._pointer, (1, 1)).collidelist(self._areas)
        if not self._use_legend(event, area):
            self._use_arena(event, area)
        self._point_at_tile(area)

    def _use_legend(self, event: pygame.Event, area: int) -> bool:
        """Return whether the event was one for the legend."""
        legend = self.camera.legend
        is_left_press = event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT
        if is_left_press and area >= 0 and self._is_over_legend(area):
            self.cancel()
            if (part := legend.part_at(self._pointer_in(area))) == "layer":
                legend.cycle()
            elif part:
                self._slider = part, area
        elif not self._slider:
            return False
        if event.type in (pygame.MOUSEBUTTONUP, pygame.WINDOWLEAVE):
            self._slider = None
        elif self._slider:
            legend.slide(self._slider[0], self._pointer_in(self._slider[1]))
        return True

    def _is_over_legend(self, area: int) -> bool:
        return self.camera.legend.covers(self._pointer_in(area))

    def _point_at_tile(self, area: int) -> None:
        x, y = self._world_point(area) if area >= 0 and not self._is_over_legend(area) else (-1, -1)
        width, height = self.camera.arena_size
        self.camera.legend.pointed = (int(x), int(y)) if 0 <= x < width and 0 <= y < height else None

    def _use_arena(self, event: pygame.Event, area: int) -> None:
        press = self._press
        match event.type:
            case pygame.MOUSEBUTTONDOWN if area >= 0 and event.button <= pygame.BUTTON_RIGHT:
                self.cancel()
                tool = self.tool if event.button == pygame.BUTTON_LEFT and area == 0 else None
                self._press = _Press(event.button, area, self._pointer, self._world_point(area), tool)
                if tool and tool.gesture in _BRUSHES:
                    self._use_brush(self._press, tool, self._press.point)
            case pygame.MOUSEMOTION if press:
                self._move(press)
            case pygame.MOUSEBUTTONUP if press and event.button == press.button:
                self._move(press)
                self._release(press)
            case pygame.MOUSEWHEEL if area >= 0:
                notches = min(max(getattr(event, "precise_y", event.y), -20), 20)
                self.camera.zoom_by(_ZOOM_PER_WHEEL_NOTCH**notches, self._pointer_in(area))

    @property
    def _reach(self) -> float:
        return self._px(_REACH) / self.camera.scale

    def _pointer_in(self, area: int) -> Pixel:
        return self._pointer[0] - self._areas[area].left, self._pointer[1] - self._areas[area].top

    def _world_point(self, area: int) -> Point:
        return self.camera.to_world(self._pointer_in(area))

    def _move(self, press: _Press) -> None:
        press.moved = press.moved or math.dist(press.pixel, self._pointer) > self._px(_DRAG_THRESHOLD)
        if press.tool and press.tool.gesture == "brush":
            point = self._world_point(0)
            stroke_count = min(int(math.dist(press.point, point) / self._reach), _MAX_BRUSH_STROKES)
            for x, y in np.linspace(press.point, point, stroke_count + 1)[1:].tolist():
                self._use_brush(press, press.tool, (x, y))
        elif press.tool and press.tool.gesture == "paint":
            if math.dist(press.point, self._world_point(0)) >= max(self.camera.legend.brush_radius / 2, self._reach):
                self._use_brush(press, press.tool, self._world_point(0))
        elif press.moved and (not press.tool or press.tool.gesture == "click"):
            self.camera.pan(self._pointer[0] - press.pixel[0], self._pointer[1] - press.pixel[1])
            press.pixel = self._pointer

    def _use_brush(self, press: _Press, tool: Tool, to: Point) -> None:
        legend, start, press.point = self.camera.legend, press.point, to
        is_paint = tool.gesture == "paint"
        stroke = Stroke(start, to, legend.brush_radius, legend.brush_value) if is_paint else Stroke(to, to, self._reach)
        if press.deferred or self.defers_strokes():
            press.deferred.append(stroke)
        else:
            self._on_stroke(tool, stroke)

    def _release(self, press: _Press) -> None:
        if not press.tool:
            if not press.moved and press.button == pygame.BUTTON_LEFT:
                self._on_click(press.area, press.point, self._reach)
        elif press.tool.gesture == "click":
            if not press.moved:
                self._on_stroke(press.tool, Stroke(press.point, press.point, self._reach))
        elif press.tool.gesture in _BRUSHES:
            if press.tool.gesture == "paint" and press.point != self._world_point(0):
                self._use_brush(press, press.tool, self._world_point(0))
            for stroke in press.deferred:
                self._on_stroke(press.tool, stroke)
        else:
            self._on_stroke(press.tool, Stroke(press.point, self._world_point(0), self._reach))
        self.cancel()

    def draw(self, surface: pygame.Surface) -> None:
        """Draw a preview of what the tool is about to do."""
        press, px, colour = self._press, self._px, theme.rgba(theme.ACCENT)
        if not self.tool or not self._areas:
            return
        area, end, width = self._areas[0], pygame.Vector2(self._pointer), px(2)
        surface.set_clip(area)

        def pixel_of(point: Point) -> pygame.Vector2:
            return pygame.Vector2(point) * self.camera.scale + self.camera.origin + area.topleft

        radius: float = px(_REACH if self.tool.gesture == "brush" else 5)
        if self.tool.gesture == "paint":
            radius = min(max(self.camera.legend.brush_radius * self.camera.scale, px(3)), 2 * area.width)
        for stroke in press.deferred if press else ():
            pygame.draw.aacircle(surface, colour, pixel_of(stroke.end), radius, 1)
        if press and press.tool and press.tool.gesture not in ("click", *_BRUSHES):
            start = pixel_of(press.point)
            if press.tool.gesture == "rect":
                box = pygame.Rect(start, end - start)
                box.normalize()
                pygame.draw.rect(surface, colour, box.clip(area.inflate(4 * width, 4 * width)), width)
            elif press.tool.gesture == "circle":
                pygame.draw.aacircle(surface, colour, start, min(start.distance_to(end), 2 * area.width), width)
            else:
                pygame.draw.line(surface, colour, start, end, px(3))
            if press.tool.gesture == "arrow" and start != end:
                barb = (start - end).normalize() * px(16)
                pygame.draw.polygon(surface, colour, [end, end + barb.rotate(25), end + barb.rotate(-25)])
        elif area.collidepoint(end) and not self._is_over_legend(0):
            pygame.draw.aacircle(surface, colour, end, radius, width)
        surface.set_clip(None)
