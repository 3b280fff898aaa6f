"""Changing, forking and saving a live run from the window, with their dialogs and messages, such as "Save the run
first?" and the one for a mod's error.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ecosim.common.errors import EcosimError
from ecosim.protocols.controls import Command, ControllableRun, LiveSetting, SetValue, Stroke, Tool, UseTool, Value
from ecosim.view.playback.playback import LivePlayback
from ecosim.view.renderer import SceneRenderer
from ecosim.view.run_screen.captures import unused_path
from ecosim.view.run_screen.messages import Messages
from ecosim.view.widgets.dialogs import Dialog, ask_file, show_message
from ecosim.view.widgets.factory import Gui


class _Outcome(NamedTuple):
    """This is the result of a background job that tried to change the run."""

    refusals: list[str]
    changed: bool
    old_interventions: list[tuple[int, str]] | None
    """The interventions of the old branch, if the job forked the run."""


class RunActions:
    """This class turns the user's requests into background jobs, reports their results, and tracks what is unsaved."""

    def __init__(self, playback: LivePlayback, renderer: SceneRenderer, gui: Gui, messages: Messages) -> None:
        self._playback, self._renderer, self._gui, self._messages = playback, renderer, gui, messages
        self._jobs = playback.jobs
        # The interventions at the start, and in each replay that has been saved.
        self._saved = [list(playback.controller.interventions())]
        # Commands that have not been submitted yet, and those whose job has not finished.
        self._queued: list[Command] = []
        self._submitted: list[Command] = []
        # The interventions of the old branch.
        self._old_interventions: list[tuple[int, str]] = []
        # The tool of the gesture in progress, and whether any stroke has changed something or been refused.
        self._tool: Tool | None = None
        self._stroke_had_effect = False
        self._reported_failure: str | None = None
        self.saves_in_progress = 0

    @property
    def unsaved(self) -> bool:
        controller = self._playback.controller
        changed = self._is_unsaved(controller.interventions()) or (
            controller.other_branch is not None and self._is_unsaved(self._old_interventions)
        )
        return changed or bool(self._queued or self._submitted)

    @property
    def in_past(self) -> bool:
        return self._playback.in_past

    def _is_unsaved(self, interventions: Sequence[tuple[int, str]]) -> bool:
        return not any([*interventions] == saved[: len(interventions)] for saved in self._saved)

    def live_settings(self) -> list[LiveSetting]:
        """Return the live settings with any queued values, so that a slider does not jump back meanwhile."""
        pending = {each.key: each.value for each in (*self._submitted, *self._queued) if isinstance(each, SetValue)}
        return [
            replace(setting, value=pending.get(setting.key, setting.value))
            for setting in self._playback.controller.live_settings()
        ]

    def set_value(self, key: str, value: Value) -> None:
        self.flush()
        if any(setting.key == key and setting.value != value for setting in self.live_settings()):
            self._enqueue(SetValue(key, value))

    def use_tool(self, tool: Tool, stroke: Stroke) -> None:
        self._tool = tool
        self._enqueue(UseTool(tool.name, stroke))

    def apply(self, command: Command, on_done: Callable[[str | None], object]) -> None:
        """Apply a command now. `on_done` is given the reason why it was refused, or None, and tells the user."""

        def finish(outcome: _Outcome) -> None:
            self._submitted.remove(command)
            on_done(outcome.refusals[-1] if outcome.refusals else None)

        self._flush_and_seek()
        self._submitted.append(command)
        self._start_job("Changing the world", lambda controller: controller.submit(command), finish, warns=False)

    def end_gesture(self) -> None:
        """End a gesture. Once its strokes have been applied, tell the user if they changed nothing."""

        def report(_: None) -> None:
            if tool and not self._stroke_had_effect:
                self._messages.warn(tool.no_effect_message)
            self._stroke_had_effect = False

        tool, self._tool = self._tool, None
        if tool:
            self.flush()
            self._jobs.submit("Changing the world", lambda controller: None, report)

    def _enqueue(self, command: Command) -> None:
        if self._playback.seeking:
            self._flush_and_seek()
        self._queued.append(command)

    def _flush_and_seek(self) -> None:
        self.flush()
        self._playback.apply_seek()

    def flush(self) -> None:
        """Submit the queued commands as one background job."""

        def apply(controller: ControllableRun) -> None:
            for command in commands:
                controller.submit(command)

        def on_applied(outcome: _Outcome) -> None:
            del self._submitted[: len(commands)]
            if any(isinstance(command, UseTool) for command in commands):
                self._stroke_had_effect |= outcome.changed or bool(outcome.refusals)

        commands, self._queued = self._queued, []
        if commands:
            self._submitted += commands
            self._start_job("Changing the world", apply, on_applied)

    def fork(self) -> None:
        """Fork the run. A second fork discards the old branch, so ask first if that has unsaved changes of its own."""

        def announce(outcome: _Outcome) -> None:
            if not outcome.refusals:
                self._messages.notify("Forked into two branches. Tools and sliders change the new branch, on the left.")

        def do_fork() -> None:
            self._flush_and_seek()
            self._start_job("Forking", lambda controller: controller.fork(), announce)

        controller, old = self._playback.controller, self._old_interventions
        if (
            controller.other_branch is not None
            and self._is_unsaved(old)
            and old != [*controller.interventions()][: len(old)]
        ):
            message = "A run can have only two branches. Forking again discards the old one, which has unsaved changes."
            self._gui.open(Dialog("Discard the old branch?", message, [("Discard and fork", do_fork)]))
        else:
            do_fork()

    def keep_branch(self, other: bool) -> None:
        """Keep the old branch if `other` is true, or else the new one, and discard the second."""

        def choose(controller: ControllableRun) -> None:
            if controller.other_branch is not None:
                controller.keep_branch(other=other)

        self.flush()
        if self._playback.other_branch is not None:
            selection = self._renderer.selection
            if selection.in_other_branch != other:
                selection.clear()
            self._start_job("Discarding a branch", choose, lambda _: setattr(selection, "in_other_branch", False))

    def _start_job(
        self,
        description: str,
        action: Callable[[ControllableRun], object],
        on_done: Callable[[_Outcome], object],
        *,
        warns: bool = True,
    ) -> None:
        def work(controller: ControllableRun) -> _Outcome:
            other, interventions = controller.other_branch, [*controller.interventions()]
            try:
                action(controller)
                refusals = controller.apply_commands()
            except EcosimError as error:
                refusals = [str(error)]
            forked = controller.other_branch is not None and controller.other_branch is not other
            return _Outcome(
                refusals, forked or interventions != [*controller.interventions()], interventions if forked else None
            )

        def finish(outcome: _Outcome) -> None:
            (refusals, _, old_interventions), selection = outcome, self._renderer.selection
            self._renderer.refresh()
            if refusals and warns:
                self._messages.warn(refusals[-1])
            if old_interventions is not None:
                self._old_interventions = old_interventions
                if selection.in_other_branch:
                    selection.clear()
                    selection.in_other_branch = False
            on_done(outcome)

        self._jobs.submit(description, work, finish)

    def save(self, on_done: Callable[[], None] = lambda: None) -> None:
        """Ask for a file name and save the run as a replay. `on_done` is called only if that succeeds."""

        def write(path: Path, controller: ControllableRun) -> list[tuple[int, str]] | EcosimError:
            try:
                controller.save(path)
            except EcosimError as error:
                return error
            return [*controller.interventions()]

        def finish(path: Path, outcome: list[tuple[int, str]] | EcosimError) -> None:
            self.saves_in_progress -= 1
            if isinstance(outcome, EcosimError):
                ask_file(self._gui, title, proposal, begin, failed=(path, outcome))
            else:
                self._saved.append(outcome)
                from_tick = f", from tick {first:,}" if (first := self._playback.controller.span[0]) else ""
                self._messages.notify(f"Saved {path}{from_tick}")
                on_done()

        def begin(path: Path) -> None:
            self.flush()
            self.saves_in_progress += 1
            self._jobs.submit("Saving", partial(write, path), partial(finish, path))

        title = "Save the run as a replay" if self._playback.other_branch is None else "Save the new branch as a replay"
        ask_file(self._gui, title, proposal := unused_path(self._playback.source, ".ecosim"), begin)

    def ask_to_save_before(self, leave: Callable[[], None]) -> None:
        """Ask whether to save the run, and then call `leave` unless the user cancels."""
        message = "You have changed this run. Saving it as a replay keeps the run and all your changes."
        if self._playback.other_branch is not None:
            message += " Only the new branch is saved. To save the old one instead, cancel and press its Keep button."
        self._gui.open(
            Dialog("Save the run first?", message, [("Save", lambda: self.save(leave)), ("Don't save", leave)])
        )

    def report_failure(self) -> None:
        """Pause and show a mod's error, once."""
        failure = self._playback.controller.failure
        if failure is not None and failure != self._reported_failure:
            self._playback.paused = True
            message = f"{failure}\n\nYou can still rewind, save or fork the run up to this tick."
            show_message(self._gui, "The run stopped with an error", message)
        self._reported_failure = failure
