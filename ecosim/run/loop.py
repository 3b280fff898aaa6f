"""`Simulation.run`: takes a world from tick to tick, ends it at extinction, and names the plugin that failed. It sets
how many ticks pass before the warning about unused plugins and genes.

Compiled code runs the ticks in batches. Between two batches Python logs metrics, calls observers and checks the limit.
"""

import math
import time
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self, cast

from ecosim.app.app import App
from ecosim.common.errors import EcosimError, InputError, RunError, SettingError, describe_error, warn
from ecosim.compiler.kernel import compile_timer
from ecosim.ecs.systems.tick_observer import TickObserver
from ecosim.files.founders import SpawnEntry, founder_groups
from ecosim.files.world_settings import WorldSettings
from ecosim.run.intervention import Intervention
from ecosim.run.limits import Limit, limit_of
from ecosim.run.metrics import Sample, measure_groups, measure_organisms, measure_traits
from ecosim.run.metrics_history import MetricsHistory

EXTINCT = "every organism has died"
# A plugin or a gene that has had no effect after this many ticks gets a warning.
TICKS_BEFORE_WARNINGS = 200
# Compiled code returns to Python about this often, so that a run can be stopped or drawn.
BATCH_SECONDS = 0.02


class RunLoop:
    """The run loop is the base class of `Simulation`. It runs ticks, logs metrics, and names the plugin that failed.

    The recorder, the window and `--out` follow a run by adding functions to its lists `on_run`, `on_tick` and so on.
    """

    def __init__(self, name: str, settings: WorldSettings, app: App) -> None:
        self.name = name
        self._use(settings, app)
        self.seconds = 0.0
        self.history = MetricsHistory()
        self.limit = limit_of(settings)
        # The metrics as the first tick began.
        self.first_sample: Sample | None = None
        # Called once the founders are placed, before the systems start.
        self.on_start: list[Callable[[], None]] = []
        # Called as `run` or an intervention begins, after each tick, and with each row of metrics.
        self.on_run: list[Callable[[], None]] = []
        self.on_tick: list[Callable[[], None]] = []
        self.on_sample: list[Callable[[Sample], None]] = []
        # `on_tick` makes every tick return to Python. Compiled observers do not. These functions give them, and are
        # called as `run` begins.
        self.tick_observers: list[Callable[[], list[TickObserver]]] = []
        # Called after each batch of ticks.
        self.on_batch: list[Callable[[], None]] = []
        # Called when `run` or an intervention has succeeded, and before a change that a mod has asked for.
        self.on_pause: list[Callable[[], None]] = []
        # Called once its settings have changed, perhaps with another app and world. These may not change the world.
        self.on_change: list[Callable[[], None]] = []
        self.interventions: list[Intervention] = []
        self.failed = False
        self._hash_at_load = ""
        self._seconds_per_tick = BATCH_SECONDS
        # Genes that are meant to have no effect.
        self.neutral_genes: set[str] = set()
        self._has_warned, self._warning_tick = False, math.inf
        self.interrupted = False
        # The replay that this run was resumed from, if any: its file, tick and state hash, and how this differs.
        self.parent: dict[str, Any] | None = None

    def _use(self, settings: WorldSettings, app: App) -> None:
        self.settings, self.app, self.world = settings, app, app.world
        self.organisms = [table for table in self.world.entities.tables.values() if table.prefab.is_organism]
        # The organisms that breed and die by themselves, so that their numbers are worth measuring.
        self.populations = [table for table in self.organisms if table.prefab.name not in self.world.managed]

    def continue_as(self, fork: "RunLoop") -> None:
        """Take over the settings, app and world of a fork that was made at this tick, and go on with those."""
        if limit_of(fork.settings) != limit_of(self.settings):
            self.limit = limit_of(fork.settings)
        for name, table in self.world.entities.tables.items():
            if successor := fork.world.entities.tables.get(name):
                successor.read_by_users |= table.read_by_users
        self._use(fork.settings, fork.app)
        self._hash_at_load = ""

    def note_change(self) -> None:
        """Take note that the settings have been changed in place, without a new app."""
        self._hash_at_load = ""
        self.app.note_change()

    @property
    def tick(self) -> int:
        """The number of ticks that have been run."""
        return self.world.tick

    @property
    def organism_ticks(self) -> int:
        """The number of living organisms, summed over all ticks so far. It measures the work done."""
        return self.world.clock.organism_ticks

    @property
    def seed(self) -> int:
        """The seed of this run. Give it to `ecosim.load` to get the same run again."""
        return self.world.streams.seed

    @property
    def ending(self) -> str | None:
        """Why the run cannot go on, such as "every organism has died", or None while it can."""
        if (
            not self.world.managed
            and not self._count_living()
            and self.settings.stop_when_extinct
            and any(table.deaths for table in self.organisms)
        ):
            return self.world.ending or EXTINCT
        return self.world.ending

    def _count_living(self) -> int:
        living = 0
        for table in self.organisms:
            living += table.count
        return living

    def populate(self) -> None:
        """Put up the obstacles, place the founders and start the systems."""
        self.app.schedule.tick_loop.compile_ahead()
        try:
            self.start_systems(founders=self.settings.spawn)
        except InputError as error:
            # A plugin's RunError, as for a strategy's first genomes, is a failed run and not a wrong setting.
            raise (RunError(str(error)) if isinstance(error.__cause__, RunError) else error) from error.__cause__
        if self.world.entities.refused:
            raise SettingError("max_entities", f"the world starts with more than {self.world.max_entities:,}")
        for table in self.world.entities.tables.values():
            table.births = 0
        self.app.schedule.tick_loop.sort_rows()
        self._hash_at_load = self.state_hash()

    def start_systems(self, founders: Mapping[str, SpawnEntry] | None = None, skip: Container[str] = ()) -> None:
        """Call `build` on each system that is not named in `skip`, place the founders, and then call `start`."""
        schedule, groups = self.app.schedule, list(founder_groups(founders or {}))
        self.world.founder_count = sum(group.count_in(self.world.size) for _, _, group in groups)
        with self.modifying(InputError):
            schedule.call_hook("build", skip)
            for _, prefab, group in groups:
                group.spawn(self.world, prefab)
            schedule.bridge.apply_changes()
            for observer in self.on_start:
                observer()
            schedule.call_hook("start", skip)

    @property
    def is_as_loaded(self) -> bool:
        """Whether the state is still exactly what loading the world gave."""
        return self.state_hash() == self._hash_at_load

    def run(
        self,
        ticks: int | None = None,
        *,
        generations: int | None = None,
        evaluations: int | None = None,
        seconds: float = math.inf,
    ) -> Self:
        """Run for that many more ticks, generations or evaluations, and return this simulation.

        With none of the three, run to the limit in the world's file. With several, stop at the first that is reached.
        An evaluation is the trial of one genome; only whole generations are run. The run stops early if it has an
        `ending`, or after about `seconds` of real time.

        If a system fails, this raises `RunError` and the simulation cannot go on.
        """
        self.run_to(self.limit_after(ticks, generations, evaluations), seconds).warn_of_unused_parts()
        return self

    def limit_after(self, ticks: int | None, generations: int | None, evaluations: int | None) -> Limit:
        """The limit that lies that much further on, or the world's own `limit` if all three are None."""
        further = Limit.after(self.world, {"ticks": ticks, "generations": generations, "evaluations": evaluations})
        return self.limit if further == Limit() else further

    def run_to(self, limit: Limit, seconds: float = math.inf, *, keep_to_time: bool = False) -> Self:
        """Run until a limit that is counted from tick 0, or for about `seconds` of real time.

        A system may cover many ticks in one call, which is a leap. With `keep_to_time` a slow leap is split into
        several, so that the call returns on time.
        """
        if self.failed:
            raise RunError(
                f"this simulation failed or was interrupted in the middle of tick {self.tick + 1}, so it cannot go on"
            )
        began, compiled = time.perf_counter(), compile_timer.seconds
        try:
            self.check_written_by_script()
            while True:
                has_request = self._run_until_request(limit, began + seconds, seconds / 3 if keep_to_time else None)
                for observer in self.on_pause:
                    observer()
                if not has_request:
                    break
                # A change of settings may load the world again, which makes another run loop. So the two modules
                # need each other, and this import cannot stand at the top.
                from ecosim.replay.interventions import grant_requests

                grant_requests(cast(Any, self))
        finally:
            self.seconds += time.perf_counter() - began - (compile_timer.seconds - compiled)
        if self.tick >= self._warning_tick:
            self.warn_of_unused_parts()
        return self

    def _run_until_request(self, limit: Limit, deadline: float, leap_seconds: float | None) -> bool:
        """Run to the limit or the deadline. Return True if it stopped early because a mod asked to change settings."""
        world, axis = self.world, self.world.counters.time_axis
        leaps = bool(world.all_leap and axis and not (self.on_tick or self.tick_observers))
        limit.set_pauses(world)
        with self.app.schedule.active():
            for observer in self.on_run:
                observer()
            self.app.schedule.tick_loop.set_observers([each for given in self.tick_observers for each in given()])
            if self.first_sample is None:
                self.first_sample = self._measure_organisms() if axis else self._log_metrics()
            self._warning_tick = min(self._warning_tick, world.tick + TICKS_BEFORE_WARNINGS)
            while not limit.is_reached(world) and not self.ending:
                if world.requests:
                    return True
                if leaps and leap_seconds is None:
                    self._run_ticks(int(min(limit.ticks - world.tick, 2**31)), leaps)
                else:
                    seconds = leap_seconds or min(BATCH_SECONDS, deadline - time.perf_counter())
                    self._run_batch(limit, seconds, leaps)
                if time.perf_counter() > deadline:
                    break
        return False

    def check_written_by_script(self) -> None:
        """Raise `InputError` if a script has written a bad value, such as NaN, through `get` or `columns`."""
        try:
            self.app.schedule.supervisor.check_written_values()
        except InputError as error:
            raise InputError(f"the run cannot go on from tick {self.tick}: {error}") from None

    def warn_of_unused_parts(self) -> None:
        """Warn, once, of the plugins and genes that have had no effect in the ticks so far."""
        if self._has_warned or not self.app.schedule.tick_loop.has_run:
            return
        self._has_warned = True
        for warning in self.app.unused_parts(self.neutral_genes):
            warn(warning)

    def _run_batch(self, limit: Limit, seconds: float, leaps: bool) -> None:
        """Run about as many ticks as fit into `seconds` at the last batch's pace, but stop where Python is needed."""
        tick, began, every = self.tick, time.perf_counter(), self.settings.metrics.every
        until_python = 1 if self.on_tick else math.inf if self.world.counters.time_axis else every - tick % every
        fitting = seconds / self._seconds_per_tick
        self._run_ticks(int(max(min(fitting, limit.ticks - tick, until_python, 2**31), 1)), leaps)
        measured = (time.perf_counter() - began) / (self.tick - tick)
        self._seconds_per_tick = max(measured, self._seconds_per_tick / 4, 1e-9)

    def _run_ticks(self, max_ticks: int, leaps: bool) -> None:
        world, axis = self.world, self.world.counters.time_axis
        before = axis.value if axis else 0
        try:
            self.app.schedule.tick_loop.run(max_ticks, leaps)
        except BaseException as error:
            self.failed = True
            failure = self.blame_running_plugin(error, RunError)
            world.clock.tick = world.clock.last_whole_tick
            if isinstance(error, KeyboardInterrupt):
                raise
            raise failure from error
        if axis.value > before if axis else world.tick % self.settings.metrics.every == 0:
            self._log_metrics()
        for observer in (*self.on_batch, *self.on_tick):
            observer()

    def _log_metrics(self) -> Sample:
        sample = self.sample()
        if self.history.add(sample):
            for observer in self.on_sample:
                observer(sample)
        return sample

    def last_row(self) -> Sample | None:
        """The metrics for the final row of a table, or None if this tick is logged already or the run has failed."""
        return None if self.failed or self.history.last_tick == self.tick else self.sample()

    def blame_running_plugin(self, error: BaseException, error_type: type[EcosimError]) -> EcosimError:
        """An error of the given type, whose message adds the tick and the plugin whose code was running."""
        plugins = self.app.plugins
        name = max((name for name in plugins if self.world.running.startswith(f"{name}.")), key=len, default=None)
        if name is None:
            return error_type(f"the run failed at tick {self.tick}: {describe_error(error, None)}")
        where = f"{plugins[name].label} failed at tick {self.tick}, in {self.world.running[len(name) + 1 :]}"
        return error_type(f"{where}: {self.app.redacted(plugins[name], describe_error(error, *plugins[name].files))}")

    @contextmanager
    def modifying(self, failure: type[EcosimError]) -> Iterator[None]:
        """A block in which to call plugins' code that may change the world, between two ticks."""
        with self.app.schedule.active():
            try:
                yield
                self.app.schedule.bridge.apply_changes()
            except (Exception, SystemExit) as error:
                if isinstance(error, SettingError) and failure is InputError:
                    raise
                raise self.blame_running_plugin(error, failure) from error

    @contextmanager
    def observing(self) -> Iterator[None]:
        """A block in which to call plugins' code that measures or draws. The world is read-only in it."""
        app = self.app
        with app.schedule.bridge.active(), app.session(), app.world.read_only():
            try:
                yield
            except (Exception, SystemExit) as error:
                raise self.blame_running_plugin(error, RunError) from error

    def sample(self) -> Sample:
        """The value of each metric at this tick, by its name."""
        sample: Sample = {"tick": self.tick}
        for counter in self.world.counters.values():
            if counter.column:
                sample[counter.column] = counter.value
        sample |= self._measure_organisms()
        for grouping in self.app.groupings:
            for prefab in grouping.prefabs:
                sample |= measure_groups(grouping, self.world.entities.tables[prefab])
        if self.app.metrics:
            with self.observing():
                for name, metric in self.app.metrics.items():
                    self.app.enter(metric.plugin, f"metric '{name}'")
                    sample[name] = metric.number(self.world)
        return sample

    def _measure_organisms(self) -> Sample:
        sample: Sample = {}
        for table in self.organisms:
            if table in self.populations:
                sample |= measure_organisms(table)
            elif table.prefab.traits:
                sample |= measure_traits(table)
        return sample

    def state_hash(self) -> str:
        """A hexadecimal digest of the tick and of every field of every entity.

        Two runs that have the same hash are in the same state.
        """
        return self.world.entities.digest(self.tick).hex()
