"""Saving an organism or the champion of a run, and deciding where a saved organism can go in one."""

from collections.abc import Callable
from typing import Protocol, TypeVar

from ecosim.common.errors import InputError, SettingError, suggest
from ecosim.common.settings import check, check_toml_value, plain
from ecosim.protocols.saved_organism import SavedOrganism
from ecosim.run.loop import RunLoop

Result = TypeVar("Result")


class GeneticAlgorithm(Protocol):
    """A genetic algorithm saves and takes in its own organisms, whose sequences the engine cannot see.

    The plugin that runs it offers this, with the kind "genetic algorithm".
    """

    @property
    def prefab(self) -> str: ...

    def saved(self, entity: int) -> SavedOrganism: ...

    def champion(self) -> SavedOrganism: ...

    def check(self, organism: SavedOrganism) -> object:
        """Raise a `SettingError` with a key of the organism's unless it fits."""

    def admit(self, organism: SavedOrganism) -> None:
        """Put it into the next generation."""


def algorithm_of(simulation: RunLoop) -> GeneticAlgorithm | None:
    return next(iter(simulation.app.offers.of("genetic algorithm").values()), None)


def _asking(simulation: RunLoop, ask: Callable[[], Result]) -> Result:
    """Call what may be a mod's code. A refusal is passed on as it is, and any other failure names the plugin."""
    with simulation.observing():
        for name in simulation.app.offers.of("genetic algorithm"):
            simulation.app.enter(simulation.app.offers.owner("genetic algorithm", name).name, "saved organisms")
        try:
            return ask()
        except InputError as error:
            refusal = error
    raise refusal


def saved_from(simulation: RunLoop, entity: int | None) -> SavedOrganism:
    """A living organism of the run, or with None its champion."""
    algorithm, origin = algorithm_of(simulation), f"{simulation.name}, with the seed {simulation.seed}"
    if entity is None:
        if not algorithm:
            raise InputError("only a genetic algorithm has a champion")
        organism = _asking(simulation, algorithm.champion)
        description = f"The champion of {origin}, {organism.description}."
    else:
        prefab = simulation.world.entities.table_of(entity).prefab.name
        save = algorithm.saved if algorithm and algorithm.prefab == prefab else simulation.world.saved
        organism = _asking(simulation, lambda: save(entity))
        if not (organism.genes or organism.sequence or organism.brain):
            raise InputError(f"{prefab} #{entity} has no genes, so there is nothing to save")
        description = f"The {prefab} #{entity} of {origin}, at tick {simulation.tick:,}."
    # Nothing is saved that could not be read again.
    checked: SavedOrganism = check(SavedOrganism, check_toml_value(plain(organism), ""), "")
    return checked.model_copy(update={"description": description})


def check_fits(simulation: RunLoop, organism: SavedOrganism, prefab: str | None) -> None:
    """Raise an `InputError` unless it can be added as this prefab, or with None to the genetic algorithm."""
    try:
        if prefab is not None:
            simulation.world.check_saved(prefab, organism)
        elif algorithm := algorithm_of(simulation):
            _asking(simulation, lambda: algorithm.check(organism))
        else:
            raise InputError("this world has no genetic algorithm")
    except SettingError as error:
        raise InputError(f"{organism.label}: {error.reason}") from None


def prefab_for(simulation: RunLoop, organism: SavedOrganism, chosen: str | None) -> str | None:
    """The prefab that it is added as: the `chosen` one, or else its own, or else the first that it fits.

    None means that it joins the genetic algorithm.
    """
    world, algorithm = simulation.world, algorithm_of(simulation)
    placed = (table.prefab.name for table in simulation.organisms if table.position)
    homes: dict[str, str | None] = {algorithm.prefab: None} if algorithm else {}
    homes |= {name: name for name in placed if name not in world.managed}
    if not homes:
        raise InputError("no organism can be added to this world once it has begun")
    if chosen is not None and chosen not in homes:
        raise InputError(f"no organism can be added as the prefab '{chosen}'; {suggest(chosen, homes)}")
    refusals = []
    for home in [homes[name]] if (name := chosen or organism.prefab) in homes else homes.values():
        try:
            check_fits(simulation, organism, home)
        except InputError as refusal:
            refusals.append(refusal)
        else:
            return home
    raise refusals[0]
