"""Saving an organism or the champion from the window, and adding a saved one: the dialogs, the messages and the
tool.
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from ecosim.common.errors import EcosimError
from ecosim.common.saving import whole_file
from ecosim.protocols.controls import AddSaved, ControllableRun, Point, Tool
from ecosim.protocols.scene import SceneInfo
from ecosim.view.playback.playback import LivePlayback
from ecosim.view.renderer import SceneRenderer
from ecosim.view.run_screen.actions import RunActions
from ecosim.view.run_screen.captures import unused_path
from ecosim.view.run_screen.messages import Messages
from ecosim.view.widgets.dialogs import ask_file, ask_text
from ecosim.view.widgets.factory import Gui

# Takes a tick of a replay and an entity, or None for the champion, and gives the contents of its file.
RecordedOrganism = Callable[[int, int | None], bytes]

ADD_SAVED = Tool("add saved", "Click to add a copy of a saved organism. The first click asks for its file", "click")


def with_saved_tool(tools: Sequence[Tool], scene_info: SceneInfo) -> list[Tool]:
    """Put `ADD_SAVED` after the last tool that adds an organism, if there is one."""
    names = {f"add {look.prefab}" for look in scene_info.looks if look.organism}
    place = max((place + 1 for place, tool in enumerate(tools) if tool.name in names), default=0)
    return [*tools[:place], ADD_SAVED, *tools[place:]] if place else [*tools]


class OrganismSaver:
    """A saver takes the organism as it is at the tick that is shown, and only then asks where to save it."""

    def __init__(
        self, renderer: SceneRenderer, gui: Gui, messages: Messages, recorded: RecordedOrganism | None
    ) -> None:
        self._renderer, self._gui, self._messages, self._recorded = renderer, gui, messages, recorded
        self.last_path: Path | None = None

    def save_selection(self) -> None:
        if (entity := self._renderer.selection.entity) is None:
            self._messages.warn("There is nothing to save. Click an organism in the arena first.")
        else:
            self._save(entity)

    def save_champion(self) -> None:
        self._save(None)

    def _save(self, entity: int | None) -> None:
        playback, selection = self._renderer.playback, self._renderer.selection
        in_other_branch, ask = selection.in_other_branch and entity is not None, partial(self._ask, entity)

        def take(controller: ControllableRun) -> bytes | EcosimError:
            return _or_error(partial(controller.organism_file, entity, in_other_branch=in_other_branch))

        if isinstance(playback, LivePlayback):
            playback.apply_seek()
            playback.jobs.submit("Saving", take, ask)
        elif self._recorded:
            ask(_or_error(partial(self._recorded, playback.source.tick, entity)))

    def _ask(self, entity: int | None, content: bytes | EcosimError) -> None:
        if isinstance(content, EcosimError):
            self._messages.warn(f"It cannot be saved: {content}")
            return

        def write(path: Path) -> None:
            with whole_file(path) as file:
                file.write(content)
            self.last_path = path
            self._messages.notify(f"Saved {path}")

        title, suffix = ("the champion", "champion") if entity is None else (f"#{entity}", f"organism-{entity}")
        proposal = unused_path(self._renderer.playback.source, f"-{suffix}.toml")
        ask_file(self._gui, f"Save {title}", proposal, write, may_replace=True)


def _or_error(take: Callable[[], bytes]) -> bytes | EcosimError:
    try:
        return take()
    except EcosimError as error:
        return error


class OrganismAdder:
    """An adder puts saved organisms into a live run. `path` is the file that the tool adds, once one has fitted."""

    def __init__(
        self, actions: RunActions, saver: OrganismSaver, renderer: SceneRenderer, gui: Gui, messages: Messages
    ) -> None:
        self._actions, self._saver, self._renderer, self._gui, self._messages = actions, saver, renderer, gui, messages
        self.path: Path | None = None
        self.on_added: Callable[[], None] = lambda: None

    def use_tool(self, point: Point) -> None:
        if self.path:
            self._actions.apply(AddSaved(self.path, point), self._warn)
        else:
            self.ask(point)

    def _warn(self, refusal: str | None) -> None:
        if refusal:
            self._messages.warn(refusal)

    def ask(self, point: Point | None = None, message: str = "", typed: object = None) -> None:
        """Ask for a file, and add its organism at a point, or else in the middle of the view."""

        def accept(name: str) -> None:
            if not name:
                raise EcosimError("Type the name of a file.")
            try:
                path = Path(name.strip("\"'")).expanduser()  # Windows copies a path with quotes around it
            except RuntimeError as error:
                raise EcosimError(f"That is not a valid file name: {error}") from error
            self.add(path, point)

        message = message or f"Type the name of its file, or drop the file on this window. Folder: {Path.cwd()}"
        ask_text(self._gui, "Add a saved organism", message, str(typed or self._saver.last_path or ""), "Add", accept)

    def add(self, path: Path, point: Point | None = None) -> None:
        def finish(refusal: str | None) -> None:
            if refusal:
                self.ask(point, refusal, path)
                return
            self.path = path
            self.on_added()
            joins = self._renderer.scene_info.has_champion
            self._messages.notify(f"{path.name} joins the next generation." if joins else f"Added {path.name}.")

        camera = self._renderer.camera
        middle = camera.to_world((camera.uncovered_size[0] / 2, camera.uncovered_size[1] / 2))
        x, y = (min(max(at, 0.0), side) for at, side in zip(point or middle, camera.arena_size, strict=True))
        self._actions.apply(AddSaved(path, (x, y)), finish)
