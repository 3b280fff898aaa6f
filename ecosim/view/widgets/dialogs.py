"""Questions that must be answered before anything else. Show one with `Gui.open`."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import pygame
from pygame_gui.elements import UITextEntryLine

from ecosim.common.errors import EcosimError
from ecosim.common.saving import check_windows_name
from ecosim.view.painting import theme
from ecosim.view.painting.icons import plate
from ecosim.view.painting.text import label, paragraph, put
from ecosim.view.widgets.elements import clear_sheet
from ecosim.view.widgets.factory import Gui, WidgetFactory
from ecosim.view.widgets.styles import Style

Answer = tuple[str, Callable[[], object]]  # a button's words, and what it does

_MOST_LINES = 16


def lay_card(kit: WidgetFactory, size: tuple[int, int], card: pygame.Surface) -> pygame.Rect:
    """Dim the window, and lay a card with these contents in the middle of it."""
    px, picture = kit.px, clear_sheet(size)
    picture.fill(theme.rgba(theme.faded(theme.BACKDROP, 0.6)))
    place = card.get_rect(center=picture.get_rect().center)
    plate(picture, place.inflate(2, 2), theme.BUTTON_LIT, px(13))
    plate(picture, place, theme.PANEL, px(12))
    picture.blit(card, place)
    kit.sheet(picture.get_rect(), picture, blocks=True)
    return place


class Dialog:
    """Enter gives the first answer. Esc closes it with none, as does the button `cancel`, unless that is ""."""

    def __init__(
        self, title: str, words: str, answers: Sequence[Answer], *, cancel: str = "Cancel", typed: str | None = None
    ) -> None:
        self.title, self.words = title, words
        self._answers = [*answers, (cancel, lambda: None)] if cancel else answers
        self._typed = typed
        self._entry: UITextEntryLine | None = None

    @property
    def typed(self) -> str:
        return self._entry.get_text() if self._entry else self._typed or ""

    def build(self, kit: WidgetFactory, size: tuple[int, int], close: Callable[[], None]) -> None:
        px, self._close = kit.px, close
        width, edge, pitch = px(760 if len(self.words) > 300 else 560), px(24), px(21)
        room = width - 2 * edge
        written = self.words.splitlines()[:_MOST_LINES]
        lines = [line for each in written for line in paragraph(each, px(15), theme.MUTED, room, 8)][:_MOST_LINES]
        below = px(64) + pitch * len(lines)
        card = clear_sheet((width, below + px(50) * (self._typed is not None) + px(76)))
        put(card, label(self.title, px(20), theme.INK, room), topleft=(edge, edge))
        for index, line in enumerate(lines):
            put(card, line, topleft=(edge, px(62) + index * pitch))
        place = lay_card(kit, size, card)
        if self._typed is not None:
            box = pygame.Rect(place.left + edge, place.top + below + px(8), room, px(38))
            self._entry = kit.entry(box, self.typed, selected=self.typed == self._typed)
        right, self.buttons = place.right - edge, {}
        for index, (text, act) in enumerate(self._answers):
            spot = pygame.Rect(0, 0, max(kit.width_for(text), px(88)), px(36))
            spot.bottomright = (right, place.bottom - px(20))
            style: Style = "plain" if index else "primary"
            self.buttons[text] = kit.button(spot, partial(self._answer, act), text, style=style)
            right = spot.left - px(8)

    def _answer(self, act: Callable[[], object]) -> None:
        self._close()
        act()

    def press(self, event: pygame.Event) -> bool:
        if event.key == pygame.K_ESCAPE:
            self._close()
        elif event.key in (pygame.K_RETURN, pygame.K_KP_ENTER):
            self._answer(self._answers[0][1])
        else:
            return False
        return True


def tell(gui: Gui, title: str, problem: object) -> None:
    gui.open(Dialog(title, str(problem), [("OK", lambda: None)], cancel=""))


def ask_text(gui: Gui, title: str, words: str, proposal: str, verb: str, accept: Callable[[str], object]) -> None:
    """Ask for a line of text. If `accept` raises an EcosimError, ask again with its message."""

    def ask(words: str, typed: str) -> None:
        def answer() -> None:
            try:
                accept(dialog.typed.strip())
            except EcosimError as error:
                ask(str(error), dialog.typed)

        gui.open(dialog := Dialog(title, words, [(verb, answer)], typed=typed))

    ask(words, proposal)


def ask_file(
    gui: Gui,
    title: str,
    proposal: Path,
    write: Callable[[Path], object],
    *,
    may_replace: bool = False,
    failed: tuple[Path, EcosimError] | None = None,
) -> None:
    """Ask where to save, and `write` there. A file that exists is refused, or replaced only if the user agrees.

    `failed` is an earlier answer that turned out not to work.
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

    typed, words = failed or (proposal.name, f"Folder: {folder}")
    ask_text(gui, title, str(words), str(typed), "Save", accept)
