"""The sliders that only the editor has, such as the arena's size and the numbers of founders, and their ranges.

The editor shows them with the live settings of a run.
"""

from collections.abc import Iterator
from typing import Any

from ecosim.common.settings import plain
from ecosim.files.world_settings import WorldSettings
from ecosim.live.sliders import (
    LiveSettingFinder,
    annotations_of,
    live_settings_of,
    plugin_live_settings,
    prefab_live_settings,
)
from ecosim.protocols.controls import LiveSetting, Value
from ecosim.run.simulation import Simulation

_SIDES = ("width", "height")


class EditorSettings(LiveSettingFinder):
    """This finder adds the arena's size and the numbers of founders to the live settings of a run."""

    def _candidates(self, simulation: Simulation) -> Iterator[LiveSetting]:
        app, settings = simulation.app, simulation.settings
        for key, size in _size_setting(simulation).items():
            for side, length in zip(_SIDES, size, strict=True):
                whole = _int_if_whole(length)
                yield LiveSetting(
                    f"{key}.{side}", f"The arena's {side}, in {app.length_unit}", whole, 1, max(4 * round(length), 10)
                )
        yield from live_settings_of(app, "spawn", annotations_of(WorldSettings)["spawn"], plain(settings.spawn))
        yield from plugin_live_settings(app, with_defaults=True)
        yield from prefab_live_settings(simulation)


def changes_for(simulation: Simulation, key: str, value: Value) -> dict[str, Any]:
    """The keys that moving one slider changes in the world's file. A width or a height changes the whole size."""
    table, _, side = key.rpartition(".")
    if side in _SIDES and (size := _size_setting(simulation).get(table)):
        others = map(_int_if_whole, size)
        return {table: [value if name == side else length for name, length in zip(_SIDES, others, strict=True)]}
    return {key: value}


def _int_if_whole(length: float) -> float:
    return round(length) if length == round(length) else length


def _size_setting(simulation: Simulation) -> dict[str, tuple[float, float]]:
    """The key that decides the arena's size, with that size.

    It is the world's own key or a plugin's, or there is none.
    """
    given = {f"{name}.size": table.get("size") for name, table in simulation.app.settings.items() if table}
    size = simulation.world.size
    for key, value in (given | {"size": simulation.settings.size}).items():
        if isinstance(value, list | tuple) and tuple(value) == tuple(size):
            return {key: size}
    return {}
