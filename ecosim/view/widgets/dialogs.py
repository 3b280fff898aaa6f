"""The look and keys of every dialog, and the prompt for a file name with its "Replace?" question.

A dialog is a question that must be answered before anything else. Show one with `Gui.open`.
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import pygame
from pygame_gui.elements import UITextEntryLine

from ecosim.common.errors import EcosimError
from ecosim.common.saving import check_windows_name
from ecosim.view.painting import theme
from ecosim.view.painting.icons import fill_rounded
from ecosim.view.painting.text import blit_at, label, paragraph
from ecosim.view.widgets.elements import transparent_surface
from ecosim.view.widgets.factory import Gui, WidgetFactory
from ecosim.view.widgets.styles import Style

Answer = tuple[str, Callable[[], object]]  # a button's text, and what it does

_MAX_LINES = 16


def show_card(widgets: WidgetFactory, size: tuple[int, int], card: pygame.Surface) -> pygame.Rect:
    """Dim the window, show a card with these contents in the middle of it, and return the card's rectangle."""
    px, picture = widgets.px, transparent_surface(size)
    picture.fill(theme.rgba(theme.faded(theme.BACKGROUND, 0.6)))
    rect = card.get_rect(center=picture.get_rect().center)
    fill_rounded(picture, rect.inflate(2, 2), theme.BUTTON_HOVER, px(13))
    fill_rounded(picture, rect, theme.PANEL, px(12))
    picture.blit(card, rect)
    widgets.image(picture.get_rect(), picture, blocks=True)
    return rect


class Dialog:
    """A dialog has a title, a message, a button for each answer and, if `typed` is given, a line to type in.

    Enter gives the first answer. Esc closes the dialog with no answer, as does the `cancel` button; "" leaves that
    button out.
    """

    def __init__(
        self, title: str, message: str, answers: Sequence[Answer], *, cancel: str = "Cancel", typed: str | None = None
    ) -> None:
        self.title, self.message = title, message
        self._answers = [*answers, (cancel, lambda: None)] if cancel else answers
        self._typed = typed
        self._entry: UITextEntryLine | None = None

    @property
    def typed(self) -> str:
        return self._entry.get_text() if self._entry else self._typed or ""

    def build(self, widgets: WidgetFactory, size: tuple[int, int], close: Callable[[], None]) -> None:
        px, self._close = widgets.px, close
        width, margin, pitch = px(760 if len(self.message) > 300 else 560), px(24), px(21)
        text_width = width - 2 * margin
        paragraphs = self.message.splitlines()[:_MAX_LINES]
        lines = [line for each in paragraphs for line in paragraph(each, px(15), theme.TEXT_MUTED, text_width, 8)]
        del lines[_MAX_LINES:]
        below = px(64) + pitch * len(lines)
        card = transparent_surface((width, below + px(50) * (self._typed is not None) + px(76)))
        blit_at(card, label(self.title, px(20), theme.TEXT, text_width), topleft=(margin, margin))
        for index, line in enumerate(lines):
            blit_at(card, line, topleft=(margin, px(62) + index * pitch))
        rect = show_card(widgets, size, card)
        if self._typed is not None:
            box = pygame.Rect(rect.left + margin, rect.top + below + px(8), text_width, px(38))
            self._entry = widgets.entry(box, self.typed, selected=self.typed == self._typed)
        right, self.buttons = rect.right - margin, {}
        for index, (text, action) in enumerate(self._answers):
            button_rect = pygame.Rect(0, 0, max(widgets.width_for(text), px(88)), px(36))
            button_rect.bottomright = (right, rect.bottom - px(20))
            style: Style = "plain" if index else "primary"
            self.buttons[text] = widgets.button(button_rect, partial(self._close_and_call, action), text, style=style)
            right = button_rect.left - px(8)

    def _close_and_call(self, action: Callable[[], object]) -> None:
        self._close()
        action()

    def press(self, event: pygame.Event) -> bool:
        if event.key == pygame.K_ESCAPE:
            self._close()
        elif event.key in (pygame.K_RETURN, pygame.K_KP_ENTER):
            self._close_and_call(self._answers[0][1])
        else:
            return False
        return True


def show_message(gui: Gui, title: str, message: object) -> None:
    """Show a message with an OK button."""
    gui.open(Dialog(title, str(message), [("OK", lambda: None)], cancel=""))


def ask_text(gui: Gui, title: str, message: str, proposal: str, verb: str, accept: Callable[[str], object]) -> None:
    """Ask for a line of text. If `accept` raises an EcosimError, ask again with its message."""

    def ask(message: str, typed: str) -> None:
        def answer() -> None:
            try:
                accept(dialog.typed.strip())
            except EcosimError as error:
                ask(str(error), dialog.typed)

        gui.open(dialog := Dialog(title, message, [(verb, answer)], typed=typed))

    ask(message, proposal)


def ask_file(
    gui: Gui,
    title: str,
    proposal: Path,
    write: Callable[[Path], object],
    *,
    may_replace: bool = False,
    failed: tuple[Path, EcosimError] | None = None,
) -> None:
    """Ask where to save, and `write` there. An existing file is refused, or with `may_replace` needs a confirmation.

    `failed` is an earlier answer that turned out not to work, and its error.
    """
    folder = proposal.absolute().parent

    def attempt(path: Path) -> None:
        try:
            write(path)
        except OSError as error:
            raise EcosimError(f"{path}: cannot be written ({error.strerror}).") from error

    def replace(path: Path) -> None:
        try:
            attempt(path)
        except EcosimError as error:
            ask_text(gui, title, str(error), str(path), "Save", accept)

    def accept(name: str) -> None:
        try:
            path = folder / Path(name).expanduser()
            if path.is_dir():
                raise EcosimError("Type a name for the file.")
            if path.suffix.lower() != proposal.suffix:
                path = path.with_name(path.name + proposal.suffix)
            check_windows_name(path)
            exists = path.exists()
        except (OSError, RuntimeError) as error:
            raise EcosimError(f"That is not a valid file name: {error}") from error
        if not exists:
            attempt(path)
        elif may_replace:
            # Enter gives the first answer, and a second press of it must not lose a file.
            rename: Answer = (
                "Choose another name",
                partial(ask_text, gui, title, f"Folder: {folder}", name, "Save", accept),
            )
            answers: list[Answer] = [rename, ("Replace", partial(replace, path))]
            gui.open(Dialog(f"Replace {path.name}?", f"{path} already exists.", answers))
        else:
            raise EcosimError(f"{path} already exists. Choose another name.")

    typed, message = failed or (proposal.name, f"Folder: {folder}")
    ask_text(gui, title, str(message), str(typed), "Save", accept)
