"""The Python side of the phase "birth": what a system may not do there, and running it when Python has spawned."""

from collections.abc import Callable
from functools import partial

from ecosim.app.scheduled_system import BIRTH, ScheduledSystem
from ecosim.app.system_caller import SystemCaller
from ecosim.common.errors import InputError
from ecosim.ecs.systems.birth_systems import BirthSystems
from ecosim.ecs.systems.linked_system import LinkedSystem
from ecosim.ecs.systems.parameters import ComponentParameter, QueryParameter, read_parameters
from ecosim.ecs.systems.query import Nearby
from ecosim.ecs.systems.system_function import SystemFunction
from ecosim.ecs.world import World


def check_birth_system(system: SystemFunction) -> None:
    """Refuse a system function that needs something which only the phases of a tick have."""
    parameters = read_parameters(system).values()
    problems = {
        "must name a component of the newborn": not any(isinstance(each, ComponentParameter) for each in parameters),
        "cannot search with Nearby, since a newborn is on no map yet; use a Query, or search in a later phase": any(
            isinstance(each, QueryParameter) and each.kind is Nearby for each in parameters
        ),
        "cannot have only(where=...); test the field with an `if`": bool(system.filter.where),
        "cannot have random_order=True; the newborn take turns in order of birth": system.random_order,
        "cannot have parallel=True": system.parallel,
        "cannot have on_demand=True": system.on_demand,
    }
    for problem, is_found in problems.items():
        if is_found:
            raise InputError(f'{system.function.__name__} has phase="{BIRTH}", so it {problem}')


class BirthPhase:
    """The birth systems of one world. The driver runs them by itself, but calls this for any that is not compiled."""

    def __init__(self, world: World, caller: SystemCaller, update_walls: Callable[[], None]) -> None:
        self._world, self._caller, self._update_walls = world, caller, update_walls
        self.systems = BirthSystems(world.entities, self._run_step)
        self.steps: list[tuple[ScheduledSystem, LinkedSystem]] = []
        self._prepared: set[ScheduledSystem] = set()

    def use(self, steps: list[ScheduledSystem]) -> None:
        """Pick out the birth systems, once the steps are linked and in order."""
        self.steps = [
            (step, step.linked) for step in steps if step.phase == BIRTH and step.linked and step.linked.runner.calls
        ]
        self.systems.use([linked.runner for _, linked in self.steps])
        self.systems.may_move_walls = any(linked.may_move_walls for _, linked in self.steps)
        if self.steps:
            self._world.entities.run_birth_systems = partial(self.systems.run, from_python=True)

    def compile(self) -> None:
        """Compile those that are new, or that read a global which has changed."""
        for number, (step, linked) in enumerate(self.steps):
            if step not in self._prepared or (linked.is_guarded and linked.is_stale):
                self._prepared.add(step)
                self._caller.compile(step, linked)
                self.systems.is_compiled[number] = linked.is_compiled

    @property
    def running(self) -> ScheduledSystem | None:
        """The step that is running, or that has failed."""
        return self.steps[self.systems.current][0] if self.systems.current >= 0 else None

    def _run_step(self, number: int) -> None:
        world, supervisor, (step, linked) = self._world, self._caller.supervisor, self.steps[number]
        running = world.running
        self.compile()
        self._update_walls()
        is_seeded = step.reseed and not linked.is_compiled
        with supervisor.session(seeded=is_seeded):
            supervisor.enter(step.owner, step.name, seeded=is_seeded, occasion=f" {world.entities.index.last}")
            try:
                linked.runner.run_for_newborn(world.tick, self.systems.rounds)
            except BaseException as error:
                world.running, self.systems.current = step.name + linked.locate(error), -1
                raise
        world.entities.after_listeners()
        world.running = running
