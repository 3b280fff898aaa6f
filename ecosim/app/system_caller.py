"""Compiling and calling one system from Python, and the warning that a mod's system runs as slow, plain Python."""

from collections.abc import Callable
from pathlib import PurePath

from ecosim.app.mod_supervisor import ModSupervisor
from ecosim.app.scheduled_system import ScheduledSystem
from ecosim.common.compile_progress import progress
from ecosim.common.errors import InputError, warn
from ecosim.compiler.error_messages import CannotCompileError
from ecosim.ecs.esper_bridge import EsperBridge
from ecosim.ecs.random_streams import global_random_state
from ecosim.ecs.systems.linked_system import LinkedSystem
from ecosim.ecs.world import World


class SystemCaller:
    """Compiles and calls the systems of one world. Around each call it seeds, applies births and deaths, and checks."""

    def __init__(
        self, world: World, steps: list[ScheduledSystem], bridge: EsperBridge, supervisor: ModSupervisor
    ) -> None:
        self.world, self.steps, self.bridge, self.supervisor = world, steps, bridge, supervisor

    def compile(self, step: ScheduledSystem, linked: LinkedSystem) -> None:
        """Compile a system function. A mod's function that numba cannot compile runs as Python, with a warning."""
        if self.world.compiles or (step.owner.is_built_in and not linked.is_guarded):
            self.world.running = step.name
            writable = (array for each in self.steps if each.linked for array in each.linked.writable_arrays)
            try:
                with progress.step(step.title):
                    linked.compile(writable)
            except CannotCompileError as error:
                if not linked.is_guarded:
                    raise
                file, line = error.file_and_line
                where = f"line {line}" if file in step.owner.files[:1] else f"{PurePath(file).name}, line {line}"
                statement = f", `{error.statement}`" if error.statement else ""
                warn(
                    f"{step.owner.label}: {step.source.__name__} runs as plain Python, which is slow, because numba "
                    f"cannot compile {where}{statement}: {error}{'' if str(error).endswith('?') else '.'}"
                )
        step.driver_entry.is_compiled = linked.is_compiled

    def run_function(self, step: ScheduledSystem, linked: LinkedSystem) -> None:
        """Run a system function once. If it fails, `world.running` says where."""

        def run() -> None:
            try:
                linked.runner.run(self.world.tick)
            except BaseException as error:
                self.world.running = step.name + linked.locate(error)
                raise

        self.run_supervised(step, run)

    def run_supervised(
        self, step: ScheduledSystem, method: Callable[..., object], *arguments: object, occasion: str = ""
    ) -> None:
        """Call a method of a system. An `occasion`, such as a hook's name, gets its own global random numbers."""
        world = self.world
        self.supervisor.enter(step.owner, step.name, seeded=step.reseed, occasion=occasion)
        # Reading the generators' state costs more than seeding would, so reseed=False is checked only now and then.
        must_not_draw = not (step.reseed or step.owner.is_built_in) and (world.tick < 4 or world.tick % 250 == 0)
        before = global_random_state() if must_not_draw else None
        method(*arguments)
        if must_not_draw and global_random_state() != before:
            raise InputError("it draws from `random` or `numpy.random`, so it cannot be added with reseed=False")
        world.entities.queries = world.entities.engine_queries
        world.running, self.supervisor.spawner = self.supervisor.spawner or step.name, ""
        self.bridge.apply_changes()
        if step.runs_users_code:
            self.supervisor.check_written_values()
