"""A genealogy as tskit's tables: its populations, individuals, nodes and edges, with their metadata and provenance."""

import json
from typing import Any

import numpy as np
import tskit

import ecosim
from ecosim import Body, Genome
from ecosim.kernels import Array, no_allocation
from ecosim.plugins.analysis.ancestry.genealogy import (
    CHILD,
    FIRST_PARENT,
    ID,
    LEFT,
    PARENT,
    RIGHT,
    SECOND_PARENT,
    SPECIES,
    TICK,
    Genealogy,
    Species,
)
from ecosim.plugins.analysis.ancestry.intervals import IdIndex
from ecosim.plugins.analysis.ancestry.recorder import living_ids, prefabs_followed

# tskit needs a parent to be older than its child. One that was born in the same tick is made this much older.
WITHIN_A_TICK = 2.0**-10
INDIVIDUAL_FIELDS = {"id": ID, "first_parent": FIRST_PARENT, "second_parent": SECOND_PARENT, "born": TICK}
INDIVIDUAL_SCHEMA = {
    "codec": "struct",
    "type": "object",
    "properties": {
        name: {"type": "integer", "binaryFormat": "q", "index": index} for index, name in enumerate(INDIVIDUAL_FIELDS)
    },
}


def tree_sequence(world: ecosim.World, genealogy: Genealogy) -> Any:
    """The tree sequence of a genealogy that has just been simplified."""
    tables = tskit.TableCollection(max(each.length for each in genealogy.species))
    tables.time_units = "ticks"
    tables.metadata_schema = tables.populations.metadata_schema = tskit.MetadataSchema.permissive_json()
    tables.metadata = {"tick": world.tick, "dt": world.dt}
    for species in genealogy.species:
        tables.populations.add_row(metadata=_describe(world, species, species.prefab in prefabs_followed(world)))
    index = IdIndex(genealogy.births[:, ID])
    _add_individuals(tables, world, genealogy, index)
    _add_nodes_and_edges(tables, genealogy, np.isin(genealogy.births[:, ID], living_ids(world)), world.tick)
    tables.provenances.add_row(json.dumps(_provenance(world)))
    return tables.tree_sequence()


def _describe(world: ecosim.World, species: Species, is_present: bool) -> dict[str, Any]:
    """A population's metadata. It says where each chromosome and each locus is in the sequence."""
    starts, chromosomes, start = {}, {}, 0
    for name, sites, recombination, _ in species.chromosomes:
        starts[name], chromosomes[name] = start, {"start": start, "sites": sites, "recombination": recombination}
        start += sites
    loci = {
        gene: (starts[chromosome.name] + sites).tolist()
        for chromosome in (world.chromosomes(species.prefab) if is_present else ())
        for gene, sites in chromosome.loci.items()
    }
    return {"name": species.prefab, "ploidy": species.ploidy, "chromosomes": chromosomes, "loci": loci}


def _add_individuals(tables: Any, world: ecosim.World, genealogy: Genealogy, index: IdIndex) -> None:
    births, places, count = genealogy.births, genealogy.places.copy(), len(genealogy.births)
    for _, body in world.columns(Genome, Body):
        rows = index.rows_of(body.ids)
        places[rows[rows >= 0]] = body.position[rows >= 0]
    parents = index.rows_of(births[:, [FIRST_PARENT, SECOND_PARENT]].ravel())
    parents[parents >= np.arange(2 * count) // 2] = tskit.NULL  # a mod can write any id into a `Life`
    has_place, offsets = ~np.isnan(places[:, 0]), np.arange(count + 1, dtype=np.uint64)
    tables.individuals.metadata_schema = tskit.MetadataSchema(INDIVIDUAL_SCHEMA)
    tables.individuals.append_columns(
        flags=np.zeros(count, np.uint32),
        location=places[has_place].ravel(),
        location_offset=np.append(0, 2 * has_place.cumsum()).astype(np.uint64),
        parents=parents.astype(np.int32),
        parents_offset=2 * offsets,
        metadata=births[:, [*INDIVIDUAL_FIELDS.values()]].astype("<i8").ravel().view(np.int8),
        metadata_offset=8 * len(INDIVIDUAL_FIELDS) * offsets,
    )


def _add_nodes_and_edges(tables: Any, genealogy: Genealogy, is_living: Array, tick: int) -> None:
    """Every individual gets a node for each copy of its genome, so that its nodes are in order of copy."""
    births, edges = genealogy.births, genealogy.edges
    ploidies = np.array([each.ploidy for each in genealogy.species])[births[:, SPECIES]]
    first_nodes, individuals = ploidies.cumsum() - ploidies, np.arange(len(births), dtype=np.int32).repeat(ploidies)
    children, parents = (
        (first_nodes[edges[:, column] >> 1] + (edges[:, column] & 1)).astype(np.int32) for column in (CHILD, PARENT)
    )
    times = (tick - births[:, TICK]).astype(float).repeat(ploidies)
    is_reordered = _make_parents_older(times, children, parents)
    tables.nodes.append_columns(
        flags=(is_living * np.uint32(tskit.NODE_IS_SAMPLE)).repeat(ploidies),
        time=times,
        population=births[:, SPECIES].astype(np.int32).repeat(ploidies),
        individual=individuals,
    )
    tables.edges.append_columns(edges[:, LEFT].astype(float), edges[:, RIGHT].astype(float), parents, children)
    if is_reordered:
        tables.sort()


@no_allocation
def _make_parents_older(times: Array, children: Array, parents: Array) -> bool:
    """Return whether any time had to change. A node's edges as a parent come before those as a child."""
    has_changed = False
    for edge in range(len(children)):
        if times[parents[edge]] <= times[children[edge]]:
            times[parents[edge]], has_changed = times[children[edge]] + WITHIN_A_TICK, True
    return has_changed


def _provenance(world: ecosim.World) -> dict[str, Any]:
    return {
        "schema_version": "1.0.0",
        "software": {"name": "ecosim", "version": ecosim.__version__},
        "parameters": {"command": "ecosim", "seed": world.seed, "ticks": world.tick},
        "environment": {"libraries": {"tskit": {"version": tskit.__version__}}},
    }
