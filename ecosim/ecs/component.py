"""Declaring components: named groups of fields, with no behaviour."""

import enum
import inspect
import math
import re
import sys
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn, TypeVar, cast

import numpy as np

from ecosim.compiler.vector import Pair, Vector

AnyComponent = TypeVar("AnyComponent")
# NumPy turns NaN into the lowest whole number, so that one is left out of every field's range.
LOWEST_INT = -(2.0**63) + 2048

RESERVED = frozenset({"id", "ids", "prefab", "rows_of"})


@dataclass(frozen=True)
class FieldSpec:
    """One value that each entity has. `kind` is float, int, bool, Vector or an IntEnum."""

    default: Any
    description: str = ""
    min: float | None = None
    max: float | None = None
    above: float | None = None
    kind: Any = float
    length: int | None = None  # of a gene that is an array
    unit: str = ""
    entity: bool = False  # whether it holds the id of one, or 0
    may_fall_below: bool = False  # whether a system may take it below `min`

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype({float: np.float64, Vector: np.float64, bool: np.bool_}.get(self.kind, np.int64))

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return (2,) if self.kind == Vector else (self.length,) if self.length else ()

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """The lowest and highest value that it may hold, besides its default: that may stand for "none"."""
        low, high = (-sys.float_info.max, sys.float_info.max) if self.dtype == float else (LOWEST_INT, 2.0**63)
        if self.choices:
            return min(self.choices.values()), max(self.choices.values())
        if self.entity:
            low = 0
        if self.min is not None and not self.may_fall_below:
            low = self.min
        if self.above is not None:
            low = math.nextafter(self.above, math.inf)
        return low, high if self.max is None else self.max

    @property
    def choices(self) -> dict[str, int]:
        """The numbers of an IntEnum, by their names in a world file."""
        return {member.name.lower(): int(member) for member in self.kind} if _is_enum(self.kind) else {}

    @property
    def labels(self) -> tuple[str, ...]:
        """What to call the values 0, 1, 2 and so on, if they are choices."""
        if self.kind is bool:
            return "no", "yes"
        names = {number: name.replace("_", " ") for name, number in self.choices.items()}
        return tuple(names[number] for number in range(len(names))) if set(names) == set(range(len(names))) else ()


def _is_enum(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, enum.IntEnum)


def field(
    default: Any,
    description: str,
    *,
    min: float | None = None,
    max: float | None = None,
    above: float | None = None,
    unit: str = "",
    entity: bool = False,
    may_fall_below: bool = False,
) -> Any:
    """A field's default, with its meaning and unit, and the range that it must stay within.

    With `entity` it holds the id of one, or 0, and the inspector links to that. With `may_fall_below`, `min` binds
    only what a world file gives, as for a store that systems may overdraw.
    """
    return FieldSpec(
        default, description, min, max, above, unit=str(unit), entity=entity, may_fall_below=may_fall_below
    )


def _zero_of(kind: Any) -> Any:
    return next(iter(kind)) if _is_enum(kind) else (0.0, 0.0) if kind == Vector else kind()


class Component:
    """A base class that tells editors and type checkers of the `id` which every component has. It is optional."""

    __slots__ = ()
    id: int


def _refuse_instances(self: object, *_: object, **__: object) -> NoReturn:
    raise TypeError(f"{type(self).__name__} lives in columns: give it to a prefab, and spawn that prefab")


def component(cls: type[AnyComponent]) -> type[AnyComponent]:
    """Declare a component, whose annotated attributes are kept in NumPy columns."""
    fields = {}
    for name, kind in inspect.get_annotations(cls, eval_str=True).items():
        kind = Vector if kind == Pair else kind
        if kind not in (float, int, bool, Vector) and not _is_enum(kind):
            raise TypeError(f"{cls.__name__}.{name} must be a float, int, bool, ecosim.Vector or IntEnum")
        if name in RESERVED or name.startswith("_"):
            raise TypeError(f"{cls.__name__}.{name} needs another name: that one is the engine's")
        declared = getattr(cls, name, _zero_of(kind))
        fields[name] = replace(declared if isinstance(declared, FieldSpec) else FieldSpec(declared), kind=kind)
        if kind not in (float, Vector) and isinstance(default := fields[name].default, float) and default % 1:
            raise TypeError(f"{cls.__name__}.{name} holds whole numbers, so its default cannot be {default}")
        if fields[name].entity and kind is not int:
            raise TypeError(f"{cls.__name__}.{name} holds the id of an entity, so it must be an int")
    kept = {name: value for name, value in vars(cls).items() if name not in {*fields, "__dict__", "__weakref__"}}
    for name, value in kept.items():
        if isinstance(value, FieldSpec):
            raise TypeError(f"{cls.__name__}.{name} needs a type, as in `{name}: float = ...`")
    # With no slots, writing to a misspelt field is an error instead of a value that nobody reads.
    own = {"__slots__": (), "__init__": _refuse_instances, "__fields__": fields}
    return cast(type[AnyComponent], type(cls.__name__, cls.__bases__, kept | own))


def fields_of(cls: type) -> dict[str, FieldSpec]:
    fields: dict[str, FieldSpec] | None = getattr(cls, "__fields__", None)
    if fields is None:
        raise TypeError(f"{getattr(cls, '__name__', cls)} is not a component: mark its class with @ecosim.component")
    return fields


def name_of(cls: type) -> str:
    """What a world file calls the component: `BloodType` is `blood_type`."""
    return snake_case(cls.__name__)


def snake_case(class_name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", class_name).lower()
