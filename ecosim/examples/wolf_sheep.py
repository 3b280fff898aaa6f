"""Wolves eat sheep and sheep eat grass, as in Wilensky's model, with settings for energy gains, breeding and regrowth.
The rules are those of Mesa's example.

The arena is a grid of cells whose opposite edges meet. In each tick the sheep take turns in a random order, and then
the wolves do. An animal steps to one of the four cells beside it, eats if it can, and then starves or may split in two.
"""

from typing import Annotated, NamedTuple

import numpy as np

import ecosim
from ecosim import Body, Context, Energy, Layer, Vector, setting
from ecosim.kernels import ALL_SIDES, Array, sides_below, step_to_any

UNUSED_LEVEL = 100.0  # what the prefabs say, although a founder's energy is drawn


@ecosim.component
class Fate:
    """The outcome of an animal's last step."""

    starves: bool = ecosim.field(False, "Whether its energy fell below 0")
    splits: bool = ecosim.field(False, "Whether it split in two")


class SpeciesSettings(NamedTuple):
    """A species gains `gain` energy from a meal, and splits with the probability `reproduce` in each tick."""

    gain: float
    reproduce: float


@ecosim.system
def sow(grass: Layer, ctx: Context, regrowth: int) -> None:
    """Half the cells start with grass, and the others are partly regrown."""
    width, height = grass.cells.shape
    for x in range(width):
        for y in range(height):
            if ctx.random() < 0.5:
                grass[x, y] = ctx.integer(regrowth)


@ecosim.system
def settle(body: Body, energy: Energy, ctx: Context, gain: float) -> None:
    """Put a founder in the middle of its cell, and give it a random amount of energy."""
    body.position = Vector(body.position.x // 1 + 0.5, body.position.y // 1 + 0.5)
    energy.level = ctx.uniform(0, 2 * gain)


@ecosim.system
def leave_scent(body: Body, wolves: Layer) -> None:
    wolves.cells[wolves.cell_at(body.position)] = True


@ecosim.system(random_order=True)
def graze(
    body: Body,
    energy: Energy,
    fate: Fate,
    grass: Layer,
    wolves: Layer,
    ctx: Context,
    species: SpeciesSettings,
    regrowth: int,
) -> None:
    """A sheep steps to grass if it can, but never to a wolf."""
    cell = grass.cell_at(body.position)
    safe, grassy = sides_below(wolves.cells, cell, 1), sides_below(grass.cells, cell, ctx.tick)
    cell = step(body, grass, cell, safe & grassy or safe, ctx)
    eats = grass.cells[cell] < ctx.tick
    grass.cells[cell] = ctx.tick + regrowth if eats else grass.cells[cell]
    digest(energy, fate, eats, species, ctx)


@ecosim.system
def count_sheep(body: Body, sheep: Layer) -> None:
    sheep.cells[sheep.cell_at(body.position)] += 1


@ecosim.system(random_order=True)
def hunt(
    body: Body, energy: Energy, fate: Fate, sheep: Layer, wolves: Layer, ctx: Context, species: SpeciesSettings
) -> None:
    """A wolf steps to sheep if it can, and leaves one fewer in that cell."""
    cell = sheep.cell_at(body.position)
    wolves.cells[cell] = False
    with_sheep = ALL_SIDES - sides_below(sheep.cells, cell, 1)
    cell = step(body, sheep, cell, with_sheep or ALL_SIDES, ctx)
    eats = sheep.cells[cell] > 0
    sheep.cells[cell] -= eats
    digest(energy, fate, eats, species, ctx)


@ecosim.system(random_order=True)
def fall_prey(body: Body, sheep: Layer, ctx: Context) -> None:
    """As many survive in each cell as the wolves have left there. The random order settles which."""
    cell = sheep.cell_at(body.position)
    if sheep.cells[cell] > 0:
        sheep.cells[cell] -= 1
    else:
        ctx.despawn(body.id, "eaten")


@ecosim.system
def starve(energy: Energy, ctx: Context) -> None:
    ctx.despawn(energy.id, "starved")


@ecosim.system
def split(energy: Energy, ctx: Context) -> None:
    energy.level /= 2
    ctx.hatch(energy.id)


def step(body: Body, layer: Layer, cell: tuple[int, int], sides: int, ctx: Context) -> tuple[int, int]:
    """Move to the middle of the next cell on a random one of these sides, and return that cell."""
    x, y = step_to_any(layer.cells, cell, sides, ctx.random())
    body.position = Vector(x + 0.5, y + 0.5)
    return x, y


def digest(energy: Energy, fate: Fate, eats: bool, species: SpeciesSettings, ctx: Context) -> None:
    """Pay 1 for the step, add any meal, and decide the animal's fate.

    `starve` and `split` carry the fate out, because the processor would often mispredict an `if` here.
    """
    energy.level = min(energy.level - 1 + species.gain * eats, energy.capacity)
    fate.starves = energy.level < 0
    fate.splits = (energy.level >= 0) & (ctx.random() < species.reproduce)


@ecosim.system
def paint_grass(grass: Layer, sketch: ecosim.Sketch, ctx: Context) -> None:
    sketch.cells(grass.cells <= ctx.tick, "#2f7a4a80")


def has_grass(world: ecosim.World) -> Array:
    return world.layers["grass"] <= world.tick


def warnings(world: ecosim.World) -> list[str]:
    keys = [
        f"prefabs.{each}.energy.level"
        for each in ("sheep", "wolf")
        if world.usual(each, "energy.level") != UNUSED_LEVEL
    ]
    return [f"{key} has no effect, because each founder draws its energy at random." for key in keys]


def plugin(
    app: ecosim.App,
    sheep_gain: Annotated[float, setting("Energy that a sheep gains from the grass of one cell", min=0, max=100)] = 5.0,
    wolf_gain: Annotated[float, setting("Energy that a wolf gains from one sheep", min=0, max=100)] = 13.0,
    sheep_reproduce: Annotated[float, setting("Probability that a sheep has a lamb, in each tick", min=0, max=1)] = 0.4,
    wolf_reproduce: Annotated[float, setting("Probability that a wolf has a cub, in each tick", min=0, max=1)] = 0.2,
    regrowth: Annotated[int, setting("Ticks that eaten grass takes to grow back", min=1, max=100)] = 10,
) -> None:
    for prefab in ("sheep", "wolf"):
        app.add_prefab(prefab, genome={}, body={}, fate={}, energy={"level": UNUSED_LEVEL, "capacity": 1e9})
    app.add_warnings(warnings)
    app.add_layer("grass", 0)  # the tick at whose end each cell's grass has regrown
    # These two are filled in each tick, and `hunt` and `fall_prey` empty them again.
    app.add_layer("wolves", False)
    app.add_layer("sheep", 0)
    app.add_component(Fate, to=None)
    for system in (
        sow.bind(regrowth=regrowth),
        settle.only("sheep").bind(gain=sheep_gain),
        settle.only("wolf").bind(gain=wolf_gain),
    ):
        app.add_system(system, phase="start")
    for system in (
        leave_scent.only("wolf"),
        graze.only("sheep").bind(species=SpeciesSettings(sheep_gain, sheep_reproduce), regrowth=regrowth),
        starve.only("sheep", where="fate.starves"),
        split.only("sheep", where="fate.splits"),
        count_sheep.only("sheep"),
        hunt.only("wolf").bind(species=SpeciesSettings(wolf_gain, wolf_reproduce)),
        fall_prey.only("sheep"),
        starve.only("wolf", where="fate.starves"),
        split.only("wolf", where="fate.splits"),
    ):
        app.add_system(system, phase="interact")
    app.add_metric("grass", lambda world: float(np.count_nonzero(has_grass(world))), unit="cells", colour="#1fbf94")
    app.add_painter(paint_grass)
