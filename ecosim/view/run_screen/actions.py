"""What the user does to a live run from the window: changing, forking and saving it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ecosim.common.errors import EcosimError
from ecosim.protocols.controls import Command, ControllableRun, LiveSetting, SetValue, Stroke, Tool, UseTool, Value
from ecosim.view.playback.playback import LivePlayback
from ecosim.view.renderer import SceneRenderer
from ecosim.view.run_screen.captures import fresh_name
from ecosim.view.run_screen.messages import Messages
from ecosim.view.widgets.dialogs import Dialog, ask_file, tell
from ecosim.view.widgets.factory import Gui


class _Outcome(NamedTuple):
    refusals: list[str]
    changed: bool
    left: list[tuple[int, str]] | None
    """The interventions of the future that was left, if the run forked."""


class RunActions:
    def __init__(self, playback: LivePlayback, picture: SceneRenderer, gui: Gui, messages: Messages) -> None:
        self._playback, self._picture, self._gui, self._messages = playback, picture, gui, messages
        self._errands = playback.errands
        self._saved = [list(playback.bench.interventions())]
        # Those that are yet to be sent, and those that are yet to be answered.
        self._commands: list[Command] = []
        self._sent: list[Command] = []
        # The interventions of the future that the last fork left.
        self._other_made: list[tuple[int, str]] = []
        # The tool of the gesture under way, and whether any stroke has changed something or been refused.
        self._tool: Tool | None = None
        self._stroke_answered = False
        self._failure: str | None = None
        self.saves_under_way = 0

    @property
    def unsaved(self) -> bool:
        bench = self._playback.bench
        changed = self._is_unsaved(bench.interventions()) or (
            bench.other_branch is not None and self._is_unsaved(self._other_made)
        )
        return changed or bool(self._commands or self._sent)

    @property
    def in_past(self) -> bool:
        return self._playback.in_past

    def _is_unsaved(self, made: Sequence[tuple[int, str]]) -> bool:
        return not any([*made] == saved[: len(made)] for saved in self._saved)

    def live_settings(self) -> list[LiveSetting]:
        """With the values that are on their way, so that a slider does not jump back meanwhile."""
        coming = {each.key: each.value for each in (*self._sent, *self._commands) if isinstance(each, SetValue)}
        return [replace(dial, value=coming.get(dial.key, dial.value)) for dial in self._playback.bench.live_settings()]

    def set(self, key: str, value: Value) -> None:
        self.settle()
        if any(dial.key == key and dial.value != value for dial in self.live_settings()):
            self._submit(SetValue(key, value))

    def use(self, tool: Tool, stroke: Stroke) -> None:
        self._tool = tool
        self._submit(UseTool(tool.name, stroke))

    def lift(self) -> None:
        """End a gesture. Once its strokes have been applied, say so if they came to nothing."""

        def report(_: None) -> None:
            if tool and not self._stroke_answered:
                self._messages.warn(tool.no_effect_message)
            self._stroke_answered = False

        tool, self._tool = self._tool, None
        if tool:
            self.settle()
            self._errands.send("Changing the world", lambda bench: None, report)

    def _submit(self, command: Command) -> None:
        if self._playback.seeking:
            self._catch_up()
        self._commands.append(command)

    def _catch_up(self) -> None:
        self.settle()
        self._playback.catch_up()

    def settle(self) -> None:
        def apply(bench: ControllableRun) -> None:
            for command in commands:
                bench.submit(command)

        def answered(outcome: _Outcome) -> None:
            del self._sent[: len(commands)]
            if any(isinstance(command, UseTool) for command in commands):
                self._stroke_answered |= outcome.changed or bool(outcome.refusals)

        commands, self._commands = self._commands, []
        if commands:
            self._sent += commands
            self._attempt("Changing the world", apply, answered)

    def fork(self) -> None:
        """A second fork drops the old future, so it asks first if that has changes which are nowhere else."""

        def announce(outcome: _Outcome) -> None:
            if not outcome.refusals:
                self._messages.say("Forked into two branches. Tools and sliders change the new branch, on the left.")

        def go() -> None:
            self._catch_up()
            self._attempt("Forking", lambda bench: bench.fork(), announce)

        bench, old = self._playback.bench, self._other_made
        if bench.other_branch is not None and self._is_unsaved(old) and old != [*bench.interventions()][: len(old)]:
            words = "A run can have only two branches. Forking again discards the old one, which has unsaved changes."
            self._gui.open(Dialog("Discard the old branch?", words, [("Discard and fork", go)]))
        else:
            go()

    def keep(self, other: bool) -> None:
        def choose(bench: ControllableRun) -> None:
            if bench.other_branch is not None:
                bench.keep_branch(other=other)

        self.settle()
        if self._playback.other is not None:
            selection = self._picture.selection
            if selection.in_other != other:
                selection.clear()
            self._attempt("Discarding a branch", choose, lambda _: setattr(selection, "in_other", False))

    def _attempt(
        self, words: str, act: Callable[[ControllableRun], object], then: Callable[[_Outcome], object]
    ) -> None:
        def work(bench: ControllableRun) -> _Outcome:
            other, made = bench.other_branch, [*bench.interventions()]
            try:
                act(bench)
                refusals = bench.apply_commands()
            except EcosimError as error:
                refusals = [str(error)]
            forked = bench.other_branch is not None and bench.other_branch is not other
            return _Outcome(refusals, forked or made != [*bench.interventions()], made if forked else None)

        def finish(outcome: _Outcome) -> None:
            (refusals, _, left), selection = outcome, self._picture.selection
            self._picture.refresh()
            if refusals:
                self._messages.warn(refusals[-1])
            if left is not None:
                self._other_made = left
                if selection.in_other:
                    selection.clear()
                    selection.in_other = False
            then(outcome)

        self._errands.send(words, work, finish)

    def save(self, then: Callable[[], None] = lambda: None) -> None:
        def write(path: Path, bench: ControllableRun) -> list[tuple[int, str]] | EcosimError:
            try:
                bench.save(path)
            except EcosimError as error:
                return error
            return [*bench.interventions()]

        def finish(path: Path, outcome: list[tuple[int, str]] | EcosimError) -> None:
            self.saves_under_way -= 1
            if isinstance(outcome, EcosimError):
                ask_file(self._gui, title, proposal, begin, failed=(path, outcome))
            else:
                self._saved.append(outcome)
                lost = f", from tick {first:,}" if (first := self._playback.bench.span[0]) else ""
                self._messages.say(f"Saved {path}{lost}")
                then()

        def begin(path: Path) -> None:
            self.settle()
            self.saves_under_way += 1
            self._errands.send("Saving", partial(write, path), partial(finish, path))

        title = "Save the run as a replay" if self._playback.other is None else "Save the new branch as a replay"
        ask_file(self._gui, title, proposal := fresh_name(self._playback.source, ".ecosim"), begin)

    def ask_before(self, leave: Callable[[], None]) -> None:
        words = "You have changed this run. Saving it as a replay keeps the run and all your changes."
        if self._playback.other is not None:
            words += " Only the new branch is saved. To save the old one instead, cancel and press its Keep button."
        self._gui.open(
            Dialog("Save the run first?", words, [("Save", lambda: self.save(leave)), ("Don't save", leave)])
        )

    def report_failure(self) -> None:
        """Pause and show a mod's error, once."""
        failure = self._playback.bench.failure
        if failure is not None and failure != self._failure:
            self._playback.paused = True
            words = f"{failure}\n\nYou can still rewind, save or fork the run up to this tick."
            tell(self._gui, "The run stopped with an error", words)
        self._failure = failure
