"""The top-level settings of a world file, with their defaults and ranges: the arena's size, `dt`, the largest number of
entities, the window's first speed, and how often metrics are logged.

Every other table in a world file belongs to a plugin.
"""

from typing import Annotated, Any

from ecosim.common.settings import Settings, setting
from ecosim.files.events import Event
from ecosim.files.founders import SpawnEntry

LIMIT_KEYS = ("ticks", "generations", "evaluations")
MAX_ENTITIES = 5_000_000
MAX_ARENA_SIDE = 10_000

Side = Annotated[float, setting("Tiles", min=1, max=MAX_ARENA_SIDE)]


class MetricsSettings(Settings):
    """These are the settings in the table `[metrics]`."""

    every: Annotated[int, setting("Ticks between two rows of metrics", min=1)] = 10


class WindowSettings(Settings):
    """These are the settings in the table `[window]`."""

    sliders: Annotated[list[str], setting("The keys of the settings whose sliders come first")] = []  # noqa: RUF012
    charts: Annotated[list[str], setting("The titles of the charts that come first")] = []  # noqa: RUF012


class WorldSettings(Settings):
    """These are the settings that every world has, whatever its plugins."""

    description: Annotated[str, setting("One line that describes the world")] = ""
    group: Annotated[str, setting("The heading under which the gallery shows a shipped world")] = ""
    seed: Annotated[
        int | None, setting("Decides every random number. If unset, each run is different", min=0, max=2**63 - 1)
    ] = None
    size: Annotated[tuple[Side, Side], setting("The arena's width and height, in tiles")] = (50.0, 50.0)
    dt: Annotated[float, setting("Simulated seconds in one tick", min=1e-6, max=1e6)] = 0.1
    ticks: Annotated[int | None, setting("Number of ticks to run. A world with no limit at all runs 1,000", min=0)] = (
        None
    )
    generations: Annotated[
        int | None, setting("Number of generations to run, in a world that has generations", min=0)
    ] = None
    evaluations: Annotated[int | None, setting("Number of genomes to try, in a world that has generations", min=0)] = (
        None
    )
    stop_when_extinct: Annotated[bool, setting("Whether the run ends when the last organism dies")] = True
    max_entities: Annotated[
        int, setting("Largest number of entities. The run ends if births would exceed it", min=1, max=MAX_ENTITIES)
    ] = MAX_ENTITIES
    window_speed: Annotated[
        float | None, setting("The window's speed at the start, where 1 is 60 ticks a second", min=1 / 16, max=64)
    ] = None
    window: Annotated[WindowSettings | None, setting("What the window shows first")] = None
    metrics: Annotated[MetricsSettings, setting("How often the metrics are logged")] = MetricsSettings.model_construct()
    spawn: Annotated[
        dict[str, SpawnEntry],
        setting("The founders, the entities at the start, of each prefab: their number, a group, or a list of groups"),
    ] = {}  # noqa: RUF012
    prefabs: Annotated[dict[str, Any], setting("The kinds of entity, each with its components")] = {}  # noqa: RUF012
    events: Annotated[
        list[Event] | None, setting("What happens to the run at set times, each in a table [[events]]")
    ] = None


# No plugin or mod can have one of these names.
TOP_LEVEL_KEYS = (*WorldSettings.model_fields, "extends")
