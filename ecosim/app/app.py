"""The `App` that a plugin is handed: `add_system`, `add_gene`, `add_metric`, `add_tool` and the rest, with their
defaults and errors.
"""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, get_args

from numpy.typing import ArrayLike

from ecosim.app.card import Card
from ecosim.app.contents import (
    ColouredField,
    ExtraPlugin,
    GroupColumn,
    Metric,
    Occasion,
    Output,
    SelectionHook,
    Surface,
)
from ecosim.app.drawing.canvas import Canvas
from ecosim.app.drawing.painters import CanvasPainter, FunctionPainter
from ecosim.app.offers import Offer, Offers
from ecosim.app.plugin_loader import PluginLoader
from ecosim.app.prefab_builder import Target
from ecosim.app.results import saving_result
from ecosim.app.scheduled_system import AddedSystem
from ecosim.common.colours import GROUND_COLOURS
from ecosim.common.errors import InputError, SettingError, UnknownNameError, suggest
from ecosim.common.settings import Document, check, check_name, plain
from ecosim.common.wording import listed
from ecosim.ecs.component import fields_of
from ecosim.ecs.counters import Counter
from ecosim.ecs.esper_bridge import Processor
from ecosim.ecs.genes.saved_genes import BrainGene, BrainSpec
from ecosim.ecs.genome import Genome
from ecosim.ecs.layers import LayerSource, layer_shape
from ecosim.ecs.prefab import Colour
from ecosim.ecs.systems.system_class import System
from ecosim.ecs.systems.system_function import SystemFunction
from ecosim.ecs.world import World
from ecosim.kernels import Array
from ecosim.protocols.controls import Gesture, Stroke, Tool
from ecosim.protocols.scene import Ground


class App(PluginLoader):
    """What a plugin is handed, to add its systems, components, genes, metrics and drawings to a world.

    ```python
    def plugin(app: ecosim.App, chill: float = 0.1) -> None:
        app.add_system(shiver.bind(chill=chill), phase="live")
    ```

    Things can be added only while the world loads. Where a plugin and the world file give different values, the world
    file wins.
    """

    world: World
    """The world that is being put together. It has no entities yet while the plugins load."""
    length_unit: str
    """The name of the unit of length, which replaces "tiles" in every unit that is shown. A plugin may set it."""
    changes_in_place: bool
    """Whether a change of settings may load only the plugins that it concerns.

    A plugin that holds another's systems sets this to False, so that the whole world is always loaded again.
    """
    offers: Offers
    """What plugins have offered with `offer`. Look things up here within `after_loading`.

    - `offers.choose(kind, name, key)` gives one thing, or raises an error that blames the setting `key`.
    - `offers.of(kind)` gives all things of a kind, by name.
    - `offers.chosen(kind)` gives those that have been chosen so far, by name.
    - `offers.is_built_in(kind, name)` tells whether one comes with ecosim.
    - `offers.any_from_mods` tells whether any does not.
    """

    @property
    def settings(self) -> Mapping[str, Document]:
        """The settings of each plugin that has loaded so far, with their defaults: `app.settings["food"]["count"]`.

        They can only be read. Call `require` first, to be sure that the other plugin has loaded.
        """
        return self._settings

    @property
    def has_mods(self) -> bool:
        """Whether any plugin of this world is not built in.

        If so, a system that calls what others have offered needs `reseed=True`, since they may use `random`.
        """
        return not all(plugin.is_built_in for plugin in self.plugins.values())

    def has_plugin(self, plugin: str) -> bool:
        """Whether the world has the plugin of this name, whether or not it has loaded yet."""
        return plugin in self.plugins

    def has_prefab(self, name: str) -> bool:
        """Whether the world file has a prefab of this name, or a plugin has added one so far."""
        return name in self._prefab_builder.tables()

    def mentions(self, plugin: str) -> bool:
        """Whether the world has the plugin of this name, or has switched it off with `name = false`."""
        return plugin in self.plugins or plugin in self.switched_off

    def add_system(self, system: SystemFunction | Processor, phase: str = "live", *, reseed: bool = True) -> None:
        """Run a system in each tick.

        `system` is a function that is marked with `@ecosim.system`, or an instance of `ecosim.System` or
        `esper.Processor`. `phase` is one of `ecosim.PHASES`. Within a phase, plugins run in order of name, and a
        plugin's systems in the order in which it adds them. A function can also have the phase "start", to run once
        after the founders are placed, or "birth", to run once for each newborn before anything else sees it.

        Before each call of a class, `random` and `numpy.random` are seeded so that the run can be repeated.
        `reseed=False` saves that time for a class that uses neither.
        """
        if isinstance(system, System):
            system.world = self.world
        source = system.function if isinstance(system, SystemFunction) else type(system)
        if self._declare("system", source, phase, reseed):
            self.schedule.add(self.plugins[self._current_plugin], system, phase, reseed)
        self._put(self.schedule.added, AddedSystem(system))

    def add_component(self, component: type, to: Target | None = Genome, **fields: Any) -> None:
        """Give a component to some prefabs. By default these are the organisms.

        `to` is the name of a prefab, or a component or list of components that a prefab must have. With `to=None`, only
        the prefabs that list the component in the world file get it. `fields` replace its defaults, as a world file
        would: `depth=0.2`, or `depth={"gene": "fur"}` to let a gene set the field.
        """
        if not self._declare("component", component, to, plain(fields)):
            return
        name = self._prefab_builder.register(component)
        if to is not None:
            self._prefab_builder.add_to(to, {name: plain(fields)}, self.plugins[self._current_plugin])

    def add_gene(self, name: str, to: Target = Genome, **gene: Any) -> None:
        """Give the organisms a gene, which is inherited, mutated, logged and charted. Read it as `genome[name]`.

        ```python
        app.add_gene("fur", min=0, max=1, start=(0.4, 0.6), step=0.05)
        ```

        `min` and `max` are required. `start` is the range of the founders' values, and `step` the largest change that
        one mutation makes. `length` makes the gene an array, and `unit` labels its charts. `to` chooses the prefabs, as
        in `add_component`.
        """
        if self._declare("gene", name, to, plain(gene)):
            self._prefab_builder.add_to(to, {"genome": {name: plain(gene)}}, self.plugins[self._current_plugin])

    def add_brain(self, prefab: str, gene: str, spec: BrainSpec, access: Any = None) -> None:
        """Say that a gene of this prefab is a brain, so that it is saved with the names of its inputs and outputs.

        `spec` is its `genetics.NetworkGenome`. The plugin `brains` also gives `access`, which `ecosim.gym` steers by.
        """
        self._put(self.world.brain_genes, BrainGene(gene, spec, access), prefab)

    def add_prefab(self, name: str, **components: Mapping[str, Any]) -> None:
        """Add a prefab, which is a kind of entity. Each keyword names a component and gives its fields.

        ```python
        app.add_prefab("rock", body={"radius": 0.5}, look={"colour": "#888888"})
        ```
        """
        if self._declare("prefab", name, plain(components)):
            self._prefab_builder.declare(name, plain(components))

    def add_layer(self, name: str, value: float = 0.0) -> None:
        """Add a layer: a value for each tile of the arena, such as grass or a scent.

        Every tile starts as `value`, whose type (float, int or bool) is that of the layer. The array is
        `world.layers[name]`.
        """
        if self._declare("layer", name, repr(value)):
            self.world.layers.add(name, self.world.size, value)
            self._layer_names.append(name)

    def add_map(self, name: str, make: Callable[[int, int], ArrayLike]) -> None:
        """Add a float layer whose values follow from the plugin's settings.

        `make(width, height)` returns one number, or an array that is indexed [x, y]. An axis of length 1 is repeated.
        When a change of settings makes it return other values, they replace those of the layer.
        """

        def check_size_is_kept() -> None:
            if (size := tuple(self.world.size)) != shape:
                problem = f"a plugin has changed it, so write size = [{size[0]:g}, {size[1]:g}] for the layer '{name}'"
                raise SettingError("size", problem)

        self.add_layer(name)
        shape = layer_shape(name, self.world.size)
        self.after_prefabs(check_size_is_kept)
        self._put(self.layer_sources, LayerSource(name, shape, make(*shape)), name)
        if not self._record.is_repeating:
            self.world.layers.follow(self.layer_sources)

    def manage(self, prefabs: Target) -> None:
        """Say that this plugin alone adds, places and removes the entities of these prefabs.

        `prefabs` is like `to` in `add_component`. Their genes are measured, but not their population, births and
        deaths. The window has no tools that add or remove them, and a new wall does not push them aside. A world that
        has such a prefab never ends by extinction.
        """
        if self._declare("managed", prefabs):
            self._prefab_builder.manage(prefabs)

    def exclude_from_hash(self, prefab: str, *components: type) -> None:
        """Leave these components of a prefab out of the state hash. Call it within `after_prefabs`.

        It is for fields that only report what follows from other state. Replays still save them.
        """
        if self._declare("excluded from hash", prefab, components):
            table = self.world.entities.table(prefab)
            table.exclude_from_hash({table.prefab.components.get(component) for component in components})

    def add_counter(self, name: str, *, step: int = 1, column: str | None = None, time_axis: bool = False) -> Counter:
        """Add a counter of the run's progress, which a system raises with `counter.add(amount)`.

        ```python
        app.add_system(breed.bind(generations=app.add_counter("generations")), phase="reproduce")
        ```

        Replays save it, and the summary gives it under its `name`. A run can be limited by the counters "generations"
        and "evaluations". It then stops before a further `step` would take the counter past the limit.

        With a `column`, the counter is logged in the metrics under that name. With `time_axis=True` it takes the place
        of ticks: a row of metrics is logged whenever it has risen, charts run along it, and systems may leap over the
        ticks in between.
        """
        check_name(name, f"counter '{name}'")
        counters = self.world.counters
        if self._declare("counter", name, step, column, time_axis):
            if name in counters:
                raise InputError(f"there is a counter called '{name}' already")
            if time_axis and (counters.time_axis or not column):
                raise InputError(f"the counter '{name}' needs a column to be the time axis, and a world has only one")
            counters[name] = Counter(self.world.clock, step, column)
            if time_axis:
                counters.time_axis = counters[name]
        self.add_report(lambda world: {name: world.counters.value(name)})
        return counters[name]

    def add_ground(
        self, layer: str, low: float = 0.0, high: float = 1.0, colours: Sequence[str] = (), *, genes: Sequence[str] = ()
    ) -> None:
        """Draw a layer as the ground, with a legend. If there are several, the user chooses which is shown.

        The `colours`, each as "#rrggbb", run evenly from the value `low` to `high`. The usual ones are dim enough for
        organisms to stand out. Organisms that are coloured by one of the `genes` get the same scale.
        """
        key = f"the ground '{layer}'"
        if not -math.inf < low < high < math.inf:
            raise InputError(f"{key} has low={low} and high={high}, but low should be below high")
        if layer in self.grounds and not self._record.is_repeating:
            raise InputError(f"the layer '{layer}' is drawn as a ground already")
        self.check_layer(layer, key)
        colours = check(tuple[Colour, ...], colours, key) or GROUND_COLOURS
        self._put(
            self.grounds, Ground(layer, float(low), float(high), colours, check(tuple[str, ...], genes, key)), layer
        )

    def add_metric(
        self,
        name: str,
        measure: Callable[[World], float],
        chart: str | None = "",
        *,
        unit: str = "",
        colour: str | None = None,
    ) -> None:
        """Log the number that `measure(world)` returns, as a column of the metrics.

        By default it gets a chart of its own. Metrics that give the same title as `chart` share a chart, and with
        `chart=None` it is only logged. `colour` is that of its line, as "#rrggbb". `measure` may not change the world.
        """
        for part in name.split("."):
            check_name(part, f"metric '{name}'")
        is_taken = name in self.metrics and not self._record.is_repeating
        if is_taken or name in ("tick", "generation", "evaluations"):
            raise InputError(f"there is a metric called '{name}' already")
        colour = None if colour is None else check(tuple[Colour, ...], [colour], f"metric '{name}'")[0]
        self._put(
            self.metrics, Metric(self._current_plugin, measure, name if chart == "" else chart, str(unit), colour), name
        )

    def add_painter(self, paint: Callable[[World, Canvas], None] | SystemFunction, *, steady: bool = False) -> None:
        """Draw on the arena, by calling `paint(world, canvas)` for each tick that is shown or recorded.

        `paint` can also be a system function with the parameter `sketch: ecosim.Sketch`. It may not change the world.

        `steady=True` promises that the picture changes only in ticks in which a system class runs. A recording then
        skips the call in all other ticks, which is quicker.
        """
        if isinstance(paint, SystemFunction):
            self._put(self.painters, FunctionPainter(self.plugins[self._current_plugin], paint, self.schedule))
        else:
            self._put(self.painters, CanvasPainter(self._current_plugin, paint, self.world, steady))

    def add_inspector(self, describe: Callable[[World, int, Card], None], *components: type) -> None:
        """Add to the inspector, which is the panel that describes the selected entity.

        `describe(world, entity, card)` is called a few times a second while the selected entity has all the
        `components`. `entity` is its id, and `card` is a `Card` to write on.
        """
        self._put(self.inspectors, self._selection_hook(describe, components))

    def add_highlight(self, paint: Callable[[World, int, Canvas], None], *components: type) -> None:
        """Draw something for the selected entity, such as a line to its home.

        `paint(world, entity, canvas)` is called for each tick that is shown, while the selected entity has all the
        `components`.
        """
        self._put(self.highlights, self._selection_hook(paint, components))

    def _selection_hook(
        self, show: Callable[[World, int, Surface], None], components: tuple[type, ...]
    ) -> SelectionHook[Surface]:
        for component in components:
            fields_of(component)
        return SelectionHook(self._current_plugin, show, components)

    def add_colouring(
        self, name: str, component: type, field: str, low: float = 0.0, high: float = 1.0, colours: Sequence[str] = ()
    ) -> None:
        """Let the user colour entities by a field of a component.

        A bool or IntEnum field gets a colour for each of its choices. Any other is shown on a scale from `low` to
        `high`. `colours` replaces the usual colours, each as "#rrggbb". If there are fewer of them than choices, the
        legend leaves out the last choices.
        """
        if field not in fields_of(component) or fields_of(component)[field].shape:
            numbers = [name for name, declared in fields_of(component).items() if not declared.shape]
            raise InputError(
                f"{component.__name__} has no field '{field}' that is one number; {suggest(field, numbers)}"
            )
        if not low < high:
            raise InputError(f"the colouring '{name}' has low={low} and high={high}, but low should be below high")
        self._declare("colouring", name, component, field)  # a prefab's look may name it
        colours = check(tuple[Colour, ...], colours, name)
        self._put(self.colourings, ColouredField(name, component, field, float(low), float(high), colours))

    def add_groups(
        self, name: str, description: str, *components: type, inherited: bool = False
    ) -> Callable[[str], Array]:
        """Sort the entities that have these components into groups, of which the largest are coloured and charted.

        Call it within `after_prefabs`. It returns a function that takes the name of a prefab and gives an array with a
        row for each entity. An entry is the id of the entity after which the group is named, or 0 for the entity's own
        id. Fill it in from an `on_birth` listener, or pass `inherited=True` to let each newborn join the group of its
        first parent.

        The groups are saved in replays but are not part of the state hash, so no system may act on them.
        """
        check_name(name, f"groups '{name}'")
        if not self._prefabs_fixed:
            raise InputError(f"the groups '{name}' need the prefabs: add them within app.after_prefabs")
        self._declare("groups", name)
        # When the plugin is reloaded this fails too, and the whole world is loaded again instead.
        if any(each.name == name for each in self.groupings):
            raise InputError(f"there are groups called '{name}' already")
        tables = self.world.entities.tables
        prefabs = tuple(prefab for prefab, table in tables.items() if table.prefab.components.keys() >= {*components})
        self.groupings.append(grouping := GroupColumn(name, str(description), prefabs))
        column = grouping.column
        for prefab in prefabs:
            tables[prefab].add_untracked_column(column, inherited)
        return lambda prefab: tables[prefab].columns[column]

    def add_tool(
        self,
        name: str,
        description: str,
        gesture: Gesture,
        edit: Callable[[Stroke], Mapping[str, Any]],
        *,
        layer: str | None = None,
    ) -> None:
        """Add a tool that the user can pick in the window and in the editor.

        `description` is its tool tip. `gesture` is "click", "brush" (which is used again as the pointer moves), or a
        drag that is shown as a "line", "rect", "circle" or "arrow". It can also be "paint", a brush for which the user
        picks a radius and a value of `layer`. That layer must have been given to `add_ground`.

        `edit(stroke)` is given a `Stroke` and changes nothing itself. It returns the settings to change, by dotted key,
        or `{}` to do nothing. It can refuse by raising `InputError`. Tools of the same name are one tool, and the first
        `edit` that returns a change wins.
        """
        if gesture not in get_args(Gesture):
            raise InputError(f"the tool '{name}' has an unknown gesture; {suggest(gesture, get_args(Gesture))}")
        if (gesture == "paint" or layer is not None) and layer not in self.grounds:
            raise InputError(f"the tool '{name}' needs as its `layer` one that has been given to add_ground")
        tool = next((tool for tool, _ in self._tools if tool.name == name), Tool(name, description, gesture, layer))
        if tool.gesture != gesture:
            raise InputError(f"there is a tool called '{name}' already, and its gesture is '{tool.gesture}'")
        self._declare("tool", name, description)
        self._put(self._tools, (tool, edit))

    def add_clearing(self, clear: Callable[[], Mapping[str, Any]]) -> None:
        """Let the editor's Clear button remove what a tool has drawn. `clear()` returns the settings to change."""
        self._put(self.clear_actions, clear)

    def without_dials(self, *settings: str) -> None:
        """Give these settings of the plugin no slider, because they cannot affect a run that has begun.

        A `*` in a name stands for any text. `"name=choice"` leaves out only one choice of a setting.
        """
        if self._declare("without sliders", settings):
            self.settings_without_sliders += [f"{self._current_plugin}.{setting}" for setting in settings]

    def add_report(self, report: Callable[[World], Mapping[str, Any]]) -> None:
        """Add fields to the run's summary. `report(world)` returns them as a dict, with values that JSON can hold."""
        self._put(self.reports, (self._current_plugin, report))

    def add_summary_lines(self, describe: Callable[[Mapping[str, Any]], Iterable[str]]) -> None:
        """Print the lines that `describe(summary)` gives in the text summary at the end of a run.

        `summary` is the dict that `--json` prints, so it has the fields from `add_report`. A replay keeps the lines.
        """
        self._put(self.summary_lines, (self._current_plugin, describe))

    def add_warnings(self, find: Callable[[World], Iterable[str]]) -> None:
        """Add a check of the world at tick 0. `find(world)` returns warnings, as lines of text.

        A run, `ecosim check` and the editor show them.
        """
        self._put(self.warnings, (self._current_plugin, find))

    def warn_if_set(self, *settings: str, because: str, when: Callable[[World], bool] = lambda world: True) -> None:
        """Warn that these settings of the plugin have no effect, if any of them differs from its default.

        `because` completes the sentence "... has no effect, because ...". With `when`, the warning is given only if
        `when(world)` is true.
        """
        plugin = self.plugins[self._current_plugin]
        given = self.settings[plugin.name]
        changed = [name for name in settings if plain(given.get(name)) != plain(plugin.parameters[name].default)]
        keys = listed(f"{plugin.name}.{name}" for name in changed)
        # A mod can read any plugin's settings.
        caveat = f", unless a mod reads {'it' if len(changed) == 1 else 'them'}" * (
            self.has_mods and plugin.is_built_in
        )
        warning = f"{keys} {'has' if len(changed) == 1 else 'have'} no effect, because {because}{caveat}."
        self.add_warnings(lambda world: [warning] if changed and when(world) else [])

    def add_output(
        self, output: Callable[[World, Path], AbstractContextManager[object]], *, files: Sequence[str] = ()
    ) -> None:
        """Write files of your own when the run has `--out`.

        `output(world, folder)` returns a context manager, within which the run happens. It may write files into
        `folder`, but may not change the world.

        `files` may name the files that it will write, such as `["log.csv"]`. If the folder holds a file of the user's
        with one of those names, the run is then refused before it begins. Without `files`, the user's file is renamed.

        When settings change during the run, the output is ended, and begun again in a subfolder such as
        `from-tick-500`. To carry on instead, let the context manager yield a function. That is called with the app
        after each change, and may add listeners to it.
        """
        names = (files,) if isinstance(files, str) else tuple(files)
        for name in names:
            if not (isinstance(name, str) and re.fullmatch(r"\w[\w .-]*", name)):
                raise InputError(f"add_output: found {name!r} in files, but it should be a name such as 'log.csv'")
        self._put(self.outputs, Output(self._current_plugin, output, names))

    def add_result(self, file: str, make: Callable[[World], Any], save: Callable[[Any, BinaryIO], object]) -> None:
        """Add something that describes the world at one tick, and that `--out` saves under this name when a run ends.

        ```python
        app.add_result("tick.txt", lambda world: str(world.tick), lambda text, file: file.write(text.encode()))
        ```

        `make(world)` returns it, and may not change the world. `save(result, file)` writes it to a file that is open
        for bytes. A script gets it at any tick with `simulation.result("tick.txt")`. A run that fails does not save it.
        """
        if file in self.results and not self._record.is_repeating:
            raise InputError(f"there is a result called '{file}' already")
        self.add_output(partial(saving_result, self, file, save), files=[file])
        self._put(self.results, (self._current_plugin, make), file)

    def also_load(self, plugin: str, *, when: Occasion) -> None:
        """Have an installed plugin loaded too, with its default settings, unless the world has it or switches it off.

        `when` is "always", "window" for a run in the window, "out" for a run with `--out`, or "editor", where the
        plugin's tools are then offered. A plugin that is loaded for a run may only observe it: it can add no system,
        gene, layer or prefab.
        """
        if when not in get_args(Occasion):
            raise InputError(f"also_load: unknown value when={when!r}; {suggest(str(when), get_args(Occasion))}")
        self._put(self.extra_plugins, ExtraPlugin(str(plugin), when, self._current_plugin))

    def on_birth(self, listener: Callable[[str, Array], None]) -> None:
        """Call `listener(prefab, rows)` whenever organisms have been born.

        `prefab` is the name of their prefab, and `rows` are their rows in its columns. The listener may not change the
        world.
        """
        self._put(self.world.entities.birth_listeners, self._supervised_listener(listener))

    def on_death(self, listener: Callable[[str, Array, str], None]) -> None:
        """Call `listener(prefab, rows, cause)` whenever organisms die, just before their rows are removed.

        The arguments are as for `on_birth`. The listener may not change the world.
        """
        self._put(self.world.entities.death_listeners, self._supervised_listener(listener))

    def _supervised_listener(self, listener: Callable[..., None]) -> Callable[..., None]:
        return self.schedule.supervisor.listener(self.plugins[self._current_plugin], listener)

    def offer(self, kind: str, name: str, thing: Any) -> None:
        """Offer something by name, such as a fitness function, so that a setting of another plugin can choose it.

        ```python
        app.offer("fitness", "mine", my_fitness)  # chosen with evolve.fitness = "mine"
        ```

        The built-in plugins look for the kinds "fitness", "selection", "crossover", "mutation", "strategy", "brain
        input" and "brain output". A mod's offer replaces a built-in one of the same kind and name.
        """
        # Another plugin may hold what was offered, so a reloaded plugin must offer the very same object.
        if self._declare("offer", kind, name, id(thing), thing):
            self.offers.add(Offer(kind, name, thing, self.plugins[self._current_plugin]))

    def running_offer(self, kind: str, name: str, *, writes: bool = True) -> AbstractContextManager[None]:
        """A `with` block in which to call something that another plugin has offered.

        An error within it then names that plugin, and the values that it writes are checked. With `writes=False` it may
        not change the world.
        """
        owner = self.offers.owner(kind, name)
        return (
            self._loading_as(owner)
            if self._loading
            else self.schedule.supervisor.offer(owner, f"{kind} '{name}'", writes)
        )

    def after_loading(self, finish: Callable[[], None]) -> None:
        """Call `finish()` once every plugin has loaded, and so has made its offers and added its prefabs."""
        self._after_loading_callbacks.append((self.plugins[self._current_plugin], finish))

    def after_prefabs(self, finish: Callable[[], None]) -> None:
        """Call `finish()` once the prefabs are fixed, so that their components and genes are known.

        It can still add metrics and systems. Such a system runs as if it had been added where `after_prefabs` was
        called.
        """
        if self._prefabs_fixed:
            finish()
        else:
            self._after_prefabs_callbacks.append((self.plugins[self._current_plugin], finish, len(self.schedule.steps)))

    def check_prefab(self, name: str, key: str) -> None:
        """Raise a `SettingError` for the setting `key` unless there is a prefab called `name`.

        Call it within `after_loading`, when all plugins have added their prefabs.
        """
        if name not in (known := self._prefab_builder.tables()):
            raise UnknownNameError(key, f"unknown species or prefab '{name}'; {suggest(name, known)}", name)

    def check_layer(self, name: str, key: str) -> None:
        """Raise a `SettingError` for the setting `key` unless there is a layer called `name`.

        It can be called at any time, and waits until all plugins have added their layers.
        """

        def check_name_is_known() -> None:
            if name not in (known := self._layer_names):
                advice = suggest(name, known) if known else f"add a table [landscape.{name}] to the world"
                raise UnknownNameError(key, f"unknown layer '{name}'; {advice}", name)

        self.after_prefabs(check_name_is_known)

    def require(self, *names: str) -> None:
        """Load these plugins now, so that their systems run before this plugin's within each phase.

        It is an error if the world does not have one of them.
        """
        self._declare("require", names)
        self._load_all(names)
