"""Round numbers, for the ends of sliders and axes."""

import math


def round_up(value: float, steps: tuple[float, ...] = (1, 2, 5, 10)) -> float:
    """The smallest number that is at least `value` and is one of `steps` times a power of ten. `value` is above 0."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in steps if step * power >= value * (1 - 1e-9))
