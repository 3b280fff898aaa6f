"""The whole state of a simulation between two ticks, as values that `packing` can store."""

from collections.abc import Container
from typing import Any

import numpy as np

from ecosim.app.plugin_variables import namespaces
from ecosim.common.errors import InputError
from ecosim.common.settings import check_toml_value
from ecosim.ecs import births
from ecosim.ecs.breeding_stats import BreedingStats
from ecosim.ecs.change_request import ChangeRequest
from ecosim.ecs.prefab import Prefab
from ecosim.ecs.table import Table
from ecosim.ecs.world import World
from ecosim.files.world_settings import MAX_ENTITIES
from ecosim.kernels import Array
from ecosim.replay import plugin_state
from ecosim.replay.container import MOST_BYTES, DamageError
from ecosim.run.simulation import Simulation

Snapshot = dict[str, Any]
_COUNTS = ("tick", "generations", "evaluations")


def take(simulation: Simulation) -> Snapshot:
    """Its columns are the simulation's own, so pack or restore it before that moves on."""
    entities = simulation.world.entities
    return {
        **_besides_entities(simulation.world),
        "organism_ticks": simulation.organism_ticks,
        "first": simulation.first_sample,
        "last_id": entities.index.last,
        "id_slots": len(entities.index.slots),
        "tables": {
            name: {
                "births": table.births,
                "parentage": [table.breeding.last_birth, table.breeding.children, table.breeding.parent_ages],
                "deaths": [[cause, count] for cause, count in table.deaths.items()],
                "columns": {column: table.columns[column] for column in table.full_columns},
            }
            for name, table in entities.tables.items()
        },
        "memory": plugin_state.capture(simulation.app),
        "values_at_load": simulation.app.values_at_load,
    }


def restore(simulation: Simulation, snapshot: Snapshot, but: Container[str] = ()) -> None:
    """Fill a simulation that has been assembled but not populated. What the snapshot lacks is as for a founder.

    `but` names the places in the plugins' memory that keep their values.
    """
    world = simulation.world
    _restore_besides_entities(world, snapshot)
    world.clock.organism_ticks = int(snapshot["organism_ticks"])
    simulation.first_sample = snapshot["first"] and {
        str(name): float(value) for name, value in snapshot["first"].items()
    }
    saved = {name: table for name, table in snapshot["tables"].items() if name in world.entities.tables}
    ids = np.concatenate([np.empty(0, np.int64), *(table["columns"]["ids"] for table in saved.values())])
    size = sum(len(table["columns"]["ids"]) * world.entities.tables[name].row_bytes for name, table in saved.items())
    if size > MOST_BYTES:
        raise DamageError("corrupt")
    _restore_directory(simulation, ids, int(snapshot["last_id"]), int(snapshot["id_slots"]))
    for name, state in saved.items():
        table = world.entities.tables[name]
        table.births = int(state["births"])
        table.deaths.update({str(cause): int(count) for cause, count in state["deaths"]})
        # A keyframe without it tells only that the last birth was no later than this tick.
        table.breeding = BreedingStats(*map(int, state.get("parentage", [world.tick])))
        ids = state["columns"]["ids"].astype(np.int64)
        values = {column: cells for column, cells in state["columns"].items() if column in table.full_columns}
        del values["ids"]
        for column in (f"genome.{gene}" for gene in table.prefab.genes):
            if column in values and values[column].shape[1:] != table.full_columns[column].shape[1:]:
                raise InputError(f"prefabs.{name}.{column}: a run that has begun cannot change the length of a gene")
        births.add_newborn(table, ids, values)
        table.count, table.newborn = len(ids), 0
    with simulation.app.schedule.active():
        plugin_state.restore(simulation.app, snapshot["memory"], but)
        simulation.app.schedule.call_hook("resumed")


def edited_places(simulation: Simulation, snapshot: Snapshot, mods: Container[str]) -> set[str]:
    """Where these mods now load other values than they did when the snapshot was taken."""
    now, then = simulation.app.values_at_load, dict(snapshot.get("values_at_load", {}))
    theirs = (holder for holder in namespaces(simulation.app) if holder.owner.name in mods)
    places = (f"{holder.label}.{name}" for holder in theirs for name in holder.values)
    return {place for place in places if place in then and then[place] != now.get(place)}


def _besides_entities(world: World) -> Snapshot:
    ledger = {prefab: dict(accounts) for prefab, accounts in world.ledger.items() if accounts}
    return {name: getattr(world, name) for name in (*_COUNTS, "ending")} | {
        "ledger": ledger,
        "requests": [list(request) for request in world.requests],
        "layers": dict(world.layers),
    }


def _restore_besides_entities(world: World, snapshot: Snapshot) -> None:
    world.clock.tick, world.generations, world.evaluations = (int(snapshot[name]) for name in _COUNTS)
    world.ending = snapshot["ending"] and str(snapshot["ending"])
    world.requests = [
        ChangeRequest(str(asker), check_toml_value(dict(keys), "")) for asker, keys in snapshot.get("requests", ())
    ]
    world.layers.restore(dict(snapshot.get("layers", {})))
    for prefab, accounts in dict(snapshot.get("ledger", {})).items():
        world.ledger[str(prefab)].update({str(name): float(amount) for name, amount in dict(accounts).items()})


def _restore_directory(simulation: Simulation, ids: Array, last: int, slots: int) -> None:
    most_slots = max(len(simulation.world.directory), 4 * min(last, MAX_ENTITIES))
    sound = ids.dtype == np.int64 and max(2 * len(ids), 1) <= slots <= most_slots and slots & (slots - 1) == 0
    if not (sound and ids.min(initial=1) > 0 and ids.max(initial=0) <= last < 2**61):
        raise DamageError("corrupt")
    directory = simulation.world.entities.index
    directory.resize(slots, np.column_stack([ids, np.zeros_like(ids)]))
    directory.last, directory.count = last, len(ids)
    if np.count_nonzero(directory.slots[:, 0]) != len(ids):
        raise DamageError("corrupt")


def follow_prefab(table: Table, old: Prefab) -> None:
    """After a fork has changed a prefab: a field that is still as the old one set it becomes as the new one would."""
    genes = {f"genome.{name}": table.columns[f"genome.{name}"] for name in table.prefab.genes}
    lost = np.full(table.count, np.nan)
    old_genes = {f"genome.{name}": genes.get(f"genome.{name}", lost) for name in old.traits}
    before = births.fields_at_birth(old, old_genes, table.count)
    for name, gene in table.prefab.genes.items():
        np.clip(genes[f"genome.{name}"], gene.min, gene.max, out=genes[f"genome.{name}"])
    after = births.fields_at_birth(table.prefab, genes, table.count)
    for column in (before.keys() & after.keys()) - genes.keys():
        cells, was = table.columns[column], np.asarray(before[column])
        untouched = ((cells == was) | (was != was)).reshape(table.count, -1 if table.count else 1).all(axis=1)
        cells[untouched] = np.broadcast_to(after[column], cells.shape)[untouched]
