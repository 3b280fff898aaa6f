"""What the user does to a live run from the window: changing, forking and saving it."""

from collections.abc import Callable
from pathlib import Path

from ecosim.errors import EcosimError
from ecosim.protocols.workbench import Command, Set, Stroke, Tool, Use, Value
from ecosim.view.captures import fresh_name
from ecosim.view.dialogs import Dialog, ask_file
from ecosim.view.messages import Messages
from ecosim.view.picture import Picture
from ecosim.view.playback import Steered
from ecosim.view.widgets import Gui


class Desk:
    def __init__(self, playback: Steered, picture: Picture, gui: Gui, messages: Messages) -> None:
        self._playback, self._picture, self._gui, self._messages = playback, picture, gui, messages
        self._bench = playback.bench
        self._saved = [list(self._bench.interventions())]
        self._queued = self._other_changed = False
        self._failure: str | None = None

    @property
    def unsaved(self) -> bool:
        return self._queued or self._changed or (self._other_changed and self._bench.other is not None)

    @property
    def in_past(self) -> bool:
        return self._playback.in_past

    @property
    def _changed(self) -> bool:
        made = list(self._bench.interventions())
        return not any(made == saved[: len(made)] for saved in self._saved)

    def set(self, key: str, value: Value) -> None:
        self.settle()
        if any(dial.key == key and dial.value != value for dial in self._bench.dials()):
            self._submit(Set(key, value))

    def use(self, tool: Tool, stroke: Stroke) -> None:
        self._submit(Use(tool.name, stroke))

    def _submit(self, command: Command) -> None:
        self._playback.catch_up()
        self._queued = True
        self._attempt(lambda: self._bench.submit(command))

    def settle(self) -> None:
        if self._queued:
            self._queued = False
            refusals: list[str] = []
            self._attempt(lambda: refusals.extend(self._bench.settle()))
            if refusals:
                self._messages.warn(refusals[-1])

    def fork(self) -> None:
        self.settle()
        self._playback.catch_up()
        self._messages.say("Forked. Tools and settings change the new future.")
        self._queued = self._attempt(self._bench.fork)
        self.settle()

    def keep(self, other: bool) -> None:
        self.settle()
        selection = self._picture.selection
        if self._bench.other is not None and self._attempt(lambda: self._bench.choose(other=other)):
            if selection.in_other != other:
                selection.entity, selection.followed = None, False
            selection.in_other = False

    def _attempt(self, act: Callable[[], object]) -> bool:
        self._picture.refresh()
        other, changed = self._bench.other, self._changed
        try:
            act()
        except EcosimError as error:
            self._messages.warn(str(error))
            return False
        if self._bench.other is not other:
            self._other_changed, selection = changed, self._picture.selection
            if selection.in_other and self._bench.other is not None:
                selection.entity, selection.followed, selection.in_other = None, False, False
        return True

    def save(self, then: Callable[[], None] = lambda: None) -> None:
        def write(path: Path) -> None:
            self.settle()
            self._bench.save(path)
            self._saved.append(list(self._bench.interventions()))
            self._messages.say(f"Saved {path}")
            then()

        title = "Save the run as a replay" if self._bench.other is None else "Save the new future as a replay"
        ask_file(self._gui, title, fresh_name(self._bench, ".ecosim"), write)

    def ask_before(self, leave: Callable[[], None]) -> None:
        words = "You have changed this run. A replay keeps it, with all that you did."
        if self._bench.other is not None:
            words += " It holds the new future. To save the old one, cancel and keep that."
        self._gui.open(
            Dialog("Save the run first?", words, [("Save", lambda: self.save(leave)), ("Don't save", leave)])
        )

    def report_failure(self) -> None:
        """Pause and show a mod's error, once."""
        failure = self._bench.failure
        if failure is not None and failure != self._failure:
            self._playback.paused = True
            words = f"{failure}\n\nWhat came before can still be watched, saved and forked."
            self._gui.open(Dialog("The run was broken off", words, [("OK", lambda: None)], cancel=""))
        self._failure = failure
