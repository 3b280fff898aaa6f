"""The `[control]` gene does nothing, so it shows how far drift alone goes. It has a range and a mutation step.

It is inherited and mutated like the others.
"""

from typing import Annotated

import ecosim
from ecosim import setting

DEFAULT_START_SHARES = 0.25, 0.75  # of the way from min to max


def plugin(
    app: ecosim.App,
    min: Annotated[float, setting("Lowest value that the control gene can have")] = 1.0,
    max: Annotated[float, setting("Highest value that the control gene can have")] = 5.0,
    start: Annotated[
        tuple[float, float] | None,
        setting("Range from which founders draw the control gene. If unset, the middle half of min to max"),
    ] = None,
    step: Annotated[float, setting("Largest change that one mutation makes to the control gene", min=0)] = 1.0,
) -> None:
    app.without_dials("min", "max")
    if min > max:
        raise ecosim.SettingError("control.min", f"found {min:g}, but it should be at most max, {max:g}")
    low, high = start or (min + (max - min) * share for share in DEFAULT_START_SHARES)
    if not min <= low <= high <= max:
        raise ecosim.SettingError("control.start", f"[{low:g}, {high:g}] must rise, within min {min:g} and max {max:g}")
    app.add_gene("control", min=min, max=max, start=(low, high), step=step, unit="arbitrary units")
    warning = "[control] has no effect, because there are no organisms."
    app.add_warnings(lambda world: [] if world.columns(ecosim.Genome) else [warning])
