"""What a keyframe holds: takes and restores a snapshot, the whole state of a simulation between two ticks.

Its values are those that `serialisation.pack` can store. A keyframe is a packed snapshot, so the keys here are part of
the replay format.
"""

from collections.abc import Container
from dataclasses import asdict
from typing import Any

import numpy as np

from ecosim.app.plugin_variables import namespaces
from ecosim.common.errors import InputError
from ecosim.common.settings import check_toml_value
from ecosim.ecs import births
from ecosim.ecs.breeding_stats import BreedingStats
from ecosim.ecs.change_request import ChangeRequest
from ecosim.ecs.genes.base import dna_column, is_dna_column
from ecosim.ecs.genes.named_alleles import AlleleGene
from ecosim.ecs.world import World
from ecosim.files.world_settings import MAX_ENTITIES
from ecosim.kernels import Array
from ecosim.replay import plugin_state
from ecosim.replay.container import MAX_UNPACKED_BYTES, DamageError
from ecosim.replay.serialisation import from_json, to_json
from ecosim.run.event_schedule import EventProgress
from ecosim.run.simulation import Simulation

Snapshot = dict[str, Any]


def take(simulation: Simulation) -> Snapshot:
    """Take a snapshot. Its arrays are the simulation's own, so pack or restore it before the simulation moves on."""
    entities = simulation.world.entities
    return {
        **_world_state(simulation.world),
        "organism_ticks": simulation.organism_ticks,
        "first": simulation.first_sample,
        "events": asdict(simulation.event_progress),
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


def restore(simulation: Simulation, snapshot: Snapshot, skip: Container[str] = ()) -> None:
    """Fill a simulation that has been built but has no entities yet. A column that is missing is as for a founder.

    The keys of the plugin state that are in `skip` keep the values that loading gave them.
    """
    world = simulation.world
    _restore_world_state(world, snapshot)
    world.clock.organism_ticks = int(snapshot["organism_ticks"])
    first = snapshot["first"]
    simulation.first_sample = first and {str(name): float(value) for name, value in first.items()}
    # Older versions wrote no "events".
    simulation.event_progress = from_json(EventProgress, to_json(snapshot.get("events", {})))
    saved = {name: table for name, table in snapshot["tables"].items() if name in world.entities.tables}
    ids = np.concatenate([np.empty(0, np.int64), *(table["columns"]["ids"] for table in saved.values())])
    size = sum(len(table["columns"]["ids"]) * world.entities.tables[name].row_bytes for name, table in saved.items())
    if size > MAX_UNPACKED_BYTES:
        raise DamageError("corrupt")
    _restore_entity_index(simulation, ids, int(snapshot["last_id"]), int(snapshot["id_slots"]))
    for name, state in saved.items():
        table = world.entities.tables[name]
        table.births = int(state["births"])
        table.deaths.update({str(cause): int(count) for cause, count in state["deaths"]})
        # Version 0.1.0 wrote no "parentage". All that is then known is that the last birth was no later than this tick.
        table.breeding = BreedingStats(*map(int, state.get("parentage", [world.tick])))
        ids = state["columns"]["ids"].astype(np.int64)
        values = {column: cells for column, cells in state["columns"].items() if column in table.full_columns}
        del values["ids"]
        for column in (column for column in table.prefab.fields if column in values and not is_dna_column(column)):
            if values[column].shape[1:] != table.full_columns[column].shape[1:]:
                what = "gene" if column.startswith("genome.") else "field"
                raise InputError(f"prefabs.{name}.{column}: a run that has begun cannot change the length of a {what}")
        for gene_name, gene in table.prefab.genes.items():
            # Compiled code uses a named allele as an index.
            alleles = values.get(dna_column(gene_name), ids[:0])
            if isinstance(gene, AlleleGene) and not np.isin(alleles, range(len(gene.alleles))).all():
                raise DamageError("corrupt")
        births.add_newborn(table, ids, values)
        table.count, table.newborn = len(ids), 0
    with simulation.app.schedule.active():
        plugin_state.restore(simulation.app, snapshot["memory"], skip)
        simulation.app.schedule.call_hook("resumed")


def edited_keys(simulation: Simulation, snapshot: Snapshot, mods: Container[str]) -> set[str]:
    """The keys of the plugin state for which these mods now load other values than when the snapshot was taken.

    A snapshot of version 0.1.0 does not tell, and gives none.
    """
    now, then = simulation.app.values_at_load, dict(snapshot.get("values_at_load", {}))
    edited = (namespace for namespace in namespaces(simulation.app) if namespace.owner.name in mods)
    keys = (f"{namespace.label}.{name}" for namespace in edited for name in namespace.values)
    return {key for key in keys if key in then and then[key] != now.get(key)}


def _world_state(world: World) -> Snapshot:
    ledger = {prefab: dict(accounts) for prefab, accounts in world.ledger.items() if accounts}
    layers, layer_sources = world.layers.to_save()
    return {
        "tick": world.tick,
        "counters": {name: counter.value for name, counter in world.counters.items()},
        "ending": world.ending,
        "ledger": ledger,
        "requests": [list(request) for request in world.requests],
        "layers": layers,
        "layer_sources": layer_sources,
    }


def _restore_world_state(world: World, snapshot: Snapshot) -> None:
    world.clock.tick = int(snapshot["tick"])
    # Version 0.1.0 wrote its counters beside the tick.
    counts = dict(snapshot.get("counters", snapshot))
    for name, counter in world.counters.items():
        counter.value = int(counts.get(name, 0))
    world.ending = snapshot["ending"] and str(snapshot["ending"])
    # Version 0.1.0 wrote no "requests".
    world.requests = [
        ChangeRequest(str(system_name), check_toml_value(dict(settings), ""))
        for system_name, settings in snapshot.get("requests", ())
    ]
    world.layers.restore(dict(snapshot["layers"]), dict(snapshot.get("layer_sources", {})))
    for prefab, accounts in dict(snapshot["ledger"]).items():
        world.ledger[str(prefab)].update({str(name): float(amount) for name, amount in dict(accounts).items()})


def _restore_entity_index(simulation: Simulation, ids: Array, last: int, slots: int) -> None:
    max_slots = max(len(simulation.world.directory), 4 * min(last, MAX_ENTITIES))
    is_valid = ids.dtype == np.int64 and max(2 * len(ids), 1) <= slots <= max_slots and slots & (slots - 1) == 0
    if not (is_valid and ids.min(initial=1) > 0 and ids.max(initial=0) <= last < 2**61):
        raise DamageError("corrupt")
    index = simulation.world.entities.index
    index.resize(slots, np.column_stack([ids, np.zeros_like(ids)]))
    index.last, index.count = last, len(ids)
    if np.count_nonzero(index.slots[:, 0]) != len(ids):
        raise DamageError("corrupt")
