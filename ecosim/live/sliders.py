"""Which settings get a slider during a run, in which order, and the range of each slider.

Live settings are those that can change during a run. They are the settings that plugins declare, and the numbers that a
world file gives its prefabs.
"""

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
from ecosim.ecs.genes.numbers import NumberGene
from ecosim.ecs.prefab import Prefab
from ecosim.protocols.controls import LiveSetting
from ecosim.run.simulation import Simulation

# A slider reaches about this many times its first value, unless the setting has a maximum that is no more than
# SMALL_MAXIMUM, or not far beyond.
HEADROOM, SMALL_MAXIMUM = 4, 100
_ROUND_NUMBERS = (1, 2, 3, 4, 5, 6, 8, 10, 20)
# Only founders take these fields from their prefab, so a slider would do nothing.
FOUNDERS_FIELDS = ("energy.level",)


@dataclass
class _Constraints:
    """These are a setting's description and its bounds, by pydantic's names: `ge` is >=, `gt` is >, and so on."""

    description: str = ""
    ge: float | None = None
    gt: float | None = None
    le: float | None = None
    lt: float | None = None


class LiveSettingFinder:
    """A finder lists the live settings of a run, again after each change.

    They keep the order and the ranges that they first had, so that no slider shifts under the pointer.
    """

    def __init__(self) -> None:
        self._as_first_found: dict[str, LiveSetting] = {}
        self._revision: object = None
        self._found: tuple[LiveSetting, ...] = ()

    def find(self, simulation: Simulation) -> tuple[LiveSetting, ...]:
        if (app := simulation.app).revision is not self._revision:
            self._revision = app.revision
            offered = {
                setting.key: self._with_steady_range(setting)
                for setting in self._candidates(simulation)
                if _is_offered(app, setting.key)
            }
            featured = [replace(offered.pop(key), featured=True) for key in _featured(simulation) if key in offered]
            self._found = (*featured, *(offered[key] for key in self._as_first_found if key in offered))
        return self._found

    def _candidates(self, simulation: Simulation) -> Iterator[LiveSetting]:
        yield from plugin_live_settings(simulation.app)
        yield from prefab_live_settings(simulation)

    def _with_steady_range(self, setting: LiveSetting) -> LiveSetting:
        first = self._as_first_found.setdefault(setting.key, setting)
        if isinstance(setting.value, bool | str):
            return setting
        return replace(setting, low=min(first.low, setting.value), high=max(first.high, setting.value))


def _featured(simulation: Simulation) -> list[str]:
    """The keys whose sliders the world wants first."""
    return simulation.settings.window.sliders if simulation.settings.window else []


def _is_offered(app: App, key: str) -> bool:
    return not any(fnmatchcase(key, pattern) for pattern in app.settings_without_sliders)


def plugin_live_settings(app: App, *, with_defaults: bool = False) -> Iterator[LiveSetting]:
    """The live settings of the mods, and then those of the other plugins, in the order of the world's file."""
    for name, plugin in sorted(app.plugins.items(), key=lambda each: not each[1].is_mod):
        for key, parameter in plugin.parameters.items():
            yield from live_settings_of(
                app, f"{name}.{key}", parameter.annotation, app.settings[name].get(key), with_defaults
            )


def _allowed_types(annotation: Any, constraints: _Constraints) -> Iterator[Any]:
    """The types that an annotation allows. Its description and its bounds are written into `constraints`."""
    if get_origin(annotation) is Annotated:
        inner, *metadata = get_args(annotation)
        for item in metadata:
            if isinstance(item, FieldInfo):
                constraints.description = constraints.description or item.description or ""
                metadata += item.metadata
            for bound in ("ge", "gt", "le", "lt"):
                setattr(constraints, bound, getattr(item, bound, getattr(constraints, bound)))
        yield from _allowed_types(inner, constraints)
    elif get_origin(annotation) in (typing.Union, type(int | str)):
        for each in get_args(annotation):
            yield from _allowed_types(each, constraints)
    else:
        yield annotation


@cache
def annotations_of(model: type) -> dict[str, Any]:
    return typing.get_type_hints(model, include_extras=True)


def live_settings_of(
    app: App, key: str, annotation: Any, value: Any, with_defaults: bool = False
) -> Iterator[LiveSetting]:
    """The live setting for a value, or those within it if it is a table.

    With `with_defaults`, a table that the world left out gives the settings that it would have by default.
    """
    kinds = list(_allowed_types(annotation, constraints := _Constraints()))
    models = [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, pydantic.BaseModel)]
    is_left_out = with_defaults and value is None and models
    if is_left_out and not any(each.is_required() for each in models[0].model_fields.values()):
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
        yield LiveSetting(key, constraints.description, value)
    elif isinstance(value, str):
        choices = choices or tuple(app.offers.of(key.rpartition(".")[2]))
        choices = tuple(choice for choice in choices if choice == value or _is_offered(app, f"{key}={choice}"))
        if value in choices and len(choices) > 1 and all(isinstance(choice, str) for choice in choices):
            yield LiveSetting(key, constraints.description, value, choices=choices)
    elif isinstance(value, int | float) and not choices and math.isfinite(value):
        yield from _slider(key, float(value) if float in kinds else value, constraints)


def prefab_live_settings(simulation: Simulation) -> Iterator[LiveSetting]:
    """Sliders for the numbers and mutation steps that the world gives its prefabs."""
    for name, table in simulation.world.entities.tables.items():
        yield from _settings_of_prefab(simulation.app, table.prefab, simulation.settings.prefabs.get(name, {}))


def _settings_of_prefab(app: App, prefab: Prefab, given: dict[str, Any]) -> Iterator[LiveSetting]:
    for column, field in prefab.fields.items():
        (component, name), key = column.split("."), f"prefabs.{prefab.name}.{column}"
        value = (given.get(component) or {}).get(name)
        gene = prefab.genes[name] if component == "genome" and value else None
        if gene and "rate" in given[component][name]:
            yield from _slider(f"{key}.rate", gene.rate, _Constraints(f"How often the gene {name} mutates", 0, None, 1))
        if isinstance(gene, NumberGene) and gene.min < gene.max:
            description = with_unit(f"The size of one mutation of the gene {name}", app.unit(field.unit))
            yield LiveSetting(
                f"{key}.step", description, float(gene.mutation), 0.0, max(gene.max - gene.min, gene.mutation)
            )
        elif type(value) in (int, float) and column not in FOUNDERS_FIELDS:
            description = with_unit(field.description, app.unit(field.unit))
            yield from _slider(key, field.kind(value), _Constraints(description, field.min, field.above, field.max))


def _slider(key: str, value: float, constraints: _Constraints) -> Iterator[LiveSetting]:
    """A slider for a number, or nothing if its bounds leave no room to move."""
    is_integer = isinstance(value, int)
    extent = round_up(HEADROOM * abs(value), _ROUND_NUMBERS) if value else 10 if is_integer else 1
    extent = max(extent, 10) if is_integer else extent
    maximum = next((bound for bound in (constraints.le, constraints.lt) if bound is not None), math.inf)
    minimum = next((bound for bound in (constraints.ge, constraints.gt) if bound is not None), -math.inf)
    high = maximum if maximum <= max(2 * extent, SMALL_MAXIMUM if is_integer else 1) else extent
    low = minimum if minimum >= -2 * extent else 0 if value > 0 else -extent
    margin = 1 if is_integer else (high - low) / 100
    low, high = low + margin * (low == constraints.gt), high - margin * (high == constraints.lt)
    if low < high:
        kind = type(value)
        yield LiveSetting(key, constraints.description, value, kind(min(low, value)), kind(max(high, value)))
