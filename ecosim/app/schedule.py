"""The schedule: adding a world's systems, sorting them by phase, and calling their hooks, such as `start` and
`retuned`.
"""

import inspect
from collections.abc import Collection, Container, Iterator
from contextlib import contextmanager

from ecosim.app.birth_phase import check_birth_system
from ecosim.app.function_system import FunctionSystem, bound_parts
from ecosim.app.mod_supervisor import ModSupervisor
from ecosim.app.plugin import Plugin
from ecosim.app.plugin_record import NeedsReloadError
from ecosim.app.scheduled_system import BIRTH, PHASES, START, AddedSystem, ScheduledSystem
from ecosim.app.system_caller import SystemCaller
from ecosim.app.tick_loop import TickLoop
from ecosim.app.unused_parts import check_process_is_called
from ecosim.common.errors import InputError, suggest
from ecosim.common.wording import shortened
from ecosim.compiler.dependencies import is_built_in
from ecosim.ecs.esper_bridge import EsperBridge, Processor
from ecosim.ecs.systems.linked_system import LinkedSystem
from ecosim.ecs.systems.parameters import read_parameters
from ecosim.ecs.systems.system_class import System
from ecosim.ecs.systems.system_function import SystemFunction
from ecosim.ecs.world import World


class Schedule:
    """The systems of one world, as `steps`. It calls their hooks, and its `tick_loop` runs them tick after tick."""

    def __init__(self, world: World, mods_may_use_random: bool) -> None:
        self.world = world
        self.bridge = EsperBridge(world.entities, world.check_writeable)
        self.supervisor = ModSupervisor(world, mods_may_use_random)
        self.steps: list[ScheduledSystem] = []
        # These two are in the order in which the systems were added. A change of settings may replace items of `added`.
        self.added: list[AddedSystem] = []
        self._steps_as_added: list[ScheduledSystem] = []
        self._caller = SystemCaller(world, self.steps, self.bridge, self.supervisor)
        self.tick_loop = TickLoop(world, self.steps, self.bridge, self._caller)
        self._in_hook: ScheduledSystem | None = None
        world.function_runner = self._run_within_hook

    def add(self, plugin: Plugin, system: SystemFunction | Processor, phase: str, reseed: bool) -> None:
        """Check a system and append it. `fix_order` later moves it to its phase."""
        phases: tuple[str, ...] = PHASES
        if isinstance(system, SystemFunction):
            read_parameters(system)
            phases, title = (START, BIRTH, *PHASES), system.function.__name__
            bound_functions = (value for _, value in bound_parts(system) if inspect.isfunction(value))
            reseed = not (plugin.is_built_in and all(map(is_built_in, bound_functions)))
            if phase == BIRTH:
                check_birth_system(system)
            system = FunctionSystem(system)
        elif isinstance(system, Processor):
            check_process_is_called(type(system))
            title = type(system).__name__
            if phase == BIRTH:
                raise InputError(
                    f'{title} is a class, but phase="{BIRTH}" is for a function that is marked with @ecosim.system. '
                    "Python code can hear of births through app.on_birth"
                )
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
        namesakes = sum(step.name.split("#")[0] == name for step in self.steps)
        self.steps.append(
            ScheduledSystem(plugin, f"{name}#{namesakes + 1}" if namesakes else name, phase, system, reseed)
        )
        self._steps_as_added.append(self.steps[-1])

    def adopt_replacements(self) -> None:
        """Give each step the system that is now in its place in `added`. Call `rebind` before the next tick."""
        for step, added in zip(self._steps_as_added, self.added, strict=True):
            if (system := added.system) is not (step.function or step.system):
                step.replace_system(FunctionSystem(system) if isinstance(system, SystemFunction) else system)
        self.bridge.list_systems(step.system for step in self.steps)

    def rebind(self) -> None:
        """Give compiled code the values that its functions are now bound to, and wake every system."""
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

    def fix_order(self) -> None:
        """Put the steps in their final order: by phase, and within a phase as they were added."""
        self.steps.sort(key=lambda step: (START, BIRTH, *PHASES).index(step.phase))
        self.tick_loop.birth_phase.use(self.steps)
        working = (step for step in self.steps if step.has_work)
        self.world.all_leap = all(getattr(step.function or step.system, "leaps", False) for step in working)
        self.bridge.install(self.tick_loop)
        self.bridge.list_systems(step.system for step in self.steps)

    @contextmanager
    def active(self) -> Iterator[None]:
        """Within this block, the globals that systems use belong to this world: esper's, and those of `random`."""
        with self.bridge.active(), self.supervisor.session(seeded=any(step.reseed for step in self.steps)):
            yield

    def call_hook(self, hook: str, skip: Container[str] = (), *arguments: object) -> None:
        """Call `build`, `start`, `resumed` or `retuned` on each system, except those whose names are in `skip`."""
        for step in self.steps:
            if step.name in skip:
                continue
            if step.phase == hook == START:
                self._run_once(step)
            elif isinstance(step.system, System) and (hook == "resumed" or not step.function):
                self._in_hook = step
                try:
                    self._caller.run_supervised(step, getattr(step.system, hook), *arguments, occasion=f" {hook}")
                finally:
                    self._in_hook = None

    def _run_once(self, step: ScheduledSystem) -> None:
        assert step.linked
        if step.linked.runner.calls:
            self._caller.compile(step, step.linked)
            step.linked.follow_walls(self.world.walls)
            self._caller.run_function(step, step.linked)

    def _run_within_hook(self, function: SystemFunction) -> None:
        """See `World.run_system`."""
        if (caller := self._in_hook) is None:
            raise InputError("run_system is for a system's build, start or retuned; elsewhere use app.add_system")
        self.bridge.apply_changes()
        name = f"{caller.name} {function.function.__name__}"
        self.link(step := ScheduledSystem(caller.owner, name, START, FunctionSystem(function), caller.reseed))
        self._run_once(step)
        self.supervisor.enter(caller.owner, caller.name, seeded=False)

    def link_painter(self, plugin: Plugin, function: SystemFunction) -> LinkedSystem:
        """Link and compile a system function that draws. It has no place in the tick."""
        step = ScheduledSystem(plugin, f"{plugin.name}.painter", "record", FunctionSystem(function), reseed=False)
        linked = LinkedSystem(self.world, function, step.name, self.supervisor.queries_of(plugin, writes=False))
        if linked.runner.calls:
            self._caller.compile(step, linked)
        return linked
