"""One entity's component in compiled code. It is a reference: a table, a row, and the table's list of column addresses.

The address of a column is looked up at each use, so a reference stays right when a birth makes its table grow.
"""

import enum
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils, errors
from numba.core.registry import cpu_target
from numba.extending import models, overload, register_model

from ecosim.compiler.aliasing import tag_as_cell
from ecosim.compiler.guards import current_location
from ecosim.compiler.object_types import ObjectType
from ecosim.compiler.packing import WORD, array_at, load_word
from ecosim.compiler.routines import Native, routine
from ecosim.compiler.vector import VECTOR, Vector, is_number, is_pair
from ecosim.ecs.component import RESERVED, FieldSpec, fields_of, name_of
from ecosim.ecs.genes.inheritance import gene_cell, write_gene
from ecosim.ecs.genome import Genome
from ecosim.ecs.table import Table
from ecosim.ecs.validation import bounds_of

_NUMBER = ir.DoubleType()
_ARRAY = types.Array(types.float64, 1, "C", readonly=True)
_AXES = {"x": 0, "y": 1}


class ComponentType(ObjectType):
    """numba's type for a reference to a component. Reading a field is a load, and writing one is a store."""

    def __init__(self, component: type) -> None:
        self.python_class, self.fields = component, fields_of(component)
        super().__init__(component.__name__)

    @property
    def key(self) -> Any:
        return self.python_class

    def field_type(self, name: str) -> Any:
        if (field := self.fields.get(name)) is None:
            return types.int64 if name == "id" else None
        if field.length:
            return _ARRAY
        if issubclass(field.kind, enum.IntEnum):
            return types.IntEnumMember(field.kind, types.int64)
        return {float: types.float64, int: types.int64, bool: types.boolean, Vector: VECTOR}[field.kind]

    def _cell(self, builder: Any, this: Any, name: str, axis: Any = WORD(0)) -> Any:  # noqa: B008
        field, (_, columns, row) = self.fields[name], cgutils.unpack_tuple(builder, this, 3)
        item = {"f": _NUMBER, "i": WORD, "b": ir.IntType(8)}[field.dtype.kind]
        column = builder.inttoptr(load_word(builder, columns, [*self.fields].index(name)), item.as_pointer())
        return builder.gep(column, [builder.add(builder.add(row, row), axis) if field.shape else row], inbounds=True)

    def _entry(self, builder: Any, this: Any, name: str) -> Any:
        """The address of a field's entry in its table's list of columns."""
        return builder.ptrtoint(builder.gep(builder.extract_value(this, 1), [WORD([*self.fields].index(name))]), WORD)

    def _array(self, context: Any, builder: Any, this: Any, name: str) -> tuple[Any, Any]:
        """The first number of a field that is an array, and its length, which differs from prefab to prefab."""
        table, columns, row = cgutils.unpack_tuple(builder, this, 3)
        length = _emit(_field_length, context, builder, table, (types.int64, self._entry(builder, this, name)))
        column = builder.inttoptr(load_word(builder, columns, [*self.fields].index(name)), _NUMBER.as_pointer())
        return builder.gep(column, [builder.mul(row, length)], inbounds=True), length

    def read(self, context: Any, builder: Any, this: Any, name: str) -> Any:
        if name == "id":
            table, _, row = cgutils.unpack_tuple(builder, this, 3)
            words = Table.numba_type().read(context, builder, table, "words")
            ids = context.make_array(Table.numba_type().field_type("words"))(context, builder, words).data
            return tag_as_cell(builder.load(builder.gep(ids, [row])), "id")
        if (field := self.fields[name]).length:
            first, length = self._array(context, builder, this, name)
            return array_at(context, builder, _ARRAY, builder.ptrtoint(first, WORD), [length])
        cells = [self._cell(builder, this, name, WORD(axis)) for axis in range(math.prod(field.shape))]
        values = [tag_as_cell(builder.load(cell), self._tag(name)) for cell in cells]
        if field.shape:
            return context.make_tuple(builder, VECTOR, values)
        return cgutils.is_not_null(builder, values[0]) if field.kind is bool else values[0]

    def _tag(self, name: str) -> str:
        return f"{name_of(self.python_class)}.{name}"

    def assignment(self, name: str, index: Any, value: Any) -> Callable[..., None]:
        """Generate a write to a field. What is refused here is an error in Python too, which explains it in full."""
        if (field := self.fields.get(name)) is None:
            cpu_target.typing_context.resolve_getattr(self, name)
            raise errors.TypingError(f"{self.name}.{name} can only be read")
        if field.length and not isinstance(index, types.Integer):
            raise errors.TypingError(f"compiled code writes {self.name}.{name} one number at a time")
        value, is_whole_vector = types.unliteral(value), bool(field.shape) and index == types.none
        inner = value.type if isinstance(value, types.Optional) else value
        is_fraction = field.dtype != float and isinstance(inner, types.Float)
        is_axis = isinstance(index, types.Integer) or getattr(index, "literal_value", None) in _AXES
        if is_fraction:
            raise errors.TypingError(f"{self.name}.{name} cannot hold a float; use round(), int() or //")
        if not (is_pair(inner) if is_whole_vector else is_number(inner)):
            raise errors.TypingError(f"{self.name}.{name} cannot hold a value of the type {value}")
        if index != types.none and not (field.shape and is_axis):
            raise errors.TypingError(f"{self.name}.{name} has no such part")

        def assign(context: Any, builder: Any, this: Any, key: Any, given: Any) -> None:
            if is_whole_vector:
                axes = cgutils.unpack_tuple(builder, context.cast(builder, given, value, VECTOR), 2)
                for axis, number in enumerate(axes):
                    self._store(context, builder, this, name, self._cell(builder, this, name, WORD(axis)), number)
                return
            given, kind = context.cast(builder, given, value, inner), inner
            if isinstance(inner, types.IntEnumMember):
                kind = types.int64
            stored = types.boolean if field.kind is bool else numba.from_dtype(field.dtype)
            if field.length:
                first, length = self._array(context, builder, this, name)
                cell = builder.gep(first, [_index(context, builder, index, key, length, "index is out of bounds")])
            else:
                axis = WORD(0) if index == types.none else _axis(context, builder, index, key)
                cell = self._cell(builder, this, name, axis)
            self._store(context, builder, this, name, cell, context.cast(builder, given, kind, stored))

        return assign

    def _store(self, context: Any, builder: Any, this: Any, name: str, cell: Any, value: Any) -> None:
        field = self.fields[name]
        stored = builder.zext(value, ir.IntType(8)) if field.kind is bool else value
        tag_as_cell(builder.store(stored, cell), self._tag(name))
        if (location := current_location(builder)) and field.kind is not bool:
            with cgutils.if_unlikely(builder, _is_outside(builder, self._tag(name), field, value)):
                (table, _, row), address = cgutils.unpack_tuple(builder, this, 3), self._entry(builder, this, name)
                _emit(
                    _doubt,
                    context,
                    builder,
                    table,
                    (types.int64, address),
                    (types.int64, row),
                    (types.int64, WORD(location)),
                )


def _emit(function: Any, context: Any, builder: Any, table: Any, *arguments: tuple[Any, Any]) -> Any:
    """Call one of the functions below, each of which takes a table first."""
    kinds, values = zip((Table.numba_type(), table), *arguments, strict=True)
    return routine(function, is_method=True).emit(context, builder, kinds, values)


def _doubt(table: Table, address: int, row: int, location: int) -> None:
    """`address` is that of the column's entry in the table's list."""
    table.mark_suspect((address - table.first_address) >> 3, row, location)


def _field_length(table: Table, address: int) -> int:
    return int(table.layout[(address - table.first_address) >> 3, 1] >> 3)


def _is_outside(builder: Any, column: str, field: FieldSpec, value: Any) -> Any:
    low, high = bounds_of(column, field)
    number = value if field.dtype == float else builder.sitofp(value, _NUMBER)
    below, above = builder.fcmp_unordered("<", number, _NUMBER(low)), builder.fcmp_unordered(">", number, _NUMBER(high))
    return builder.or_(below, above)


def _axis(context: Any, builder: Any, kind: Any, index: Any) -> Any:
    if isinstance(kind, types.StringLiteral):
        return WORD(_AXES[kind.literal_value])
    return _index(context, builder, kind, index, WORD(2), "tuple index out of range")


def _index(context: Any, builder: Any, kind: Any, index: Any, length: Any, message: str) -> Any:
    """Check an index, which may count from the end, and return it as counted from the start."""
    index = context.cast(builder, index, kind, types.int64)
    index = builder.select(builder.icmp_signed("<", index, WORD(0)), builder.add(index, length), index)
    with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", index, length)):
        context.call_conv.return_user_exc(builder, IndexError, (message,))
    return index


def _locus(table: Table, name: str) -> int:
    if (locus := table.loci.named[name]) < 0:
        table.refuse_gene(name)
    return locus


def _read_gene(table: Table, row: int, name: str) -> float:
    return float(table.floats[gene_cell(table, row, _locus(table, name))])


def _find_array(table: Table, row: int, name: str) -> tuple[int, int]:
    """Where an array gene begins in the table's floats, and its length."""
    locus = _locus(table, name)
    return gene_cell(table, row, locus), int(table.layout[table.loci.column[locus], 1] >> 3)


def _has_gene(table: Table, row: int, name: str) -> bool:
    return table.loci.named[name] >= 0


def _write_gene(table: Table, row: int, name: str, index: int, value: float, location: int) -> None:
    locus = _locus(table, name)
    length = table.layout[table.loci.column[locus], 1] >> 3
    if not -length <= index < length:
        raise IndexError("index is out of bounds")
    write_gene(table, row, locus + index % length, value)
    if location:
        table.mark_suspect(table.loci.column[locus], row, location)


class GenomeType(ComponentType):
    """numba's type for a reference to a genome.

    Genes differ from prefab to prefab, so they are found by name as the code runs. `arrays` names the genes that the
    function mentions and that are arrays.
    """

    def __init__(self, arrays: tuple[str, ...]) -> None:
        self.arrays = arrays
        super().__init__(Genome)

    @property
    def key(self) -> Any:
        return self.arrays

    def field_type(self, name: str) -> Any:
        if name in RESERVED or name.startswith("_"):
            return super().field_type(name)
        return _ARRAY if name in self.arrays else types.float64

    def member(self, name: str) -> Any:
        return _genome_operators().get(name)

    def call(self, function: Any, context: Any, builder: Any, this: Any, name: Any, *more: tuple[Any, Any]) -> Any:
        table, _, row = cgutils.unpack_tuple(builder, this, 3)
        if isinstance(name, str):
            name = context.cast(builder, context.get_dummy_value(), types.literal(name), types.unicode_type)
        return _emit(function, context, builder, table, (types.int64, row), (types.unicode_type, name), *more)

    def read(self, context: Any, builder: Any, this: Any, name: str) -> Any:
        if name == "id":
            return super().read(context, builder, this, name)
        if name not in self.arrays:
            return self.call(_read_gene, context, builder, this, name)
        start, length = cgutils.unpack_tuple(builder, self.call(_find_array, context, builder, this, name), 2)
        table = Table.numba_type()
        floats = table.read(context, builder, builder.extract_value(this, 0), "floats")
        first = builder.gep(context.make_array(table.field_type("floats"))(context, builder, floats).data, [start])
        return array_at(context, builder, self.field_type(name), builder.ptrtoint(first, WORD), [length])

    def assignment(self, name: Any, index: Any, value: Any) -> Callable[..., None]:
        if name in RESERVED or not is_number(value) or (name in self.arrays) != isinstance(index, types.Integer):
            raise errors.TypingError("compiled code writes genes one number at a time")

        def assign(context: Any, builder: Any, this: Any, key: Any, given: Any, text: Any = None) -> None:
            at = context.cast(builder, key, index, types.int64) if name in self.arrays else WORD(0)
            number, location = context.cast(builder, given, value, types.float64), WORD(current_location(builder))
            more = (types.int64, at), (types.float64, number), (types.int64, location)
            self.call(_write_gene, context, builder, this, text or name, *more)

        return assign


@functools.cache
def _genome_operators() -> dict[str, Native]:
    """`genome["speed"]`, to read or write, and `"speed" in genome`."""

    def name_in(genome: GenomeType, name: Any) -> Any:
        if types.unliteral(name) != types.unicode_type:
            raise errors.TypingError("a gene is chosen by its name")
        if genome.arrays and not isinstance(name, types.StringLiteral):
            raise errors.TypingError(f"it chooses a gene by a variable, which might be the array '{genome.arrays[0]}'")
        return getattr(name, "literal_value", "")

    def get(genome: GenomeType, name: Any) -> Any:
        kind = genome.field_type(text := name_in(genome, name))
        if text in genome.arrays:
            return kind(genome, name), lambda context, builder, _, values: genome.read(
                context, builder, values[0], text
            )
        return kind(genome, name), lambda context, builder, _, values: genome.call(
            _read_gene, context, builder, values[0], context.cast(builder, values[1], name, types.unicode_type)
        )

    def put(genome: GenomeType, name: Any, value: Any) -> Any:
        assign = genome.assignment(name_in(genome, name), types.none, value)

        def generate(context: Any, builder: Any, _: Any, values: Sequence[Any]) -> Any:
            text = context.cast(builder, values[1], name, types.unicode_type)
            assign(context, builder, values[0], None, values[2], text)
            return context.get_dummy_value()

        return types.none(genome, name, value), generate

    def contains(genome: GenomeType, name: Any) -> Any:
        signature = types.boolean(genome, types.unicode_type)
        return signature, lambda context, builder, _, values: genome.call(_has_gene, context, builder, *values)

    operators: dict[str, Callable[..., Any]] = {"__getitem__": get, "__setitem__": put, "__contains__": contains}
    return {name: Native(getattr(Genome, name), define) for name, define in operators.items()}


@register_model(ComponentType)
@register_model(GenomeType)
class _Reference(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: ComponentType) -> None:
        members = [("table", Table.numba_type()), ("columns", types.CPointer(types.int64)), ("row", types.int64)]
        super().__init__(manager, kind, members)


@overload(bool, strict=False)  # type: ignore[untyped-decorator]
def _is_present(component: Any) -> Any:
    """For `if sense:`, where the component is optional."""
    if isinstance(getattr(component, "type", component), ComponentType):
        return lambda component: component is not None
    return None


@functools.lru_cache(256)
def reference_type(component: type, optional: bool, array_genes: tuple[str, ...]) -> Any:
    kind = GenomeType(array_genes) if component is Genome else ComponentType(component)
    return types.Optional(kind) if optional else kind


def make_reference(context: Any, builder: Any, kind: Any, table: Any, first_column: Any, row: Any) -> Any:
    """Generate a reference of a `reference_type`. An optional one is None where `first_column` is -1."""
    if isinstance(kind, types.Optional):
        optional = context.make_helper(builder, kind)
        optional.valid = builder.icmp_signed(">=", first_column, WORD(0))
        optional.data = make_reference(context, builder, kind.type, table, first_column, row)
        return optional._getvalue()
    addresses = builder.inttoptr(Table.numba_type().read(context, builder, table, "first_address"), WORD.as_pointer())
    return cgutils.make_anonymous_struct(builder, [table, builder.gep(addresses, [first_column]), row])
