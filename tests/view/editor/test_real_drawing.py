"""Drawing with a real mouse and keyboard under Xvfb, and then solving what was drawn from the command line."""

import itertools
import math
import signal

from tests.support.real_input import PATIENCE, Hand

TELLINGS = """
from ecosim.view import editor

tell(editor.NewWorldScreen, lambda screen: {"dialog": screen.dialog.title, "buttons": places(screen.dialog.buttons)})
tell(editor.EditorScreen, lambda screen: {
    "dialog": (dialog := screen.gui.modal) and dialog.title,
    "typed": dialog and dialog.typed,
    "buttons": places(dialog.buttons if dialog else screen.buttons | screen.palette.buttons),
    "tool": screen.gestures.tool and screen.gestures.tool.name,
    "origin": [at + corner for at, corner in zip(screen.camera.origin, screen.field.topleft)],
    "scale": screen.camera.scale,
    "text": screen.editing.text,
    "unsaved": screen.editing.unsaved,
    "notice": screen.notice,
    "warnings": screen.editing.warnings(),
})
"""


class Drawing(Hand):
    def take(self, tool):
        self.press(tool.title())
        self.until(lambda told: told["tool"] == tool)

    def drag(self, start, *further):
        (left, top), scale = self.told["origin"], self.told["scale"]
        first, *rest = (self.at((left + x * scale, top + y * scale)) for x, y in (start, *further))
        self.xdotool(" ".join([first, "mousedown 1", *rest, "mouseup 1"]))

    def change(self, act, *arguments):
        before = self.told["text"]
        act(*arguments)
        self.until(lambda told: told["text"] != before)

    def draw(self, *points):
        self.change(self.drag, *points)


def editing(display, *arguments):
    return Drawing.on(display, TELLINGS, "edit", *arguments)


def solution(cli, world, evaluations):
    best = cli(world, "--headless", "--json", "--seed", 1, "--evaluations", evaluations).json["best"]
    assert best["reached"]
    return [tuple(point) for point in best["path"]]


def test_a_maze_is_drawn_saved_and_solved(x_display, cli):
    with editing(x_display, "mine.toml", "--set", "maze.size=[6, 4]") as hand:
        hand.press("A maze")
        hand.until(lambda told: "text" in told)
        hand.change(hand.press, "Clear")
        hand.take("wall")
        hand.draw((0, 3), (5, 3))
        hand.draw((1, 2), (6, 2))
        hand.draw((0, 1), (6, 1))
        assert "cannot be reached" in hand.told["warnings"][0]
        hand.take("toggle")
        hand.draw((3.5, 1))
        hand.draw((2.5, 3))
        hand.change(hand.xdotool, "key ctrl+z")
        hand.take("move")
        hand.draw((5.5, 0.5), (0.5, 0.5))
        assert hand.told["warnings"] == []
        hand.xdotool("key ctrl+s")
        hand.until(lambda told: not told["unsaved"])
        hand.press("Close")
        assert hand.process.wait(PATIENCE) == 0
    rows = [(range(6), 3), (range(5, -1, -1), 2), (range(4), 1), (range(3, -1, -1), 0)]
    assert solution(cli, "mine.toml", 20_000) == [(x, y) for across, y in rows for x in across]


def test_a_course_is_drawn_survives_a_kill_and_is_saved_and_solved(x_display, cli):
    with editing(x_display, "dots") as hand:
        hand.take("erase")
        hand.draw((300, 250), (300, 350))
        hand.take("box")
        hand.draw((0, 400), (450, 440))
        hand.take("wall")
        hand.draw((150, 250), (600, 250))
        hand.take("disc")
        hand.drag((300, 560), (340, 560))
        hand.until(lambda told: "inside an obstacle" in told["notice"])
        hand.draw((200, 140), (250, 140))
        drawn = hand.told["text"]
        hand.change(hand.xdotool, "key ctrl+z")
        hand.change(hand.xdotool, "key ctrl+shift+z")
        hand.process.send_signal(signal.SIGKILL)
    with editing(x_display, "dots") as hand:
        hand.change(hand.press, "Restore")
        assert hand.told["text"] == drawn
        hand.take("move")
        hand.draw((300, 50), (300, 120))
        hand.xdotool("key Escape")
        hand.until(lambda told: told["dialog"] == "Save your changes?")
        hand.press("Save")
        hand.until(lambda told: told["typed"] == "my_dots.toml")
        hand.xdotool("type bends")
        hand.until(lambda told: told["typed"] == "bends")
        hand.xdotool("key Return")
        assert hand.process.wait(PATIENCE) == 0
    path = solution(cli, "bends.toml", 40_000)
    assert path[0] == (300, 570) and math.dist(path[-1], (300, 120)) <= 8
    assert not any(x < 450 and 400 < y < 440 for x, y in path)
    assert min(math.dist(point, (200, 140)) for point in path) >= 50
    steps = [(a, b) for a, b in itertools.pairwise(path) if (a[1] < 250) != (b[1] < 250)]
    assert steps and all(x1 + (x2 - x1) * (250 - y1) / (y2 - y1) < 150 for (x1, y1), (x2, y2) in steps)
