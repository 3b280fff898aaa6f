"""The order in which systems run, and what happens around each of them."""

import inspect
from collections.abc import Callable, Collection, Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePath

from ecosim.app.function_system import FunctionSystem
from ecosim.app.mod_supervisor import ModSupervisor
from ecosim.app.plugin import Plugin
from ecosim.app.plugin_record import NeedsReloadError
from ecosim.app.unused_parts import check_process_is_called
from ecosim.common.errors import InputError, suggest, warn
from ecosim.common.progress import progress
from ecosim.common.wording import shortened
from ecosim.compiler import structs
from ecosim.compiler.error_messages import CannotCompileError
from ecosim.ecs.clock import Alarm
from ecosim.ecs.esper_bridge import EsperBridge, Processor
from ecosim.ecs.random_streams import global_random_state
from ecosim.ecs.systems.driver import SORTED_EVERY_TICKS, SORTED_FROM_ROWS, Driver, DriverEntry
from ecosim.ecs.systems.linked_system import LinkedSystem
from ecosim.ecs.systems.parameters import read_parameters
from ecosim.ecs.systems.precompile import compile_ahead
from ecosim.ecs.systems.system_class import System
from ecosim.ecs.systems.system_function import SystemFunction
from ecosim.ecs.systems.tick_observer import TickObserver
from ecosim.ecs.world import World
from ecosim.kernels import Walls, build_grid

PHASES = ("sense", "decide", "move", "collide", "interact", "live", "reproduce", "record")
# A system function in this phase runs once, after the founders are placed.
START = "start"
_DRIVER = "the loop over ticks"


@dataclass(eq=False)
class AddedSystem:
    """A system as its plugin gave it to the app."""

    system: SystemFunction | Processor


@dataclass(eq=False)
class ScheduledSystem:
    """A system in its place. Its name is `plugin.function` or `plugin.Class`, which also names its random stream."""

    owner: Plugin
    name: str
    phase: str
    system: Processor
    reseed: bool

    def __post_init__(self) -> None:
        self.takes_dt = bool(inspect.signature(self.system.process).parameters)
        self.plugin = self.owner.name
        self.linked: LinkedSystem | None = None
        self.driver_entry = DriverEntry()
        self.take(self.system)
        # The function or class that it was made from.
        self.source = self.function.function if self.function else type(self.system)
        self.title = f"{self.plugin}.{self.source.__name__}"
        # A built-in system is reseeded only if it calls what mods offer.
        self.runs_users_code = self.reseed or not self.owner.is_built_in

    def take(self, system: Processor) -> None:
        """After a change of settings it is another system of the same function or class."""
        self.system = system
        self.function = system.function if isinstance(system, FunctionSystem) else None
        self.driver_entry.next_run = system.next_run if isinstance(system, System) else Alarm()
        # A built-in system is supervised only in its first tick, to learn whether it finds what it asks for.
        self.supervised = True


class Schedule(Processor):
    """The one processor that esper runs. Each call covers a stretch of ticks, through the compiled driver."""

    def __init__(self, world: World, mods_may_use_random: bool) -> None:
        self.world = world
        self.bridge = EsperBridge(world.entities, world.check_writeable)
        self.supervisor = ModSupervisor(world, mods_may_use_random)
        self.steps: list[ScheduledSystem] = []
        # Both in the order in which they were added. The app fills the second, and may exchange its systems.
        self._added: list[ScheduledSystem] = []
        self.given: list[AddedSystem] = []
        self.has_run = False
        self._driver = Driver(world.entities, self._run_in_python, self._follow_walls, self.sort_rows)
        # The steps of a tick, once they have been compiled; and those of them that run users' functions.
        self._ticked: list[ScheduledSystem] | None = None
        self._guarded: list[tuple[ScheduledSystem, LinkedSystem]] = []
        self._walls: Walls = None
        self._stretch = 1, False
        self._has_functions = False
        self._in_hook: ScheduledSystem | None = None
        world.function_runner = self._run_within_hook
        world.entities.after_listeners = self._follow_globals

    def add(self, plugin: Plugin, system: SystemFunction | Processor, phase: str, reseed: bool) -> None:
        phases: tuple[str, ...] = PHASES
        if isinstance(system, SystemFunction):
            read_parameters(system)
            phases, title, reseed = (START, *PHASES), system.function.__name__, not plugin.is_built_in
            system = FunctionSystem(system)
        elif isinstance(system, Processor):
            check_process_is_called(type(system))
            title = type(system).__name__
        elif inspect.isfunction(system):
            raise InputError(f"{system.__name__} is not a system yet; write @ecosim.system on the line above its def")
        else:
            found = shortened(repr(system), 100)
            raise InputError(
                "add_system takes a function that is marked with @ecosim.system, or an instance of ecosim.System or "
                f"esper.Processor, not {found}"
            )
        if phase not in phases:
            raise InputError(f"unknown phase '{phase}'; {suggest(phase, phases)}")
        name = f"{plugin.name}.{title}"
        twins = sum(step.name.split("#")[0] == name for step in self.steps)
        self.steps.append(ScheduledSystem(plugin, f"{name}#{twins + 1}" if twins else name, phase, system, reseed))
        self._added.append(self.steps[-1])

    def take_systems(self) -> None:
        """Put in their places the systems that have been exchanged in `given`. Call `rebind` before the next tick."""
        for step, given in zip(self._added, self.given, strict=True):
            if (system := given.system) is not (step.function or step.system):
                step.take(FunctionSystem(system) if isinstance(system, SystemFunction) else system)
        self.bridge.list_systems(step.system for step in self.steps)

    def rebind(self) -> None:
        """Give compiled code the values that its functions are now bound to, and let every system have a turn."""
        for step in self.steps:
            step.driver_entry.next_run.tick = 0
            if step.function and step.linked and not step.linked.rebind(step.function):
                raise NeedsReloadError

    def may_retune(self, plugins: Collection[str]) -> bool:
        """Whether any system's `retuned` may act on a change of these plugins' settings."""
        return any(
            system.follows is None or any(name in plugins for name in (step.plugin, *system.follows))
            for step in self.steps
            if isinstance(system := step.system, System) and type(system).retuned is not System.retuned
        )

    def link(self, step: ScheduledSystem) -> None:
        """Find the entities of a system function, once the prefabs are fixed."""
        if step.function:
            step.linked = LinkedSystem(self.world, step.function, step.name, self.supervisor.queries_of(step.owner))
            step.driver_entry.runner, step.driver_entry.may_move_walls = step.linked.runner, step.linked.may_move_walls

    def close(self) -> None:
        """Fix the order: by phase, and within a phase as they were added."""
        self.steps.sort(key=lambda step: (START, *PHASES).index(step.phase))
        working = (step for step in self.steps if self._has_work(step))
        self.world.all_leap = all(getattr(step.function or step.system, "leaps", False) for step in working)
        self.bridge.install(self)
        self.bridge.list_systems(step.system for step in self.steps)

    @staticmethod
    def _has_work(step: ScheduledSystem) -> bool:
        """Whether it can do anything in a tick."""
        if step.linked:
            return step.phase != START and bool(step.linked.runner.calls)
        return getattr(step.system.process, "__func__", None) is not System.process

    @contextmanager
    def active(self) -> Iterator[None]:
        """Lend this world the globals that systems use: esper's, and those of `random` if they are reseeded."""
        with self.bridge.active(), self.supervisor.session(seeded=any(step.reseed for step in self.steps)):
            yield

    def compile_ahead(self) -> None:
        """Let other cores begin on the systems that are not in the cache."""
        progress.expect([*(step.title for step in self.steps if step.linked and step.linked.runner.calls), _DRIVER])
        if self.world.threads > 1 and (
            jobs := [job for step in self.steps if step.linked and (job := step.linked.pending_job())]
        ):
            compile_ahead(jobs, self.world.threads)

    def call_hook(self, hook: str, skip: Container[str] = (), *arguments: object) -> None:
        """Call `build`, `start`, `resumed` or `retuned` on each system."""
        for step in self.steps:
            if step.name in skip:
                continue
            if step.phase == hook == START:
                self._run_once(step)
            elif isinstance(step.system, System) and (hook == "resumed" or not step.function):
                self._in_hook = step
                self._run_supervised(step, getattr(step.system, hook), *arguments, occasion=f" {hook}")
                self._in_hook = None

    def _run_once(self, step: ScheduledSystem) -> None:
        assert step.linked
        if step.linked.runner.calls:
            self._compile(step, step.linked)
            step.linked.follow_walls(self.world.walls)
            self._run_function(step, step.linked)

    def _run_within_hook(self, function: SystemFunction) -> None:
        """See `World.run_system`."""
        if (caller := self._in_hook) is None:
            raise InputError("run_system is for a system's build, start or retuned; elsewhere use app.add_system")
        self.bridge.apply_changes()
        name = f"{caller.name} {function.function.__name__}"
        self.link(step := ScheduledSystem(caller.owner, name, START, FunctionSystem(function), caller.reseed))
        self._run_once(step)
        self.supervisor.enter(caller.owner, caller.name, seeded=False)

    def painter(self, plugin: Plugin, function: SystemFunction) -> LinkedSystem:
        """Link and compile a system function that draws. It has no place in the tick."""
        step = ScheduledSystem(plugin, f"{plugin.name}.painter", "record", FunctionSystem(function), reseed=False)
        linked = LinkedSystem(self.world, function, step.name, self.supervisor.queries_of(plugin, writes=False))
        if linked.runner.calls:
            self._compile(step, linked)
        return linked

    def _compile(self, step: ScheduledSystem, linked: LinkedSystem) -> None:
        if self.world.compiles or step.owner.is_built_in:
            self.world.running = step.name
            changing = [array for each in self.steps if each.linked for array in each.linked.writable_arrays]
            try:
                with progress.step(step.title):
                    linked.compile(changing)
            except CannotCompileError as error:
                if not linked.is_guarded:
                    raise
                file, line = error.file_and_line
                where = f"line {line}" if file in step.owner.files[:1] else f"{PurePath(file).name}, line {line}"
                statement = f", `{error.statement}`" if error.statement else ""
                warn(
                    f"{step.owner.label}: {step.source.__name__} runs as plain Python, which is slow, because numba "
                    f"cannot compile {where}{statement}: {error}{'.' * (str(error)[-1] != '?')}"
                )
        step.driver_entry.is_compiled = linked.is_compiled

    def _run_function(self, step: ScheduledSystem, linked: LinkedSystem) -> None:
        def run() -> None:
            try:
                linked.runner.run(self.world.tick)
            except BaseException as error:
                self.world.running = step.name + linked.locate(error)
                raise

        self._run_supervised(step, run)

    def _run_supervised(
        self, step: ScheduledSystem, method: Callable[..., object], *arguments: object, occasion: str = ""
    ) -> None:
        world = self.world
        self.supervisor.enter(step.owner, step.name, seeded=step.reseed, occasion=occasion)
        # Looking costs more than seeding would, so the promise is checked only now and then.
        promised = not (step.reseed or step.owner.is_built_in) and (world.tick < 4 or world.tick % 250 == 0)
        before = global_random_state() if promised else None
        method(*arguments)
        if promised and global_random_state() != before:
            raise InputError("it draws from `random` or `numpy.random`, so it cannot be added with reseed=False")
        world.entities.queries = world.entities.engine_queries
        world.running, self.supervisor.spawner = self.supervisor.spawner or step.name, ""
        self.bridge.apply_changes()
        if step.runs_users_code:
            self.supervisor.check_written_values()

    def _run_in_python(self, number: int) -> None:
        assert self._ticked
        step, world = self._ticked[number], self.world
        if step.linked:
            self._run_function(step, step.linked)
        elif step.supervised:
            self._run_supervised(step, step.system.process, *(world.dt,) * step.takes_dt)
            step.supervised = step.runs_users_code or not step.takes_dt
        else:
            world.running = step.name
            step.system.process(world.dt)
            self.bridge.apply_changes()
        if world.ending:
            world.clock.is_pausing = True
        self._prepare_compiled_code()

    def _prepare_compiled_code(self) -> None:
        """Tell it whatever Python code may have changed."""
        self._follow_globals()
        self.world.entities.update_listener_flags()
        if self._has_functions:
            self._follow_walls()
        self.world.running = ""

    def _follow_globals(self) -> None:
        running = self.world.running
        for step, linked in self._guarded:
            if linked.is_stale:
                self._compile(step, linked)
        self.world.running = running

    def _follow_walls(self) -> None:
        if (walls := self.world.walls) is not self._walls:
            self._walls = walls
            for step in self.steps:
                if step.linked:
                    step.linked.follow_walls(walls)

    def set_observers(self, observers: list[TickObserver]) -> None:
        """Call it as a run begins, with those who are to see the end of each tick."""
        for observer in observers:
            observer.compile()
        self._driver.observers, self._driver.has_run_python = tuple(observers), True

    def run(self, most_ticks: int, leaps: bool) -> None:
        """Run at least one tick. With `leaps`, one call of a task may cover them all."""
        self._stretch = most_ticks, leaps
        self.world.clock.last_whole_tick = self.world.tick
        self.bridge.process(self.world.dt)

    def process(self, dt: float) -> None:
        world = self.world
        if self._ticked is None:
            self._ticked = self._compile_all()
        self._prepare_compiled_code()
        try:
            self._driver.run(*self._stretch)
        except BaseException as error:
            # Python code says that it is running, but compiled code leaves that to be worked out.
            if not world.running and (step := self._ticked[self._driver.current]).linked:
                world.running = step.name + step.linked.locate(error)
            raise
        self.has_run = True
        structs.replaced_values.clear()
        for table in world.entities.table_list:
            table.old_buffers.clear()

    def _compile_all(self) -> list[ScheduledSystem]:
        ticked = [step for step in self.steps if self._has_work(step)]
        functions = [(step, step.linked) for step in ticked if step.linked]
        self.compile_ahead()
        for step, linked in functions:
            self._compile(step, linked)
        self._guarded = [(step, linked) for step, linked in functions if linked.is_guarded]
        self._has_functions = bool(functions)
        usual = [linked for _, linked in functions if not linked.is_on_demand]
        on_demand = [(step, linked) for step, linked in functions if linked.is_on_demand]
        is_wanted = any(other.may_see(linked) for other in usual for _, linked in on_demand)
        for step, _ in on_demand:
            step.driver_entry.can_wait = not is_wanted
        self._driver.entries = tuple(step.driver_entry for step in ticked)
        with progress.step(_DRIVER):
            Driver.compile()
        progress.expect(())
        return ticked

    def sort_rows(self) -> None:
        # A leap would pass over the tick, and generations are too short-lived to gain.
        if self.world.tick % SORTED_EVERY_TICKS == 0 and not self.world.generation_size:
            for table in self.world.entities.tables.values():
                if table.count >= SORTED_FROM_ROWS and table.position:
                    table.reorder(build_grid(table.columns[table.position], 16.0)[1])
