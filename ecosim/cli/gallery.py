"""The command `edit`, and bare `ecosim`: what opens when a gallery item is chosen, and which starter worlds the editor
offers for a new file.

Both commands lead to runs and back within one window.
"""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import ecosim
from ecosim.cli import replays, runs, worlds
from ecosim.cli.options import RunOptions, WorldName, WorldOptions, plain_python
from ecosim.cli.output_paths import check_folder_exists
from ecosim.cli.terminal import catching_interrupts, notify
from ecosim.common.console import INTERRUPTED
from ecosim.common.errors import EcosimError, InputError, MissingModError, TracedSettingError
from ecosim.common.shell_quoting import command_line
from ecosim.common.wording import listed
from ecosim.files import shipped
from ecosim.files.world_file import find_world

if TYPE_CHECKING:
    from ecosim.editing.edited_world import EditedWorld
    from ecosim.view.desktop.main_loop import Screen

# The shipped worlds that a new file can begin as, by the labels of their buttons.
STARTERS = {"A course": "dots", "A maze": "maze", "An ecosystem": "forage"}


def gallery() -> int:
    """Show the gallery until the user closes it. With no display, print the list of worlds instead."""
    from ecosim.view import display_problem

    if display_problem():
        worlds.list_shipped()
        return 0
    from ecosim.editing.gallery_items import draft_items, shipped_items, shipped_mod_descriptions, user_items
    from ecosim.view import alive_while_compiling, open_window
    from ecosim.view.gallery.screen import GalleryScreen

    screen, shipped_worlds, problem = GalleryScreen(shipped_mod_descriptions()), shipped_items(), ""
    with open_window(screen.title), alive_while_compiling():
        while True:
            screen.set_items([*draft_items(), *user_items(Path()), *shipped_worlds], problem)
            _show(screen)
            if not screen.choice:
                return 0
            problem = _error_message_of(partial(_open_naming_missing_mod, *screen.choice, screen.chosen_mods))


def _open_naming_missing_mod(path: Path, to_edit: bool, mods: list[str]) -> int:
    """Open an item. A user's mod runs only if the user names it, so for a missing one the error gives the command."""
    try:
        return _open_item(path, to_edit, mods)
    except TracedSettingError as traced:
        if not isinstance(traced.error, MissingModError):
            raise
        needed = traced.error.mod
        options = [word for mod in (*mods, needed) for word in ("--mod", mod)]
        remedy = f"Start it from a terminal:\n{command_line('ecosim', *['edit'] * to_edit, path, *options)}"
        if needed in shipped.mods():
            remedy = f"Switch on {needed} at the top right, and choose the world again."
        raise InputError(f"{path.name} needs the mod {needed}, for {traced.error.key}.\n{remedy}") from None


def _open_item(path: Path, to_edit: bool, mods: list[str]) -> int:
    if to_edit:
        return edit(str(path), options=WorldOptions(mod=mods))
    if not path.is_file():
        raise InputError(f"{path}: it is not a file")
    if path.suffix.lower() == ".toml":
        return runs.run_world(str(path), RunOptions(mod=mods), back="gallery")
    if mods:
        raise InputError(f"A replay plays as it was recorded, with no other mod. Switch off {listed(mods)}.")
    with ecosim.open_replay(path, warn=notify, for_charts=True) as recording:
        return INTERRUPTED if replays.show_in_window(recording, path, back="gallery") else 0


def edit(world: WorldName, /, *, options: WorldOptions | None = None) -> int:
    """Open a world in the editor, to draw its obstacles, regions, start, goal or maze.

    To start a new world, give a new name that ends in .toml.
    """
    given = options or WorldOptions()
    with plain_python(given.no_compile):
        return _open_editor(world, given)


def _open_editor(world: str, given: WorldOptions) -> int:
    from ecosim.editing.drafts import DraftStore
    from ecosim.editing.edited_world import EditedWorld
    from ecosim.view import alive_while_compiling, display_problem, open_window
    from ecosim.view.editor import NewWorldScreen

    path, exists = _file_to_edit(world)
    open_world = partial(
        EditedWorld, path, overrides=given.overrides, mods=given.mod, seed=given.seed, threads=given.threads
    )
    edited = _require_tools(open_world()) if exists else None
    if problem := display_problem():
        raise InputError(
            f"the editor needs a display, but {problem}. {path} is plain text, so any text editor can change it."
        )
    with open_window(path.name), alive_while_compiling():
        if not edited and DraftStore(path).newest_of_another_editor():
            # The editor offers the draft, which takes the place of whatever the world begins as.
            edited = open_world(starter=shipped.worlds()[STARTERS["An ecosystem"]])
        if not edited:
            _show(question := NewWorldScreen(path, list(STARTERS)))
            if not question.chosen:
                return 0
            edited = open_world(starter=shipped.worlds()[STARTERS[question.chosen]])
        try:
            _edit_and_run(edited)
        except KeyboardInterrupt:
            if edited.unsaved and edited.can_undo:
                notify(f"`{command_line('ecosim', 'edit', edited.path)}` will offer your unsaved work again.")
            raise
    return 0


def _file_to_edit(world: str) -> tuple[Path, bool]:
    """The world's path, and whether it exists. An unknown name is a new world only if it ends in .toml."""
    try:
        return find_world(world), True
    except InputError as error:
        if not world.lower().endswith(".toml"):
            raise InputError(f"{error}\nTo start a new world, give a name that ends in .toml") from None
    path = Path(world)
    if os.path.isdir(path):  # noqa: PTH112  (Path.is_dir raises for a name that is too long)
        raise InputError(f"{path}: that is a folder, but it should be a world file")
    check_folder_exists(path)
    return path, False


def _require_tools(edited: "EditedWorld") -> "EditedWorld":
    if not edited.tools():
        raise InputError(f"{edited.path}: its plugins offer nothing to draw; change it in a text editor")
    return edited


def _edit_and_run(edited: "EditedWorld") -> None:
    """Show the editor. Whenever the user asks for a run, show that, and come back."""
    from ecosim.view.editor import EditorScreen

    screen = EditorScreen(edited)
    while True:
        _show(screen)
        if not screen.wants_run:
            return
        screen.resume(_error_message_of(partial(runs.run_simulation, edited.simulation, RunOptions(), "editor")))


def _show(screen: "Screen") -> None:
    from ecosim.view.desktop.main_loop import show

    with catching_interrupts() as interrupted:
        show(screen, interrupted)
    if interrupted():
        raise KeyboardInterrupt


def _error_message_of(action: Callable[[], int]) -> str:
    """Do the action, and return its error message or "", to be shown on the screen that it was started from."""
    try:
        if action() == INTERRUPTED:
            raise KeyboardInterrupt
    except EcosimError as error:
        return str(error)
    except MemoryError:
        return "there is not enough memory for this"
    return ""
