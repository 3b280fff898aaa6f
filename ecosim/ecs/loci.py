"""A prefab's genes as compiled code sees them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ecosim.compiler.name_cache import NameCache
from ecosim.compiler.structs import Struct, shared
from ecosim.ecs.genes.base import CompiledGene, GenePlace, dna_column
from ecosim.ecs.genes.named_alleles import AlleleGene, CompiledAlleles
from ecosim.ecs.genes.network import CompiledNetwork, NetworkGene
from ecosim.ecs.genes.numbers import CompiledNumbers, NumberGene
from ecosim.ecs.genes.polygenic import CompiledPolygenic, PolygenicGene
from ecosim.ecs.prefab import Prefab
from ecosim.kernels import Array

_FLOATS, _INTS = np.empty(0), np.empty(0, np.int64)
_COMPILED_KINDS: dict[type, Callable[[Any, GenePlace], CompiledGene]] = {
    NumberGene: CompiledNumbers,
    AlleleGene: CompiledAlleles,
    PolygenicGene: CompiledPolygenic,
    NetworkGene: CompiledNetwork,
}


class Loci(Struct):
    """The genes of a prefab: by kind, and as arrays with an entry for each locus.

    Here a locus is one number of the component `Genome`: a trait is one, and a gene that is an array has several.
    """

    ploidy: int = shared(1)
    numbers: tuple[CompiledNumbers, ...] = shared([CompiledNumbers])
    named_alleles: tuple[CompiledAlleles, ...] = shared([CompiledAlleles])
    polygenic: tuple[CompiledPolygenic, ...] = shared([CompiledPolygenic])
    networks: tuple[CompiledNetwork, ...] = shared([CompiledNetwork])
    # By name, a gene's place among `named_alleles` followed by `polygenic`, or -1.
    with_alleles: NameCache = shared(NameCache)
    min: Array = shared(_FLOATS)
    max: Array = shared(_FLOATS)
    # The index of the locus within its gene, and the number of the gene's column.
    index: Array = shared(_INTS)
    column: Array = shared(_INTS)
    # By name, the first locus of each gene, or -1.
    named: NameCache = shared(NameCache)
    # For each field that a gene sets: the locus, the field's column and axis, and 1 if it holds whole numbers.
    expressed: Array = shared(np.empty((0, 4), np.int64))
    scale_and_offset: Array = shared(np.empty((0, 2)))

    def __init__(self, prefab: Prefab, columns: Mapping[str, int], birth_key: Callable[[str], int]) -> None:
        """`columns` has the number of each of the table's columns."""
        lengths = np.array([gene.length or 1 for gene in prefab.genes.values()], np.int64)
        starts = lengths.cumsum() - lengths
        first = dict(zip(prefab.genes, starts.tolist(), strict=True))

        def repeated(values: Any, dtype: type) -> Array:
            return np.repeat(np.array(list(values), dtype), lengths)

        genes = prefab.genes.values()
        self.min, self.max = repeated((g.min for g in genes), float), repeated((g.max for g in genes), float)
        self.column = repeated((columns[f"genome.{name}"] for name in first), np.int64)
        self.index = np.arange(lengths.sum()) - repeated(starts, np.int64)
        self.named = _name_cache(first)
        references = [
            (first[reference.gene], columns[column], axis or 0, prefab.fields[column].kind is int)
            for (column, axis), reference in prefab.gene_references.items()
        ]
        self.expressed = np.array(references, np.int64).reshape(-1, 4)
        factors = [(reference.scale, reference.offset) for reference in prefab.gene_references.values()]
        self.scale_and_offset = np.array(factors, float).reshape(-1, 2)

        self.ploidy = prefab.ploidy
        self.chromosomes = tuple(replace(each, key=birth_key(f"chromosome {each.name}")) for each in prefab.chromosomes)
        chromosome_of = {gene: each for each in self.chromosomes for gene in each.loci}
        self.compiled: dict[str, Any] = {}
        for name, gene in prefab.genes.items():
            own_columns = columns[f"genome.{name}"], columns.get(dna_column(name), -1)
            key, chromosome = birth_key(f"gene {name}"), chromosome_of.get(name)
            place = GenePlace(name, key, first[name], *own_columns, prefab.ploidy, chromosome)
            self.compiled[name] = _COMPILED_KINDS[type(gene)](gene, place)
        numbers, named, polygenic, networks = (
            {name: self.compiled[name] for name, gene in prefab.genes.items() if isinstance(gene, kind)}
            for kind in _COMPILED_KINDS
        )
        self.numbers, self.named_alleles, self.polygenic, self.networks = (
            tuple(each.values()) for each in (numbers, named, polygenic, networks)
        )
        self.with_alleles = _name_cache({name: place for place, name in enumerate(named | polygenic)})

    def __len__(self) -> int:
        return len(self.min)


def _name_cache(numbers: Mapping[str, int]) -> NameCache:
    return NameCache(lambda name: numbers.get(name, -1), expected=2 * len(numbers) + 64)
