"""The `workbench.ControllableRun` of a live run."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from ecosim.common.errors import EcosimError, InputError, suggest
from ecosim.files.results.folder import claim_folder
from ecosim.kernels import Array
from ecosim.live.branch import Branch
from ecosim.live.replay_buffer import ReplayBuffer
from ecosim.live.replay_export import save_in, write_new
from ecosim.live.rewinder import replay_of
from ecosim.live.settings import LiveSettingFinder
from ecosim.live.tools import tools_of
from ecosim.protocols.controls import TIME_LAPSE_TICKS, Command, LiveSetting, SetValue, Tool
from ecosim.protocols.scene import DrawCommand, Frame, Inspection, Recording, SceneInfo
from ecosim.replay.container import DamageError
from ecosim.replay.interventions import intervene, setting_of
from ecosim.replay.recorder import FileSink
from ecosim.replay.results_export import export_tables
from ecosim.replay.state_transfer import fork_simulation
from ecosim.run.intervention import Intervention
from ecosim.run.limits import Limit
from ecosim.run.simulation import Simulation


class LiveController:
    """`new_file` gives the file to which a future is recorded, or None for a temporary one."""

    def __init__(self, simulation: Simulation, limit: Limit, new_file: Callable[[], FileSink | None]) -> None:
        self._limit, self._new_file = limit, new_file
        self.branch = Branch(simulation, ReplayBuffer([]), new_file())
        self._scene_info = self.branch.scene_info
        self.other_branch: Branch | None = None
        self.forked_at = 0
        # What has broken off a future that is closed.
        self.errors: list[EcosimError] = []
        self._queue: list[Command] = []
        self._refusals: list[str] = []
        self._dials = LiveSettingFinder()
        # How many ticks two futures take at a time.
        self._stride = 1

    @property
    def scene_info(self) -> SceneInfo:
        """It stays the same object while it is equal, so that the window need not be laid out again."""
        if (scene_info := self.branch.scene_info) is not self._scene_info and scene_info != self._scene_info:
            self._scene_info = scene_info
        return self._scene_info

    @property
    def tick(self) -> int:
        return self.branch.tick

    @property
    def span(self) -> tuple[int, int]:
        return self.branch.reel.first, self.branch.present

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
        return any(future.needs_resimulation for future in (self.branch, self.other_branch) if future)

    def resimulate(self) -> None:
        for future in filter(None, (self.branch, self.other_branch)):
            future.resimulate()

    def seek(self, tick: int) -> None:
        self._apply_queue()
        self.branch.seek(tick)
        if self.other_branch:
            self.other_branch.seek(self.tick)

    def advance(self, ticks: int, seconds: float) -> None:
        self._apply_queue()
        if self.at_limit:
            self._limit = Limit()
        hurried = ticks >= TIME_LAPSE_TICKS
        if self.other_branch is None:
            self.branch.advance(ticks, seconds, self._limit, hurried=hurried)
            return
        last, deadline = self.tick + ticks, time.perf_counter() + seconds
        while True:
            began, before = time.perf_counter(), self.tick
            self.branch.advance(min(self._stride, last - before), seconds / 4, self._limit, hurried=hurried)
            self.other_branch.follow(self.tick, hurried=hurried)
            # The other has to keep up, however slow it is, so a stride is kept to a part of the time.
            taken = time.perf_counter() - began
            self._stride = int(max(min((self.tick - before) * seconds / 3 / max(taken, 1e-6), 2 * self._stride), 1))
            if self.tick >= last or self.ending or self.at_limit or began + 2 * taken > deadline:
                return

    def _setting(self) -> Simulation:
        return self.branch.simulation if self.branch.is_live else self.branch.past.setting()

    def live_settings(self) -> tuple[LiveSetting, ...]:
        return self._dials.find(self._setting())

    def tools(self) -> tuple[Tool, ...]:
        return tuple(tools_of(self._setting()))

    def interventions(self) -> list[tuple[int, str]]:
        return [(each.tick, each.what) for each in self.branch.simulation.interventions]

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
                with _reading():
                    self._apply(command)
            except EcosimError as error:
                self._refusals.append(error.reason)

    def _apply(self, command: Command) -> None:
        if (intervention := self._meaning(command)) is None:
            return
        if not self.branch.is_live:
            intervene(fork_simulation(self.branch.shown(), {}), intervention)  # a refused one makes no fork
            self._fork()
        self.branch.intervene(intervention, dial=isinstance(command, SetValue))

    def _meaning(self, command: Command) -> Intervention | None:
        if isinstance(command, SetValue):
            values = {dial.key: dial.value for dial in self.live_settings()}
            if command.key not in values:
                raise InputError(f"{command.key} cannot change during this run")
            return None if values[command.key] == command.value else setting_of({command.key: command.value})
        hands = {tool.name: hand for tool, hand in tools_of(self.branch.shown()).items()}
        if command.tool not in hands:
            raise InputError(f"there is no tool '{command.tool}', {suggest(command.tool, hands)}")
        return hands[command.tool](command.stroke)

    def fork(self) -> None:
        self._apply_queue()
        try:
            with _reading():
                self._fork()
        except EcosimError as error:
            self._refusals.append(f"It cannot fork here: {error.reason}")

    def _fork(self) -> None:
        fork = self.branch.fork(self._new_file())
        self._drop_other()
        self.branch, self.other_branch, self._stride = fork, self.branch, 1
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

    def _close(self, future: Branch, finished: bool) -> None:
        future.close(finished=finished)
        self.errors += [future.error] if future.error else []

    def save(self, path: Path) -> None:
        self._apply_queue()
        with _reading():
            write_new(path, self.branch.records(), self.branch.ending_records())

    def export(self, path: Path) -> None:
        """Write the tables of the kept future and its replay to a new folder."""
        self._apply_queue()
        with _reading(), claim_folder(path, may_hold_files=False) as folder:
            export_tables(save_in(folder, self.branch), folder)

    def recording(self) -> AbstractContextManager[Recording]:
        return nullcontext(replay_of(self.branch.records()))

    def close(self, *, finished: bool) -> None:
        """`finished` is False if an error is on its way, after which the state may be that of half a tick."""
        self._drop_other(finished)
        self._close(self.branch, finished)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except DamageError as error:
        raise InputError(f"the recording of this run is {error}") from None
