"""Eating an item of food: how near an organism must be, and how long it takes. The first to finish gets it."""

from typing import Annotated

import ecosim
from ecosim import Body, Context, Energy, Food, Meal, Query, setting
from ecosim.kernels import NEARLY_ZERO


@ecosim.system(random_order=True)
def eat(
    body: Body,
    meal: Meal,
    energy: Energy,
    foods: Query[Food],
    ctx: Context,
    reach: float,
    leash: float,
    duration: float,
) -> None:
    """Organisms eat in a random order, so if two finish one item in the same tick, either may get it."""
    is_eating = meal.left > 0
    farthest = leash if is_eating else reach
    if (meal.position - body.position).length_squared > farthest * farthest + NEARLY_ZERO:
        meal.left = 0.0  # it has not arrived yet, or has been pushed away
        return
    meal.left = meal.left - ctx.dt if is_eating else duration
    if meal.left > NEARLY_ZERO:
        return
    meal.left = 0.0
    if meal.food in foods:
        energy.gain(foods[meal.food].energy, ctx)
        ctx.despawn(meal.food, "eaten")


def plugin(
    app: ecosim.App,
    reach: Annotated[
        float, setting("An organism starts to eat once it is this near to its food, in tiles", min=0)
    ] = 0.1,
    leash: Annotated[
        float, setting("An organism that is pushed further than this from its food stops eating, in tiles", min=0)
    ] = 0.5,
    duration: Annotated[float, setting("Seconds that it takes to eat one item", min=0)] = 0.5,
) -> None:
    if leash < reach:
        raise ecosim.SettingError("feeding.leash", f"found {leash:g}, but it should be at least the reach, {reach:g}")
    app.add_system(eat.bind(reach=reach, leash=leash, duration=duration).only(where="meal.food"), phase="interact")
