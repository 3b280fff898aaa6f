"""Asking what a new world begins as."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pygame

from ecosim.view.painting import theme
from ecosim.view.widgets.dialogs import Dialog
from ecosim.view.widgets.factory import Gui


class NewWorldScreen:
    """A `Screen` that ends with one of the kinds `chosen`, or with none."""

    def __init__(self, path: Path, kinds: Sequence[str]) -> None:
        self.title = f"{path.name} - ecosim editor"
        self.chosen: str | None = None
        self.done = False
        words = f"{path.name} does not exist yet, and will be created when you save. Choose what to start from."
        answers = [(kind, partial(setattr, self, "chosen", kind)) for kind in kinds]
        self.dialog = Dialog("A new world", words, answers)

    def resize(self, size: tuple[int, int], density: float = 1.0) -> None:
        self._gui = Gui(size)
        self._gui.resize(size, density)
        self._gui.open(self.dialog)

    def handle(self, event: pygame.Event) -> None:
        self._gui.handle(event)
        self.done = event.type == pygame.QUIT or self._gui.modal is None

    def frame(self, surface: pygame.Surface) -> None:
        surface.fill(theme.rgba(theme.BACKDROP))
        self._gui.draw(surface)
