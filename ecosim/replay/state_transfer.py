"""Carries a run's state into a fork with other settings: which changes a run that has begun refuses, and what happens
to the living when their prefab changes or a wall covers them.
"""

import copy
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from ecosim.common.errors import InputError, SettingError
from ecosim.ecs import births
from ecosim.ecs.builtin_components import Body, Food
from ecosim.ecs.depenetration import nearest_free_positions
from ecosim.ecs.genes.base import dna_column
from ecosim.ecs.genes.genotypes import develop_rows
from ecosim.ecs.genes.kinds import Gene
from ecosim.ecs.genes.network import NetworkGene
from ecosim.ecs.genes.numbers import NumberGene
from ecosim.ecs.obstacles import Obstacle
from ecosim.ecs.prefab import Prefab
from ecosim.ecs.table import Table
from ecosim.ecs.world import World
from ecosim.files.mods.discovery import Mods
from ecosim.files.world_file import WorldFile, stored_world_file
from ecosim.kernels.walls import touching_walls
from ecosim.replay import plugin_state, snapshot
from ecosim.replay.header import world_document
from ecosim.run.loading import build_simulation
from ecosim.run.simulation import Simulation


def mods_of(simulation: Simulation) -> Mods:
    """The run's mods as they were read, whatever has happened to their variables or their files since."""
    return {name: plugin.source or plugin for name, plugin in simulation.app.plugins.items() if plugin.is_mod}


def build_fork(
    old: Simulation,
    file: WorldFile,
    changes: Mapping[str, Any],
    mods: Mods,
    stored_world: dict[str, Any] | None = None,
) -> Simulation:
    """Build the world of `file` with these changes, without entities. Changes that `old` cannot take are refused."""
    file.override(changes, stored_world)
    fork = _build_like(old, file, mods)
    if fork.settings.spawn != old.settings.spawn:
        raise file.with_origin(
            SettingError("spawn", "only sets the founders, so it cannot change a run that has begun")
        )
    if any(new < side for new, side in zip(fork.settings.size, old.settings.size, strict=True)):
        raise file.with_origin(SettingError("size", "the arena of a run that has begun can grow, but cannot shrink"))
    for name, table in fork.world.entities.tables.items():
        if (before := old.world.entities.tables.get(name)) and (
            key := _incompatible_genes(before.prefab, table.prefab)
        ):
            problem = "the living have their alleles already, so this cannot change in a run that has begun"
            raise file.with_origin(SettingError(f"prefabs.{name}.{key}", problem))
    return fork


def _incompatible_genes(old: Prefab, new: Prefab) -> str | None:
    """The key of a change after which the stored alleles would mean something else, if there is one."""
    if old.ploidy != new.ploidy:
        return "inheritance.ploidy"
    if [(each.name, each.sites) for each in old.chromosomes] != [(each.name, each.sites) for each in new.chromosomes]:
        return "inheritance.chromosomes"
    for name in sorted(old.genes.keys() & new.genes.keys()):
        if _meaning(old.genes[name]) != _meaning(new.genes[name]):
            return f"genome.{name}"
    return None


def _meaning(gene: Gene) -> object:
    """What decides how the stored alleles of a gene are read."""
    if isinstance(gene, NetworkGene):
        return gene.shape
    return None if isinstance(gene, NumberGene) else (gene.loci, gene.allele_names)


def fork_simulation(
    old: Simulation, changes: Mapping[str, Any], stored_world: dict[str, Any] | None = None
) -> Simulation:
    """A second simulation in the same state, but with these changes to its settings. The first stays as it is.

    For changes that come from a replay, `stored_world` is the world that it holds after them. The content of any file
    that they name is then taken from there.
    """
    file = stored_world_file(old.name, old.name, world_document(old))
    if not changes:
        return _from_snapshot(old, file, snapshot.take(old))
    at_load = _build_like(old, file, mods_of(old))
    carry_over(old, fork := build_fork(old, file, changes, mods_of(old), stored_world), at_load)
    return fork


def deferred_copy(old: Simulation) -> Callable[[], Simulation]:
    """A function that builds a copy of the simulation as it is now, whatever happens to it meanwhile."""
    file = stored_world_file(old.name, old.name, world_document(old))
    return partial(_from_snapshot, old, file, copy.deepcopy(snapshot.take(old)))


def _build_like(old: Simulation, file: WorldFile, mods: Mods) -> Simulation:
    return build_simulation(file, mods, old.world.threads, old.world.compiles)


def _from_snapshot(old: Simulation, file: WorldFile, state: snapshot.Snapshot) -> Simulation:
    snapshot.restore(simulation := _build_like(old, file, mods_of(old)), state)
    return simulation


def carry_over(old: Simulation, fork: Simulation, old_at_load: Simulation) -> None:
    """Give the fork the old run's state, except for the plugin state that depends on the changed settings.

    `old_at_load` is the old world, freshly built. A value depends on the change if the fork has loaded another.
    """
    try:
        differing = plugin_state.differing_keys(
            plugin_state.packed_values(old_at_load.app), plugin_state.packed_values(fork.app)
        )
        snapshot.restore(fork, snapshot.take(old), skip=differing)
    except ValueError as error:
        raise InputError(f"the run so far does not fit the changed settings: {error}") from None
    if fork.world.max_entities > old.world.max_entities:
        fork.world.ending = None
    for name, table in fork.world.entities.tables.items():
        if (before := old.world.entities.tables.get(name)) and before.prefab.resolved != table.prefab.resolved:
            _apply_prefab_change(table, before.prefab)
    fork.start_systems(skip={step.name for step in old.app.schedule.steps})
    retune(fork, changed_keys(old_at_load.app.settings, fork.app.settings), obstacle_ids(old.world))


def _apply_prefab_change(table: Table, old: Prefab) -> None:
    """Update the living after a change to their prefab.

    Numbers are clipped to their new ranges, and alleles give their new traits. A field that is still as the old prefab
    set it becomes as the new one would.
    """
    genes = {f"genome.{name}": table.columns[f"genome.{name}"] for name in table.prefab.genes}
    unknown = np.full(table.count, np.nan)
    old_genes = {f"genome.{name}": genes.get(f"genome.{name}", unknown) for name in old.traits}
    before = births.fields_at_birth(old, old_genes, table.count)
    for name, gene in table.prefab.genes.items():
        if isinstance(gene, NumberGene):
            np.clip(genes[f"genome.{name}"], gene.min, gene.max, out=genes[f"genome.{name}"])
        elif gene != old.genes.get(name) and not isinstance(gene, NetworkGene):
            develop_rows(table, table.loci.compiled[name], 0, table.count)
    after = births.fields_at_birth(table.prefab, genes, table.count)
    for column in (before.keys() & after.keys()) - genes.keys() - set(map(dna_column, old.genes)):
        cells, at_birth = table.columns[column], np.asarray(before[column])
        # A field that followed a gene which is now gone has NaN at birth, and counts as untouched.
        same = (cells == at_birth) | (at_birth != at_birth)
        untouched = same.reshape(table.count, -1 if table.count else 1).all(axis=1)
        cells[untouched] = np.broadcast_to(after[column], cells.shape)[untouched]


def retune(simulation: Simulation, changed: frozenset[str], old_obstacles: set[int]) -> None:
    """Call the systems' `retuned` with the changed keys, and then move entities out of any new obstacles."""
    with simulation.modifying(InputError):
        simulation.app.schedule.call_hook("retuned", (), changed)
    if obstacle_ids(simulation.world) - old_obstacles:
        with simulation.esper():
            _move_out_of_obstacles(simulation.world)


def changed_keys(old: Mapping[str, Any], new: Mapping[str, Any]) -> frozenset[str]:
    """The dotted keys at which two sets of plugins' settings differ. A plugin that only one has is just its name."""
    settings = (key for plugin in old.keys() & new.keys() for key in _differing_keys(plugin, old[plugin], new[plugin]))
    return frozenset({*settings, *(old.keys() ^ new.keys())})


def _differing_keys(table: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    for key in old.keys() | new.keys():
        if (one := old.get(key)) != (other := new.get(key)):
            yield f"{table}.{key}"
            if isinstance(one, dict) and isinstance(other, dict):
                yield from _differing_keys(f"{table}.{key}", one, other)


def obstacle_ids(world: World) -> set[int]:
    return {entity for obstacle in world.columns(Obstacle) for entity in obstacle.ids.tolist()}


def _move_out_of_obstacles(world: World) -> None:
    """Move bodies to the nearest free positions, and remove the food that obstacles cover."""
    for body in world.columns(Body):
        if body.prefab not in world.managed:
            body.position = nearest_free_positions(world, body.position, body.radius)
    for food in world.columns(Food):
        world.despawn(food.ids[touching_walls(world.walls, food.position, np.zeros(len(food.ids)))])
