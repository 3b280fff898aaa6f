"""Old organisms die, however well fed they are.

ecosim forage --mod ageing --set ageing.lifespan=40
"""

from typing import Annotated

import ecosim
from ecosim import Context, Life, setting


@ecosim.system
def die_of_old_age(life: Life, ctx: Context, lifespan: float) -> None:
    if life.age > lifespan and ctx.random() < 0.1 * ctx.dt:
        ctx.despawn(life.id, "old age")


def plugin(
    app: ecosim.App,
    lifespan: Annotated[
        float, setting("Age in seconds after which an organism has a 10% risk of dying each second", min=0)
    ] = 80.0,
) -> None:
    app.require("reproduction")  # which keeps each organism's age
    app.add_system(die_of_old_age.bind(lifespan=lifespan), phase="live")
    app.add_colouring("age", Life, "age", low=0, high=lifespan + 20)
