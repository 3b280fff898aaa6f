"""The dialog "A new world", which asks what a file that does not exist yet starts from."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pygame

from ecosim.view.painting import theme
from ecosim.view.widgets.dialogs import Dialog
from ecosim.view.widgets.factory import Gui


class NewWorldScreen:
    """This `Screen` is one dialog. It ends with one of the `starters` as `chosen`, or with None."""

    def __init__(self, path: Path, starters: Sequence[str]) -> None:
        self.title = f"{path.name} - ecosim editor"
        self.chosen: str | None = None
        self.done = False
        message = f"{path.name} does not exist yet, and will be created when you save. Choose what to start from."
        answers = [(starter, partial(setattr, self, "chosen", starter)) for starter in starters]
        self.dialog = Dialog("A new world", message, answers)

    def resize(self, size: tuple[int, int], density: float = 1.0) -> None:
        self._gui = Gui(size)
        self._gui.resize(size, density)
        self._gui.open(self.dialog)

    def handle(self, event: pygame.Event) -> None:
        self._gui.handle(event)
        self.done = event.type == pygame.QUIT or self._gui.modal is None

    def frame(self, surface: pygame.Surface) -> None:
        surface.fill(theme.rgba(theme.BACKGROUND))
        self._gui.draw(surface)
