"""The world's time, as Python and compiled code share it."""

from ecosim.compiler.structs import Struct, shared

NEVER = 2**62


class Clock(Struct):
    tick: int = shared(0)
    dt: float = shared(0.0)
    # Where the world stands if the running tick fails.
    last_whole_tick: int = shared(0)
    # Whether compiled code is to return to Python after this tick.
    is_pausing: bool = shared(False)
    # How many ticks the running one may stand for, and the steps that organisms took in it, or -1 for one each.
    leap: int = shared(1)
    steps: int = shared(-1)
    organism_ticks: int = shared(0)

    def __init__(self, dt: float) -> None:
        self.dt = dt

    def leapt(self, ticks: int, steps: int) -> None:
        """See `World.leapt`."""
        self.tick += max(min(ticks, self.leap), 1) - 1
        self.steps = steps


class Alarm(Struct):
    """The first tick in which a system has something to do. A system function that is bound to it can set it."""

    tick: int = shared(0)
