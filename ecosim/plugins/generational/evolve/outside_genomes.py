"""Reading and checking the genomes that are given to `ecosim.evaluate`, and the errors for bad ones."""

import operator
import reprlib
import struct
from collections.abc import Iterable
from functools import reduce
from numbers import Real
from typing import Any

import numpy as np

from ecosim import InputError, counted
from ecosim.genetics import GenomeBatch, GenomeSpec, NetworkGenome, PeriodicGenome, Task
from ecosim.kernels import Array, kernel, no_allocation, span, unsigned


def read_genomes(task: Task, given: Any, *, has_own_form: bool) -> GenomeBatch:
    """Return a checked copy. A task that `has_own_form` is a mod's, whose `read` must see every genome."""
    spec = task.kind
    given = np.asarray(given) if hasattr(given, "__array__") else given  # such as a tensor or a data frame
    if isinstance(given, np.ndarray) and given.dtype.kind in "biuf":
        if given.ndim != 2:
            raise InputError(f"genomes: found the shape {given.shape}, but there should be a row for each genome")
        batch = GenomeBatch(np.array(given, float, order="C"), np.full(len(given), given.shape[1]))
    elif isinstance(given, Iterable) and not isinstance(given, str | bytes | dict):
        given = list(given)
        at_once = None if has_own_form else _all_at_once(spec, given)
        batch = at_once or _rows([_read_one(task, genome, index, has_own_form) for index, genome in enumerate(given)])
    else:
        raise InputError(f"genomes: found {reprlib.repr(given)}, but it should be a list of genomes, or an array")
    if not len(batch.lengths):
        raise InputError("genomes: there are none, but there should be at least one")
    _check(batch, spec)
    batch = GenomeBatch(batch.genes.astype(spec.dtype, copy=False), batch.lengths)
    for index, genome in enumerate(given if has_own_form else ()):
        if isinstance(genome, np.ndarray):
            _read_one(task, task.written(batch.genes[index, : len(genome)]), index, has_own_form)
    return batch


def _all_at_once(spec: GenomeSpec, genomes: list[Any]) -> GenomeBatch | None:
    """Convert genomes that are all of one usual form, which is many times quicker. For any others, return None."""
    kinds = set(map(type, genomes))
    try:
        if kinds == {np.ndarray}:
            return _rows(genomes)
        if all(issubclass(kind, list | tuple) for kind in kinds):
            parts, lengths = _joined(genomes)
            if isinstance(spec, PeriodicGenome) and parts and isinstance(parts[0], list):
                numbers, sizes = _joined(parts)
                batch = spec.unpacked(_as_array(numbers, float), sizes, lengths)
                # The task's own error names the curve.
                return batch if batch and _fault_in(batch, spec)[0] < 0 else None
            return GenomeBatch(_in_rows(_as_array(parts, spec.dtype), lengths), lengths)
    except (TypeError, ValueError, OverflowError, struct.error):
        pass
    return None


def _joined(lists: list[Any]) -> tuple[list[Any], Array]:
    return reduce(operator.iadd, lists, []), np.fromiter(map(len, lists), np.int64, len(lists))


def _as_array(numbers: list[Any], dtype: type) -> Array:
    """Unlike NumPy, `struct` refuses text and does not cut off fractions. It is also up to three times as quick."""
    return np.frombuffer(struct.Struct(f"{len(numbers)}{np.dtype(dtype).char}").pack(*numbers), dtype).astype(float)


def _rows(genomes: list[Array]) -> GenomeBatch:
    lengths = np.fromiter(map(len, genomes), np.int64, len(genomes))
    return GenomeBatch(_in_rows(np.concatenate([np.empty(0), *genomes], dtype=float), lengths), lengths)


@kernel
def _in_rows(joined: Array, lengths: Array) -> Array:
    genes, first = np.zeros((len(lengths), lengths.max() if len(lengths) else 0)), 0
    for row, length in enumerate(lengths):
        for place in span(0, length):
            genes[row, place] = joined[unsigned(first) + place]
        first += length
    return genes


def _read_one(task: Task, genome: Any, index: int, has_own_form: bool) -> Array:
    if not isinstance(written := _plain(genome), list):
        found = reprlib.repr(genome)
        raise InputError(f"genomes[{index}]: found {found}, which is no genome; give a list of genomes, even for one")
    is_row = (isinstance(genome, np.ndarray) or not has_own_form) and all(isinstance(each, Real) for each in written)
    try:
        return np.array(written, float) if is_row else np.asarray(task.read(written))
    except (ValueError, OverflowError) as error:
        raise InputError(f"genomes[{index}]: {error}") from None


def _plain(value: Any) -> Any:
    """The value as a world file would give it: with lists, and Python's own numbers."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return [*map(_plain, value)] if isinstance(value, list | tuple) else value


def _check(batch: GenomeBatch, spec: GenomeSpec) -> None:
    (genes, lengths, _), (index, place), shortest = batch, _fault_in(batch, spec), spec.fewest
    if index >= 0 > place:
        wanted = f"{shortest:,}" if shortest == spec.longest else f"from {shortest:,} to {spec.longest:,}"
        raise InputError(
            f"genomes[{index}]: it has {counted(int(lengths[index]), 'gene')}, but it should have {wanted}"
        )
    if index >= 0:
        low, high = spec.limits[:, min(place, spec.limits.shape[1] - 1)]
        wanted = f"a {'whole ' if spec.symbols else ''}number from {low:g} to {high:g}"
        raise InputError(f"genomes[{index}]: gene {place} is {genes[index, place]}, but it should be {wanted}")
    is_layered = isinstance(spec, NetworkGenome) and not spec.shape.links
    if type(spec).problem is not GenomeSpec.problem and not is_layered:
        for index, length in enumerate(lengths):
            if problem := spec.problem(genes[index, :length]):
                raise InputError(f"genomes[{index}]: {problem}")


def _fault_in(batch: GenomeBatch, spec: GenomeSpec) -> tuple[int, int]:
    return _first_fault(batch.genes, batch.lengths, spec.fewest, spec.longest, spec.limits, spec.symbols > 0)


@no_allocation
def _first_fault(
    genes: Array, lengths: Array, shortest: int, longest: int, limits: Array, are_whole: bool
) -> tuple[int, int]:
    """The first bad genome and its first bad gene. The gene is -1 for a wrong length, and both are if all is well."""
    for index, length in enumerate(lengths):
        if not shortest <= length <= longest:
            return index, -1
        for place in range(length):
            gene, column = genes[unsigned(index), unsigned(place)], unsigned(min(place, limits.shape[1] - 1))
            if not limits[0, column] <= gene <= limits[1, column] or (are_whole and gene != np.floor(gene)):
                return index, place
    return -1, -1
