"""What the editor asks before work is saved, lost or brought back."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ecosim.common.errors import EcosimError
from ecosim.protocols.editing import ConflictError, EditableWorld
from ecosim.view.widgets.dialogs import Answer, Dialog, ask_file, tell
from ecosim.view.widgets.factory import Gui

Then = Callable[[], object]


def save(gui: Gui, editing: EditableWorld, then: Then, *, overwrite: bool = False) -> None:
    """`then` follows only if it has been saved."""
    if editing.shipped:
        save_as(gui, editing, then)
        return
    elsewhere: Answer = ("Save as…", partial(save_as, gui, editing, then))
    try:
        editing.save_as(editing.path) if overwrite else editing.save()
    except ConflictError as error:
        anyway: Answer = ("Overwrite", partial(save, gui, editing, then, overwrite=True))
        gui.open(Dialog("The file has changed on disk", str(error), [elsewhere, anyway]))
    except EcosimError as error:
        gui.open(Dialog("The world could not be saved", f"{error}\nYour work is still here.", [elsewhere]))
    else:
        then()


def save_as(gui: Gui, editing: EditableWorld, then: Then) -> None:
    def write(path: Path) -> None:
        editing.save_as(path)
        then()

    title = "Save your own copy as" if editing.shipped else "Save as"
    ask_file(gui, title, editing.suggested_path(), write, may_replace=True)


def before_closing(gui: Gui, editing: EditableWorld, close: Then) -> None:
    def discard() -> None:
        editing.discard()
        close()

    if editing.unsaved:
        answers: list[Answer] = [("Save", partial(save, gui, editing, close)), ("Discard", discard)]
        gui.open(Dialog("Save your changes?", f"{editing.path.name} has unsaved changes.", answers))
    else:
        close()


def offer_left_over(gui: Gui, editing: EditableWorld) -> None:
    def take() -> None:
        try:
            editing.restore_draft()
        except EcosimError as error:
            tell(gui, "Your unsaved work does not load, but is kept", error)

    if when := editing.draft_time():
        words = f"The editor closed with unsaved changes to {editing.path.name}, made at {when}."
        answers: list[Answer] = [("Restore", take), ("Discard", editing.discard_draft)]
        gui.open(Dialog("Restore your unsaved work?", words, answers, cancel="Not now"))
