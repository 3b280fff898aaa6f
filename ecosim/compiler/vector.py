"""`Vector`, a pair of numbers with the arithmetic of a vector, in Python and in compiled code alike."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
from numba import types
from numba.core import cgutils, errors
from numba.core.typeconv import Conversion
from numba.extending import lower_cast, lower_getattr_generic, models, register_model, typeof_impl
from pydantic import GetCoreSchemaHandler

from ecosim.compiler.dependencies import source_digest
from ecosim.compiler.object_types import ObjectType, get_attribute
from ecosim.compiler.routines import native, routine

# Where no arithmetic is needed, any two numbers will do.
Pair = tuple[float, float]

if TYPE_CHECKING:

    class _Axes(Pair):
        """Type checkers would not let a system write to one axis of a field, if they saw a named tuple."""

        _fields: ClassVar[tuple[str, ...]]

        def __new__(cls, x: float, y: float) -> Self: ...

        def __setitem__(self, axis: int, value: float) -> None: ...
else:
    _Axes = NamedTuple


class Vector(_Axes):
    """A position or a direction, with an `x` and a `y`.

    It is a tuple of two floats, but `+` and `-` work on both axes, and `*` and `/` scale it by a number. A vector
    cannot be changed, although `body.position.x = 1` writes to that field of the body.
    """

    x: float
    y: float

    def __add__(self, other: Pair) -> "Vector":  # type: ignore[override]
        return Vector(self.x + other[0], self.y + other[1])

    def __radd__(self, other: Pair) -> "Vector":
        return self + other

    def __sub__(self, other: Pair) -> "Vector":
        return Vector(self.x - other[0], self.y - other[1])

    def __rsub__(self, other: Pair) -> "Vector":
        return Vector(other[0] - self.x, other[1] - self.y)

    def __mul__(self, factor: float) -> "Vector":  # type: ignore[override]
        factor = +factor  # this refuses another vector, which would give a vector of vectors
        return Vector(self.x * factor, self.y * factor)

    def __rmul__(self, factor: float) -> "Vector":  # type: ignore[override]
        return self * factor

    def __truediv__(self, divisor: float) -> "Vector":
        if divisor == 0:
            raise ZeroDivisionError("a vector was divided by zero")
        return Vector(self.x / divisor, self.y / divisor)

    def __neg__(self) -> "Vector":
        return Vector(-self.x, -self.y)

    def dot(self, other: Pair) -> float:
        """The dot product with another vector."""
        return self.x * other[0] + self.y * other[1]

    @property
    def length_squared(self) -> float:
        """The square of its length, which is quicker than `length` because it needs no square root."""
        return self.x * self.x + self.y * self.y

    @property
    def length(self) -> float:
        """Its length."""
        return math.sqrt(self.length_squared)

    @property
    def direction(self) -> "Vector":
        """The vector of length 1 that points the same way. The zero vector stays as it is."""
        length = self.length
        return Vector(self.x / length, self.y / length) if length else self

    def distance_to(self, other: Pair) -> float:
        """The distance to another position."""
        return (self - other).length

    def __repr__(self) -> str:
        return f"({self.x!r}, {self.y!r})"

    @classmethod
    def __get_pydantic_core_schema__(cls, _: type, handler: GetCoreSchemaHandler) -> Any:
        """A setting of this type is a plain tuple."""
        return handler(Pair)


def is_pair(kind: Any) -> bool:
    return isinstance(kind, types.BaseTuple) and len(kind) == 2 and all(map(is_number, kind))


def is_number(kind: Any) -> bool:
    return isinstance(types.unliteral(kind), types.Float | types.Integer | types.Boolean | types.IntEnumMember)


class VectorType(ObjectType, types.NamedUniTuple):  # type: ignore[misc]
    """numba's type for a `Vector`. Any pair of numbers converts to it."""

    python_class = Vector

    def __init__(self) -> None:
        types.NamedUniTuple.__init__(self, types.float64, 2, Vector)
        self.name = f"Vector_{source_digest()}"

    def field_type(self, name: str) -> Any:
        return types.float64 if name in Vector._fields else None

    def read(self, context: Any, builder: Any, this: Any, name: str) -> Any:
        return builder.extract_value(this, Vector._fields.index(name))

    def unify(self, context: Any, other: Any) -> Any:
        return self if is_pair(other) else None

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if is_pair(other) else None


VECTOR = VectorType()
register_model(VectorType)(models.UniTupleModel)
lower_getattr_generic(VectorType)(get_attribute)  # or it would tie with that of named tuples
typeof_impl.register(Vector)(lambda value, context: VECTOR)


def _build(context: Any, builder: Any, kinds: Sequence[Any], values: Sequence[Any]) -> Any:
    axes = [context.cast(builder, value, kind, types.float64) for kind, value in zip(kinds, values, strict=True)]
    return context.make_tuple(builder, VECTOR, axes)


@lower_cast(types.BaseTuple, VectorType)  # type: ignore[untyped-decorator]
def _from_pair(context: Any, builder: Any, kind: Any, _: VectorType, pair: Any) -> Any:
    return _build(context, builder, kind, cgutils.unpack_tuple(builder, pair, 2))


def _define_vector(*axes: Any) -> Any:
    if len(axes) != 2 or not all(map(is_number, axes)):
        raise errors.TypingError("a Vector is made of two numbers, as in Vector(3, 4)")
    return VECTOR(*axes), lambda context, builder, signature, values: _build(context, builder, axes, values)


@native(_define_vector)
def new_vector(x: float, y: float) -> Vector:
    """What a call of `Vector` becomes in compiled code, so that whole numbers do not make another type of it."""
    return Vector(float(x), float(y))


def _define_length(vector: Any) -> Any:
    method = routine(vars(Vector)["length"].fget, is_method=True)
    return types.float64(VECTOR), lambda context, builder, _, values: method.emit(context, builder, [VECTOR], values)


@native(_define_length)
def length(vectors: Any) -> Any:
    """The length of one vector, or of each vector in a column."""
    if isinstance(vectors, tuple):
        return Vector(*vectors).length
    return np.sqrt(np.square(vectors).sum(axis=1))
