"""Food is rich in summer and poor in winter, so the population booms and crashes each year.

ecosim forage --mod seasons --set seasons.depth=0.8
"""

from typing import Annotated

import ecosim
from ecosim import setting


@ecosim.component
class Seasonal:
    """Food whose energy follows the seasons."""

    usual: float = ecosim.field(0.0, "The food's energy in spring and autumn; 0 until it is known")


def warmth(world: ecosim.World, year: float) -> float:
    """From -1 at midwinter to 1 at midsummer. It is a zigzag, since a sine's last digits differ between machines."""
    return 1 - 4 * abs((world.tick * world.dt / year + 0.25) % 1 - 0.5)


class Seasons(ecosim.System):
    def __init__(self, year: float, depth: float) -> None:
        self.year = year
        self.depth = depth

    def process(self, dt: float) -> None:
        for food, seasonal in self.columns(ecosim.Food, Seasonal):
            fresh = seasonal.usual == 0
            seasonal.usual[fresh] = food.energy[fresh]
            food.energy = seasonal.usual * (1 + self.depth * warmth(self.world, self.year))


def plugin(
    app: ecosim.App,
    year: Annotated[float, setting("Seconds from one summer to the next", above=0)] = 200.0,
    depth: Annotated[float, setting("The share of its energy that food gains in summer", min=0, max=1)] = 0.5,
) -> None:
    def paint(world: ecosim.World, canvas: ecosim.Canvas) -> None:
        now = warmth(world, year)
        canvas.tint(f"{'#ffb347' if now > 0 else '#9ecbff'}{round(abs(now) * 8) * 5:02x}")
        canvas.caption(("Spring", "Summer", "Autumn", "Winter")[int(world.tick * world.dt / year * 4 + 0.5) % 4])

    app.add_component(Seasonal, to=ecosim.Food)
    app.add_system(Seasons(year, depth), phase="sense")
    app.add_metric("warmth", lambda world: warmth(world, year), unit="-1 to 1")
    app.add_painter(paint)
