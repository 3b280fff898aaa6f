"""The window's built-in tools, which add and remove food and organisms: their names, descriptions and effects.

These, and the tools of plugins, turn strokes into interventions.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from ecosim.app.app import App
from ecosim.ecs.builtin_components import Food
from ecosim.ecs.table import Table
from ecosim.kernels.walls import touching_walls
from ecosim.protocols.controls import Stroke, Tool
from ecosim.replay.interventions import settings_intervention
from ecosim.run.intervention import Intervention
from ecosim.run.simulation import Simulation
from ecosim.run.tool_calls import call_tool

# What a tool does with a stroke. It gives None if the stroke would change nothing.
ToolAction = Callable[[Stroke], Intervention | None]


def tools_of(simulation: Simulation) -> dict[Tool, ToolAction]:
    """Each tool of a run, with its action. A plugin's tool replaces a standard one of the same name.

    No tool adds or removes the entities of a prefab that a plugin manages.
    """
    world, tools = simulation.world, dict[Tool, ToolAction]()
    placed = [table for name, table in world.entities.tables.items() if table.position and name not in world.managed]
    organisms = [table for table in placed if table.prefab.is_organism]
    foods = [table for table in placed if Food in table.prefab.components and table not in organisms]
    for table in foods:
        name = table.prefab.name
        tool = Tool(f"add {name}", f"Click or drag to put {name} on free tiles", "brush")
        tools[tool] = partial(_add_food, simulation, table)
    for table in organisms:
        tool = Tool(f"add {table.prefab.name}", "Click to add one, with random genes like a founder's", "click")
        tools[tool] = partial(_add_organism, table)
    for name, tables in {"food": foods, "organisms": organisms}.items():
        if tables:
            tools[Tool(f"remove {name}", f"Click or drag to remove {name}", "brush")] = partial(_remove, tables)
    of_plugins = {
        tool: partial(_use_plugin_tool, simulation.app, tool, edit) for tool, edit in simulation.app.tools.items()
    }
    return {
        tool: action for tool, action in tools.items() if all(tool.name != each.name for each in of_plugins)
    } | of_plugins


def _use_plugin_tool(
    app: App, tool: Tool, edit: Callable[[Stroke], Mapping[str, Any]], stroke: Stroke
) -> Intervention | None:
    settings = call_tool(app, f"the tool '{tool.name}'", partial(edit, stroke))
    return settings_intervention(settings, f"{tool.name}: {', '.join(settings)}") if settings else None


def _add_organism(table: Table, stroke: Stroke) -> Intervention:
    return _addition(table, *map(float, stroke.end))


def _addition(table: Table, x: float, y: float) -> Intervention:
    return Intervention(f"added {table.prefab.name} at {x:.1f}, {y:.1f}", added=((table.prefab.name, x, y),))


def _add_food(simulation: Simulation, table: Table, stroke: Stroke) -> Intervention | None:
    """Put an item in the middle of the tile, unless that is outside the arena, in a wall, or has food already."""
    world, tile = simulation.world, np.floor(stroke.end)
    in_arena = ((tile >= 0) & (tile + 1 <= world.size)).all()
    taken = any((np.floor(food.position) == tile).all(axis=1).any() for food in world.columns(Food))
    if not in_arena or taken or touching_walls(world.walls, tile[None] + 0.5, np.zeros(1))[0]:
        return None
    return _addition(table, *(tile + 0.5).tolist())


def _remove(tables: list[Table], stroke: Stroke) -> Intervention | None:
    found: dict[str, list[int]] = {}
    for table in tables:
        radius = table.columns[table.radius] if table.radius else table.prefab.look.radius
        near = np.hypot(*(table.columns[table.position or ""] - stroke.end).T) <= stroke.reach + radius
        if near.any():
            found[table.prefab.name] = table.columns["ids"][near].tolist()
    what = ", ".join(f"{len(ids):,} {name}" for name, ids in found.items())
    removed = tuple(sorted(entity for ids in found.values() for entity in ids))
    return Intervention(f"removed {what}", removed=removed) if removed else None
