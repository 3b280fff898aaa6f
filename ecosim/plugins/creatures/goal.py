"""What is measured of a creature's trial, and the weights that make a fitness of those measures."""

from collections.abc import Mapping
from typing import Annotated

import ecosim
from ecosim import setting
from ecosim.kernels import Array
from ecosim.plugins.creatures.stepping import EFFORT, PEAK, TILT, TURN, X, Y


class GoalWeights(ecosim.Settings):
    """A creature's fitness is the sum of its measures, each multiplied by its weight here."""

    distance: Annotated[
        float, setting("Weight of the metres that the creature's centre of mass ends to the right of its start")
    ] = 0.0
    body_lengths: Annotated[
        float, setting("Weight of that distance divided by the longer side of the creature's outline at rest")
    ] = 0.0
    height: Annotated[
        float, setting("Weight of the metres that the creature's centre of mass ends above its start")
    ] = 0.0
    peak: Annotated[
        float, setting("Weight of the greatest height above its start that the creature reached, in metres")
    ] = 0.0
    turn: Annotated[float, setting("Weight of the degrees that the first limb has turned anticlockwise by the end")] = (
        0.0
    )
    tilt: Annotated[float, setting("Weight of the most degrees that the first limb was ever turned, either way")] = 0.0
    effort: Annotated[float, setting("Weight of the work that the motors did or absorbed, in joules")] = 0.0

    def score(self, measures: Mapping[str, Array]) -> Array:
        return sum(weight * measures[name] for name, weight in self)  # type: ignore[return-value]


def measures_of(progress: Array, starts: Array, sizes: Array) -> dict[str, Array]:
    """Each measure by name, from the arrays of a `CreatureBatch` that have these names."""
    distance = progress[:, X] - starts[:, 0]
    return {
        "distance": distance,
        "body_lengths": distance / sizes,
        "height": starts[:, 1] - progress[:, Y],
        "peak": starts[:, 1] + progress[:, PEAK],
        "turn": progress[:, TURN],
        "tilt": progress[:, TILT],
        "effort": progress[:, EFFORT],
    }
