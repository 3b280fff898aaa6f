"""Counters of a run's progress besides its ticks, such as generations. Plugins declare them with `App.add_counter`."""

from ecosim.compiler.structs import Struct, shared
from ecosim.ecs.clock import Clock


class Counter(Struct):
    """A counter measures a run's progress in something other than ticks. `App.add_counter` makes one.

    Bind it to a system function to let that function count.
    """

    value: int = shared(0)
    """The count so far."""
    clock: Clock = shared(Clock)
    # From this value on, the run loop wants to look at the world after each count.
    pause_at: int = shared(0)

    def __init__(self, clock: Clock, step: int, column: str | None) -> None:
        self.clock, self.step, self.column = clock, step, column

    def add(self, amount: int) -> None:
        """Raise the count by this much."""
        self.value += amount
        if self.value >= self.pause_at:
            self.clock.is_pausing = True


class Counters(dict[str, Counter]):
    """A world's counters by name. `time_axis` is the one that takes the place of ticks in its metrics, if any."""

    time_axis: Counter | None = None

    def value(self, name: str) -> int:
        """The value of a counter, or 0 if the world has none of that name."""
        return self[name].value if name in self else 0
