"""Each organism finds the nearest food within its sense range and, if it is ready to mate, the nearest ready mate. A
selected organism's range is drawn as a circle.
"""

import ecosim
from ecosim import Body, Food, Mating, Nearby, Query, Sense, Vector


@ecosim.system(parallel=True)
def look_for_food(body: Body, sense: Sense, foods: Nearby[Food]) -> None:
    sense.food = foods.nearest(body.position, sense.range)
    sense.food_position = Vector(0, 0)


@ecosim.system
def locate_food(sense: Sense, _: Body, foods: Query[Food]) -> None:
    """Note where the food is.

    This is separate from `look_for_food` because a search runs faster when no `if` waits for its answer.
    """
    sense.food_position = foods[sense.food].position


@ecosim.system
def look_for_mate(body: Body, sense: Sense, mating: Mating, mates: Nearby[Body, Sense, Mating]) -> None:
    sense.mate = mates.nearest(body.position, sense.range) if mating.ready else 0


def paint_range(world: ecosim.World, entity: int, canvas: ecosim.Canvas) -> None:
    position, sense_range = world.get(entity, Body).position, world.get(entity, Sense).range
    canvas.circles(position, sense_range, "#ffffff12")
    canvas.rings(position, sense_range, "#ffffff90")


def plugin(app: ecosim.App) -> None:
    app.add_highlight(paint_range, Body, Sense)
    app.add_system(look_for_food, phase="sense")
    app.add_system(locate_food.only(where="sense.food"), phase="sense")
    app.add_system(look_for_mate.bind(mates=ecosim.only(where="mating.ready", own_prefab=True)), phase="sense")
