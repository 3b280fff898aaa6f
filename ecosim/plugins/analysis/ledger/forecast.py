"""The warning, before a run, that the founders cannot feed themselves, and the estimate behind it.

It is generous: each founder sweeps a strip as wide as its sight at its top speed, gets everything in it, and stands
still to eat.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

import ecosim
from ecosim import Body, Costs, Energy, Food, Genome, Motion, Patch, Sense
from ecosim.kernels import Array

Tables = Mapping[str, Mapping[str, Any]]
SETTINGS_USED = {"metabolism": {"upkeep", "effort", "sense_cost"}, "feeding": {"duration"}}


def _food_sources(
    settings: Tables, world: ecosim.World, body: Any, lifetime: float
) -> Iterator[tuple[Any, float, float]]:
    """For each thing that a species eats: how many a founder could take, and the energy and eating time of one."""
    diet = settings.get("diet", {}).get("species", {}).get(body.prefab)
    for food in world.columns(Food) if "feeding" in settings else ():
        if diet is None or food.prefab in diet["eats"]:
            count = float(len(food.ids))
            if food.prefab == "food":
                rates = [rate for patches in world.columns(Patch) for rate in patches.rate if rate > 0]
                count += lifetime * (settings.get("food", {}).get("rate", 0) + sum(rates))
            count += lifetime * settings.get("food", {}).get("kinds", {}).get(food.prefab, {}).get("rate", 0)
            default_energy = world.usual(food.prefab, "food.energy")
            yield count, food.energy.mean() if len(food.ids) else default_energy, settings["feeding"]["duration"]
    for prey, energy in world.columns(Body, Energy):
        if diet is not None and prey.prefab in diet["eats"] and len(prey.ids):
            small_enough = np.searchsorted(np.sort(diet["size_advantage"] * prey.mass), body.mass, "right")
            yield small_enough, diet["efficiency"] * energy.level.mean(), 0.0


def starvation_warnings(settings: Tables, world: ecosim.World) -> Iterator[str]:
    # A mod may have taken the place of a plugin, with other settings.
    has_known_settings = all(settings[name].keys() >= keys for name, keys in SETTINGS_USED.items() if name in settings)
    if (metabolism := settings.get("metabolism")) is None or not has_known_settings:
        return
    factors = {costs.prefab: (costs.living, costs.moving, costs.sensing) for costs in world.columns(Costs)}
    for _, body, energy, sense, motion in world.columns(Genome, Body, Energy, Sense, Motion):
        living, moving, sensing = factors.get(body.prefab, (1, 1, 1))
        resting: Array = metabolism["upkeep"] * living + metabolism["sense_cost"] * sensing * sense.range
        running = metabolism["effort"] * moving * body.mass * motion.speed**2
        if not np.any(resting + running):
            continue
        swept = 2 * sense.range * motion.speed / (world.size[0] * world.size[1])
        # For each second of searching: the energy found, and the seconds that eating it takes.
        found, eating = np.zeros(len(swept)), np.zeros(len(swept))
        for count, worth, seconds in _food_sources(
            settings, world, body, energy.level.mean() / (resting + running).mean()
        ):
            found, eating = found + swept * count * worth, eating + swept * count * seconds
        gained, spent = found / (1 + eating), resting + running / (1 + eating)
        if np.mean(gained > spent) < 0.1:
            yield (
                f"the founders of '{body.prefab}' cannot feed themselves: a typical one can find about "
                f"{np.median(gained):.3g} energy a second, and spends {np.median(spent):.3g}. "
                "Give them more food, a longer sense range or lower costs."
            )
