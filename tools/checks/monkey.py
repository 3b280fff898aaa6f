"""Work the gallery, the editor and a run with random keys, clicks and resizes, and fail on any exception.

python -m tools.checks.monkey FRAMES [SEED [WORLD...]]

With no world it starts in the gallery. A seed fixes the events, but a run's pace depends on the machine.
"""

import os
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from unittest import mock

import platformdirs

from ecosim.cli import gallery, runs
from ecosim.cli.options import RunOptions
from ecosim.view.desktop.display import window_if_open
from ecosim.view.pygame_import import pygame
from ecosim.view.widgets.elements import Button, Slider
from ecosim.view.widgets.factory import Gui

KEYS = [*"tttttbcfl[].,=-1shprezy", *["space", "home", "end", "tab", "return", "escape", "delete", "backspace"] * 2]
KEYS += ["left", "right", "up", "down", "page up", "page down"]
# None of these leads out of the folder when it is taken for a file's name.
TYPED = (
    "3",
    "0",
    "-1",
    "0.5",
    "12",
    "1e400",
    "nan",
    "",
    " ",
    "<b>&amp;",
    "é漢\N{OCTOPUS}",
    "\u0301",
    "a" * 300,
    "%s{}",
)
SIZES = ((1024, 640), (1280, 800), (1025, 900), (1500, 641))


class Finished(BaseException):
    """It passes through whatever screen is open."""


class Monkey:
    def __init__(self, seed: int, frames: int) -> None:
        self.rng, self.frames = random.Random(seed), frames
        self.seen: Counter[str] = Counter()
        self._doing: Iterator[None] = iter(())
        self._at = (0, 0)

    def after_frame(self, gui: Gui) -> None:
        self.gui, self.window = gui, window_if_open()
        self.seen[self.window.title] += 1
        if self.seen.total() >= self.frames:
            raise Finished
        while next(self._doing, "done") == "done":
            acts = (self.press, self.click, self.drag, self.wheel, self.type, self.resize)
            self._doing = self.rng.choices(acts, (8, 8, 7, 3, 5 if gui.modal else 0.5, 0.3))[0]()

    def post(self, kind: int, **details: object) -> None:
        pygame.event.post(pygame.Event(kind, details))

    def sometimes_wait(self) -> Iterator[None]:
        yield from [None] * (self.rng.random() < 0.6)

    def move(self, to: tuple[int, int] | None = None) -> None:
        self._at = to or tuple(self.rng.randrange(-20, side + 20) for side in self.window.size)
        self.post(pygame.MOUSEMOTION, pos=self._at, rel=(0, 0), buttons=(0, 0, 0))

    def press(self) -> Iterator[None]:
        key = pygame.key.key_code(name := self.rng.choice(KEYS))
        held = self.rng.choices((0, pygame.KMOD_SHIFT, pygame.KMOD_CTRL), (6, 1, 4 * (name in "szy")))[0]
        self.post(pygame.KEYDOWN, key=key, mod=held, unicode="")
        self.post(pygame.KEYUP, key=key, mod=held)
        yield from self.sometimes_wait()

    def type(self) -> Iterator[None]:
        self.post(pygame.TEXTINPUT, text=self.rng.choice(TYPED))
        yield
        self.post(pygame.KEYDOWN, key=pygame.K_RETURN, mod=0, unicode="")

    def click(self) -> Iterator[None]:
        sprites = self.gui._manager.get_sprite_group().sprites()
        places = [each.rect for each in sprites if isinstance(each, Button | Slider)]
        places = [place for place in places if place.colliderect((0, 0), self.window.size)]
        place = self.rng.choice(places[-3:] if self.gui.modal else places) if places else pygame.Rect(0, 0, 9, 9)
        self.move((self.rng.randrange(place.left, place.right), place.centery))
        self.post(pygame.MOUSEBUTTONDOWN, pos=self._at, button=1)
        self.post(pygame.MOUSEBUTTONUP, pos=self._at, button=1)
        yield

    def drag(self) -> Iterator[None]:
        """Anything else may be done before it lets go."""
        button = self.rng.choice((1, 1, 1, 1, 2, 3))
        width, height = self.window.size
        self.move((self.rng.randrange(width), height - 66) if self.rng.random() < 0.15 else None)
        self.post(pygame.MOUSEBUTTONDOWN, pos=self._at, button=button)
        for _ in range(self.rng.randrange(3)):
            self.move(tuple(at + self.rng.randrange(-90, 90) for at in self._at))
            yield from self.rng.choices((self.sometimes_wait, self.press, self.wheel, self.resize), (20, 4, 2, 1))[0]()
        self.post(pygame.MOUSEBUTTONUP, pos=self._at, button=button)
        yield

    def wheel(self) -> Iterator[None]:
        self.move()
        self.post(pygame.MOUSEWHEEL, x=0, y=self.rng.choice((-9, -3, -1, 1, 3)))
        yield

    def resize(self) -> Iterator[None]:
        self.window.size = self.rng.choice(SIZES)
        yield


def let_loose(opening: Callable[[], object], folder: Path, seed: int, frames: int) -> Counter[str]:
    """It is opened again whenever it is closed. Gives the number of frames under each of the window's titles."""
    monkey, draw = Monkey(seed, frames), Gui.draw

    def watched(gui: Gui, surface: pygame.Surface) -> None:
        draw(gui, surface)
        monkey.after_frame(gui)

    with (
        chdir(folder),
        mock.patch.dict(os.environ, SDL_VIDEODRIVER="dummy"),
        mock.patch.object(platformdirs, "user_state_path", return_value=folder / "state"),
        mock.patch.object(Gui, "draw", watched),
    ):
        try:
            while True:
                opening()
        except Finished:
            return monkey.seen


def opener(name: str) -> Callable[[], object]:
    """`name` is "gallery", a world, or "edit:" and a world."""
    if name.startswith("edit:"):
        return partial(gallery.edit, name.removeprefix("edit:"))
    return gallery.gallery if name == "gallery" else partial(runs.run_world, name, RunOptions(seed=1))


if __name__ == "__main__":
    frames, seed, *names = sys.argv[1:] + ["1"] * (len(sys.argv) == 2) or sys.exit(__doc__)
    for name in names or ["gallery"]:
        with tempfile.TemporaryDirectory() as folder:
            print("Frames:", dict(let_loose(opener(name), Path(folder), int(seed), int(frames))), file=sys.stderr)
