"""Each organism finds the nearest food within its sense range and, if it is ready to mate, the nearest ready mate that
suits it. A selected organism's range is drawn as a circle.
"""

import math

import ecosim
from ecosim import Body, Context, Food, Genome, Life, Mating, Nearby, Query, Sense, Vector
from ecosim.genetics import Kin, MatingRule, can_pair, choice_of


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


@ecosim.system
def choose_mate(
    body: Body,
    sense: Sense,
    mating: Mating,
    mates: Nearby[Body, Sense, Mating],
    kin: Kin,
    ctx: Context,
    choice: MatingRule,
) -> None:
    """Like `look_for_mate`, but pass over those of the wrong sex, and those who refuse or are refused."""
    sense.mate, least = 0, math.inf
    if mating.ready:
        for offset, (their_body, _sense, _mating) in mates.around(body.position, sense.range):
            is_nearer = offset.length_squared < least and ctx.is_in_sight(body.position, their_body.position)
            if is_nearer and can_pair(body.id, their_body.id, kin, choice):
                sense.mate, least = their_body.id, offset.length_squared


def _add_mate_searches(app: ecosim.App) -> None:
    ready, kin = ecosim.only(where="mating.ready", own_prefab=True), ecosim.only(own_prefab=True)
    choices = {life.prefab: choice_of(app, life.prefab) for life, *_ in app.world.columns(Life, Genome, Mating)}
    not_choosy = [each.prefab for each in app.world.columns(Mating) if choices.get(each.prefab) is None]
    app.add_system(look_for_mate.only(not_choosy).bind(mates=ready), phase="sense")
    for prefab, choice in choices.items():
        if choice is not None:
            app.add_system(choose_mate.only(prefab).bind(mates=ready, kin=kin, choice=choice), phase="sense")


def paint_range(world: ecosim.World, entity: int, canvas: ecosim.Canvas) -> None:
    position, sense_range = world.get(entity, Body).position, world.get(entity, Sense).range
    canvas.circles(position, sense_range, "#ffffff12")
    canvas.rings(position, sense_range, "#ffffff90")


def plugin(app: ecosim.App) -> None:
    app.add_highlight(paint_range, Body, Sense)
    app.add_system(look_for_food, phase="sense")
    app.add_system(locate_food.only(where="sense.food"), phase="sense")
    app.after_prefabs(lambda: _add_mate_searches(app))
