"""The Python side of the loop over ticks: it compiles the systems, starts the compiled driver, and
answers its calls.
"""

from numba.core.compiler_lock import global_compiler_lock

from ecosim.app.birth_phase import BirthPhase
from ecosim.app.scheduled_system import ScheduledSystem
from ecosim.app.system_caller import SystemCaller
from ecosim.common.compile_progress import progress
from ecosim.compiler import structs
from ecosim.compiler.guards import take_failure_location
from ecosim.ecs.esper_bridge import EsperBridge, Processor
from ecosim.ecs.systems.driver import SORTED_EVERY_TICKS, SORTED_FROM_ROWS, Driver
from ecosim.ecs.systems.linked_system import LinkedSystem
from ecosim.ecs.systems.precompile import compile_ahead
from ecosim.ecs.systems.system_function import SystemFunction
from ecosim.ecs.systems.tick_observer import TickObserver
from ecosim.ecs.world import World
from ecosim.kernels import Walls, build_grid

_DRIVER = "the loop over ticks"  # as the progress bar calls it


class TickLoop(Processor):
    """The Python side of the compiled `Driver`: it compiles the steps, starts the driver, and answers its calls.

    It is the one processor that esper runs, and each call of it covers a stretch of ticks.
    """

    def __init__(self, world: World, steps: list[ScheduledSystem], bridge: EsperBridge, caller: SystemCaller) -> None:
        self.world, self.steps, self.bridge, self._caller = world, steps, bridge, caller
        self.has_run = False
        self._driver = Driver(world.entities, self._run_in_python, self._update_walls, self.sort_rows)
        self.birth_phase = BirthPhase(world, caller, self._update_walls)
        self._driver.birth_systems = self.birth_phase.systems
        # The steps that have work in a tick, once they have been compiled.
        self._ticked: list[ScheduledSystem] | None = None
        # Those of them that run users' functions, which are compiled again if a global that they read changes.
        self._guarded: list[tuple[ScheduledSystem, LinkedSystem]] = []
        self._walls: Walls = None
        self._stretch = 1, False  # the arguments of `run`, on their way through esper
        self._has_functions = False
        world.entities.after_listeners = self._recompile_stale

    def compile_ahead(self) -> None:
        """Let other cores begin on the systems that are not in the cache."""
        progress.expect([*(step.title for step in self.steps if step.linked and step.linked.runner.calls), _DRIVER])
        if self.world.threads > 1 and (
            jobs := [job for step in self.steps if step.linked and (job := step.linked.pending_job())]
        ):
            compile_ahead(jobs, self.world.threads)

    def set_observers(self, observers: list[TickObserver]) -> None:
        """Set the compiled observers that see the end of each tick. Call it as a run begins."""
        for observer in observers:
            observer.compile()
        self._driver.observers, self._driver.has_run_python = tuple(observers), True

    def run(self, max_ticks: int, leaps: bool) -> None:
        """Run at least one tick, and at most `max_ticks`. With `leaps`, one call of a task may cover them all."""
        self._stretch = max_ticks, leaps
        self.world.clock.last_whole_tick = self.world.tick
        self.bridge.process(self.world.dt)

    def begin_tick(self, stop: SystemFunction) -> None:
        """Run the next tick up to a system, which is not the first. `run` then finishes it, and only then it counts."""
        self._ticked = self._ticked or self._compile_all()
        self._driver.stop_entry = next(number for number, step in enumerate(self._ticked) if step.function is stop)
        self.run(1, leaps=False)

    def process(self, dt: float) -> None:
        world = self.world
        if self._ticked is None:
            self._ticked = self._compile_all()
        self._prepare_compiled_code()
        take_failure_location()  # an earlier error, as in a kernel that a script called, may have left one
        try:
            self._driver.run(*self._stretch)
        except BaseException as error:
            # Python code sets `world.running` itself, but compiled code does not.
            if not world.running and self._ticked:
                step = self.birth_phase.running or self._ticked[self._driver.current]
                world.running = step.name + step.linked.locate(error) if step.linked else ""
            raise
        self.has_run = True
        structs.replaced_values.clear()
        for table in world.entities.table_list:
            table.old_buffers.clear()

    @global_compiler_lock  # type: ignore[untyped-decorator]  # so that loading code does not count as the time of a run
    def _compile_all(self) -> list[ScheduledSystem]:
        ticked = [step for step in self.steps if step.has_work]
        functions = [(step, step.linked) for step in ticked if step.linked]
        self.compile_ahead()
        for step, linked in functions:
            self._caller.compile(step, linked)
        self._guarded = [(step, linked) for step, linked in functions if linked.is_guarded]
        functions += self.birth_phase.steps
        self._has_functions = bool(functions)
        # A system that is `on_demand` can wait until Python runs, unless another system may read what it writes.
        every_tick = [linked for _, linked in functions if not linked.is_on_demand]
        on_demand = [(step, linked) for step, linked in functions if linked.is_on_demand]
        is_read = any(other.may_see(linked) for other in every_tick for _, linked in on_demand)
        for step, _ in on_demand:
            step.driver_entry.can_wait = not is_read
        self._driver.entries = tuple(step.driver_entry for step in ticked)
        with progress.step(_DRIVER):
            Driver.compile()
        progress.expect(())
        return ticked

    def sort_rows(self) -> None:
        """Now and then, sort large tables by position, so that neighbours are near each other in memory."""
        # Along another time axis ticks may be leapt over, and a run must not depend on which.
        if self.world.tick % SORTED_EVERY_TICKS == 0 and not self.world.counters.time_axis:
            for table in self.world.entities.tables.values():
                if table.count >= SORTED_FROM_ROWS and table.position:
                    table.reorder(build_grid(table.columns[table.position], 16.0)[1])

    def _run_in_python(self, number: int) -> None:
        """Run a step that is not compiled. The driver calls this."""
        assert self._ticked
        step, world = self._ticked[number], self.world
        if step.linked:
            self._caller.run_function(step, step.linked)
        elif step.supervised:
            self._caller.run_supervised(step, step.system.process, *(world.dt,) * step.takes_dt)
            step.supervised = step.runs_users_code or not step.takes_dt
        else:
            world.running = step.name
            step.system.process(world.dt)
            self.bridge.apply_changes()
        if world.ending:
            world.clock.is_pausing = True
        if step is self._ticked[-1] and world.clock.is_pausing:
            world.running = ""  # no system runs before `process` is called again
        else:
            self._prepare_compiled_code()

    def _prepare_compiled_code(self) -> None:
        """Tell compiled code whatever Python code may have changed."""
        self._recompile_stale()
        self.world.entities.update_listener_flags()
        if self._has_functions:
            self._update_walls()
        self.world.running = ""

    def _recompile_stale(self) -> None:
        running = self.world.running
        for step, linked in self._guarded:
            if linked.is_stale:
                self._caller.compile(step, linked)
        self.birth_phase.compile()
        self.world.running = running

    def _update_walls(self) -> None:
        if (walls := self.world.walls) is not self._walls:
            self._walls = walls
            for step in self.steps:
                if step.linked:
                    step.linked.follow_walls(walls)
