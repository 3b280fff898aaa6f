"""The gallery and the editor, which lead to runs and back in one window."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import ecosim
from ecosim.cli import replays, runs, worlds
from ecosim.cli.options import RunOptions, WorldOptions, plain_python
from ecosim.cli.terminal import catching_interrupts, notify
from ecosim.common.console import INTERRUPTED
from ecosim.common.errors import EcosimError, InputError, MissingModError, TracedSettingError
from ecosim.common.shell_quoting import command_line
from ecosim.files import shipped
from ecosim.files.world_file import find_world

if TYPE_CHECKING:
    from ecosim.editing.edited_world import EditedWorld
    from ecosim.view.desktop.main_loop import Screen

# What a new file can begin as.
STARTERS = {"A course": "dots", "A maze": "maze", "An ecosystem": "forage"}


def gallery() -> int:
    """With no display, the list of worlds."""
    from ecosim.view import display_problem

    if display_problem():
        worlds.list_shipped()
        return 0
    from ecosim.editing.gallery_items import draft_items, shipped_items, shipped_mod_descriptions, user_items
    from ecosim.view import alive_while_compiling, open_window
    from ecosim.view.gallery.screen import GalleryScreen

    screen, exhibits, problem = GalleryScreen(shipped_mod_descriptions()), shipped_items(), ""
    with open_window(screen.title), alive_while_compiling():
        while True:
            screen.set_items([*draft_items(), *user_items(Path()), *exhibits], problem)
            _show(screen)
            if not screen.choice:
                return 0
            problem = _problem_of(partial(_open, *screen.choice, screen.chosen_mods))


def _open(path: Path, to_edit: bool, mods: list[str]) -> int:
    """A mod of the user's runs only when the user names it, so the gallery gives the command for that."""
    try:
        return _visit(path, to_edit, mods)
    except TracedSettingError as traced:
        if not isinstance(traced.error, MissingModError):
            raise
        needed = traced.error.mod
        options = [word for mod in (*mods, needed) for word in ("--mod", mod)]
        remedy = f"Start it from a terminal:\n{command_line('ecosim', *['edit'] * to_edit, path, *options)}"
        if needed in shipped.mods():
            remedy = f"Switch on {needed} at the top right, and choose the world again."
        raise InputError(f"{path.name} needs the mod {needed}, for {traced.error.key}.\n{remedy}") from None


def _visit(path: Path, to_edit: bool, mods: list[str]) -> int:
    if to_edit:
        return edit(str(path), options=WorldOptions(mod=mods))
    if not path.is_file():
        raise InputError(f"{path}: it is not a file")
    if path.suffix.lower() == ".toml":
        return runs.start(str(path), RunOptions(mod=mods), back="gallery")
    if mods:
        raise InputError(f"A replay plays as it was recorded, with no other mod. Switch off {' and '.join(mods)}.")
    with ecosim.open_replay(path, warn=notify, for_charts=True) as recording:
        return INTERRUPTED if replays.show_in_window(recording, path, back="gallery") else 0


def edit(world: str, /, *, options: WorldOptions | None = None) -> int:
    """Draw a world's obstacles, regions, start and goal, or its maze. A new NAME.toml starts a new world."""
    given = options or WorldOptions()
    with plain_python(given.no_compile):
        return _open_editor(world, given)


def _open_editor(world: str, given: WorldOptions) -> int:
    from ecosim.editing.drafts import Drafts
    from ecosim.editing.edited_world import EditedWorld
    from ecosim.view import alive_while_compiling, display_problem, open_window
    from ecosim.view.editor import NewWorldScreen

    path, exists = _to_edit(world)
    opening = partial(
        EditedWorld, path, overrides=given.overrides, mods=given.mod, seed=given.seed, threads=given.threads
    )
    editing = _with_tools(opening()) if exists else None
    if problem := display_problem():
        raise InputError(f"the editor needs a display, but {problem}. {path} is plain text, for any text editor.")
    with open_window(path.name), alive_while_compiling():
        if not editing and Drafts(path).left_over():
            # The editor offers the draft, which takes the place of whatever the world begins as.
            editing = opening(starter=shipped.worlds()[STARTERS["An ecosystem"]])
        if not editing:
            _show(question := NewWorldScreen(path, list(STARTERS)))
            if not question.chosen:
                return 0
            editing = opening(starter=shipped.worlds()[STARTERS[question.chosen]])
        try:
            _edit(editing)
        except KeyboardInterrupt:
            if editing.unsaved and editing.can_undo:
                notify(f"`{command_line('ecosim', 'edit', editing.path)}` will offer your unsaved work again.")
            raise
    return 0


def _to_edit(world: str) -> tuple[Path, bool]:
    """Its file, and whether that exists. Only a name that ends in .toml is taken for a new one, and not for a slip."""
    try:
        return find_world(world), True
    except InputError as error:
        if not world.lower().endswith(".toml"):
            raise InputError(f"{error}\nTo start a new world, give a name that ends in .toml") from None
    path = Path(world)
    if os.path.isdir(path):  # noqa: PTH112  (Path.is_dir raises for a name that is too long)
        raise InputError(f"{path}: that is a folder")
    if not os.path.isdir(path.parent):  # noqa: PTH112
        raise InputError(f"{path}: there is no folder {path.parent}")
    return path, False


def _with_tools(editing: "EditedWorld") -> "EditedWorld":
    if not editing.tools():
        raise InputError(f"{editing.path}: its plugins offer nothing to draw; change it in a text editor")
    return editing


def _edit(editing: "EditedWorld") -> None:
    from ecosim.view.editor import EditorScreen

    screen = EditorScreen(editing)
    while True:
        _show(screen)
        if not screen.wants_run:
            return
        screen.resume(_problem_of(partial(runs.run_simulation, editing.simulation, RunOptions(), "editor")))


def _show(screen: "Screen") -> None:
    from ecosim.view.desktop.main_loop import show

    with catching_interrupts() as interrupted:
        show(screen, interrupted)
    if interrupted():
        raise KeyboardInterrupt


def _problem_of(visit: Callable[[], int]) -> str:
    """What went wrong with it, to be shown in the screen that it came from."""
    try:
        if visit() == INTERRUPTED:
            raise KeyboardInterrupt
    except EcosimError as error:
        return str(error)
    except MemoryError:
        return "there is not enough memory for this"
    return ""
