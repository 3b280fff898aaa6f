"""The old die, however well fed. Written as a plain esper processor, one organism at a time.

ecosim forage --mod ageing --set ageing.lifespan=40
"""

import random
from typing import Annotated

import esper

import ecosim


class Ageing(esper.Processor):
    def __init__(self, world: ecosim.World, lifespan: float) -> None:
        self.world = world
        self.lifespan = lifespan

    def process(self, dt: float) -> None:
        for entity, life in esper.get_component(ecosim.Life):
            # `random` is seeded for each system and tick, so this is reproducible.
            if life.age > self.lifespan and random.random() < 0.1 * dt:
                # esper.delete_entity(entity) works too, but gives no cause.
                self.world.despawn(entity, cause="old age")


def plugin(
    app: ecosim.App,
    lifespan: Annotated[float, ecosim.setting("Seconds after which a tenth die each second", min=0)] = 80.0,
) -> None:
    app.require("reproduction")  # which keeps each organism's age
    app.add_system(Ageing(app.world, lifespan), phase="live")
    app.add_colouring("age", ecosim.Life, "age", low=0, high=lifespan + 20)
