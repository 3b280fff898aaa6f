"""The mod that version1.ecosim was recorded with. Neither may change."""

import numpy as np

import ecosim


@ecosim.component
class Badge:
    number: int = 0


class Count(ecosim.System):
    def __init__(self):
        self.ticks = 0
        self.recent = {"squares": np.zeros(3, np.int64), "pair": (0, "")}

    def process(self, dt):
        self.ticks += 1
        self.recent["squares"][self.ticks % 3] = self.ticks**2
        self.recent["pair"] = (self.ticks, "é")
        for badge in self.columns(Badge):
            badge.number = badge.ids * 1_000 + self.ticks


def paint(world, canvas):
    canvas.caption(f"tick {world.tick}")
    canvas.rings([(1 + step, 2) for step in range(1 + world.tick // 30)], 0.5, "#ff5c7a")


def plugin(app):
    app.add_component(Badge)
    app.add_system(Count())
    app.add_painter(paint)
