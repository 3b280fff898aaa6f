"""The base class for one body of a task that is steered from Python, a step at a time, in place of a brain."""

from ecosim import Canvas
from ecosim.kernels import Array


class Episode:
    """An episode is the trial of one body, whose actions come from outside: from a Gymnasium policy, for example.

    A task's method `episode` begins one. It senses and moves by the task's own rules, and leaves the world as it is.
    """

    inputs: tuple[str, ...]
    """The name of each number that the body senses."""
    outputs: tuple[str, ...]
    """The name of each action."""
    low: Array
    """The minimum of each input, which is finite."""
    high: Array
    """The maximum of each input, which is finite."""

    def observe(self) -> Array:
        """What the body senses now: a real number for each input. The next step may overwrite the array."""
        raise NotImplementedError

    def step(self, actions: Array) -> tuple[float, bool, bool]:
        """Move the body on by one step, given a `float64` from -1 to 1 for each output. The caller has checked those.

        Return the step's reward, whether the episode has come to its own end, as at a goal, and whether its time is up.
        """
        raise NotImplementedError

    def paint(self, canvas: Canvas) -> None:
        """Draw the body as it is now, and whatever else is not among the world's entities, such as its own ground."""
