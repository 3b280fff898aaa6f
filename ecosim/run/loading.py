"""`ecosim.load`: builds a simulation from a world file and mods. It picks the seed if none is given, limits threads,
prefabs and the founders' memory, and refuses unknown plugins.
"""

import secrets
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ecosim.app.app import App
from ecosim.app.plugin import Plugin
from ecosim.app.variable_digests import digests, import_time_digests
from ecosim.common.errors import InputError, SettingError, UnknownNameError, suggest, warn
from ecosim.common.settings import Document, check, shown
from ecosim.common.shell_quoting import command_line
from ecosim.ecs.builtin_components import BUILT_IN_COMPONENTS
from ecosim.ecs.random_streams import RandomStreams
from ecosim.ecs.world import World
from ecosim.files.founders import founder_groups
from ecosim.files.mods.discovery import Mod, Mods, find_plugin, installed_plugins, read_mods, run_mods
from ecosim.files.mods.missing import suggesting_missing_mod
from ecosim.files.world_file import WorldFile, read_world
from ecosim.files.world_settings import TOP_LEVEL_KEYS, WorldSettings
from ecosim.kernels import touching_walls
from ecosim.run.scene_source import SimulationScene
from ecosim.run.simulation import Simulation

MAX_THREADS = 256
MAX_FOUNDER_BYTES = 4 * 2**30
MAX_PREFABS = 256


def new_seed() -> int:
    return secrets.randbelow(10**9)


def load(
    world: str | Path,
    *,
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    mods: Iterable[Mod] = (),
    threads: int | None = None,
    compile: bool = True,
) -> Simulation:
    """Load a world, and return its `Simulation` at tick 0.

    `world` is the name of a shipped world, such as `"forage"`, or the path of a world file. `seed` decides every random
    number; without one, each run is different. `overrides` changes settings by the dotted keys that `--set` takes, as
    in `{"food.count": 80}`. Each of the `mods` is the path of a Python file, the name of a shipped mod, or a `plugin`
    function.

    `threads` is the largest number of threads to use, from 1 to 256, and does not affect the result. With
    `compile=False` the system functions of mods run as plain Python, where `print` and breakpoints work.

    A bad file, setting or mod raises `InputError`.
    """
    file = read_world(world)
    file.override({**(overrides or {}), **({} if seed is None else {"seed": seed})})
    plugins = read_mods(mods)
    with suggesting_missing_mod(file, plugins):
        simulation = start_simulation(file, plugins, threads, compile)
    for warning in simulation.warnings():
        warn(warning)
    return simulation


def start_simulation(file: WorldFile, mods: Mods, threads: int | None, compiles: bool = True) -> Simulation:
    """Build a simulation and place its founders, so that it stands at tick 0."""
    return populate_simulation(build_simulation(file, mods, threads, compiles), file)


def populate_simulation(simulation: Simulation, file: WorldFile) -> Simulation:
    """Check and place the founders of a simulation that has just been built from this file."""
    try:
        _check_founders(simulation)
        _check_positions(simulation)
        simulation.populate()
        _check_clear_of_walls(simulation)
    except SettingError as error:
        raise file.with_origin(error) from None
    return simulation


def build_simulation(file: WorldFile, mods: Mods, threads: int | None, compiles: bool = True) -> Simulation:
    """Build a simulation with its plugins and tables, but no entities yet."""
    if threads is not None and not 1 <= threads <= MAX_THREADS:
        raise InputError(f"threads: found {threads}, but it should be from 1 to {MAX_THREADS}")
    try:
        document = file.with_organisms_read()
        top_level = {key: value for key, value in document.items() if key in WorldSettings.model_fields}
        settings: WorldSettings = check(WorldSettings, {"seed": new_seed()} | top_level, "")
        if len(settings.prefabs) > MAX_PREFABS:
            raise SettingError("prefabs", f"found {len(settings.prefabs):,}, but the limit is {MAX_PREFABS}")
        assert settings.seed is not None
        plugins = _find_plugins(document, run_mods(mods, RandomStreams(settings.seed)))
        world = World(settings.size, settings.dt, settings.seed, settings.max_entities, threads)
        world.compiles &= compiles
        app = App(
            world,
            plugins,
            {key: {} if value is True else value for key, value in document.items()},
            file,
            BUILT_IN_COMPONENTS,
        )
        users_plugins = (plugin for plugin in plugins.values() if not plugin.is_built_in)
        app.values_at_import = {plugin.name: import_time_digests(app, plugin) for plugin in users_plugins}
        with app.schedule.bridge.active():
            app.assemble()
        app.values_at_load = digests(app)
        simulation = Simulation(file.name, settings, app)
        simulation.limit.check(world)
        SimulationScene(simulation)  # checks the looks, so that a bad one is an error even with no window
        return simulation
    except SettingError as error:
        raise file.with_origin(error) from None


def with_files_read(file: WorldFile, mods: Mods) -> Document:
    """The world's keys, with the text of each file that a setting names in place of its path."""
    try:
        document = file.with_organisms_read()
        plugins = _find_plugins(document, run_mods(mods, RandomStreams(0)))
        with_tables = [plugin for name, plugin in plugins.items() if isinstance(document.get(name), dict)]
        return document | {plugin.name: plugin.with_files_read(document[plugin.name], file) for plugin in with_tables}
    except SettingError as error:
        raise file.with_origin(error) from None


def _find_plugins(document: Document, mods: Mapping[str, Plugin]) -> dict[str, Plugin]:
    """The plugins that have a table in the world, and the mods. A mod replaces an installed plugin of its name."""

    for name, mod in mods.items():
        if name in TOP_LEVEL_KEYS:
            raise InputError(f"{mod.label}: '{name}' is a key of every world; give the mod another name")
    plugins = {}
    tables: Document = {**dict.fromkeys(mods, True), **document}
    for name, table in tables.items():
        if name in WorldSettings.model_fields:
            continue
        if name == "extends":
            raise SettingError(name, "can only be set in the world file itself")
        if (plugin := mods.get(name) or find_plugin(name)) is None:
            hint = suggest(name, [*TOP_LEVEL_KEYS, *mods, *installed_plugins()])
            advice = f" If it is a mod, add {command_line('--mod', name + '.py')}" if isinstance(table, dict) else ""
            raise UnknownNameError(
                name, f"unknown key or plugin; {hint}{'' if hint.endswith('?') else '.'}{advice}", name
            )
        if not isinstance(table, dict | bool):
            raise SettingError(name, f"found {shown(table)}, but it should be a table, or false to switch it off")
        if table is not False:
            plugins[name] = plugin
    return plugins


def _check_positions(simulation: Simulation) -> None:
    size = simulation.world.size
    for name, table in simulation.world.entities.tables.items():
        position = table.prefab.constants.get(table.position or "", (0, 0))
        if not all(0 <= coordinate <= side for coordinate, side in zip(position, size, strict=True)):
            problem = f"found {list(position)}, but it should be in the arena of {size[0]:g} x {size[1]:g}"
            raise SettingError(f"prefabs.{name}.{table.position}", problem)


def _check_clear_of_walls(simulation: Simulation) -> None:
    """Refuse a prefab whose fixed position is inside an obstacle, since its founders could never get out."""
    world, counts = simulation.world, Counter[str]()
    for _, prefab, group in founder_groups(simulation.settings.spawn):
        counts[prefab] += group.count_in(world.size)
    for name, table in world.entities.tables.items():
        if table.position == "body.position" and not table.prefab.scattered:
            founders = table.columns["body.position"][: counts[name]]
            if len(founders) and touching_walls(world.walls, founders, np.zeros(len(founders))).any():
                raise SettingError(f"prefabs.{name}.body.position", "it is inside an obstacle")


def _check_founders(simulation: Simulation) -> None:
    """Refuse a group in `[spawn]` that does not suit the world, or too many founders, before they take any memory."""
    world, limit = simulation.world, simulation.settings.max_entities
    count = size = 0
    for key, prefab, group in founder_groups(simulation.settings.spawn):
        group.check(world, prefab, key)
        founders = group.count_in(world.size)
        count, size = count + founders, size + founders * world.entities.tables[prefab].row_bytes
        if count > limit:
            raise SettingError(key, f"makes {count:,} entities, but the limit is {limit:,}")
        if size > MAX_FOUNDER_BYTES:
            raise SettingError(key, f"needs {size / 2**30:,.1f} GiB, but the limit is {MAX_FOUNDER_BYTES >> 30} GiB")
