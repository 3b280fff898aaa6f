"""The window's default and minimum size, the scale of its text, and the size and place of its bars,
arena and side bar.
"""

from dataclasses import dataclass
from typing import Literal

from pygame import Rect

MIN_WINDOW_SIZE = (1024, 640)
DEFAULT_WINDOW_SIZE = (1280, 800)
PALETTE_WIDTH = 164

# How much of the window the arena gets.
ArenaSpace = Literal["none", "small", "full"]


def clamp_to_min_size(size: tuple[int, int]) -> tuple[int, int]:
    """Enlarge a size to the minimum, since not every desktop enforces a window's minimum size."""
    return max(size[0], MIN_WINDOW_SIZE[0]), max(size[1], MIN_WINDOW_SIZE[1])


def ui_scale(size: tuple[int, int], density: float) -> float:
    """Return the factor by which text and spacing grow in a window of `size` pixels, with `density` pixels to a point.

    They grow with a window that is larger than the default, and with the density as far as the smallest layout still
    fits.
    """
    over_default, over_minimum = (
        min(size[0] / other[0], size[1] / other[1]) for other in (DEFAULT_WINDOW_SIZE, MIN_WINDOW_SIZE)
    )
    return max(over_default, min(density, over_minimum), 1)


@dataclass(frozen=True)
class LayoutParts:
    """These flags say which parts a layout has. With `fixed_aspect`, a forked arena keeps the world's proportions."""

    arena: ArenaSpace = "full"
    legend: bool = True
    sidebar: bool = True
    forked: bool = False
    fixed_aspect: bool = False
    controls: bool = False
    timeline: bool = False
    palette: bool = False
    tabs: bool = False


class Layout:
    """A layout holds the rectangle of each part of the window, in pixels. A part that is left out has no area.

    `scale` multiplies text and spacing, and is 1 in the default window. `aspect` is the arena's width divided by its
    height. `arenas` has a rectangle for each branch, and `arena` is the first. After a fork, `branch_bars` are the
    strips that name the two branches.
    """

    def __init__(self, size: tuple[int, int], scale: float, aspect: float, parts: LayoutParts) -> None:
        self.size, self.scale, self.parts = size, scale, parts
        px = self.px
        width, height = size
        self.header = Rect(0, 0, width, px(56))
        self.controls = Rect(0, 0, width, px(52) * parts.controls).move_to(bottom=height)
        self.timeline = Rect(0, 0, width, px(34) * parts.timeline).move_to(bottom=self.controls.top)
        top, middle = self.header.bottom, self.timeline.top - self.header.bottom
        self.palette = Rect(0, top, px(PALETTE_WIDTH) * parts.palette, middle)
        self.middle = Rect(self.palette.right, top, width - self.palette.width, middle)
        branch_count, bar_height, gap = 1 + parts.forked, px(44) * parts.forked, px(6) * parts.forked
        if parts.arena == "none":
            split = self.middle.left + px(12)
        elif not parts.sidebar:
            split = width + px(8)
        elif parts.arena == "small":
            split = self.middle.left + round(self.middle.width * (0.46 if parts.forked else 0.3))
        else:
            # The arena takes the width that the world can fill, within reason, and the side bar has the rest.
            wanted = self.middle.left + max(branch_count * middle * aspect + px(8), 0.54 * self.middle.width)
            split = round(min(wanted, width - max(px(350), 0.28 * width)))
        column_width = (
            self.middle.width if parts.arena == "none" else split - px(8) - self.middle.left
        ) // branch_count
        if parts.forked and parts.fixed_aspect and parts.arena == "full":
            # Each branch keeps its name close above it.
            spare = max(middle - bar_height - gap - max(round(column_width / aspect), px(200)), 0)
            top, middle = top + spare // 2, middle - spare
        columns = [
            Rect(self.middle.left + index * column_width, top, column_width, middle) for index in range(branch_count)
        ]
        self.branch_bars = [column.move_to(height=bar_height) for column in columns if parts.forked]
        arena = Rect(0, top + bar_height + gap, column_width - gap, middle - bar_height - gap)
        self.arenas = [arena.move_to(centerx=column.centerx) for column in columns if parts.arena != "none"]
        self.arena = self.arenas[0] if self.arenas else Rect(self.middle.topleft, (0, 0))
        sidebar = Rect(split, self.middle.top + px(10), max(width - split - px(12), 0), 0)
        sidebar.top += bar_height * (parts.arena == "none")
        self.tabs = sidebar.move_to(height=px(32) * parts.tabs)
        self.legend = sidebar.move_to(top=self.tabs.bottom + px(8) * parts.tabs, height=px(112) * parts.legend)
        self.panel = sidebar.move_to(top=self.legend.bottom + px(8) * parts.legend)
        self.panel.height = self.middle.bottom - px(10) - self.panel.top

    def px(self, length: float) -> int:
        """Convert a length at scale 1 to pixels."""
        return round(length * self.scale)
