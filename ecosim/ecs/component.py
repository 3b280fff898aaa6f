"""`@component` and `field`, which declare a named group of fields: the allowed types, and the reserved names."""

import enum
import inspect
import math
import re
import sys
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn, TypeVar, cast

import numpy as np

from ecosim.compiler.kernel import Array
from ecosim.compiler.vector import Pair, Vector

AnyComponent = TypeVar("AnyComponent")
# NumPy turns NaN into the lowest whole number, so that one is left out of every field's range.
LOWEST_INT = -(2.0**63) + 2048

# The attributes that every view of a component has, so no field or gene may have their names.
RESERVED = frozenset({"id", "ids", "prefab", "rows_of"})


@dataclass(frozen=True)
class FieldSpec:
    """The declaration of one field of a component. `kind` is float, int, bool, Vector or an IntEnum."""

    default: Any
    description: str = ""
    min: float | None = None
    max: float | None = None
    above: float | None = None
    kind: Any = float
    length: int | None = None  # of a field or a gene that is an array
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
        """The lowest and highest value that the field may hold. Its default is allowed too, and may mean "none"."""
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
        """If the field is an IntEnum, its numbers by their names in a world file."""
        return {member.name.lower(): int(member) for member in self.kind} if _is_enum(self.kind) else {}

    @property
    def labels(self) -> tuple[str, ...]:
        """What to call the values 0, 1, 2 and so on, if the field is a bool or an IntEnum with those values."""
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
    """Describe a field of a component: its default, its meaning, its range and its unit.

    ```python
    depth: float = ecosim.field(0.5, "How thick the coat is", min=0, max=1, unit="tiles")
    ```

    The inspector shows the description and the unit. A value may equal `min` or `max`, but must be greater than
    `above`; a mod that leaves any other value there, except the default, ends the run with an error.

    With `entity=True`, the field is an int that holds the id of an entity, or 0 for none, and the inspector shows it as
    a link. With `may_fall_below=True`, `min` applies only to world files, so that systems can overdraw a store such as
    energy.
    """
    return FieldSpec(
        default, description, min, max, above, unit=str(unit), entity=entity, may_fall_below=may_fall_below
    )


def _zero_of(kind: Any) -> Any:
    return next(iter(kind)) if _is_enum(kind) else (0.0, 0.0) if kind == Vector else () if kind == Array else kind()


class Component:
    """An optional base class for components. It tells editors and type checkers that each has an `id`."""

    __slots__ = ()
    id: int
    """The id of the entity that this component belongs to."""


def _refuse_instances(self: object, *_: object, **__: object) -> NoReturn:
    raise TypeError(f"{type(self).__name__} cannot be created directly: give it to a prefab, and spawn that prefab")


def component(cls: type[AnyComponent]) -> type[AnyComponent]:
    """Mark a class as a component: a group of fields that an entity can have.

    ```python
    @ecosim.component
    class Coat:
        depth: float = 0.5
        wet: bool = False
    ```

    Each annotated attribute is a field, of the type `float`, `int`, `bool`, `ecosim.Vector` or an `IntEnum`. Use
    `ecosim.field` to give one a description or a range. The values are stored in NumPy columns, so the class is never
    instantiated: give it to entities with `App.add_component`.

    A field can also be an `ecosim.kernels.Array` of floats. It is as long as its default, or as the list that a prefab
    gives it.
    """
    fields = {}
    for name, kind in inspect.get_annotations(cls, eval_str=True).items():
        kind = Vector if kind == Pair else kind
        if kind not in (float, int, bool, Vector, Array) and not _is_enum(kind):
            raise TypeError(f"{cls.__name__}.{name} must be a float, int, bool, ecosim.Vector or IntEnum, or an Array")
        if name in RESERVED or name.startswith("_"):
            raise TypeError(f"{cls.__name__}.{name} needs another name, because ecosim uses that one itself")
        declared = getattr(cls, name, _zero_of(kind))
        fields[name] = replace(declared if isinstance(declared, FieldSpec) else FieldSpec(declared), kind=kind)
        if kind == Array:
            if np.ndim(default := fields[name].default) != 1 or not len(default):
                raise TypeError(f"{cls.__name__}.{name} is an array, so its default should be a tuple of numbers")
            fields[name] = replace(fields[name], default=tuple(map(float, default)), kind=float, length=len(default))
        if kind not in (float, Vector) and isinstance(default := fields[name].default, float) and default % 1:
            raise TypeError(f"{cls.__name__}.{name} holds whole numbers, so its default cannot be {default}")
        if fields[name].entity and kind is not int:
            raise TypeError(f"{cls.__name__}.{name} holds the id of an entity, so it must be an int")
    members = {name: value for name, value in vars(cls).items() if name not in {*fields, "__dict__", "__weakref__"}}
    for name, value in members.items():
        if isinstance(value, FieldSpec):
            raise TypeError(f"{cls.__name__}.{name} needs a type, as in `{name}: float = ...`")
    # With no slots, writing to a misspelt field is an error instead of a value that nobody reads.
    overrides = {"__slots__": (), "__init__": _refuse_instances, "__fields__": fields}
    return cast(type[AnyComponent], type(cls.__name__, cls.__bases__, members | overrides))


def fields_of(cls: type) -> dict[str, FieldSpec]:
    """The fields of a component, by name. It raises TypeError for anything that is not a component."""
    fields: dict[str, FieldSpec] | None = getattr(cls, "__fields__", None)
    if fields is None:
        raise TypeError(f"{getattr(cls, '__name__', cls)} is not a component: mark its class with @ecosim.component")
    return fields


def name_of(cls: type) -> str:
    """What a world file calls the component: `BloodType` is `blood_type`."""
    return snake_case(cls.__name__)


def snake_case(class_name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", class_name).lower()
