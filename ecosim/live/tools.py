"""What a stroke on the field does: the plugins' tools, and those that add or remove food and organisms."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from ecosim.app.app import App
from ecosim.ecs.builtin_components import Food
from ecosim.ecs.table import Table
from ecosim.kernels.walls import touching_walls
from ecosim.protocols.controls import Stroke, Tool
from ecosim.replay.interventions import setting_of
from ecosim.run.intervention import Intervention
from ecosim.run.simulation import Simulation
from ecosim.run.tool_calls import call_tool

# It gives None for a stroke that comes to nothing.
Hand = Callable[[Stroke], Intervention | None]


def tools_of(simulation: Simulation) -> dict[Tool, Hand]:
    """In a generational world the strategy alone says who lives."""
    world, tools = simulation.world, dict[Tool, Hand]()
    placed = [table for table in world.entities.tables.values() if table.position and not world.generation_size]
    organisms = [table for table in placed if table.prefab.is_organism]
    foods = [table for table in placed if Food in table.prefab.components and table not in organisms]
    for table in foods:
        name = table.prefab.name
        tools[Tool(f"add {name}", f"Click or sweep to put {name} on free tiles", "brush")] = partial(
            _sow, simulation, table
        )
    for table in organisms:
        name = table.prefab.name
        tools[Tool(f"add {name}", "Click to add one, with genes drawn as a founder's", "click")] = partial(_add, table)
    for name, tables in {"food": foods, "organisms": organisms}.items():
        if tables:
            tools[Tool(f"remove {name}", f"Click or sweep to remove {name}", "brush")] = partial(_remove, tables)
    own = {tool: partial(_edit, simulation.app, tool, edit) for tool, edit in simulation.app.tools.items()}
    return {tool: hand for tool, hand in tools.items() if all(tool.name != each.name for each in own)} | own


def _edit(app: App, tool: Tool, edit: Callable[[Stroke], Mapping[str, Any]], stroke: Stroke) -> Intervention | None:
    settings = call_tool(app, f"the tool '{tool.name}'", partial(edit, stroke))
    return setting_of(settings, f"{tool.name}: {', '.join(settings)}") if settings else None


def _add(table: Table, stroke: Stroke) -> Intervention:
    return _adding(table, *map(float, stroke.end))


def _adding(table: Table, x: float, y: float) -> Intervention:
    return Intervention(f"added {table.prefab.name} at {x:.1f}, {y:.1f}", added=((table.prefab.name, x, y),))


def _sow(simulation: Simulation, table: Table, stroke: Stroke) -> Intervention | None:
    """Food lies in the middle of a tile, and one item fills it."""
    world, tile = simulation.world, np.floor(stroke.end)
    on_field = ((tile >= 0) & (tile + 1 <= world.size)).all()
    taken = any((np.floor(food.position) == tile).all(axis=1).any() for food in world.columns(Food))
    if not on_field or taken or touching_walls(world.walls, tile[None] + 0.5, np.zeros(1))[0]:
        return None
    return _adding(table, *(tile + 0.5).tolist())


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
