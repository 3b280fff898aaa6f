"""Dials for the settings that plugins declare, and for the numbers that a world file gives its prefabs."""

import math
import typing
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin

import pydantic
from pydantic.fields import FieldInfo

from ecosim.app.app import App
from ecosim.common.rounding import round_up
from ecosim.common.wording import with_unit
from ecosim.ecs.prefab import Prefab
from ecosim.protocols.controls import LiveSetting
from ecosim.run.simulation import Simulation

# A slider reaches about this many times its first value, unless the setting has a maximum that is no more than
# SMALL_MAXIMUM, or not far beyond.
HEADROOM, SMALL_MAXIMUM = 4, 100
_ROUND_REACHES = (1, 2, 3, 4, 5, 6, 8, 10, 20)
# What founders start with, and nobody else.
FOUNDERS_FIELDS = ("energy.level",)


@dataclass
class _Declared:
    description: str = ""
    ge: float | None = None
    gt: float | None = None
    le: float | None = None
    lt: float | None = None


class LiveSettingFinder:
    """Dials keep the order and the ranges that they first had, so that none shifts under the pointer."""

    def __init__(self) -> None:
        self._first: dict[str, LiveSetting] = {}
        self._revision: object = None
        self._dials: tuple[LiveSetting, ...] = ()

    def find(self, simulation: Simulation) -> tuple[LiveSetting, ...]:
        if (app := simulation.app).revision is not self._revision:
            self._revision = app.revision
            offered = {
                dial.key: self._steady(dial) for dial in self._candidates(simulation) if _is_offered(app, dial.key)
            }
            self._dials = tuple(offered[key] for key in self._first if key in offered)
        return self._dials

    def _candidates(self, simulation: Simulation) -> Iterator[LiveSetting]:
        yield from plugin_live_settings(simulation.app)
        yield from prefab_live_settings(simulation)

    def _steady(self, dial: LiveSetting) -> LiveSetting:
        first = self._first.setdefault(dial.key, dial)
        if isinstance(dial.value, bool | str):
            return dial
        return replace(dial, low=min(first.low, dial.value), high=max(first.high, dial.value))


def _is_offered(app: App, key: str) -> bool:
    return not any(fnmatchcase(key, pattern) for pattern in app.settings_without_sliders)


def plugin_live_settings(app: App, *, with_defaults: bool = False) -> Iterator[LiveSetting]:
    """The mods', and then the others as the world's file has them."""
    for name, plugin in sorted(app.plugins.items(), key=lambda each: not each[1].is_mod):
        for key, parameter in plugin.parameters.items():
            yield from live_settings_of(
                app, f"{name}.{key}", parameter.annotation, app.settings[name].get(key), with_defaults
            )


def _unwrapped(annotation: Any, declared: _Declared) -> Iterator[Any]:
    """The types that it allows. What is said about them goes into `declared`."""
    if get_origin(annotation) is Annotated:
        inner, *marks = get_args(annotation)
        for mark in marks:
            if isinstance(mark, FieldInfo):
                declared.description = declared.description or mark.description or ""
                marks += mark.metadata
            for bound in ("ge", "gt", "le", "lt"):
                setattr(declared, bound, getattr(mark, bound, getattr(declared, bound)))
        yield from _unwrapped(inner, declared)
    elif get_origin(annotation) in (typing.Union, type(int | str)):
        for each in get_args(annotation):
            yield from _unwrapped(each, declared)
    else:
        yield annotation


@cache
def annotations_of(model: type) -> dict[str, Any]:
    return typing.get_type_hints(model, include_extras=True)


def live_settings_of(
    app: App, key: str, annotation: Any, value: Any, with_defaults: bool = False
) -> Iterator[LiveSetting]:
    """With `with_defaults`, a table that was left out has the dials of its defaults."""
    kinds = list(_unwrapped(annotation, declared := _Declared()))
    models = [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, pydantic.BaseModel)]
    if (
        with_defaults
        and value is None
        and models
        and not any(each.is_required() for each in models[0].model_fields.values())
    ):
        value = dict(models[0]())
    choices = tuple(choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind))
    if isinstance(value, dict):
        for kind in kinds:
            is_model = kind in models
            left_out = dict.fromkeys(kind.model_fields) if is_model and with_defaults else {}
            for name, inner in (left_out | value).items() if is_model or get_origin(kind) is dict else ():
                part = annotations_of(kind).get(name) if is_model else get_args(kind)[1]
                yield from live_settings_of(app, f"{key}.{name}", part, inner, with_defaults) if "." not in name else ()
    elif isinstance(value, bool):
        yield LiveSetting(key, declared.description, value)
    elif isinstance(value, str):
        choices = choices or tuple(app.offers.of(key.rpartition(".")[2]))
        choices = tuple(choice for choice in choices if choice == value or _is_offered(app, f"{key}={choice}"))
        if value in choices and len(choices) > 1 and all(isinstance(choice, str) for choice in choices):
            yield LiveSetting(key, declared.description, value, choices=choices)
    elif isinstance(value, int | float) and not choices and math.isfinite(value):
        yield from _slider(key, float(value) if float in kinds else value, declared)


def prefab_live_settings(simulation: Simulation) -> Iterator[LiveSetting]:
    if not simulation.world.generation_size:
        for name, table in simulation.world.entities.tables.items():
            yield from _of_prefab(simulation.app, table.prefab, simulation.settings.prefabs.get(name, {}))


def _of_prefab(app: App, prefab: Prefab, given: dict[str, Any]) -> Iterator[LiveSetting]:
    for column, field in prefab.fields.items():
        (component, name), key = column.split("."), f"prefabs.{prefab.name}.{column}"
        value = (given.get(component) or {}).get(name)
        if component == "genome" and value and (gene := prefab.genes[name]).min < gene.max:
            about = with_unit(f"The most that one mutation changes the gene {name}", app.unit(field.unit))
            yield LiveSetting(f"{key}.step", about, float(gene.mutation), 0.0, max(gene.max - gene.min, gene.mutation))
        elif type(value) in (int, float) and column not in FOUNDERS_FIELDS:
            about = with_unit(field.description, app.unit(field.unit))
            yield from _slider(key, field.kind(value), _Declared(about, field.min, field.above, field.max))


def _slider(key: str, value: float, declared: _Declared) -> Iterator[LiveSetting]:
    whole = isinstance(value, int)
    reach = round_up(HEADROOM * abs(value), _ROUND_REACHES) if value else 10 if whole else 1
    reach = max(reach, 10) if whole else reach
    most = next((bound for bound in (declared.le, declared.lt) if bound is not None), math.inf)
    least = next((bound for bound in (declared.ge, declared.gt) if bound is not None), -math.inf)
    high = most if most <= max(2 * reach, SMALL_MAXIMUM if whole else 1) else reach
    low = least if least >= -2 * reach else 0 if value > 0 else -reach
    margin = 1 if whole else (high - low) / 100
    low, high = low + margin * (low == declared.gt), high - margin * (high == declared.lt)
    if low < high:
        kind = type(value)
        yield LiveSetting(key, declared.description, value, kind(min(low, value)), kind(max(high, value)))
