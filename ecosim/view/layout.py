"""Where each part of the picture goes."""

from pygame import Rect

SMALLEST = (1024, 640)
USUAL = (1280, 800)


def at_least_smallest(size: tuple[int, int]) -> tuple[int, int]:
    """Not every desktop holds a window to its minimum size."""
    return max(size[0], SMALLEST[0]), max(size[1], SMALLEST[1])


def scale_of(size: tuple[int, int]) -> float:
    """By how much text and spacing grow in a window of this size."""
    return max(min(size[0] / USUAL[0], size[1] / USUAL[1]), 1)


class Layout:
    """`scale` sizes text and spacing, and is 1 in the usual window. `aspect` is the world's width/height."""

    def __init__(self, size: tuple[int, int], scale: float, aspect: float, *, controls: bool, timeline: bool) -> None:
        self.size = size
        self.scale = scale
        px = self.px
        width, height = size
        self.header = Rect(0, 0, width, px(56))
        self.controls = Rect(0, 0, width, px(56) * controls).move_to(bottom=height)
        self.timeline = Rect(0, 0, width, px(30) * timeline).move_to(bottom=self.controls.top)
        middle = self.timeline.top - self.header.bottom
        # The field takes the width that its world can fill, within reason, and the charts have the rest.
        split = round(min(max(middle * aspect + px(8), 0.54 * width), width - max(px(340), 0.28 * width)))
        self.field = Rect(0, self.header.bottom, split - px(8), middle)
        side = Rect(split, self.header.bottom + px(12), width - split - px(12), middle - px(24))
        self.legend = side.move_to(height=px(112))
        self.charts = Rect(split, self.legend.bottom + px(8), side.width, side.height - px(112) - px(8))

    def px(self, length: float) -> int:
        return round(length * self.scale)
