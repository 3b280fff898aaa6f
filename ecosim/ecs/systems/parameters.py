"""Reading from a system function's annotations what each of its parameters is to be given."""

import inspect
import types
from dataclasses import dataclass
from enum import Enum
from typing import Annotated, Any, Union, get_args, get_origin

import numpy as np

from ecosim.common.errors import InputError
from ecosim.common.wording import shortened
from ecosim.compiler.dependencies import is_from_library
from ecosim.compiler.structs import Struct
from ecosim.compiler.vector import Vector
from ecosim.ecs.systems.context import Context
from ecosim.ecs.systems.layer import Layer
from ecosim.ecs.systems.matches import ComponentRequest
from ecosim.ecs.systems.query import Nearby, Query
from ecosim.ecs.systems.system_function import EntityFilter, SystemFunction
from ecosim.ecs.world import World


@dataclass(frozen=True)
class ComponentParameter:
    requested: ComponentRequest


@dataclass(frozen=True)
class ContextParameter:
    pass


@dataclass(frozen=True)
class LayerParameter:
    name: str


@dataclass(frozen=True)
class QueryParameter:
    kind: type
    requested: tuple[ComponentRequest, ...]
    filter: EntityFilter


@dataclass(frozen=True)
class BoundParameter:
    value: Any


Parameter = ComponentParameter | ContextParameter | LayerParameter | QueryParameter | BoundParameter


def read_parameters(system: SystemFunction) -> dict[str, Parameter]:
    function = system.function
    try:
        scope = inspect.getclosurevars(function).nonlocals if function.__closure__ else None
        annotations = inspect.get_annotations(function, locals=scope, eval_str=True)
    except (NameError, ValueError) as error:
        raise InputError(f"the annotations of {function.__name__} cannot be read: {error}") from None
    return {
        name: _read(system, parameter, annotations.get(name))
        for name, parameter in inspect.signature(function).parameters.items()
    }


def _read(system: SystemFunction, parameter: inspect.Parameter, annotation: Any) -> Parameter:
    name, title = parameter.name, f"the parameter '{parameter.name}' of {system.function.__name__}"
    annotation = get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation
    is_given, given = name in system.values, system.values.get(name)
    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        raise InputError(f"{title} cannot have a *, since each parameter is filled in by its name and type")
    if (kind := get_origin(annotation) or annotation) in (Query, Nearby):
        requested = tuple(each for each in map(_component_request, get_args(annotation)) if each)
        if len(requested) < max(len(get_args(annotation)), 1) or all(optional for _, optional in requested):
            raise InputError(f"{title} needs components, as in {kind.__name__}[Body, Energy]")
        if is_given and not isinstance(given, EntityFilter):
            raise InputError(f"{title} can only be bound to ecosim.only(...)")
        return QueryParameter(kind, requested, given or EntityFilter())
    # `Layer | None` that is bound to None is a plain value, so the compiler drops the code that needs the layer.
    if annotation is Layer or (_without_none(annotation) == (Layer, True) and not (is_given and given is None)):
        return LayerParameter(str(given) if is_given else name)
    if (own := _component_request(annotation)) or annotation is Context:
        if is_given:
            raise InputError(f"{title} is filled in by ecosim, so it cannot be bound")
        return ComponentParameter(own) if own else ContextParameter()
    if is_given or parameter.default is not parameter.empty:
        return BoundParameter(_as_annotated(given if is_given else parameter.default, annotation, title))
    hint = "Annotate it with a component or ecosim.Context, or give" if annotation is None else "Give"
    if annotation is World:
        hint = "A system function sees the world through `ctx: ecosim.Context`. Ask for that, or give"
    elif isinstance(annotation, type) and not (
        is_from_library(annotation) or issubclass(annotation, tuple | Enum | Struct)
    ):
        hint = f"If {annotation.__name__} is a component, write @ecosim.component above it. Otherwise give"
    raise InputError(f"{title} has no value. {hint} it one with {system.function.__name__}.bind({name}=...)")


def _without_none(annotation: Any) -> tuple[Any, bool]:
    choices = get_args(annotation) if get_origin(annotation) in (Union, types.UnionType) else ()
    if len(choices) == 2 and type(None) in choices:
        return next(each for each in choices if each is not type(None)), True
    return annotation, False


def _component_request(annotation: Any) -> ComponentRequest | None:
    kind, optional = _without_none(annotation)
    return (kind, optional) if isinstance(kind, type) and hasattr(kind, "__fields__") else None


def _as_annotated(value: Any, annotation: Any, title: str) -> Any:
    """Convert a bound value to its annotated type, so that 3 and 3.0 share code and a pair becomes a vector."""
    kind, optional = _without_none(annotation)
    if value is None and optional:
        return None
    try:
        if kind is float and not isinstance(value, str):
            return float(value)
        if kind is Vector:
            return Vector(*map(float, value))
        if get_origin(kind) is tuple and isinstance(value, tuple | list):
            kinds = get_args(kind)[:1] * len(value) if get_args(kind)[1:] == (...,) else get_args(kind)
            return tuple(_as_annotated(*each, title) for each in zip(value, kinds, strict=True))
    except (TypeError, ValueError):
        raise InputError(f"{title} was bound to {shortened(repr(value))}, which does not fit its annotation") from None
    return value.item() if isinstance(value, np.generic) else value
