"""What the editor does to a world: applying edits, undo and redo and how many steps they keep, saving, and the name
that Save as suggests.

The world's state is the text of its file, and what is shown is loaded from that text.
"""

import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ecosim.common.errors import EcosimError, InputError
from ecosim.common.saving import free_name, whole_file
from ecosim.common.settings import Document
from ecosim.editing.drafts import DraftStore, digest
from ecosim.editing.editor_sliders import EditorSettings, changes_for
from ecosim.editing.key_edits import Plugins, with_changes, with_paths_relative_to, with_tool_changes
from ecosim.editing.toml_edits import keys_of, rewrite_toml
from ecosim.files import shipped
from ecosim.files.mods.discovery import Mod, read_mods
from ecosim.files.mods.missing import suggesting_missing_mod
from ecosim.files.text import MAX_FILE_BYTES, read_text
from ecosim.files.world_file import WorldFile, nest_dotted_keys, world_from
from ecosim.protocols.controls import LiveSetting, Stroke, Tool, Value
from ecosim.protocols.editing import ConflictError
from ecosim.run.extra_plugins import find_extra_plugins
from ecosim.run.loading import new_seed, start_simulation
from ecosim.run.scene_source import SimulationScene
from ecosim.run.simulation import Simulation
from ecosim.run.tool_calls import call_tool

MAX_UNDO_STEPS = 500
_NO_FILE = ""


class EditedWorld:
    """An edited world is the `EditableWorld` behind the editor. Undo and redo go back and forth between texts.

    With a `starter`, the file does not exist yet, and begins as a copy of that one. `overrides` become part of the
    text, but a `seed` does not.
    """

    def __init__(
        self,
        path: Path,
        *,
        starter: Path | None = None,
        overrides: Mapping[str, Any] | None = None,
        mods: Sequence[Mod] = (),
        seed: int | None = None,
        threads: int | None = None,
    ) -> None:
        self.path, self._mods, self._seed, self._threads = path, mods, seed, threads
        # Paths in the text are relative to this file's folder, wherever it is saved.
        self._original_path = path
        # Without a fixed seed, the founders would jump about at each edit.
        self._preview_seed = new_seed()
        # The plugins that the editor adds, by the world's top-level keys and whether each is switched off.
        self._extra_plugins: dict[frozenset[tuple[str, bool]], list[str]] = {}
        text = read_text(starter or path, verbatim=True)
        self._saved_text = None if starter else text
        self._digest_on_disk = _NO_FILE if starter else digest(text.encode())
        if overrides:
            file = self._file(text)
            file.override(overrides)
            overridden, app = file.layers[-1].keys, self._start(file).app
            changes = with_paths_relative_to(overridden, Path(), path.parent, app.plugins, app.world.size)
            text = rewrite_toml(text, with_changes(self._keys(text), changes, app.plugins), str(path))
        self._load(text)
        self._undo_texts: deque[str] = deque(maxlen=MAX_UNDO_STEPS)
        self._redo_texts: list[str] = []
        self._before_gesture = text
        self._settings = EditorSettings()
        self._drafts = DraftStore(path)
        self._earlier_draft = self._drafts.newest_of_another_editor()
        self._draft_problem: list[str] = []

    def _keys(self, text: str) -> Document:
        return keys_of(text, str(self.path))

    def _file(self, text: str) -> WorldFile:
        return replace(world_from(self._original_path, self._keys(text)), name=self.path.stem)

    def _start(self, file: WorldFile) -> Simulation:
        if self._seed is not None:
            file.override({"seed": self._seed})
        mods = read_mods(self._mods)
        with suggesting_missing_mod(file, mods):
            return start_simulation(file, mods, self._threads)

    def _load(self, text: str) -> None:
        """Make this the text, and load the preview from it. If it does not load, nothing changes."""
        file = self._file(text)
        if "seed" not in file.document:
            file.override({"seed": self._preview_seed})
        simulation = self._start_with_extra_plugins(file)
        self.text, self._simulation, self.source = text, simulation, SimulationScene(simulation)
        self._warnings: list[str] | None = None

    def _start_with_extra_plugins(self, file: WorldFile) -> Simulation:
        """Load the preview with the plugins that `app.also_load` names for the editor.

        Their tools can then draw a first thing, such as a region, and that is what puts the plugin into the text.
        """
        # Only a loaded world tells which it wants. That is remembered, so that an edit does not load it twice.
        tables = frozenset((key, value is False) for key, value in file.document.items())
        if tables not in self._extra_plugins:
            simulation = self._start(file)
            self._extra_plugins[tables] = [plugin.name for plugin in find_extra_plugins(simulation.app, "editor")]
            if not self._extra_plugins[tables]:
                return simulation
        file.override(dict.fromkeys(self._extra_plugins[tables], True))
        return self._start(file)

    def _change_text(self, text: str) -> None:
        """As `_load`, for an edit. An error leaves out the name of the file, which the user is looking at."""
        if len(text.encode()) > MAX_FILE_BYTES:
            raise InputError(f"the file would exceed the limit of {MAX_FILE_BYTES >> 20} MiB")
        try:
            self._load(text)
        except InputError as error:
            raise InputError(error.reason) from None

    def simulation(self) -> Simulation:
        """A new run of the world as it now is."""
        return self._start(self._file(self.text))

    def tools(self) -> Sequence[Tool]:
        return list(self._simulation.app.tools)

    def warnings(self) -> Sequence[str]:
        if self._warnings is None:
            try:
                self._warnings = self._simulation.warnings()
            except EcosimError as error:
                self._warnings = [str(error)]
        return [*self._draft_problem, *self._warnings]

    def use(self, tool: str, stroke: Stroke) -> None:
        for offered, edit in self._simulation.app.tools.items():
            if offered.name == tool:
                self._apply(f"the tool '{tool}'", lambda: edit(stroke))  # noqa: B023

    def live_settings(self) -> Sequence[LiveSetting]:
        return self._settings.find(self._simulation)

    def set(self, key: str, value: Value) -> None:
        self.end_gesture()
        if any(setting.key == key and setting.value != value for setting in self.live_settings()):
            keys = with_changes(
                self._keys(self.text), nest_dotted_keys(changes_for(self._simulation, key, value)), self._plugins
            )
            self._change_text(rewrite_toml(self.text, keys, self.path.name))
            self.end_gesture()

    @property
    def _plugins(self) -> Plugins:
        return self._simulation.app.plugins

    @property
    def can_clear(self) -> bool:
        return bool(self._simulation.app.clear_actions)

    def clear(self) -> None:
        actions = self._simulation.app.clear_actions
        self.end_gesture()
        self._apply("clearing", lambda: {key: value for clear in actions for key, value in clear().items()})
        self.end_gesture()

    def _apply(self, label: str, tool: Callable[[], Mapping[str, Any]]) -> None:
        app = self._simulation.app
        if changes := call_tool(app, label, tool):
            inherited = WorldFile("", self._file(self.text).layers[:-1]).document
            keys = with_tool_changes(self._keys(self.text), inherited, changes, app.plugins)
            self._change_text(rewrite_toml(self.text, keys, self.path.name))

    def end_gesture(self) -> None:
        if self.text != self._before_gesture:
            self._undo_texts.append(self._before_gesture)
            self._redo_texts.clear()
            self._finish_step()

    @property
    def can_undo(self) -> bool:
        return bool(self._undo_texts)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo_texts)

    def undo(self) -> None:
        self._undo_or_redo(self._undo_texts, self._redo_texts)

    def redo(self) -> None:
        self._undo_or_redo(self._redo_texts, self._undo_texts)

    def _undo_or_redo(self, source: list[str] | deque[str], target: list[str] | deque[str]) -> None:
        self.end_gesture()
        if source:
            self._change_text(source[-1])
            source.pop()
            target.append(self._before_gesture)
            self._finish_step()

    def _finish_step(self) -> None:
        """End a step that can be undone, and bring the draft up to date."""
        self._before_gesture, self._draft_problem = self.text, []
        try:
            if self.unsaved:
                self._drafts.save(self._text_for(self.path), self._digest_on_disk)
            else:
                self._drafts.delete()
        except EcosimError as error:
            self._draft_problem = [f"no draft can be kept, so save often: {error}"]

    @property
    def unsaved(self) -> bool:
        return self.text != self._saved_text

    @property
    def shipped(self) -> bool:
        return shipped.contains(self.path)

    def suggested_path(self) -> Path:
        path = Path(f"my_{self.path.stem}.toml") if self.shipped else self.path.with_suffix(".toml")
        return free_name(path, separator="_")

    def _text_for(self, path: Path) -> str:
        """The text as it must be saved at `path`, so that its relative paths lead to the same files."""
        folder, arena = self._original_path.parent, self._simulation.world.size
        keys = with_paths_relative_to(self._keys(self.text), folder, path.parent, self._plugins, arena)
        return rewrite_toml(self.text, keys, str(path))

    def save(self) -> None:
        try:
            on_disk = digest(self.path.read_bytes()) if self.path.exists() else None
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}") from None
        if on_disk not in (None, self._digest_on_disk):
            raise ConflictError(f"{self.path} has been changed by another program since the editor opened it.")
        self.save_as(self.path)

    def save_as(self, path: Path) -> None:
        if shipped.contains(path):
            raise InputError(f"{path}: the worlds that come with ecosim are never changed; save it somewhere else")
        if any(path.resolve() == Path(layer.origin).resolve() for layer in self._file(self.text).layers[:-1]):
            raise InputError(f"{path}: this world extends that one; choose another name")
        content = self._text_for(path).encode()
        with whole_file(path) as file:
            file.write(content)
        self._drafts.delete()
        self.path, self._drafts = path, DraftStore(path)
        self._saved_text, self._digest_on_disk = self.text, digest(content)
        self._draft_problem = []

    def discard(self) -> None:
        self._drafts.delete()

    def draft_time(self) -> str | None:
        return self._earlier_draft and time.strftime("%H:%M on %d %B %Y", time.localtime(self._earlier_draft.written))

    def restore_draft(self) -> None:
        if draft := self._earlier_draft:
            self._change_text(draft.text)
            if self.unsaved:
                self._digest_on_disk = draft.base
            self.end_gesture()
            self._finish_step()
            if not self._draft_problem:
                self.discard_draft()

    def discard_draft(self) -> None:
        if self._earlier_draft:
            self._drafts.delete(self._earlier_draft)
            self._earlier_draft = None
