"""Carries out what the window asks of a live run: slider and tool commands, rewinding, forking, keeping two branches in
step, and saving.
"""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from ecosim.common.errors import EcosimError, InputError, suggest
from ecosim.files.organism_file import organism_bytes, read_organism
from ecosim.files.results.folder import claim_folder
from ecosim.kernels import Array
from ecosim.live.branch import Branch
from ecosim.live.replay_buffer import ReplayBuffer
from ecosim.live.replay_export import save_with_results, write_replay
from ecosim.live.rewinder import replay_from
from ecosim.live.sliders import LiveSettingFinder
from ecosim.live.tools import tools_of
from ecosim.protocols.controls import TIME_LAPSE_TICKS, AddSaved, Command, LiveSetting, SetValue, Tool
from ecosim.protocols.scene import DrawCommand, Frame, Inspection, Recording, SceneInfo
from ecosim.replay.container import DamageError
from ecosim.replay.interventions import intervene, saved_intervention, settings_intervention
from ecosim.replay.results_export import export_tables
from ecosim.replay.sinks import FileSink
from ecosim.replay.state_transfer import fork_simulation
from ecosim.run.intervention import Intervention, interventions_to_mark
from ecosim.run.limits import Limit
from ecosim.run.saved_organisms import saved_from
from ecosim.run.simulation import Simulation


class LiveController:
    """A live controller is the `ControllableRun` of a simulation. That protocol describes its methods.

    `branch` is the one that is being changed, and that gives the run's results. `new_file` is called for each new
    branch, and gives the file to record it to, or None for temporary files.
    """

    def __init__(self, simulation: Simulation, limit: Limit, new_file: Callable[[], FileSink | None]) -> None:
        self._limit, self._new_file = limit, new_file
        self.branch = Branch(simulation, ReplayBuffer([]), new_file())
        self._scene_info = self.branch.scene_info
        self.other_branch: Branch | None = None
        self.forked_at = 0
        # The errors that broke off branches which have since been closed.
        self.errors: list[EcosimError] = []
        self._queue: list[Command] = []
        self._refusals: list[str] = []
        self._setting_finder = LiveSettingFinder()
        # While there are two branches, they take turns to run this many ticks.
        self._ticks_per_turn = 1

    @property
    def scene_info(self) -> SceneInfo:
        """This stays the same object for as long as it is equal, so that the window need not be laid out again."""
        if (scene_info := self.branch.scene_info) is not self._scene_info and scene_info != self._scene_info:
            self._scene_info = scene_info
        return self._scene_info

    @property
    def tick(self) -> int:
        return self.branch.tick

    @property
    def span(self) -> tuple[int, int]:
        return self.branch.buffer.first, self.branch.present

    @property
    def ending(self) -> str | None:
        return self.branch.ending

    @property
    def failure(self) -> str | None:
        return str(self.branch.error) if self.branch.error else None

    @property
    def at_limit(self) -> str | None:
        return (
            str(self._limit) if self.branch.is_live and self._limit.is_reached(self.branch.simulation.world) else None
        )

    def frame(self) -> Frame:
        return self.branch.frame()

    def metrics(self) -> Mapping[str, Array]:
        return self.branch.metrics()

    def inspect(self, entity: int) -> Inspection | None:
        return self.branch.inspect(entity)

    def highlight(self, entity: int) -> tuple[DrawCommand, ...]:
        return self.branch.highlight(entity)

    @property
    def needs_resimulation(self) -> bool:
        return any(branch.needs_resimulation for branch in (self.branch, self.other_branch) if branch)

    def resimulate(self) -> None:
        for branch in filter(None, (self.branch, self.other_branch)):
            branch.resimulate()

    def seek(self, tick: int) -> None:
        self._apply_queue()
        self.branch.seek(tick)
        if self.other_branch:
            self.other_branch.seek(self.tick)

    def advance(self, ticks: int, seconds: float) -> None:
        self._apply_queue()
        if self.at_limit:
            self._limit = Limit()
        time_lapse = ticks >= TIME_LAPSE_TICKS
        if self.other_branch is None:
            self.branch.advance(ticks, seconds, self._limit, time_lapse=time_lapse)
            return
        last, deadline = self.tick + ticks, time.perf_counter() + seconds
        while True:
            began, before = time.perf_counter(), self.tick
            self.branch.advance(
                min(self._ticks_per_turn, last - before), seconds / 4, self._limit, time_lapse=time_lapse
            )
            self.other_branch.follow(self.tick, time_lapse=time_lapse)
            # The other branch has to keep up, however slow it is, so a turn of both is kept to a third of the time.
            elapsed = time.perf_counter() - began
            fitting = (self.tick - before) * seconds / 3 / max(elapsed, 1e-6)
            self._ticks_per_turn = int(max(min(fitting, 2 * self._ticks_per_turn), 1))
            if self.tick >= last or self.ending or self.at_limit or began + 2 * elapsed > deadline:
                return

    def _simulation_for_controls(self) -> Simulation:
        """A simulation with the settings of the tick that is shown. For a past tick it has no entities."""
        return self.branch.simulation if self.branch.is_live else self.branch.rewinder.empty_simulation()

    def live_settings(self) -> tuple[LiveSetting, ...]:
        return self._setting_finder.find(self._simulation_for_controls())

    def tools(self) -> tuple[Tool, ...]:
        return tuple(tools_of(self._simulation_for_controls()))

    def interventions(self) -> list[tuple[int, str]]:
        return interventions_to_mark(self.branch.simulation.interventions)

    def submit(self, command: Command) -> None:
        last = self._queue[-1] if self._queue else None
        if isinstance(command, SetValue) and isinstance(last, SetValue) and last.key == command.key:
            self._queue.pop()
        self._queue.append(command)

    def apply_commands(self) -> list[str]:
        self._apply_queue()
        refusals, self._refusals = self._refusals, []
        return refusals

    def _apply_queue(self) -> None:
        queue, self._queue = self._queue, []
        for command in queue:
            try:
                with _reporting_damage():
                    self._apply(command)
            except EcosimError as error:
                self._refusals.append(error.reason)

    def _apply(self, command: Command) -> None:
        if (intervention := self._intervention_for(command)) is None:
            return
        if not self.branch.is_live:
            # Try it on a copy first, so that a command which is refused makes no fork.
            intervene(fork_simulation(self.branch.shown_simulation(), {}), intervention)
            self._fork()
        self.branch.intervene(intervention, from_slider=isinstance(command, SetValue))

    def _intervention_for(self, command: Command) -> Intervention | None:
        """The intervention that a command stands for, or None if it would change nothing."""
        if isinstance(command, SetValue):
            values = {setting.key: setting.value for setting in self.live_settings()}
            if command.key not in values:
                raise InputError(f"{command.key} cannot change during this run")
            return None if values[command.key] == command.value else settings_intervention({command.key: command.value})
        if isinstance(command, AddSaved):
            return saved_intervention(self.branch.shown_simulation(), read_organism(command.path), command.at)
        actions = {tool.name: action for tool, action in tools_of(self.branch.shown_simulation()).items()}
        if command.tool not in actions:
            raise InputError(f"there is no tool '{command.tool}', {suggest(command.tool, actions)}")
        return actions[command.tool](command.stroke)

    def fork(self) -> None:
        self._apply_queue()
        try:
            with _reporting_damage():
                self._fork()
        except EcosimError as error:
            self._refusals.append(f"The run cannot fork here: {error.reason}")

    def _fork(self) -> None:
        fork = self.branch.fork(self._new_file())
        self._drop_other()
        self.branch, self.other_branch, self._ticks_per_turn = fork, self.branch, 1
        self.forked_at = fork.tick

    def keep_branch(self, *, other: bool) -> None:
        self._apply_queue()
        if other and self.other_branch:
            self.branch, self.other_branch = self.other_branch, self.branch
        self._drop_other()

    def _drop_other(self, finished: bool = True) -> None:
        if self.other_branch:
            self._close(self.other_branch, finished)
        self.other_branch = None

    def _close(self, branch: Branch, finished: bool) -> None:
        branch.close(finished=finished)
        self.errors += [branch.error] if branch.error else []

    def save(self, path: Path) -> None:
        self._apply_queue()
        with _reporting_damage():
            write_replay(path, self.branch.records(), self.branch.closing_records())

    def organism_file(self, entity: int | None, *, in_other_branch: bool = False) -> bytes:
        self._apply_queue()
        branch = self.other_branch if in_other_branch and self.other_branch else self.branch
        with _reporting_damage():
            return organism_bytes(saved_from(branch.shown_simulation(), entity))

    def export(self, path: Path) -> None:
        """Write the tables of the current branch, and its replay, to a new folder."""
        self._apply_queue()
        with _reporting_damage(), claim_folder(path, may_hold_files=False) as folder:
            export_tables(save_with_results(folder, self.branch), folder)

    def recording(self) -> AbstractContextManager[Recording]:
        return nullcontext(replay_from(self.branch.records()))

    def close(self, *, finished: bool) -> None:
        """Close both branches. Pass False while an error is being raised, as the state may be that of half a tick."""
        self._drop_other(finished)
        self._close(self.branch, finished)


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except DamageError as error:
        raise InputError(f"the recording of this run is {error}") from None
