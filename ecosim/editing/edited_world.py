"""A world that is being edited. Its state is the text of its file, and what is shown is loaded from that text."""

import secrets
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ecosim.common.errors import EcosimError, InputError
from ecosim.common.saving import free_name, whole_file
from ecosim.common.settings import Document
from ecosim.editing.drafts import Drafts, digest
from ecosim.editing.editor_settings import EditorSettings, changes_for
from ecosim.editing.key_edits import Plugins, changed, drawn, rehomed
from ecosim.editing.toml_edits import keys_of, rewritten
from ecosim.files import shipped
from ecosim.files.mods.discovery import Mod, read_mods
from ecosim.files.mods.missing import suggesting_missing_mod
from ecosim.files.text import MAX_FILE_BYTES, read_text
from ecosim.files.world_file import WorldFile, nest_dotted_keys, world_from
from ecosim.protocols.controls import LiveSetting, Stroke, Tool, Value
from ecosim.protocols.editing import ConflictError
from ecosim.run.extra_plugins import find_extra_plugins
from ecosim.run.loading import start_simulation
from ecosim.run.scene_source import SimulationScene
from ecosim.run.simulation import Simulation
from ecosim.run.tool_calls import call_tool

MOST_STEPS = 500
_NO_FILE = ""


class EditedWorld:
    """A `studio.EditableWorld`. With a `starter`, the file is yet to be made, and begins as a copy of that one.

    `overrides` become part of the text. A `seed` does not.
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
        # Paths in the text count from this file's folder, wherever it is saved.
        self._home = path
        # Without one, the founders would jump about at each edit.
        self._seed_shown = secrets.randbelow(10**9)
        # The plugins that the editor adds, by the world's top-level keys and whether each is switched off.
        self._extra_plugins: dict[frozenset[tuple[str, bool]], list[str]] = {}
        text = read_text(starter or path, verbatim=True)
        self._saved = None if starter else text
        self._on_disk = _NO_FILE if starter else digest(text.encode())
        if overrides:
            file = self._file(text)
            file.override(overrides)
            overridden, plugins = file.layers[-1].keys, self._begin(file).app.plugins
            changes = rehomed(overridden, Path(), path.parent, plugins)
            text = rewritten(text, changed(self._keys(text), changes, plugins), str(path))
        self._show(text)
        self._past: deque[str] = deque(maxlen=MOST_STEPS)
        self._future: list[str] = []
        self._before_gesture = text
        self._dials = EditorSettings()
        self._drafts = Drafts(path)
        self._left_over = self._drafts.left_over()
        self._draft_problem: list[str] = []

    def _keys(self, text: str) -> Document:
        return keys_of(text, str(self.path))

    def _file(self, text: str) -> WorldFile:
        return replace(world_from(self._home, self._keys(text)), name=self.path.stem)

    def _begin(self, file: WorldFile) -> Simulation:
        if self._seed is not None:
            file.override({"seed": self._seed})
        mods = read_mods(self._mods)
        with suggesting_missing_mod(file, mods):
            return start_simulation(file, mods, self._threads)

    def _show(self, text: str) -> None:
        file = self._file(text)
        if "seed" not in file.document:
            file.override({"seed": self._seed_shown})
        simulation = self._start_with_extra_plugins(file)
        self.text, self._simulation, self.source = text, simulation, SimulationScene(simulation)
        self._warnings: list[str] | None = None

    def _start_with_extra_plugins(self, file: WorldFile) -> Simulation:
        """Their tools can then draw their first thing, such as a region, which is what puts them into the text."""
        # Only a loaded world tells which it wants. That is remembered, so that an edit does not load it twice.
        tables = frozenset((key, value is False) for key, value in file.document.items())
        if tables not in self._extra_plugins:
            simulation = self._begin(file)
            self._extra_plugins[tables] = [plugin.name for plugin in find_extra_plugins(simulation.app, "editor")]
            if not self._extra_plugins[tables]:
                return simulation
        file.override(dict.fromkeys(self._extra_plugins[tables], True))
        return self._begin(file)

    def _become(self, text: str) -> None:
        if len(text.encode()) > MAX_FILE_BYTES:
            raise InputError(f"the file would pass the limit of {MAX_FILE_BYTES >> 20} MiB")
        try:
            self._show(text)
        except InputError as error:
            raise InputError(error.reason) from None

    def simulation(self) -> Simulation:
        """A new run of the world as it now is."""
        return self._begin(self._file(self.text))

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
        return self._dials.find(self._simulation)

    def set(self, key: str, value: Value) -> None:
        self.end_gesture()
        if any(dial.key == key and dial.value != value for dial in self.live_settings()):
            keys = changed(
                self._keys(self.text), nest_dotted_keys(changes_for(self._simulation, key, value)), self._plugins
            )
            self._become(rewritten(self.text, keys, self.path.name))
            self.end_gesture()

    @property
    def _plugins(self) -> Plugins:
        return self._simulation.app.plugins

    @property
    def can_clear(self) -> bool:
        return bool(self._simulation.app.clear_actions)

    def clear(self) -> None:
        clearings = self._simulation.app.clear_actions
        self.end_gesture()
        self._apply("clearing", lambda: {key: value for clear in clearings for key, value in clear().items()})
        self.end_gesture()

    def _apply(self, what: str, find: Callable[[], Mapping[str, Any]]) -> None:
        app = self._simulation.app
        if changes := call_tool(app, what, find):
            inherited = WorldFile("", self._file(self.text).layers[:-1]).document
            keys = drawn(self._keys(self.text), inherited, changes, app.plugins)
            self._become(rewritten(self.text, keys, self.path.name))

    def end_gesture(self) -> None:
        if self.text != self._before_gesture:
            self._past.append(self._before_gesture)
            self._future.clear()
            self._settle()

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def undo(self) -> None:
        self._step(self._past, self._future)

    def redo(self) -> None:
        self._step(self._future, self._past)

    def _step(self, towards: list[str] | deque[str], behind: list[str] | deque[str]) -> None:
        self.end_gesture()
        if towards:
            self._become(towards[-1])
            towards.pop()
            behind.append(self._before_gesture)
            self._settle()

    def _settle(self) -> None:
        self._before_gesture, self._draft_problem = self.text, []
        try:
            if self.unsaved:
                self._drafts.keep(self._text_for(self.path), self._on_disk)
            else:
                self._drafts.drop()
        except EcosimError as error:
            self._draft_problem = [f"no draft can be kept, so save often: {error}"]

    @property
    def unsaved(self) -> bool:
        return self.text != self._saved

    @property
    def shipped(self) -> bool:
        return shipped.contains(self.path)

    def suggested_path(self) -> Path:
        folder, stem = (Path(), f"my_{self.path.stem}") if self.shipped else (self.path.parent, self.path.stem)
        return free_name(folder / f"{stem}.toml", separator="_")

    def _text_for(self, path: Path) -> str:
        keys = rehomed(self._keys(self.text), self._home.parent, path.parent, self._plugins)
        return rewritten(self.text, keys, str(path))

    def save(self) -> None:
        try:
            there = digest(self.path.read_bytes()) if self.path.exists() else None
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}") from None
        if there not in (None, self._on_disk):
            raise ConflictError(f"{self.path} has been written by something else since it was opened here.")
        self.save_as(self.path)

    def save_as(self, path: Path) -> None:
        if shipped.contains(path):
            raise InputError(f"{path}: the worlds that come with ecosim are never changed; save it somewhere else")
        if any(path.resolve() == Path(layer.origin).resolve() for layer in self._file(self.text).layers[:-1]):
            raise InputError(f"{path}: this world extends that one; choose another name")
        content = self._text_for(path).encode()
        with whole_file(path) as file:
            file.write(content)
        self._drafts.drop()
        self.path, self._saved, self._on_disk, self._drafts = path, self.text, digest(content), Drafts(path)
        self._draft_problem = []

    def discard(self) -> None:
        self._drafts.drop()

    def draft_time(self) -> str | None:
        return self._left_over and time.strftime("%H:%M on %d %B %Y", time.localtime(self._left_over.written))

    def restore_draft(self) -> None:
        if draft := self._left_over:
            self._become(draft.text)
            if self.unsaved:
                self._on_disk = draft.base
            self.end_gesture()
            self._settle()
            if not self._draft_problem:
                self.discard_draft()

    def discard_draft(self) -> None:
        if self._left_over:
            self._drafts.drop(self._left_over)
            self._left_over = None
