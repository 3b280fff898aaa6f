"""A state machine decides whether an organism without a brain wanders, goes to food, goes to a mate or flees, how far
it wanders, and how long it detours at a wall.
"""

import enum
import math
from typing import Annotated

import ecosim
from ecosim import Body, Brain, Context, Danger, Mating, Meal, Motion, Query, Sense, Vector, Wander, field, setting


class State(enum.IntEnum):
    """A state is what an organism is doing. `decide` and `flee` choose it in each tick."""

    WANDER = 0
    GO_TO_FOOD = 1
    EAT = 2
    GO_TO_MATE = 3
    MATE = 4
    COOLDOWN = 5
    FLEE = 6


@ecosim.component
class Behaviour(ecosim.Component):
    """What the organism is doing: the state of its state machine."""

    state: State = field(State.GO_TO_FOOD, "What it is doing now. With no food to go to, it wanders")
    detour: float = field(0.0, "Seconds for which it will only wander, because a wall stopped it", min=0, unit="s")


@ecosim.system(random_order=True)
def pair_up(sense: Sense, mating: Mating, behaviour: Behaviour, mates: Query[Mating, Behaviour]) -> None:
    """Two organisms that are ready pair up if either sees the other.

    If several want one mate, the random order decides.
    """
    if sense.mate in mates:
        theirs, their_behaviour = mates[sense.mate]
        if mating.ready and theirs.ready and behaviour.detour <= 0 and their_behaviour.detour <= 0:
            mating.pair_with(theirs)


@ecosim.system
def part(motion: Motion, mating: Mating, _: Behaviour, partners: Query[Motion, Mating]) -> None:
    """A couple parts if one has died or fled, or if a wall stops one before they have met."""
    if mating.partner in partners:
        their_motion, theirs = partners[mating.partner]
        if theirs.partner == mating.id and (mating.left > 0 or not (motion.blocked or their_motion.blocked)):
            return
    mating.leave_partner()


@ecosim.system(parallel=True)
def decide(
    body: Body,
    sense: Sense,
    motion: Motion,
    meal: Meal,
    mating: Mating,
    behaviour: Behaviour,
    wander: Wander | None,
    partners: Query[Body, Motion],
    ctx: Context,
    wander_range: float,
    detour: float,
) -> None:
    """Choose a state and a target. A partner comes before food, and an organism with neither wanders."""
    if mating.partner:
        meal.food = 0
        if mating.left > 0:
            behaviour.state, motion.target = State.MATE, body.position
        else:
            behaviour.state, motion.target = State.GO_TO_MATE, meeting_place(body, motion, *partners[mating.partner])
        return

    behaviour.detour = detour if motion.blocked else max(behaviour.detour - ctx.dt, 0.0)
    choose_food(sense, motion, meal, behaviour, ctx)
    if meal.food:
        if meal.left > 0:
            behaviour.state, motion.target = State.EAT, body.position
        else:
            behaviour.state, motion.target = State.GO_TO_FOOD, meal.position
        return

    was_wandering = behaviour.state == State.WANDER or behaviour.state == State.COOLDOWN
    has_arrived = (motion.target - body.position).length_squared < 1e-12
    if has_arrived or motion.blocked or not was_wandering:
        reach = wander_range if wander is None else wander.range + ctx.random()  # so that a fraction counts
        motion.target = random_tile(body.position, reach, ctx)
    behaviour.state = State.COOLDOWN if mating.rest > 0 else State.WANDER


@ecosim.system
def flee(
    body: Body, danger: Danger, motion: Motion, meal: Meal, mating: Mating, behaviour: Behaviour, ctx: Context
) -> None:
    """An organism that sees a hunter leaves its food and its partner, and runs straight away from the hunter."""
    away = (body.position - danger.position).direction
    behaviour.state, motion.target = State.FLEE, body.position + away * (motion.speed * ctx.dt)
    meal.food, meal.left = 0, 0.0
    mating.leave_partner()


def choose_food(sense: Sense, motion: Motion, meal: Meal, behaviour: Behaviour, ctx: Context) -> None:
    """An organism keeps to the item that was nearest when it chose, until that is gone or a wall is in the way."""
    if meal.food and (motion.blocked or not ctx.exists(meal.food)):
        meal.food, meal.left = 0, 0.0
    is_free_to_choose = not meal.food and behaviour.detour <= 0
    if sense.food and (is_free_to_choose or sense.food == meal.food):
        meal.food, meal.position = sense.food, sense.food_position


def meeting_place(body: Body, motion: Motion, their_body: Body, their_motion: Motion) -> Vector:
    """Where this partner will stand when the two bodies just touch. The faster one covers more of the gap."""
    offset = their_body.position - body.position
    gap = offset.length - body.radius - their_body.radius
    if gap <= 0 or motion.speed == 0:
        return body.position
    return body.position + offset.direction * (gap * motion.speed / (motion.speed + their_motion.speed))


def random_tile(position: Vector, reach: float, ctx: Context) -> Vector:
    """The centre of a random tile of the arena, at most `reach` tiles along each axis from this position's tile."""
    return Vector(
        random_tile_coordinate(position.x, ctx.size.x, reach, ctx),
        random_tile_coordinate(position.y, ctx.size.y, reach, ctx),
    )


def random_tile_coordinate(coordinate: float, side: float, reach: float, ctx: Context) -> float:
    last_tile = math.floor(side - 1)
    own_tile, tiles = min(max(math.floor(coordinate), 0), last_tile), math.floor(min(reach, side))
    first, last = max(own_tile - tiles, 0), min(own_tile + tiles, last_tile)
    return first + ctx.integer(last - first + 1) + 0.5


def plugin(
    app: ecosim.App,
    wander_range: Annotated[
        float | None,
        setting(
            "How far away a wandering organism picks its next target, in whole tiles along each axis. If "
            "unset, anywhere in the arena",
            min=1,
        ),
    ] = None,
    detour: Annotated[
        float, setting("Seconds for which an organism ignores food and mates after a wall has stopped it", min=0)
    ] = 2.0,
) -> None:
    app.require("sensing", "movement")
    for component in (Behaviour, Meal, Mating):
        app.add_component(component, to=(Body, Sense, Motion))
    app.add_colouring("state", Behaviour, "state")
    for system in (
        pair_up.only(without=Brain, where="sense.mate"),
        part.only(without=Brain, where="mating.partner"),
        decide.only(without=Brain).bind(wander_range=wander_range or math.inf, detour=detour),
        flee.only(without=Brain, where="danger.hunter"),
    ):
        app.add_system(system, phase="decide")

    def all_have_brains(world: ecosim.World) -> bool:
        return {each.prefab for each in world.columns(Behaviour)} <= {each.prefab for each in world.columns(Brain)}

    def all_have_own_range(world: ecosim.World) -> bool:
        others = {each.prefab for component in (Brain, Wander) for each in world.columns(component)}
        return not all_have_brains(world) and {each.prefab for each in world.columns(Behaviour)} <= others

    def nothing_blocks(world: ecosim.World) -> bool:
        return world.walls is None and not world.columns(Danger)  # one that flees may be stopped by the edge

    app.warn_if_set("wander_range", "detour", because="every species has a brain", when=all_have_brains)
    app.warn_if_set("wander_range", because="every species that wanders has its own range", when=all_have_own_range)
    app.warn_if_set("detour", because="there are no walls", when=nothing_blocks)
