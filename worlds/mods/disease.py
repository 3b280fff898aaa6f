"""An infection passes between mates and drains energy. A gene gives resistance, which also costs energy.

ecosim forage --mod disease --set disease.drain=8
"""

from typing import Annotated

import ecosim
from ecosim import Body, Context, Energy, Mating, Query, field, setting


@ecosim.component
class Health:
    """Whether an organism is infected, and how resistant it is."""

    sick: bool = field(False, "Whether it is infected")
    resistance: float = field(0.0, "The share of infections that it resists", min=0, max=1)


@ecosim.system
def infect(
    health: Health, mating: Mating, others: Query[Health], ctx: Context, outbreak: float, contagion: float
) -> None:
    is_mating = mating.left > 0 and mating.partner in others
    is_exposed = is_mating and others[mating.partner].sick
    risk = (outbreak + contagion if is_exposed else outbreak) * (1 - health.resistance)
    if ctx.random() < risk * ctx.dt:
        health.sick = True


@ecosim.system
def suffer(health: Health, energy: Energy, ctx: Context, recovery: float, drain: float, price: float) -> None:
    energy.level -= price * health.resistance * ctx.dt
    if health.sick:
        energy.level -= drain * ctx.dt
        if energy.level <= 0:
            ctx.despawn(energy.id, "disease")
        elif ctx.random() < recovery * ctx.dt:
            health.sick = False


def paint(world: ecosim.World, canvas: ecosim.Canvas) -> None:
    for body, health in world.columns(Body, Health):
        canvas.rings(body.position[health.sick], body.radius[health.sick] + 0.4, "#ff5c7a")


def plugin(
    app: ecosim.App,
    outbreak: Annotated[
        float, setting("Rate at which an organism falls sick without any contact, per second", min=0)
    ] = 0.01,
    contagion: Annotated[
        float,
        setting(
            "Rate at which an organism catches the infection while it mates with a sick partner, per second", min=0
        ),
    ] = 3.0,
    recovery: Annotated[float, setting("Rate at which a sick organism recovers, per second", min=0)] = 0.02,
    drain: Annotated[float, setting("Energy that a sick organism loses each second", min=0)] = 4.0,
    price: Annotated[float, setting("Energy that full resistance costs each second", min=0)] = 0.3,
) -> None:
    app.add_gene("resistance", min=0, max=1, start=(0, 0.2), step=0.1, unit="share")
    app.add_component(Health, resistance={"gene": "resistance"})
    app.add_system(infect.bind(outbreak=outbreak, contagion=contagion), phase="live")
    app.add_system(suffer.bind(recovery=recovery, drain=drain, price=price), phase="live")
    app.add_metric("sick", lambda world: sum(health.sick.sum() for health in world.columns(Health)), unit="organisms")
    app.add_colouring("sick", Health, "sick")
    app.add_painter(paint)
