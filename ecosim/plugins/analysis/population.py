"""With `--out`, it writes population.parquet: every field and gene of the organisms that are alive at the end."""

from typing import Any, BinaryIO

import ecosim
from ecosim import Genome


def population_table(world: ecosim.World) -> Any:
    import pyarrow as pa  # it takes a quarter of a second, and most runs do not need it

    tables = [pa.schema({"id": pa.int64(), "prefab": pa.string()}).empty_table()]
    for genome in world.columns(Genome):
        prefabs = pa.repeat(genome.prefab, len(genome.ids))
        tables.append(pa.table({"prefab": prefabs} | world.population(genome.prefab)))
    return pa.concat_tables(tables, promote_options="permissive")


def save(table: Any, file: BinaryIO) -> None:
    import pyarrow.parquet as pq

    pq.write_table(table, file)


def plugin(app: ecosim.App) -> None:
    app.add_result("population.parquet", population_table, save)
