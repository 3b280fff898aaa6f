"""`Query` and `Nearby`, through which a system function reaches other entities: by id, all in turn, or by where they
are.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, TypeVar, TypeVarTuple, overload

from numba import types
from numba.core import cgutils, imputils
from numba.extending import lower_builtin, models, register_model

from ecosim.common.errors import InputError
from ecosim.compiler import packing
from ecosim.compiler.aliasing import tag_as_address
from ecosim.compiler.object_types import ObjectType
from ecosim.compiler.packing import WORD, PackedType
from ecosim.compiler.routines import native
from ecosim.compiler.vector import VECTOR, Pair, Vector
from ecosim.ecs.systems.component_references import make_reference
from ecosim.ecs.systems.context import Context
from ecosim.ecs.systems.matches import TABLE_BITS, TABLE_MASK, MatchedEntities
from ecosim.ecs.systems.spatial_index import NeighbourStack, SpatialIndex
from ecosim.ecs.table import Table
from ecosim.kernels import unsigned
from ecosim.kernels.grid import find_nearest
from ecosim.kernels.radius_search import count_in_grid

Components = TypeVarTuple("Components")
One = TypeVar("One")

# How far a loop has got. The first number is the handle of the entity that it is at, or -1; the others are its own.
Cursor = tuple[int, int, int, int]
START = (-1, 0, 0, 0)
# The centre, radius, slack and wrap of a search for neighbours, and whether they come in a random order.
Circle = tuple[Vector, float, float, bool, bool]
_CIRCLE = types.Tuple([VECTOR, types.float64, types.float64, types.boolean, types.boolean])


class _EntityIterable(Generic[*Components]):
    """Entities that a `for` loop can go over. It gives each one's component, or a tuple if there are several."""

    def __init__(
        self, matches: Any, ctx: Context, references: Sequence[Any], view: Callable[[Table, type], type]
    ) -> None:
        self.matches, self.ctx, self.found = matches, ctx, NeighbourStack()
        self.circle: Circle = Vector(0.0, 0.0), 0.0, 0.0, False, False
        # The compiled type of each component, and what gives its class in Python.
        self.references, self.view = tuple(references), view

    @property
    def _numba_type_(self) -> "QueryType":
        kinds = self.matches.numba_type(), self.ctx.numba_type()
        return _query_type(type(self), *kinds, self.references, len(self.matches.tables) == 1)

    @property
    def _as_words_(self) -> list[int]:
        return packing.pack((self.matches, self.ctx, self.circle, self.found), [])

    def _begin(self) -> Cursor:
        return START

    def _advance(self, cursor: Cursor) -> Cursor:
        raise NotImplementedError

    @overload
    def __iter__(self: "_EntityIterable[One]") -> Iterator[One]: ...
    @overload
    def __iter__(self) -> Iterator[tuple[*Components]]: ...  # type: ignore[overload-cannot-match]
    def __iter__(self) -> Iterator[Any]:
        cursor = self._begin()
        while (cursor := self._advance(cursor))[0] >= 0:
            yield _components_at(self, cursor[0])


class Query(_EntityIterable[*Components]):
    """The other entities that have some components, as in a system's parameter `foods: Query[Food]`.

    `foods[id]` gives one entity's component, or a tuple if the query names several. `id in foods` says whether that
    entity is alive and has them. A `for` loop and `len` cover the entities that were there when the system began, less
    those that it has despawned since.
    """

    @overload
    def __getitem__(self: "Query[One]", entity: int) -> One: ...
    @overload
    def __getitem__(self, entity: int) -> tuple[*Components]: ...  # type: ignore[overload-cannot-match]
    def __getitem__(self, entity: int) -> Any:
        return _components_at(self, self.matches.handle_of(entity))

    def __contains__(self, entity: int) -> bool:
        return bool(self.matches.includes(entity))

    def __len__(self) -> int:
        return int(self.matches.count_living())

    def _advance(self, cursor: Cursor) -> Cursor:
        return self.matches.advance(cursor)


class Nearby(Query[*Components]):
    """A `Query` that can also search by position, as in a system's parameter `others: Nearby[Body, Energy]`.

    A search never finds the running entity itself. It finds the others by where they were when the system began.
    """

    def within(
        self, centre: Pair, radius: float, wrap: bool = False, slack: float = 0.0, random_order: bool = False
    ) -> "Neighbours[*Components]":
        """The entities whose centre is at most `radius` away, to loop over or to count with `len`.

        Walls do not hide them. With `wrap`, the arena's opposite edges meet, and every entity must be inside the arena.
        If each entity searches and then moves, give its longest step as `slack`. Those whose turn comes later then find
        it at its new position. With `random_order`, they come shuffled, so a loop can stop at the first that suits.
        """
        return _as_neighbours(self, _circle(centre, radius, slack, wrap, random_order))

    def around(
        self, centre: Pair, radius: float, wrap: bool = False, slack: float = 0.0, random_order: bool = False
    ) -> "NeighboursWithOffsets[*Components]":
        """Like `within`, but with the offset to each, as in `for offset, body in others.around(centre, 3)`."""
        return _as_neighbours_with_offsets(self, _circle(centre, radius, slack, wrap, random_order))

    def nearest(self, centre: Pair, reach: float) -> int:
        """The id of the nearest entity within `reach` and not behind a wall, or 0. Ties are settled at random."""
        return _nearest(self.matches, self.ctx, float(centre[0]), float(centre[1]), float(reach))

    def nearest_up_to(self, centre: Pair, reach: float, most: float) -> int:
        """Like `nearest`, among the entities whose field, named by `only(compared_by=...)`, is at most `most`."""
        return _nearest_compared(self.matches, self.ctx, float(centre[0]), float(centre[1]), float(reach), 0, most)

    def nearest_from(self, centre: Pair, reach: float, least: float) -> int:
        """Like `nearest`, among the entities whose field, named by `only(compared_by=...)`, is at least `least`."""
        return _nearest_compared(self.matches, self.ctx, float(centre[0]), float(centre[1]), float(reach), 1, -least)


class Neighbours(_EntityIterable[*Components]):
    """What `Nearby.within` gives."""

    def __len__(self) -> int:
        (centre, radius, slack, wrap, _), index = self.circle, self.matches
        if index.suits_quick_search(slack, wrap) and not index.entities.has_changes:
            return int(count_in_grid(index.grid, centre.x, centre.y, radius, index.own_rank(self.ctx)))
        count, cursor = 0, self._advance(self._begin())
        while cursor[0] >= 0:
            count, cursor = count + 1, self._advance(cursor)
        return count

    def _begin(self) -> Cursor:
        """Search. The cursor holds how far the loop has got in `found`, and where its results begin and end."""
        centre, radius, slack, wrap, _ = self.circle
        first = self.found.add(self.matches, self.ctx, centre.x, centre.y, radius, slack, wrap)
        return -1, first, first, self.found.count

    def _advance(self, cursor: Cursor) -> Cursor:
        (_, at, first, end), index, found = cursor, self.matches, self.found
        while at < end:
            if self.circle[4]:
                found.swap(at, at + self.ctx.integer(end - at))
            # Knowing that a handle is not negative, the compiler takes the addresses of columns out of the loop.
            handle, at = int(index.handles[found.indices[unsigned(at)]]) & (2**63 - 1), at + 1
            if not (index.entities.has_changes and index.is_dying(handle)):
                return handle, at, first, end
        if found.count == end:
            found.count = first
        return START


class NeighboursWithOffsets(Neighbours[*Components]):
    """What `Nearby.around` gives."""

    def _offset(self, cursor: Cursor) -> Vector:
        at = unsigned(cursor[1] - 1)
        return Vector(float(self.found.offset_x[at]), float(self.found.offset_y[at]))

    @overload  # type: ignore[override]
    def __iter__(self: "NeighboursWithOffsets[One]") -> Iterator[tuple[Vector, One]]: ...
    @overload
    def __iter__(self) -> Iterator[tuple[Vector, tuple[*Components]]]: ...  # type: ignore[overload-cannot-match]
    def __iter__(self) -> Iterator[Any]:
        cursor = self._begin()
        while (cursor := self._advance(cursor))[0] >= 0:
            yield self._offset(cursor), _components_at(self, cursor[0])


def _circle(centre: Pair, radius: float, slack: float, wrap: bool, random_order: bool) -> Circle:
    _check_search(centre[0], centre[1], radius if slack >= 0 else slack)
    return Vector(float(centre[0]), float(centre[1])), float(radius), float(slack), bool(wrap), bool(random_order)


def _check_search(x: float, y: float, reach: float) -> None:
    if not (reach >= 0 and x == x and y == y):
        raise ValueError("a search needs a position that is not NaN, and a distance of at least 0")


def _nearest(index: SpatialIndex, ctx: Context, x: float, y: float, reach: float) -> int:
    _check_search(x, y, reach)
    own = index.own_rank(ctx)
    while True:
        found = find_nearest(index.grid, ctx.walls, None, own, x + index.tie_offset_x, y + index.tie_offset_y, reach)
        if not index.drop_if_dying(found):
            return int(index.ids[found])


def _nearest_compared(
    index: SpatialIndex, ctx: Context, x: float, y: float, reach: float, side: int, limit: float
) -> int:
    _check_search(x, y, reach)
    if not index.is_comparable:
        raise InputError("to search by a field, name it, as in bind(prey=ecosim.only(compared_by='body.mass'))")
    own = index.own_rank(ctx)
    while True:
        among = index.values[side], float(limit)
        found = find_nearest(index.grid, ctx.walls, among, own, x + index.tie_offset_x, y + index.tie_offset_y, reach)
        if not index.drop_if_dying(found):
            return int(index.ids[found])


class QueryType(ObjectType, PackedType, types.IterableType):  # type: ignore[misc]
    """numba's type for a query or for the result of a search."""

    def __init__(
        self, python_class: type, matches: Any, ctx: Any, references: tuple[Any, ...], has_one_table: bool
    ) -> None:
        """If it `has_one_table`, a loop can find the addresses of the columns once, and not for each entity."""
        self.python_class, self.references, self.has_one_table = python_class, references, has_one_table
        self.members = {"matches": matches, "ctx": ctx, "circle": _CIRCLE, "found": NeighbourStack.numba_type()}
        self.as_tuple = types.Tuple(tuple(self.members.values()))
        self.width = packing.width(self.as_tuple)
        self.item = references[0] if len(references) == 1 else types.BaseTuple.from_types(references)
        super().__init__(
            f"{python_class.__name__}[{', '.join(map(str, references))}]{' of one prefab' * has_one_table}"
        )

    @property
    def key(self) -> Any:
        return self.python_class, self.as_tuple, self.references, self.has_one_table

    @property
    def iterator_type(self) -> "_IteratorType":
        return _IteratorType(self)

    def field_type(self, name: str) -> Any:
        return self.members.get(name)

    def read(self, context: Any, builder: Any, this: Any, name: str) -> Any:
        return builder.extract_value(this, [*self.members].index(name))

    def unpack(self, context: Any, builder: Any, words: Any) -> Any:
        return packing.unpack(context, builder, self.as_tuple, words)


_query_type: Callable[..., QueryType] = functools.lru_cache(256)(QueryType)
register_model(QueryType)(lambda manager, kind: models.StructModel(manager, kind, kind.members.items()))


def _define_components(query: QueryType, _: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
        matches, handle = query.read(context, builder, values[0], "matches"), values[1]
        index, row = (
            builder.and_(handle, WORD(0 if query.has_one_table else TABLE_MASK)),
            builder.ashr(handle, WORD(TABLE_BITS)),
        )

        def entry(array: str, at: Any) -> Any:
            kind = MatchedEntities.numba_type()
            whole = context.make_array(kind.field_type(array))(
                context, builder, kind.read(context, builder, matches, array)
            )
            return tag_as_address(builder.load(builder.gep(whole.data, [at])))

        table, first = entry("tables", index), builder.mul(index, WORD(len(query.references)))
        found = [
            make_reference(context, builder, kind, table, entry("first_columns", builder.add(first, WORD(number))), row)
            for number, kind in enumerate(query.references)
        ]
        return found[0] if len(found) == 1 else context.make_tuple(builder, query.item, found)

    return query.item(query, types.int64), generate


@native(_define_components)
def _components_at(query: _EntityIterable[*Components], handle: int) -> Any:
    table = query.matches.table_at(handle)
    entity, present = int(table.words[handle >> TABLE_BITS]), table.prefab.components
    found = [query.view(table, kind)(entity) if kind in present else None for kind, _ in query.matches.requested]
    return found[0] if len(found) == 1 else tuple(found)


def _narrowing(kind: type) -> Callable[[Any, Circle], Any]:
    """Make the function that copies a query as an instance of `kind`, with a circle to search."""

    def define(query: QueryType, _: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
            return builder.insert_value(values[0], values[1], 2)

        narrowed = QueryType(
            kind, query.members["matches"], query.members["ctx"], query.references, query.has_one_table
        )
        return narrowed(query, _CIRCLE), generate

    @native(define)
    def narrow(query: Any, circle: Circle) -> Any:
        narrowed: Any = object.__new__(kind)
        vars(narrowed).update(vars(query), circle=circle)
        return narrowed

    return narrow


_as_neighbours: Callable[[Any, Circle], Neighbours[*tuple[Any, ...]]] = _narrowing(Neighbours)
_as_neighbours_with_offsets: Callable[[Any, Circle], NeighboursWithOffsets[*tuple[Any, ...]]] = _narrowing(
    NeighboursWithOffsets
)


_CURSOR = types.UniTuple(types.int64, 4)


class _IteratorType(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self, query: QueryType) -> None:
        self.query = query
        item = types.Tuple([VECTOR, query.item]) if query.python_class is NeighboursWithOffsets else query.item
        super().__init__(f"iter({query})", item)

    @property
    def key(self) -> Any:
        return self.query


@register_model(_IteratorType)
class _Iterator(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _IteratorType) -> None:
        super().__init__(manager, kind, [("query", kind.query), ("cursor", types.EphemeralPointer(_CURSOR))])


@lower_builtin("getiter", QueryType)  # type: ignore[untyped-decorator]
def _begin_loop(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
    (kind,) = signature.args
    start = kind.callee(kind.member("_begin")).emit(context, builder, [kind], values, _CURSOR)
    return cgutils.make_anonymous_struct(builder, [values[0], cgutils.alloca_once_value(builder, start)])


@lower_builtin("iternext", _IteratorType)  # type: ignore[untyped-decorator]
@imputils.iternext_impl(imputils.RefType.UNTRACKED)  # type: ignore[untyped-decorator]
def _continue_loop(context: Any, builder: Any, signature: Any, values: Sequence[Any], result: Any) -> None:
    kind, (query, cursor) = signature.args[0].query, cgutils.unpack_tuple(builder, values[0], 2)
    advanced = kind.callee(kind.member("_advance")).emit(
        context, builder, [kind, _CURSOR], [query, builder.load(cursor)], _CURSOR
    )
    builder.store(advanced, cursor)
    handle = builder.extract_value(advanced, 0)
    result.set_valid(is_found := builder.icmp_signed(">=", handle, WORD(0)))
    with builder.if_then(is_found):
        item = _define_components(kind, None)[1](context, builder, None, [query, handle])
        if kind.python_class is NeighboursWithOffsets:
            offset = kind.callee(kind.member("_offset")).emit(context, builder, [kind, _CURSOR], [query, advanced])
            item = context.make_tuple(builder, signature.args[0].yield_type, [offset, item])
        result.yield_(item)
