"""The warnings about sliders and charts that `[window]` names, but that the world does not have."""

from collections.abc import Collection, Iterator

from ecosim.common.errors import suggest
from ecosim.common.settings import dotted_items, shown
from ecosim.run.loop import RunLoop
from ecosim.run.scene_source import SimulationScene


def warnings_of_window(simulation: RunLoop) -> Iterator[str]:
    """These are no errors, since a world inherits its lists, and may switch off a plugin that they name."""
    if (window := simulation.settings.window) is None:
        return
    prefabs = {name: table.prefab.resolved for name, table in simulation.world.entities.tables.items()}
    settings = dotted_items({**simulation.app.settings, "prefabs": prefabs})
    keys = [key for key, value in settings if isinstance(value, int | float | str)]
    yield from _unknown(simulation, "sliders", window.sliders, keys)
    scene = SimulationScene(simulation)
    titles = [chart.title for chart in scene.scene_info.charts]
    if not {*window.charts} <= {*titles}:
        titles += [each.text.partition("\t")[0] for each in scene.draw_commands() if each.kind == "histogram"]
    yield from _unknown(simulation, "charts", window.charts, titles)


def _unknown(simulation: RunLoop, key: str, names: list[str], known: Collection[str]) -> Iterator[str]:
    for name in (name for name in names if name not in known):
        is_misspelt = (hint := suggest(name, known)).endswith("?")
        if name.split(".")[0] not in simulation.app.switched_off and (is_misspelt or not simulation.app.switched_off):
            yield f"window.{key}: there is no {key[:-1]} {shown(name)}; {hint}{'' if is_misspelt else '.'}"
