"""The names and order of the phases of a tick, and one system's entry in the schedule."""

import inspect
from dataclasses import dataclass

from ecosim.app.function_system import FunctionSystem
from ecosim.app.plugin import Plugin
from ecosim.ecs.clock import Alarm
from ecosim.ecs.esper_bridge import Processor
from ecosim.ecs.systems.driver import DriverEntry
from ecosim.ecs.systems.linked_system import LinkedSystem
from ecosim.ecs.systems.system_class import System
from ecosim.ecs.systems.system_function import SystemFunction

PHASES = ("sense", "decide", "move", "collide", "interact", "live", "reproduce", "record")
"""The phases of a tick, in order. `App.add_system` puts each system into one of them."""
# A system function in this phase runs once, after the founders are placed.
START = "start"
# A system function in this phase runs once for each newborn, straight after the system that spawned it.
BIRTH = "birth"


@dataclass(eq=False)
class AddedSystem:
    """A system as its plugin gave it to the app. The wrapper tells apart two additions of the same system."""

    system: SystemFunction | Processor


@dataclass(eq=False)
class ScheduledSystem:
    """One step of the schedule: a system, with its plugin and its phase.

    Its name is `plugin.function` or `plugin.Class`, which also names its random stream. With `reseed`, `random` and
    `numpy.random` are seeded before each call.
    """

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
        self.replace_system(self.system)
        # The function or class that it was made from.
        self.source = self.function.function if self.function else type(self.system)
        # What the progress bar calls it. Unlike its name, two steps can share it.
        self.title = f"{self.plugin}.{self.source.__name__}"
        # A built-in system is reseeded only if it calls what mods offer.
        self.runs_users_code = self.reseed or not self.owner.is_built_in

    def replace_system(self, system: Processor) -> None:
        """Use another system of the same function or class, as after a change of settings."""
        self.system = system
        self.function = system.function if isinstance(system, FunctionSystem) else None
        self.driver_entry.next_run = system.next_run if isinstance(system, System) else Alarm()
        # A built-in system is supervised only in its first tick, to learn whether it finds what it asks for.
        self.supervised = True

    @property
    def has_work(self) -> bool:
        """Whether it has a place of its own in each tick."""
        if self.linked:
            return self.phase in PHASES and bool(self.linked.runner.calls)
        return getattr(self.system.process, "__func__", None) is not System.process
