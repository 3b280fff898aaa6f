"""Running plugins' painters: Python functions that draw on a `Canvas`, and system functions that draw on a `Sketch`."""

import inspect
from collections.abc import Callable
from functools import cached_property

from ecosim.app.drawing.canvas import Canvas
from ecosim.app.drawing.sketch import Sketch
from ecosim.app.plugin import Plugin
from ecosim.app.schedule import Schedule
from ecosim.common.errors import InputError
from ecosim.compiler.structs import shared
from ecosim.ecs.clock import Clock
from ecosim.ecs.systems.linked_system import LinkedSystem
from ecosim.ecs.systems.parameters import ContextParameter, read_parameters
from ecosim.ecs.systems.runner import SystemRunner
from ecosim.ecs.systems.system_function import SystemFunction
from ecosim.ecs.systems.tick_observer import TickObserver
from ecosim.ecs.world import World
from ecosim.kernels import Walls, no_allocation
from ecosim.protocols.scene import DrawCommand


class CanvasPainter:
    """A painter that is a Python function, which draws on a `Canvas`."""

    def __init__(self, plugin: str, paint: Callable[[World, Canvas], None], world: World, is_steady: bool) -> None:
        self.plugin, self.source, self._world, self.is_steady = plugin, paint, world, is_steady
        # Whether a recording has to return to Python for it in every tick.
        self.needs_python = not is_steady
        self.observers: list[TickObserver] = []

    @cached_property
    def sketch(self) -> Sketch:
        return Sketch()

    def commands(self) -> list[DrawCommand]:
        self.source(self._world, canvas := Canvas())
        return canvas.commands

    def draw_sketch(self) -> None:
        """Draw, and leave the result in `sketch`, from which a recording takes it."""
        self.sketch._load(self.commands())


class _PainterObserver(TickObserver):
    """Runs a built-in `FunctionPainter` at the end of each recorded tick, without a return to Python."""

    clock: Clock = shared(Clock)
    runner: SystemRunner = shared(SystemRunner)
    sketch: Sketch = shared(Sketch)

    def __init__(self, clock: Clock, runner: SystemRunner, sketch: Sketch) -> None:
        self.clock, self.runner, self.sketch = clock, runner, sketch

    @no_allocation
    def after_tick(self) -> None:
        """Draw, unless Python has run in this tick.

        Python then calls all the painters in order, since one may prepare what the next one draws.
        """
        if not self.follows_python:
            self.sketch._clear()
            self.runner.run(self.clock.tick)


class FunctionPainter:
    """A painter that is a system function, which draws on a `Sketch`. It is compiled when it is first used."""

    is_steady = False

    def __init__(self, owner: Plugin, system: SystemFunction, schedule: Schedule) -> None:
        self.plugin, self.source, self._owner, self._schedule = owner.name, system.function, owner, schedule
        if "sketch" not in inspect.signature(system.function).parameters or system.parallel:
            raise InputError(
                f"to be a painter, {system.function.__name__} needs the parameter `sketch: ecosim.Sketch`, and cannot "
                "be parallel"
            )
        self.sketch = Sketch()
        self._system = system.bind(sketch=self.sketch)
        self._uses_walls = ContextParameter() in read_parameters(self._system).values()
        # Compiled code ignores the lock on the world, so Python checks what a mod's painter leaves behind.
        self.needs_python = not owner.is_built_in
        self._walls: Walls = None

    @cached_property
    def _linked(self) -> LinkedSystem:
        return self._schedule.link_painter(self._owner, self._system)

    @cached_property
    def observers(self) -> list[TickObserver]:
        return [_PainterObserver(self._schedule.world.clock, self._linked.runner, self.sketch)]

    def commands(self) -> list[DrawCommand]:
        self.draw_sketch()
        return self.sketch._commands()

    def draw_sketch(self) -> None:
        """Draw, and leave the result in `sketch`, from which a recording takes it."""
        world = self._schedule.world
        if self._uses_walls and (walls := world.walls) is not self._walls:
            self._walls = walls
            self._linked.follow_walls(walls)
        if self.needs_python:
            self._draw_checked()
        else:
            (observer,) = self.observers
            observer.follows_python = False
            observer.after_tick()

    def _draw_checked(self) -> None:
        """Run a mod's painter, and raise an error if it has changed the world."""
        world, linked, before = self._schedule.world, self._linked, self._state()
        if linked.is_stale:
            del self._linked
            (linked := self._linked).follow_walls(self._walls)
        self.sketch._clear()
        try:
            linked.runner.run(world.tick)
        except BaseException as error:
            world.running += linked.locate(error)
            raise
        self.sketch._finish()
        if self._state() != before:
            raise InputError("a painter may not change the world; do that in a system")

    def _state(self) -> tuple[object, ...]:
        entities = self._schedule.world.entities
        ledger = {prefab: dict(accounts) for prefab, accounts in entities.ledger.items()}
        return entities.digest(0), entities.has_changes, ledger, self._schedule.world.ending


Painter = CanvasPainter | FunctionPainter
