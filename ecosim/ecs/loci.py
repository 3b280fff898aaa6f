"""A prefab's genes as compiled code sees them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ecosim.compiler.name_cache import NameCache
from ecosim.compiler.structs import Struct, shared
from ecosim.ecs.prefab import Prefab
from ecosim.kernels import Array

_FLOATS, _INTS = np.empty(0), np.empty(0, np.int64)


class Loci(Struct):
    """A prefab's genes as arrays, with an entry for each locus.

    A locus is one number in the genome: a plain gene has one, and a gene that is an array has several.
    """

    min: Array = shared(_FLOATS)
    max: Array = shared(_FLOATS)
    # The largest change that one mutation makes.
    step: Array = shared(_FLOATS)
    # A key for `kernels.uniform`. It depends on the seed and the gene's name, so adding a gene changes no other.
    key: Array = shared(_INTS)
    # The index of the locus within its gene, and the number of the gene's column.
    index: Array = shared(_INTS)
    column: Array = shared(_INTS)
    # The range of the founders' values.
    founders: Array = shared(np.empty((0, 2)))
    # By name, the first locus of each gene, or -1.
    named: NameCache = shared(NameCache)
    # For each field that a gene sets: the locus, the field's column and axis, and 1 if it holds whole numbers.
    expressed: Array = shared(np.empty((0, 4), np.int64))
    scale_and_offset: Array = shared(np.empty((0, 2)))

    def __init__(self, prefab: Prefab, columns: Sequence[str], birth_key: Callable[[str], int]) -> None:
        numbers = {name: number for number, name in enumerate(columns)}
        lengths = np.array([gene.length or 1 for gene in prefab.genes.values()], np.int64)
        starts = lengths.cumsum() - lengths
        first = dict(zip(prefab.genes, starts.tolist(), strict=True))

        def repeated(values: Any, dtype: type) -> Array:
            return np.repeat(np.array(list(values), dtype), lengths, axis=0)

        genes = prefab.genes.values()
        self.min, self.max = repeated((g.min for g in genes), float), repeated((g.max for g in genes), float)
        self.step = repeated((gene.mutation for gene in genes), float)
        self.founders = repeated((gene.founder_range for gene in genes), float).reshape(-1, 2)
        self.key = repeated((birth_key(f"gene {name}") for name in first), np.int64)
        self.column = repeated((numbers[f"genome.{name}"] for name in first), np.int64)
        self.index = np.arange(lengths.sum()) - repeated(starts, np.int64)
        self.named = NameCache(lambda name: first.get(name, -1), expected=2 * len(first) + 64)
        references = [
            (first[reference.gene], numbers[column], axis or 0, prefab.fields[column].kind is int)
            for (column, axis), reference in prefab.gene_references.items()
        ]
        self.expressed = np.array(references, np.int64).reshape(-1, 4)
        self.scale_and_offset = np.array([(e.scale, e.offset) for e in prefab.gene_references.values()], float).reshape(
            -1, 2
        )

    def __len__(self) -> int:
        return len(self.min)
