"""The `[walls]` of an arena, which nothing can pass or see through: their colour, and warnings if they
have no effect.
"""

from collections.abc import Iterator
from typing import Annotated

import ecosim
from ecosim import Obstacle, setting

# The built-in plugins that walls make a difference to.
PLUGINS_AFFECTED = ("movement", "physics", "sensing", "food", "dots")


def plugin(
    app: ecosim.App,
    obstacles: Annotated[
        tuple[ecosim.ObstacleShape, ...],
        setting(
            "The obstacles. Each is {rect = [x, y, width, height]}, {circle = [x, y, radius]} or {segment = "
            "[x1, y1, x2, y2]}"
        ),
    ] = (),
) -> None:
    def warnings(world: ecosim.World) -> Iterator[str]:
        if obstacles and not app.has_mods and not any(plugin in app.settings for plugin in PLUGINS_AFFECTED):
            yield f"[walls] stops nothing in this world. It needs one of the plugins {', '.join(PLUGINS_AFFECTED)}."
        for index, (x1, y1, x2, y2, radius, _) in enumerate(shape.row for shape in obstacles):
            beyond = min(x1, x2) - world.size[0], min(y1, y2) - world.size[1], -max(x1, x2), -max(y1, y2)
            if max(beyond) > radius:
                yield f"walls.obstacles[{index}] has no effect, because it lies outside the arena."

    app.add_warnings(warnings)
    app.add_prefab("wall", look={"shape": "obstacle", "colour": "#77839a"})
    app.add_component(Obstacle, to="wall")
    app.add_system(ecosim.Fixtures.obstacles("wall", [shape.row for shape in obstacles]), phase="sense", reseed=False)
    ecosim.add_obstacle_tools(app, "walls.obstacles", obstacles)
