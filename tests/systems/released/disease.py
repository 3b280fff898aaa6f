"""An infection passes between mates and drains energy. A gene resists it, at a price.

ecosim forage --mod disease --set disease.drain=8
"""

from typing import Annotated

import numpy as np

import ecosim
from ecosim import Body, Energy, Mating, field, setting


@ecosim.component
class Health:
    """How it stands with the infection."""

    sick: bool = field(False, "Whether it is infected")
    resistance: float = field(0.0, "The share of infections that it shrugs off", min=0, max=1)


class Disease(ecosim.System):
    def __init__(self, outbreak: float, contagion: float, recovery: float, drain: float, price: float) -> None:
        self.outbreak = outbreak
        self.contagion = contagion
        self.recovery = recovery
        self.drain = drain
        self.price = price

    def process(self, dt: float) -> None:
        for health, energy, mating in self.columns(Health, Energy, Mating):
            partner = mating.rows_of(mating.partner)  # -1 where there is none
            exposed = (partner >= 0) & (mating.left > 0) & health.sick[partner]
            risk = (self.outbreak + self.contagion * exposed) * (1 - health.resistance)
            toss = self.random.random(len(health.ids))
            health.sick = np.where(health.sick, toss >= self.recovery * dt, toss < risk * dt)
            energy.level -= (self.drain * health.sick + self.price * health.resistance) * dt
            self.despawn(health.ids[health.sick & (energy.level <= 0)], cause="disease")


def paint(world: ecosim.World, canvas: ecosim.Canvas) -> None:
    for body, health in world.columns(Body, Health):
        canvas.rings(body.position[health.sick], body.radius[health.sick] + 0.4, "#ff5c7a")


def plugin(
    app: ecosim.App,
    outbreak: Annotated[float, setting("The chance a second of falling sick unexposed", min=0)] = 0.01,
    contagion: Annotated[float, setting("The chance a second of catching it from a sick mate", min=0)] = 3.0,
    recovery: Annotated[float, setting("The chance a second of getting well", min=0)] = 0.02,
    drain: Annotated[float, setting("Energy a second while sick", min=0)] = 4.0,
    price: Annotated[float, setting("Energy a second for full resistance", min=0)] = 0.3,
) -> None:
    app.add_gene("resistance", min=0, max=1, start=(0, 0.2), step=0.1, unit="share")
    app.add_component(Health, resistance={"gene": "resistance"})
    app.add_system(Disease(outbreak, contagion, recovery, drain, price), phase="live")
    app.add_metric("sick", lambda world: sum(health.sick.sum() for health in world.columns(Health)), unit="organisms")
    app.add_colouring("sick", Health, "sick")
    app.add_painter(paint)
