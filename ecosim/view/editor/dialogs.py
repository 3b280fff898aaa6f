"""The editor's questions and their wording: save, save as, unsaved changes, a file changed on disk,
restoring a draft.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ecosim.common.errors import EcosimError
from ecosim.protocols.editing import ConflictError, EditableWorld
from ecosim.view.widgets.dialogs import Answer, Dialog, ask_file, show_message
from ecosim.view.widgets.factory import Gui

Callback = Callable[[], object]


def save(gui: Gui, world: EditableWorld, on_saved: Callback, *, overwrite: bool = False) -> None:
    """Save the world, asking for a name if it is a shipped one. `on_saved` is called only if that succeeds."""
    if world.shipped:
        save_as(gui, world, on_saved)
        return
    elsewhere: Answer = ("Save as…", partial(save_as, gui, world, on_saved))
    try:
        world.save_as(world.path) if overwrite else world.save()
    except ConflictError as error:
        anyway: Answer = ("Overwrite", partial(save, gui, world, on_saved, overwrite=True))
        gui.open(Dialog("The file has changed on disk", str(error), [elsewhere, anyway]))
    except EcosimError as error:
        gui.open(Dialog("The world could not be saved", f"{error}\nYour work is still here.", [elsewhere]))
    else:
        on_saved()


def save_as(gui: Gui, world: EditableWorld, on_saved: Callback) -> None:
    def write(path: Path) -> None:
        world.save_as(path)
        on_saved()

    title = "Save your own copy as" if world.shipped else "Save as"
    ask_file(gui, title, world.suggested_path(), write, may_replace=True)


def before_closing(gui: Gui, world: EditableWorld, close: Callback) -> None:
    def discard() -> None:
        world.discard()
        close()

    if world.unsaved:
        answers: list[Answer] = [("Save", partial(save, gui, world, close)), ("Discard", discard)]
        gui.open(Dialog("Save your changes?", f"{world.path.name} has unsaved changes.", answers))
    else:
        close()


def offer_draft(gui: Gui, world: EditableWorld) -> None:
    """Offer to restore the draft that an earlier editor left of this world, if there is one."""

    def restore() -> None:
        try:
            world.restore_draft()
        except EcosimError as error:
            show_message(gui, "Your unsaved work does not load, but is kept", error)

    if when := world.draft_time():
        message = f"The editor closed with unsaved changes to {world.path.name}, made at {when}."
        answers: list[Answer] = [("Restore", restore), ("Discard", world.discard_draft)]
        gui.open(Dialog("Restore your unsaved work?", message, answers, cancel="Not now"))
