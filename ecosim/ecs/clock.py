"""The world's time, as Python and compiled code share it."""

from ecosim.compiler.structs import Struct, shared

NEVER = 2**62
"""A tick that no run reaches. Set a system's `next_run.tick` to it, and its `process` is no longer called."""


class Clock(Struct):
    """The tick counter, and what the loop over ticks needs to know about the running tick. `dt` is in seconds."""

    tick: int = shared(0)
    dt: float = shared(0.0)
    # The last tick that was completed, which is where the world stands if the running tick fails.
    last_whole_tick: int = shared(0)
    # Whether compiled code is to return to Python after this tick.
    is_pausing: bool = shared(False)
    # How many ticks the running tick may stand for; see `World.leap`.
    leap: int = shared(1)
    # How many steps all organisms together took in the running tick, or -1 if each took one.
    steps: int = shared(-1)
    # The sum of those steps over the whole run, which measures the work done.
    organism_ticks: int = shared(0)

    def __init__(self, dt: float) -> None:
        self.dt = dt

    def leapt(self, ticks: int, steps: int) -> None:
        """See `World.leapt`."""
        self.tick += max(min(ticks, self.leap), 1) - 1
        self.steps = steps


class Alarm(Struct):
    """The next tick in which a system class has something to do. Each `System` has one, as its `next_run`.

    Bind it to a system function to let that function wake the class, by setting `tick`.
    """

    tick: int = shared(0)
    """The system is skipped in all ticks before this one."""
