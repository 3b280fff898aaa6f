"""Drawing with a real mouse and keyboard under Xvfb, and then solving what was drawn from the command line."""

import itertools
import math
import signal

from tests.support.real_input import TIMEOUT, RealInput

REPORTS = """
from ecosim.view import editor

report(editor.NewWorldScreen, lambda screen: {
    "dialog": screen.dialog.title,
    "buttons": button_centres(screen.dialog.buttons),
})
report(editor.EditorScreen, lambda screen: {
    "dialog": (dialog := screen.gui.modal) and dialog.title,
    "typed": dialog and dialog.typed,
    "buttons": button_centres(dialog.buttons if dialog else screen.buttons | screen.palette.buttons),
    "tool": screen.gestures.tool and screen.gestures.tool.name,
    "origin": [at + corner for at, corner in zip(screen.camera.origin, screen.arena.topleft)],
    "scale": screen.camera.scale,
    "text": screen.world.text,
    "unsaved": screen.world.unsaved,
    "notice": screen.notice,
    "warnings": screen.world.warnings(),
})
"""


class Drawing(RealInput):
    def take(self, tool):
        self.press(tool.title())
        self.until(lambda state: state["tool"] == tool)

    def drag(self, start, *further):
        (left, top), scale = self.state["origin"], self.state["scale"]
        first, *rest = (self.at((left + x * scale, top + y * scale)) for x, y in (start, *further))
        self.xdotool(" ".join([first, "mousedown 1", *rest, "mouseup 1"]))

    def change(self, action, *arguments):
        before = self.state["text"]
        action(*arguments)
        self.until(lambda state: state["text"] != before)

    def draw(self, *points):
        self.change(self.drag, *points)


def editing(display, *arguments):
    return Drawing.on(display, REPORTS, "edit", *arguments)


def solution(cli, world, evaluations):
    best = cli(world, "--headless", "--json", "--seed", 1, "--evaluations", evaluations).json["best"]
    assert best["reached"]
    return [tuple(point) for point in best["path"]]


def test_a_maze_is_drawn_saved_and_solved(x_display, cli):
    with editing(x_display, "mine.toml", "--set", "maze.size=[6, 4]") as user:
        user.press("A maze")
        user.until(lambda state: "text" in state)
        user.change(user.press, "Clear")
        user.take("wall")
        user.draw((0, 3), (5, 3))
        user.draw((1, 2), (6, 2))
        user.draw((0, 1), (6, 1))
        assert "cannot be reached" in user.state["warnings"][0]
        user.take("toggle")
        user.draw((3.5, 1))
        user.draw((2.5, 3))
        user.change(user.xdotool, "key ctrl+z")
        user.take("move")
        user.draw((5.5, 0.5), (0.5, 0.5))
        assert user.state["warnings"] == []
        user.xdotool("key ctrl+s")
        user.until(lambda state: not state["unsaved"])
        user.press("Close")
        assert user.process.wait(TIMEOUT) == 0
    rows = [(range(6), 3), (range(5, -1, -1), 2), (range(4), 1), (range(3, -1, -1), 0)]
    assert solution(cli, "mine.toml", 20_000) == [(x, y) for across, y in rows for x in across]


def test_a_course_is_drawn_survives_a_kill_and_is_saved_and_solved(x_display, cli):
    with editing(x_display, "dots") as user:
        user.take("erase")
        user.draw((300, 250), (300, 350))
        user.take("box")
        user.draw((0, 400), (450, 440))
        user.take("wall")
        user.draw((150, 250), (600, 250))
        user.take("disc")
        user.drag((300, 560), (340, 560))
        user.until(lambda state: "inside an obstacle" in state["notice"])
        user.draw((200, 140), (250, 140))
        drawn = user.state["text"]
        user.change(user.xdotool, "key ctrl+z")
        user.change(user.xdotool, "key ctrl+shift+z")
        user.process.send_signal(signal.SIGKILL)
    with editing(x_display, "dots") as user:
        user.change(user.press, "Restore")
        assert user.state["text"] == drawn
        user.take("move")
        user.draw((300, 50), (300, 120))
        user.xdotool("key Escape")
        user.until(lambda state: state["dialog"] == "Save your changes?")
        user.press("Save")
        user.until(lambda state: state["typed"] == "my_dots.toml")
        user.xdotool("type bends")
        user.until(lambda state: state["typed"] == "bends")
        user.xdotool("key Return")
        assert user.process.wait(TIMEOUT) == 0
    path = solution(cli, "bends.toml", 40_000)
    assert path[0] == (300, 570) and math.dist(path[-1], (300, 120)) <= 8
    assert not any(x < 450 and 400 < y < 440 for x, y in path)
    assert min(math.dist(point, (200, 140)) for point in path) >= 50
    steps = [(a, b) for a, b in itertools.pairwise(path) if (a[1] < 250) != (b[1] < 250)]
    assert steps and all(x1 + (x2 - x1) * (250 - y1) / (y2 - y1) < 150 for (x1, y1), (x2, y2) in steps)
