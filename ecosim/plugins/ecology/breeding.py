"""Breeding without courtship: now and then an organism has a litter by a neighbour, and the children scatter."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

import ecosim
from ecosim import Body, Context, Energy, Fertility, Genome, Life, Nearby, Offspring, Query, setting
from ecosim.genetics import (
    Kin,
    MatingRule,
    add_life_cycle,
    can_bear,
    can_mate,
    choice_of,
    dispersal,
    dispersed,
    grow_older,
    is_clonal,
    litter_size,
)
from ecosim.kernels import NEARLY_ZERO


class BreedingSettings(NamedTuple):
    """These are the plugin's settings, as `breed` takes them."""

    chance: float
    distance: float
    age: float
    litter: float
    dispersal: float
    energy_share: float
    mutation_chance: float


@ecosim.system
def breed(
    body: Body,
    life: Life,
    energy: Energy | None,
    offspring: Offspring | None,
    others: Nearby[Body, Life],
    stores: Query[Life, Energy | None],
    kin: Kin,
    ctx: Context,
    rules: BreedingSettings,
    choice: MatingRule | None,
) -> None:
    """A mother may have a litter. Its father is a random one of the neighbours that she can mate with."""
    if not (ctx.random() < rules.chance and is_adult(life, rules) and can_bear(life.id, kin, choice)):
        return
    father = 0
    if not is_clonal(offspring):
        for their_body, their_life in others.within(body.position, rules.distance, random_order=True):
            is_available = is_adult(their_life, rules) and ctx.is_in_sight(body.position, their_body.position)
            if is_available and can_mate(life.id, their_life.id, kin, choice):
                father = their_life.id
                break
        if not father:
            return

    litter = litter_size(offspring, rules.litter, ctx)
    gift = 0.0 if energy is None else energy.level * rules.energy_share / max(litter, 1)
    for _ in range(litter):
        place = dispersed(body, dispersal(offspring, rules.dispersal), ctx)
        child = ctx.spawn_child(life.id, father, place, rules.mutation_chance)
        if child and energy is not None:
            energy.level -= gift
            stores[child][1].level = gift  # type: ignore[union-attr]  # it is of its mother's prefab
            ctx.post("mating", -gift)
            ctx.post("born", gift)


def is_adult(life: Life, rules: BreedingSettings) -> bool:
    return rules.age == 0 or life.age + NEARLY_ZERO >= rules.age


def plugin(
    app: ecosim.App,
    species: Annotated[
        list[str] | None,
        setting("The prefabs that breed in this way. If unset, all organisms with a body and no other way to breed"),
    ] = None,
    chance: Annotated[float, setting("Probability that an organism tries to breed in a tick", min=0, max=1)] = 0.5,
    distance: Annotated[float, setting("How far away a partner may be, in tiles", min=0)] = 1.0,
    age: Annotated[float, setting("Age in seconds from which an organism can be a parent", min=0)] = 0.0,
    litter: Annotated[
        float, setting("Children in a litter. A fraction is rounded up or down at random", min=0, max=100)
    ] = 1.0,
    dispersal: Annotated[
        float, setting("Standard deviation, on each axis, of where a child lands, in tiles", min=0, max=1_000_000)
    ] = 0.5,
    energy_share: Annotated[
        float, setting("Share of her energy, if she has any, that a mother divides among a litter", min=0, max=1)
    ] = 0.5,
    mutation_chance: Annotated[
        float, setting("Probability that each gene of each child may mutate", min=0, max=1)
    ] = 1.0,
) -> None:
    rules = BreedingSettings(chance, distance, age, litter, dispersal, energy_share, mutation_chance)
    breeders: list[str] = []

    def check_species() -> None:
        for name in species or ():
            app.check_prefab(name, "breeding.species")

    def add_systems() -> None:
        breeders.extend(_breeders(app, species))
        for prefab in breeders:
            add_life_cycle(app, prefab)
            own, choice = ecosim.only(prefab), choice_of(app, prefab)
            app.add_system(grow_older.only(prefab), phase="reproduce")
            system = breed.only(prefab).bind(others=own, stores=own, kin=own, rules=rules, choice=choice)
            app.add_system(system, phase="reproduce")

    def warnings(world: ecosim.World) -> Iterator[str]:
        if not breeders:
            yield "[breeding] applies to nobody. It needs organisms with a body and no other way to breed."

    def has_no_energy(world: ecosim.World) -> bool:
        return not any(each.prefab in breeders for each in world.columns(Energy))

    for target in [[Genome, Body]] if species is None else species:
        app.add_component(Life, to=target)
    app.after_loading(check_species)
    app.after_prefabs(add_systems)
    app.add_warnings(warnings)
    app.warn_if_set("energy_share", because="no organism that breeds has energy", when=has_no_energy)


def _breeders(app: ecosim.App, species: list[str] | None) -> list[str]:
    """The prefabs that breed here. None may have a second life cycle, or it would age twice as fast."""
    taken = dict.fromkeys(app.settings.get("wright_fisher", {}).get("population", ()), "wright_fisher")
    if "reproduction" in app.settings:
        taken |= {fertility.prefab: "reproduction" for fertility in app.world.columns(Fertility)}
    able = [body.prefab for body, _ in app.world.columns(Body, Genome) if body.prefab not in taken]
    for name in species or ():
        if name not in able:
            problem = f"already breeds by [{taken[name]}]" if name in taken else "needs a genome and a body"
            raise ecosim.SettingError("breeding.species", f"'{name}' {problem}")
    return [prefab for prefab in able if species is None or prefab in species]
