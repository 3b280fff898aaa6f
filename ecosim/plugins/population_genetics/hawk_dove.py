"""The hawk-dove game and its payoffs, in which fitness depends on the others. Allele 1 at the first locus makes a hawk,
and 0 a dove.

A hawk takes the prize from a dove. Two doves share it. Two hawks fight, so each wins it or is hurt, at even odds.
"""

from collections.abc import Mapping
from typing import Annotated

import numpy as np

import ecosim
from ecosim import setting
from ecosim.kernels import Array


def plugin(
    app: ecosim.App,
    value: Annotated[float, setting("Fitness that the winner of a contest gains", min=0)] = 2.0,
    cost: Annotated[float, setting("Fitness that a hawk loses when it loses a fight", min=0)] = 6.0,
    base: Annotated[float, setting("Fitness that every genome has before any contest", min=0)] = 4.0,
    hawks: Annotated[
        float | None,
        setting(
            "A fixed share of hawks among each genome's opponents. If unset, the share in the population", min=0, max=1
        ),
    ] = None,
) -> None:
    fight = (value - cost) / 2
    if base + fight < 0:
        problem = f"found {base:g}, but it should be at least {-fight:g}, so that no fitness is negative"
        raise ecosim.SettingError("hawk_dove.base", problem)
    app.require("alleles")

    def hawks_among_opponents(is_hawk: Array) -> Array:
        if hawks is not None:
            return np.full(len(is_hawk), hawks)
        shares: Array = (is_hawk.sum() - is_hawk) / max(len(is_hawk) - 1, 1)
        return shares

    def champion_settings(measures: Mapping[str, Array], index: int) -> dict[str, dict[str, float]]:
        return {"hawk_dove": {"hawks": float(hawks_among_opponents(measures["genes"][:, 0] == 1)[index])}}

    def fitness(measures: Mapping[str, Array]) -> Array:
        """The base fitness, plus the mean payoff of a contest with each of the others."""
        is_hawk = measures["genes"][:, 0] == 1
        hawks_met = hawks_among_opponents(is_hawk)
        return base + np.where(is_hawk, hawks_met * fight + (1 - hawks_met) * value, (1 - hawks_met) * value / 2)

    app.offer("fitness", "hawk_dove", fitness)
    app.offer("champion settings", "hawk_dove", champion_settings)
    if app.settings["evolve"].get("fitness") != "hawk_dove":
        app.add_warnings(lambda world: ["[hawk_dove] has no effect, because evolve.fitness is not 'hawk_dove'."])
    app.add_painter(lambda world, canvas: canvas.caption("Allele 1 plays hawk"), steady=True)
