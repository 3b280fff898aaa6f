"""The editor's dials: those of a run, and what can change only before one."""

from collections.abc import Iterator
from typing import Any

from ecosim.files.world_settings import WorldSettings
from ecosim.live.settings import (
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
    def _candidates(self, simulation: Simulation) -> Iterator[LiveSetting]:
        app, settings = simulation.app, simulation.settings
        for key, size in _sizes(simulation).items():
            for side, length in zip(_SIDES, size, strict=True):
                whole = round(length) if length == round(length) else length
                yield LiveSetting(
                    f"{key}.{side}", f"The field's {side}, in {app.length_unit}", whole, 1, max(4 * round(length), 10)
                )
        yield from live_settings_of(app, "spawn", annotations_of(WorldSettings)["spawn"], settings.spawn)
        yield from plugin_live_settings(app, with_defaults=True)
        yield from prefab_live_settings(simulation)


def changes_for(simulation: Simulation, key: str, value: Value) -> dict[str, Any]:
    """What turning a dial changes in the world's file."""
    table, _, side = key.rpartition(".")
    if side in _SIDES and (size := _sizes(simulation).get(table)):
        others = (round(length) if length == round(length) else length for length in size)
        return {table: [value if name == side else length for name, length in zip(_SIDES, others, strict=True)]}
    return {key: value}


def _sizes(simulation: Simulation) -> dict[str, tuple[float, float]]:
    """The key that decides the field's size, if one does: the world's own, or a plugin's."""
    given = {f"{name}.size": table.get("size") for name, table in simulation.app.settings.items() if table}
    size = simulation.world.size
    for key, value in (given | {"size": simulation.settings.size}).items():
        if isinstance(value, list | tuple) and tuple(value) == tuple(size):
            return {key: size}
    return {}
