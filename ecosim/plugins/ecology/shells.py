"""Hard food: an item has a shell, and an organism overlooks those that its bite is too weak to crack."""

from collections.abc import Iterator

import ecosim
from ecosim import Body, Component, Context, Food, Genome, Nearby, Sense, Vector, field


@ecosim.component
class Shell(Component):
    """The shell of an item of food."""

    hardness: float = field(0.0, "The least strength of bite that cracks it", min=0)
    variation: float = field(0.0, "Standard deviation of the hardness from one item to the next", min=0)


@ecosim.component
class Bite(Component):
    """What an organism can crack. One that has no bite can eat any food."""

    strength: float = field(0.0, "The hardest shell that it can crack", min=0)


@ecosim.system
def harden(shell: Shell, ctx: Context) -> None:
    shell.hardness = max(ctx.normal(shell.hardness, shell.variation), 0.0)


@ecosim.system(parallel=True)
def overlook_hard_food(body: Body, sense: Sense, bite: Bite, foods: Nearby[Food, Shell]) -> None:
    """If the nearest food is too hard, look for the nearest that is not."""
    if sense.food in foods and foods[sense.food][1].hardness > bite.strength:
        sense.food = foods.nearest_up_to(body.position, sense.range, bite.strength)
        sense.food_position = foods[sense.food][0].position if sense.food else Vector(0, 0)


def _add_searches(app: ecosim.App) -> None:
    foods = {food.prefab for food, _ in app.world.columns(Food, Shell)}
    diets = app.settings.get("diet", {}).get("species", {})
    for bite in app.world.columns(Bite):
        eaten = foods.intersection(diets[bite.prefab]["eats"]) if bite.prefab in diets else foods
        search = overlook_hard_food.only(bite.prefab).bind(foods=ecosim.only(eaten, compared_by="shell.hardness"))
        app.add_system(search, phase="sense")


def _warnings(world: ecosim.World) -> Iterator[str]:
    if not world.columns(Genome, Bite):
        yield "[shells] has no effect, because no species has a bite."


def plugin(app: ecosim.App) -> None:
    app.require("sensing")  # `diet` has loaded too, since plugins load in order of name
    app.add_component(Shell, to=Food)
    app.add_component(Bite, to=None)
    app.add_system(harden, phase="birth")
    app.after_prefabs(lambda: _add_searches(app))
    app.add_warnings(_warnings)
