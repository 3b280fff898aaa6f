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
from ecosim.live.settings import LiveSettings
from ecosim.live.tools import tools_of
from ecosim.protocols.controls import HURRIED_TICKS, Command, LiveSetting, SetValues, Tool
from ecosim.protocols.scene import DrawCommand, Frame, Inspection, Recording, SceneInfo
from ecosim.replay.container import DamageError
from ecosim.replay.interventions import intervene, setting_of
from ecosim.replay.recorder import FileSink
from ecosim.replay.results_export import export_tables
from ecosim.replay.state_transfer import forked
from ecosim.run.intervention import Intervention
from ecosim.run.limits import Limit
from ecosim.run.simulation import Simulation


class LiveController:
    """`new_file` gives the file to which a future is recorded, or None for a temporary one."""

    def __init__(self, simulation: Simulation, limit: Limit, new_file: Callable[[], FileSink | None]) -> None:
        self._limit, self._new_file = limit, new_file
        self.kept = Branch(simulation, ReplayBuffer([]), new_file())
        self._stage = self.kept.stage
        self.other: Branch | None = None
        self.forked_at = 0
        # What has broken off a future that is closed.
        self.errors: list[EcosimError] = []
        self._queue: list[Command] = []
        self._refusals: list[str] = []
        self._dials = LiveSettings()
        # How many ticks two futures take at a time.
        self._stride = 1

    @property
    def stage(self) -> SceneInfo:
        """It stays the same object while it is equal, so that the window need not be laid out again."""
        if (stage := self.kept.stage) is not self._stage and stage != self._stage:
            self._stage = stage
        return self._stage

    @property
    def tick(self) -> int:
        return self.kept.tick

    @property
    def span(self) -> tuple[int, int]:
        return self.kept.reel.first, self.kept.present

    @property
    def ending(self) -> str | None:
        return self.kept.ending

    @property
    def failure(self) -> str | None:
        return str(self.kept.error) if self.kept.error else None

    @property
    def at_limit(self) -> str | None:
        return str(self._limit) if self.kept.is_live and self._limit.is_reached(self.kept.simulation.world) else None

    def frame(self) -> Frame:
        return self.kept.frame()

    def metrics(self) -> Mapping[str, Array]:
        return self.kept.metrics()

    def inspect(self, entity: int) -> Inspection | None:
        return self.kept.inspect(entity)

    def highlight(self, entity: int) -> tuple[DrawCommand, ...]:
        return self.kept.highlight(entity)

    @property
    def is_behind(self) -> bool:
        return any(future.is_behind for future in (self.kept, self.other) if future)

    def work_out(self) -> None:
        for future in filter(None, (self.kept, self.other)):
            future.work_out()

    def seek(self, tick: int) -> None:
        self._apply_queue()
        self.kept.seek(tick)
        if self.other:
            self.other.seek(self.tick)

    def advance(self, ticks: int, seconds: float) -> None:
        self._apply_queue()
        if self.at_limit:
            self._limit = Limit()
        hurried = ticks >= HURRIED_TICKS
        if self.other is None:
            self.kept.advance(ticks, seconds, self._limit, hurried=hurried)
            return
        last, deadline = self.tick + ticks, time.perf_counter() + seconds
        while True:
            began, before = time.perf_counter(), self.tick
            self.kept.advance(min(self._stride, last - before), seconds / 4, self._limit, hurried=hurried)
            self.other.follow(self.tick, hurried=hurried)
            # The other has to keep up, however slow it is, so a stride is kept to a part of the time.
            taken = time.perf_counter() - began
            self._stride = int(max(min((self.tick - before) * seconds / 3 / max(taken, 1e-6), 2 * self._stride), 1))
            if self.tick >= last or self.ending or self.at_limit or began + 2 * taken > deadline:
                return

    def _setting(self) -> Simulation:
        return self.kept.simulation if self.kept.is_live else self.kept.past.setting()

    def dials(self) -> tuple[LiveSetting, ...]:
        return self._dials.of(self._setting())

    def tools(self) -> tuple[Tool, ...]:
        return tuple(tools_of(self._setting()))

    def interventions(self) -> list[tuple[int, str]]:
        return [(each.tick, each.what) for each in self.kept.simulation.interventions]

    def submit(self, command: Command) -> None:
        last = self._queue[-1] if self._queue else None
        if isinstance(command, SetValues) and isinstance(last, SetValues) and last.key == command.key:
            self._queue.pop()
        self._queue.append(command)

    def settle(self) -> list[str]:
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
        if not self.kept.is_live:
            intervene(forked(self.kept.shown(), {}), intervention)  # so that one which is refused makes no fork
            self._fork()
        self.kept.intervene(intervention, dial=isinstance(command, SetValues))

    def _meaning(self, command: Command) -> Intervention | None:
        if isinstance(command, SetValues):
            values = {dial.key: dial.value for dial in self.dials()}
            if command.key not in values:
                raise InputError(f"{command.key} cannot change during this run")
            return None if values[command.key] == command.value else setting_of({command.key: command.value})
        hands = {tool.name: hand for tool, hand in tools_of(self.kept.shown()).items()}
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
        fork = self.kept.fork(self._new_file())
        self._drop_other()
        self.kept, self.other, self._stride = fork, self.kept, 1
        self.forked_at = fork.tick

    def choose(self, *, other: bool) -> None:
        self._apply_queue()
        if other and self.other:
            self.kept, self.other = self.other, self.kept
        self._drop_other()

    def _drop_other(self, finished: bool = True) -> None:
        if self.other:
            self._close(self.other, finished)
        self.other = None

    def _close(self, future: Branch, finished: bool) -> None:
        future.close(finished=finished)
        self.errors += [future.error] if future.error else []

    def save(self, path: Path) -> None:
        self._apply_queue()
        with _reading():
            write_new(path, self.kept.records(), self.kept.ending_records())

    def export(self, path: Path) -> None:
        """Write the tables of the kept future and its replay to a new folder."""
        self._apply_queue()
        with _reading(), claim_folder(path, may_hold_files=False) as folder:
            export_tables(save_in(folder, self.kept), folder)

    def recording(self) -> AbstractContextManager[Recording]:
        return nullcontext(replay_of(self.kept.records()))

    def close(self, *, finished: bool) -> None:
        """`finished` is False if an error is on its way, after which the state may be that of half a tick."""
        self._drop_other(finished)
        self._close(self.kept, finished)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except DamageError as error:
        raise InputError(f"the recording of this run is {error}") from None
