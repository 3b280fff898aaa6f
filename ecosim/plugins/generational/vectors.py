"""A task whose genome is a fixed number of real or whole numbers in a range, which a fitness function scores at once.

The function is given the measure `genes`, an array with a genome in each row.
"""

from typing import Annotated, Any

import numpy as np
import xxhash

import ecosim
from ecosim import setting
from ecosim.genetics import GenomeBatch, GenomeSpec, Population, Results, Task
from ecosim.kernels import Array

PREFAB = "vector"
# These plugins follow organisms, so a world that has one of them needs its genomes to be entities.
NEED_ORGANISMS = "control", "lines", "pedigree"


@ecosim.component
class GenePool:
    """One entity with this component stands for all the genomes in the state hash, since those are in no column."""

    digest: int = ecosim.field(0, "A hash of the generation's genes")


class Vectors(Task):
    """This task ends each generation in one tick, and its only measure is the genes themselves."""

    fitness = "sum"
    population: Population | None = None

    def __init__(self, spec: GenomeSpec) -> None:
        self.kind = spec
        self.genes: Array = np.empty((0, spec.length), spec.dtype)

    def begin(self, genomes: GenomeBatch, elites: int) -> None:
        self.genes, self.over = genomes.genes[:, : self.kind.length], False
        digest = xxhash.xxh3_64_intdigest(np.ascontiguousarray(self.genes).data) >> 1
        if len((pool := self.columns(GenePool)[0]).ids):
            pool.digest[:] = digest
        else:
            self.spawn(pool.prefab, fields={"gene_pool.digest": digest})
        if self.population:
            self.population.replace(genomes)

    def retuned(self, changed: frozenset[str]) -> None:
        if not self.kind.symbols:
            self.genes = self.genes.clip(self.kind.low, self.kind.high)

    def process(self, dt: float) -> None:
        self.world.leapt(1, len(self.genes))
        self.over = True

    def outcome(self) -> tuple[GenomeBatch, dict[str, Array], None]:
        genes = np.ascontiguousarray(self.genes)
        return GenomeBatch(genes, np.full(len(genes), self.kind.length)), {"genes": genes}, None

    def describe(self, results: Results, index: int) -> dict[str, Any]:
        return {"genes": self.genes[index].copy()}

    def read(self, written: list[Any]) -> Array:
        if len(written) != self.kind.length:
            raise ValueError(f"it has {ecosim.counted(len(written), 'gene')}, but it should have {self.kind.length:,}")
        return super().read(written)


def plugin(
    app: ecosim.App,
    length: Annotated[int, setting("Number of genes in a genome", min=1, max=1_000_000)] = 10,
    symbols: Annotated[
        int,
        setting(
            "Genes are whole numbers from 0 to one less than this, so 2 gives bits. With 0 they are real numbers",
            min=0,
            max=30_000,
        ),
    ] = 0,
    low: Annotated[float, setting("Minimum of a gene that is a real number")] = 0.0,
    high: Annotated[float, setting("Maximum of a gene that is a real number")] = 1.0,
    organisms: Annotated[
        bool | None,
        setting(
            "Whether each genome is an entity of the prefab 'vector', with parents and named genes, which is slower. "
            "If unset, only in a world that has [prefabs.vector], [control], [lines] or [pedigree]"
        ),
    ] = None,
) -> None:
    app.without_dials("*")
    if low > high:
        raise ecosim.SettingError("vectors.low", f"found {low:g}, but it should be at most high, {high:g}")
    app.require("evolve")
    if symbols:
        app.warn_if_set("low", "high", because="vectors.symbols makes the genes whole numbers")
    task = Vectors(GenomeSpec(length, length, symbols, low, high, shortest=length))
    app.add_prefab("gene_pool")
    app.add_component(GenePool, to="gene_pool")
    app.manage("gene_pool")
    app.add_system(task, phase="move", reseed=False)
    if organisms or (organisms is None and (app.has_prefab(PREFAB) or any(map(app.has_plugin, NEED_ORGANISMS)))):
        app.add_prefab(PREFAB)
        task.population = Population(app, task, PREFAB)
    app.offer("task", "vectors", task)
    app.offer("fitness", "sum", lambda measures: measures["genes"].sum(axis=1))
