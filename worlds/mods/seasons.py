"""Food is rich in summer and poor in winter, so the population booms and crashes each year.

ecosim forage --mod seasons --set seasons.depth=0.8
"""

from typing import Annotated

import ecosim
from ecosim import Context, Food, setting


@ecosim.component
class Seasonal:
    """Food whose energy follows the seasons."""

    usual: float = ecosim.field(0.0, "The food's energy in spring and autumn; 0 until it is known")


def warmth(seconds: float, year: float) -> float:
    """From -1 at midwinter to 1 at midsummer. It is a zigzag, since a sine's last digits differ between machines."""
    return 1 - 4 * abs((seconds / year + 0.25) % 1 - 0.5)


@ecosim.system
def ripen(food: Food, seasonal: Seasonal, ctx: Context, year: float, depth: float) -> None:
    if seasonal.usual == 0:
        seasonal.usual = food.energy
    food.energy = seasonal.usual * (1 + depth * warmth(ctx.tick * ctx.dt, year))


def plugin(
    app: ecosim.App,
    year: Annotated[float, setting("Length of a year, in seconds", above=0)] = 200.0,
    depth: Annotated[
        float, setting("Share of its energy that food gains at midsummer, and loses at midwinter", min=0, max=1)
    ] = 0.5,
) -> None:
    def paint(world: ecosim.World, canvas: ecosim.Canvas) -> None:
        now = warmth(world.tick * world.dt, year)
        canvas.tint(f"{'#ffb347' if now > 0 else '#9ecbff'}{round(abs(now) * 8) * 5:02x}")
        canvas.caption(("Spring", "Summer", "Autumn", "Winter")[int(world.tick * world.dt / year * 4 + 0.5) % 4])

    app.add_component(Seasonal, to=Food)
    app.add_system(ripen.bind(year=year, depth=depth), phase="sense")
    app.add_metric("warmth", lambda world: warmth(world.tick * world.dt, year), unit="-1 to 1")
    app.add_painter(paint)
