"""What a plugin is handed. See docs/reference/mods.md."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, get_args

from ecosim.app.card import Card
from ecosim.app.drawing.canvas import Canvas
from ecosim.app.drawing.painters import CanvasPainter, FunctionPainter
from ecosim.app.offers import Offer
from ecosim.app.plugin_loader import (
    ColouredField,
    ExtraPlugin,
    GroupColumn,
    Metric,
    Occasion,
    Output,
    PluginLoader,
    SelectionHook,
    Sheet,
)
from ecosim.app.prefab_builder import Target
from ecosim.app.schedule import AddedSystem
from ecosim.common.errors import InputError, UnknownNameError, suggest
from ecosim.common.settings import check, check_name, plain
from ecosim.ecs.component import fields_of
from ecosim.ecs.esper_bridge import Processor
from ecosim.ecs.genome import Genome
from ecosim.ecs.prefab import Colour
from ecosim.ecs.systems.system_class import System
from ecosim.ecs.systems.system_function import SystemFunction
from ecosim.ecs.world import World
from ecosim.kernels import Array
from ecosim.protocols.controls import Gesture, Stroke, Tool


class App(PluginLoader):
    """The world while it is being put together. What the world file says wins over what a plugin adds."""

    @property
    def has_mods(self) -> bool:
        """If so, a system that calls what others offer needs reseeding, since they may use `random`."""
        return not all(plugin.is_built_in for plugin in self.plugins.values())

    def mentions(self, plugin: str) -> bool:
        """Whether the world has this plugin, or has switched it off."""
        return plugin in self.plugins or plugin in self.switched_off

    def add_system(self, system: SystemFunction | Processor, phase: str = "live", *, reseed: bool = True) -> None:
        """Run a system each tick. A class that uses neither `random` nor `numpy.random` can save the reseeding."""
        if isinstance(system, System):
            system.world = self.world
        source = system.function if isinstance(system, SystemFunction) else type(system)
        if self._declare("system", source, phase, reseed):
            self.schedule.add(self.plugins[self._adder], system, phase, reseed)
        self._put(self.schedule.given, AddedSystem(system))

    def add_component(self, component: type, to: Target | None = Genome, **fields: Any) -> None:
        """Give a component to the organisms, to other prefabs, or with `to=None` only to those that list it."""
        if not self._declare("component", component, to, plain(fields)):
            return
        name = self._drafts.register(component)
        if to is not None:
            self._drafts.add_to(to, {name: plain(fields)}, self.plugins[self._adder])

    def add_gene(self, name: str, to: Target = Genome, **gene: Any) -> None:
        """Give the organisms a gene, with `min`, `max` and perhaps `start`, `step` and `length`."""
        if self._declare("gene", name, to, plain(gene)):
            self._drafts.add_to(to, {"genome": {name: plain(gene)}}, self.plugins[self._adder])

    def add_prefab(self, name: str, **components: Mapping[str, Any]) -> None:
        """Declare a prefab, as its table in a world file would."""
        if self._declare("prefab", name, plain(components)):
            self._drafts.declare(name, plain(components))

    def add_layer(self, name: str, value: float = 0.0) -> None:
        """Give each cell of the field a float, int or bool, which starts as `value`. It is `world.layers[name]`."""
        if self._declare("layer", name, repr(value)):
            self.world.layers.add(name, self.world.size, value)

    def add_metric(
        self,
        name: str,
        measure: Callable[[World], float],
        chart: str | None = "",
        *,
        unit: str = "",
        colour: str | None = None,
    ) -> None:
        """Log `measure(world)` as a column of the metrics, and show it on a chart of its own, a named one or None."""
        for part in name.split("."):
            check_name(part, f"metric '{name}'")
        is_taken = name in self.metrics and not self._additions.is_repeating
        if is_taken or name in ("tick", "generation", "evaluations"):
            raise InputError(f"there is a metric called '{name}' already")
        colour = None if colour is None else check(tuple[Colour, ...], [colour], f"metric '{name}'")[0]
        self._put(self.metrics, Metric(self._adder, measure, name if chart == "" else chart, str(unit), colour), name)

    def add_painter(self, paint: Callable[[World, Canvas], None] | SystemFunction, *, steady: bool = False) -> None:
        """Call `paint(world, canvas)`, or a system function with a `sketch`, for each tick that is shown or recorded.

        `steady` promises that the picture changes only in ticks in which a system class runs, which spares a recording
        the calls in the others.
        """
        if isinstance(paint, SystemFunction):
            self._put(self.painters, FunctionPainter(self.plugins[self._adder], paint, self.schedule))
        else:
            self._put(self.painters, CanvasPainter(self._adder, paint, self.world, steady))

    def add_inspector(self, describe: Callable[[World, int, Card], None], *components: type) -> None:
        """Call `describe(world, entity, card)` a few times a second, while one with these components is selected."""
        self._put(self.inspectors, self._viewer(describe, components))

    def add_highlight(self, paint: Callable[[World, int, Canvas], None], *components: type) -> None:
        """Call `paint(world, entity, canvas)` for each tick that is shown, while one with these is selected."""
        self._put(self.highlights, self._viewer(paint, components))

    def _viewer(self, show: Callable[[World, int, Sheet], None], components: tuple[type, ...]) -> SelectionHook[Sheet]:
        for component in components:
            fields_of(component)
        return SelectionHook(self._adder, show, components)

    def add_colouring(
        self, name: str, component: type, field: str, low: float = 0.0, high: float = 1.0, colours: Sequence[str] = ()
    ) -> None:
        """Let entities be coloured by a field: by its choices if it has some, or else from `low` to `high`."""
        if field not in fields_of(component) or fields_of(component)[field].shape:
            numbers = [name for name, declared in fields_of(component).items() if not declared.shape]
            raise InputError(f"{component.__name__} has no number '{field}'; {suggest(field, numbers)}")
        if not low < high:
            raise InputError(f"the colouring '{name}' needs low below high")
        self._declare("colouring", name, component, field)  # a prefab's look may name it
        colours = check(tuple[Colour, ...], colours, name)
        self._put(self.colourings, ColouredField(name, component, field, float(low), float(high), colours))

    def add_groups(
        self, name: str, description: str, *components: type, inherited: bool = False
    ) -> Callable[[str], Array]:
        """Colour, log and chart the largest groups among those with these components. Call it `after_prefabs`.

        It returns what gives a prefab's column, for a listener to fill: the id of the entity after which each one's
        group is named, or 0 for its own. That is saved in replays but not hashed, so no system may act on it.
        If it is `inherited` no listener is needed: a newborn joins the group of its first parent.
        """
        check_name(name, f"groups '{name}'")
        if not self._prefabs_fixed:
            raise InputError(f"the groups '{name}' need the prefabs: add them within app.after_prefabs")
        self._declare("groups", name)
        if any(each.name == name for each in self.groupings):
            raise InputError(f"there are groups called '{name}' already")
        tables = self.world.entities.tables
        having = tuple(prefab for prefab, table in tables.items() if table.prefab.components.keys() >= {*components})
        self.groupings.append(grouping := GroupColumn(name, str(description), having))
        column = grouping.column
        for prefab in having:
            tables[prefab].add_untracked_column(column, inherited)
        return lambda prefab: tables[prefab].columns[column]

    def add_tool(
        self, name: str, description: str, gesture: Gesture, edit: Callable[[Stroke], Mapping[str, Any]]
    ) -> None:
        """Offer a tool in the window and the editor. `edit(stroke)` gives the settings to change, by dotted key.

        It may refuse with an `InputError`. Tools of one name are one tool: the first that changes anything wins.
        """
        if gesture not in get_args(Gesture):
            raise InputError(f"the tool '{name}' has an unknown gesture; {suggest(gesture, get_args(Gesture))}")
        tool = next((tool for tool, _ in self._tools if tool.name == name), Tool(name, description, gesture))
        if tool.gesture != gesture:
            raise InputError(f"there is a tool called '{name}' already, and its gesture is '{tool.gesture}'")
        self._declare("tool", name, description)
        self._put(self._tools, (tool, edit))

    def add_clearing(self, clear: Callable[[], Mapping[str, Any]]) -> None:
        """Let the editor's Clear take away what a tool can draw. `clear()` gives the settings to change."""
        self._put(self.clear_actions, clear)

    def without_dials(self, *settings: str) -> None:
        """Offer no dial for these settings, which cannot act on a run that has begun.

        A * stands for any text, and "name=choice" leaves out one choice.
        """
        if self._declare("without dials", settings):
            self.settings_without_sliders += [f"{self._adder}.{setting}" for setting in settings]

    def add_report(self, report: Callable[[World], Mapping[str, Any]]) -> None:
        """Add the fields that `report(world)` gives to the run's summary."""
        self._put(self.reports, (self._adder, report))

    def add_summary_lines(self, describe: Callable[[Mapping[str, Any]], Iterable[str]]) -> None:
        """Print the lines that `describe(summary)` gives in the text summary at the end of a run.

        `summary` is the dict that `--json` prints, so it has the fields from `add_report`. A replay keeps the lines.
        """
        self._put(self.summary_lines, (self._adder, describe))

    def add_warnings(self, find: Callable[[World], Iterable[str]]) -> None:
        """Let a run and `ecosim check` print what `find(world)` has to say about the world at tick 0."""
        self._put(self.warnings, (self._adder, find))

    def warn_if_set(self, *settings: str, because: str, when: Callable[[World], bool] = lambda world: True) -> None:
        """Warn that these settings have no effect in this world, of those that are not at their defaults."""
        plugin = self.plugins[self._adder]
        given = self.settings[plugin.name]
        changed = [name for name in settings if plain(given.get(name)) != plain(plugin.parameters[name].default)]
        keys = " and ".join(f"{plugin.name}.{name}" for name in changed)
        # A mod can read any plugin's settings.
        doubt = f", unless a mod reads {'it' if len(changed) == 1 else 'them'}" * (self.has_mods and plugin.is_built_in)
        warning = f"{keys} {'has' if len(changed) == 1 else 'have'} no effect, because {because}{doubt}."
        self.add_warnings(lambda world: [warning] if changed and when(world) else [])

    def add_output(
        self, output: Callable[[World, Path], AbstractContextManager[object]], *, files: Sequence[str] = ()
    ) -> None:
        """With `--out`, run within the context manager `output(world, folder)`, which may write files there.

        If that gives a function, it is called with the app whenever the settings have changed, and may add listeners
        to that. Otherwise the output is ended there, and begun again in a folder such as from-tick-500.

        `files` may name the files that it will write, such as `["log.csv"]`. If the folder holds a file of the user's
        with one of those names, the run is then refused before it begins. Otherwise that file is renamed on the way.
        """
        names = (files,) if isinstance(files, str) else tuple(files)
        for name in names:
            if not (isinstance(name, str) and re.fullmatch(r"\w[\w .-]*", name)):
                raise InputError(f"add_output: found {name!r} in files, but it should be a name such as 'log.csv'")
        self._put(self.outputs, Output(self._adder, output, names))

    def also_load(self, plugin: str, *, when: Occasion) -> None:
        """Have an installed plugin loaded too, with its default settings, unless the world has it or switches it off.

        `when` is "window" for a run in the window, "out" for a run with `--out`, or "editor", where the plugin's tools
        are then offered. A plugin that is loaded for a run may only observe it: it can add no system, gene or prefab.
        """
        if when not in get_args(Occasion):
            raise InputError(f"also_load: unknown value when={when!r}; {suggest(str(when), get_args(Occasion))}")
        self._put(self.extra_plugins, ExtraPlugin(str(plugin), when, self._adder))

    def on_birth(self, listener: Callable[[str, Array], None]) -> None:
        """Call `listener(prefab, rows)` once organisms have been born. It must not change the world."""
        self._put(self.world.entities.birth_listeners, self._named(listener))

    def on_death(self, listener: Callable[[str, Array, str], None]) -> None:
        """Call `listener(prefab, rows, cause)` just before organisms' rows go. It must not change the world."""
        self._put(self.world.entities.death_listeners, self._named(listener))

    def _named(self, listener: Callable[..., None]) -> Callable[..., None]:
        return self.schedule.supervisor.listener(self.plugins[self._adder], listener)

    def offer(self, kind: str, name: str, thing: Any) -> None:
        """Let world files choose a "selection", "crossover", "mutation", "fitness" or "strategy" by this name."""
        # Another plugin may hold what was offered, so only that very object will do again.
        if self._declare("offer", kind, name, id(thing), thing):
            self.offers.add(Offer(kind, name, thing, self.plugins[self._adder]))

    def running_offer(self, kind: str, name: str, *, writes: bool = True) -> AbstractContextManager[None]:
        """A block in which to call what a mod has offered. A failure names that mod, and what it writes is checked."""
        owner = self.offers.owner(kind, name)
        return self._as(owner) if self._loading else self.schedule.supervisor.offer(owner, f"{kind} '{name}'", writes)

    def after_loading(self, finish: Callable[[], None]) -> None:
        """Call `finish` once every plugin has made its offers."""
        self._afterwards.append((self.plugins[self._adder], finish))

    def after_prefabs(self, finish: Callable[[], None]) -> None:
        """Call `finish` once the prefabs are fixed, and their genes known.

        It can still add metrics, and systems, which take their turns as if they had been added now.
        """
        if self._prefabs_fixed:
            finish()
        else:
            self._finally.append((self.plugins[self._adder], finish, len(self.schedule.steps)))

    def check_prefab(self, name: str, key: str) -> None:
        """Insist that the setting `key` names a prefab. Call it `after_loading`, when plugins have added theirs."""
        if name not in (known := self._drafts.tables()):
            raise UnknownNameError(key, f"unknown species or prefab '{name}'; {suggest(name, known)}", name)

    def require(self, *names: str) -> None:
        """Insist that the world has these plugins, and load them first, so that within a phase they run first."""
        self._declare("require", names)
        self._load_all(names)
