"""Selection without energy: in each tick, an organism may die because it is inviable, maladapted or crowded."""

import math
from collections.abc import Iterator
from typing import Annotated

import ecosim
from ecosim import Body, Context, Energy, Genome, Layer, Nearby, Viability, setting
from ecosim.kernels import exp


class StabilisingSelection(ecosim.Settings):
    """These settings describe stabilising selection on one trait."""

    optimum: Annotated[float | str, setting("The best value of the trait, or the name of a layer that holds it")]
    width: Annotated[
        float,
        setting(
            "An organism that is d from the optimum survives a tick with the chance exp(-d^2 / 2 width^2)", min=1e-9
        ),
    ] = 1.0


class Crowding(ecosim.Settings):
    """These settings make survival less likely among many neighbours of the same species."""

    distance: Annotated[float, setting("Others count as neighbours up to this many tiles away", min=1e-9)] = 1.0
    density: Annotated[
        float, setting("Neighbours for each tile of that circle at which the chance of surviving is halved", min=1e-9)
    ] = 15.0


@ecosim.component
class Survival(ecosim.Component):
    """The factors of an organism's chance of surviving the last tick, apart from its viability."""

    adaptation: float = ecosim.field(1.0, "1 with every trait at its optimum, and less further off", min=0, max=1)
    room: float = ecosim.field(1.0, "1 with no neighbours, and less in a crowd", min=0, max=1)


@ecosim.system(parallel=True)
def clear_factors(survival: Survival) -> None:
    survival.adaptation = survival.room = 1.0


@ecosim.system(parallel=True)
def select(genome: Genome, survival: Survival, trait: str, optimum: float, width: float) -> None:
    survival.adaptation *= bell_curve(genome[trait] - optimum, width)


@ecosim.system(parallel=True)
def select_locally(body: Body, genome: Genome, survival: Survival, trait: str, optimum: Layer, width: float) -> None:
    survival.adaptation *= bell_curve(genome[trait] - optimum.interpolated(body.position), width)


def bell_curve(miss: float, width: float) -> float:
    return exp(-miss * miss / (2 * width * width))


@ecosim.system(parallel=True)
def crowd(body: Body, survival: Survival, others: Nearby[Body], distance: float, density: float) -> None:
    neighbours = len(others.within(body.position, distance))
    survival.room = 1 / (1 + neighbours / (density * math.pi * distance * distance))


@ecosim.system
def survive(survival: Survival, viability: Viability | None, energy: Energy | None, ctx: Context) -> None:
    """One random number decides. The cause of a death is the first factor that takes the chance below that number."""
    luck = ctx.random()
    viable = 1.0 if viability is None else viability.chance
    adapted = viable * survival.adaptation
    if luck >= adapted * survival.room:
        if energy is not None:
            ctx.post("lost_at_death", -energy.level)
        if luck >= viable:
            ctx.despawn(survival.id, "inviable")
        elif luck >= adapted:
            ctx.despawn(survival.id, "maladapted")
        else:
            ctx.despawn(survival.id, "crowded")


def plugin(
    app: ecosim.App,
    species: Annotated[
        list[str] | None, setting("The prefabs that it applies to. If unset, all organisms that have a body")
    ] = None,
    traits: Annotated[dict[str, StabilisingSelection], setting("Stabilising selection, by the name of a gene")] = {},  # noqa: B006
    crowding: Annotated[
        Crowding | None, setting("The cost of neighbours. If unset or false, there is none"), ecosim.OR_FALSE
    ] = None,
) -> None:
    def choose_species() -> None:
        for name in species or ():
            app.check_prefab(name, "survival.species")

    def add_systems() -> None:
        bodies = [body.prefab for body, _ in app.world.columns(Body, Genome)]
        for name in set(species or ()) - set(bodies):
            raise ecosim.SettingError("survival.species", f"'{name}' needs a genome and a body")
        app.add_system(clear_factors, phase="reproduce")
        for trait, selection in sorted(traits.items()):
            app.add_system(_selecting(app.world, trait, selection), phase="reproduce")
        if crowding:
            same_species = ecosim.only(own_prefab=True)
            system = crowd.bind(others=same_species, distance=crowding.distance, density=crowding.density)
            app.add_system(system, phase="reproduce")
        app.add_system(survive, phase="reproduce")

    def warnings(world: ecosim.World) -> Iterator[str]:
        if not (traits or crowding or world.columns(Survival, Viability) or app.has_mods):
            yield "[survival] kills nobody. Give it traits or crowding, or give a prefab the component viability."

    for target in [[Genome, Body]] if species is None else species:
        app.add_component(Survival, to=target)
    app.after_loading(choose_species)
    app.after_prefabs(add_systems)
    app.add_warnings(warnings)
    app.add_colouring("adaptation", Survival, "adaptation")


def _selecting(world: ecosim.World, trait: str, selection: StabilisingSelection) -> ecosim.SystemFunction:
    """The system that selects on one trait, in the species that have it."""
    key, optimum = f"survival.traits.{trait}", selection.optimum
    traits = {each.prefab: world.traits(each.prefab) for each in world.columns(Survival)}
    prefabs = [prefab for prefab in traits if trait in traits[prefab]]
    if not prefabs:
        known = {name for names in traits.values() for name in names}
        raise ecosim.SettingError(key, f"no organism has the trait '{trait}'; {ecosim.suggest(trait, known)}")
    if isinstance(optimum, str) and optimum not in world.layers:
        raise ecosim.SettingError(
            f"{key}.optimum", f"unknown layer '{optimum}'; {ecosim.suggest(optimum, world.layers)}"
        )
    system = select_locally if isinstance(optimum, str) else select
    return system.only(prefabs).bind(trait=trait, optimum=optimum, width=selection.width)
