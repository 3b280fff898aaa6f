"""The keys at the top of a world file. Every other table there belongs to a plugin."""

from typing import Annotated, Any

from ecosim.common.settings import Settings, setting

LIMIT_KEYS = ("ticks", "generations", "evaluations")
MAX_ENTITIES = 5_000_000
MAX_ARENA_SIDE = 10_000

Side = Annotated[float, setting("Tiles", min=1, max=MAX_ARENA_SIDE)]


class MetricsSettings(Settings):
    every: Annotated[int, setting("Ticks between two rows of metrics", min=1)] = 10


class WorldSettings(Settings):
    description: Annotated[str, setting("A line about the world")] = ""
    group: Annotated[str, setting("The heading under which the gallery shows a shipped world")] = ""
    seed: Annotated[int | None, setting("Decides all chance; unset, each run is new", min=0, max=2**63 - 1)] = None
    size: Annotated[tuple[Side, Side], setting("The field's width and height, in tiles")] = (50.0, 50.0)
    dt: Annotated[float, setting("Seconds in a tick", min=1e-6, max=1e6)] = 0.1
    ticks: Annotated[int | None, setting("How long a run lasts; 1,000 if it has no other limit", min=0)] = None
    generations: Annotated[int | None, setting("The same in generations, where there are any", min=0)] = None
    evaluations: Annotated[int | None, setting("The same in genomes tried", min=0)] = None
    stop_when_extinct: Annotated[bool, setting("Whether the run ends when the last organism dies")] = True
    max_entities: Annotated[int, setting("The run ends if births would pass it", min=1, max=MAX_ENTITIES)] = (
        MAX_ENTITIES
    )
    window_speed: Annotated[
        float | None, setting("The window's speed at the start, where 1 is 60 ticks a second", min=1 / 16, max=64)
    ] = None
    metrics: Annotated[MetricsSettings, setting("What is logged and charted")] = MetricsSettings.model_construct()
    spawn: Annotated[dict[str, Annotated[int, setting("Founders", min=0)]], setting("Founders of each prefab")] = {}  # noqa: RUF012
    prefabs: Annotated[dict[str, Any], setting("Named sets of components")] = {}  # noqa: RUF012
