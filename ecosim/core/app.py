"""What a plugin is handed, and how the plugins of a world are put together."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar, get_args

from ecosim.core.canvas import Canvas
from ecosim.core.card import Card
from ecosim.core.component import fields_of, name_of
from ecosim.core.esper_bridge import Processor
from ecosim.core.genome import Genome
from ecosim.core.offers import Offers
from ecosim.core.plugin import Origins, Plugin
from ecosim.core.prefab import Colour, Prefab, read_prefab
from ecosim.core.schedule import Schedule
from ecosim.core.settings import Document, check, check_name, check_table, merged, plain
from ecosim.core.streams import global_chance_kept
from ecosim.core.world import World
from ecosim.errors import InputError, SettingError, describe, suggest
from ecosim.kernels import Array
from ecosim.protocols.workbench import Gesture, Stroke, Tool

# A prefab by name, or every prefab that has a component or all of several.
Target = str | type | Sequence[type]
Sheet = TypeVar("Sheet")


@dataclass(frozen=True)
class Metric:
    plugin: str
    measure: Callable[[World], float]
    chart: str | None
    unit: str = ""
    colour: str | None = None


@dataclass(frozen=True)
class Viewer(Generic[Sheet]):
    """A plugin's way to show the selected entity, if that has the components that it `needs`."""

    plugin: str
    show: Callable[[World, int, Sheet], None]
    needs: tuple[type, ...]


@dataclass(frozen=True)
class ColouredField:
    name: str
    component: type
    field: str
    low: float
    high: float
    colours: tuple[str, ...]


@dataclass(frozen=True)
class Grouping:
    """A note, in the tables of these prefabs, of the group that each entity is in."""

    name: str
    description: str
    prefabs: tuple[str, ...]

    @property
    def column(self) -> str:
        return f"note {self.name}"


class App:
    """The world while it is being put together. What the world file says wins over what a plugin adds."""

    def __init__(
        self, world: World, plugins: Mapping[str, Plugin], document: Document, origins: Origins, known: Iterable[type]
    ) -> None:
        self.world = world
        self.schedule = Schedule(world)
        self.plugins = plugins
        self.metrics: dict[str, Metric] = {}
        self.painters: list[tuple[str, Callable[[World, Canvas], None]]] = []
        self.inspectors: list[Viewer[Card]] = []
        self.highlights: list[Viewer[Canvas]] = []
        # What the world's lengths are called, wherever a unit says "tiles".
        self.length_unit = "tiles"
        self.groupings: list[Grouping] = []
        self.colourings: list[ColouredField] = []
        # Each plugin's table with the defaults written out.
        self.settings: dict[str, Document] = {}
        self.switched_off = [name for name, table in document.items() if table is False]
        self.reports: list[tuple[str, Callable[[World], Mapping[str, Any]]]] = []
        self.outputs: list[tuple[str, Callable[[World, Path], AbstractContextManager[object]]]] = []
        self.warnings: list[tuple[str, Callable[[World], Iterable[str]]]] = []
        self.tools: dict[Tool, Callable[[Stroke], Mapping[str, Any]]] = {}
        self.clearings: list[Callable[[], Mapping[str, Any]]] = []
        self.undialled: list[str] = []
        self.offers = Offers()
        self._document, self._origins = document, origins
        self._afterwards: list[tuple[Plugin, Callable[[], None]]] = []
        self._finally: list[tuple[Plugin, Callable[[], None]]] = []
        self._components = {name_of(component): component for component in known}
        self._prefabs: dict[str, Document] = {}
        self._additions: list[tuple[Target, Document]] = []
        self._loading: list[str] = []
        self._prefabs_fixed = False

    @property
    def has_mods(self) -> bool:
        return any(plugin.is_mod for plugin in self.plugins.values())

    def add_system(self, system: Processor, phase: str = "live", *, reseed: bool = True) -> None:
        """Run a system each tick. One that uses neither `random` nor `numpy.random` can save the reseeding."""
        self.schedule.add(self._loading[-1], system, phase, reseed)

    def add_component(self, component: type, to: Target | None = Genome, **fields: Any) -> None:
        """Give a component to the organisms, to other prefabs, or with `to=None` only to those that list it."""
        fields_of(component)
        name = name_of(component)
        if name == "look" or self._components.setdefault(name, component) is not component:
            raise InputError(f"there is a component called '{name}' already")
        if to is not None:
            self._additions.append((to, {name: plain(fields)}))

    def add_gene(self, name: str, to: Target = Genome, **gene: Any) -> None:
        """Give the organisms a gene, with `min`, `max` and perhaps `start`, `step` and `length`."""
        self._additions.append((to, {"genome": {name: plain(gene)}}))

    def add_prefab(self, name: str, **components: Mapping[str, Any]) -> None:
        """Declare a prefab, as its table in a world file would."""
        self._prefabs[name] = merged(self._prefabs.get(name, {}), plain(components))

    def add_layer(self, name: str, value: float = 0.0) -> None:
        """Give each cell of the field a float, int or bool, which starts as `value`. It is `world.layers[name]`."""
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
        if name in self.metrics or name == "tick":
            raise InputError(f"there is a metric called '{name}' already")
        colour = None if colour is None else check(tuple[Colour, ...], [colour], f"metric '{name}'")[0]
        self.metrics[name] = Metric(self._loading[-1], measure, name if chart == "" else chart, str(unit), colour)

    def add_painter(self, paint: Callable[[World, Canvas], None]) -> None:
        """Call `paint(world, canvas)` for each tick that is shown or recorded."""
        self.painters.append((self._loading[-1], paint))

    def add_inspector(self, describe: Callable[[World, int, Card], None], *components: type) -> None:
        """Call `describe(world, entity, card)` a few times a second, while one with these components is selected."""
        self.inspectors.append(self._viewer(describe, components))

    def add_highlight(self, paint: Callable[[World, int, Canvas], None], *components: type) -> None:
        """Call `paint(world, entity, canvas)` for each tick that is shown, while one with these is selected."""
        self.highlights.append(self._viewer(paint, components))

    def _viewer(self, show: Callable[[World, int, Sheet], None], components: tuple[type, ...]) -> Viewer[Sheet]:
        for component in components:
            fields_of(component)
        return Viewer(self._loading[-1], show, components)

    def unit(self, declared: str) -> str:
        """What a unit is called in this world."""
        return declared.replace("tiles", self.length_unit)

    def add_colouring(
        self, name: str, component: type, field: str, low: float = 0.0, high: float = 1.0, colours: Sequence[str] = ()
    ) -> None:
        """Let entities be coloured by a field: by its choices if it has some, or else from `low` to `high`."""
        if field not in fields_of(component) or fields_of(component)[field].shape:
            numbers = [name for name, declared in fields_of(component).items() if not declared.shape]
            raise InputError(f"{component.__name__} has no number '{field}'; {suggest(field, numbers)}")
        if not low < high:
            raise InputError(f"the colouring '{name}' needs low below high")
        self.colourings.append(
            ColouredField(name, component, field, float(low), float(high), check(tuple[Colour, ...], colours, name))
        )

    def add_groups(self, name: str, description: str, *components: type) -> Callable[[str], Array]:
        """Colour, log and chart the largest groups among those with these components. Call it `after_prefabs`.

        It returns what gives a prefab's column, for a listener to fill: the id of the entity after which each one's
        group is named, or 0 for its own. That is saved in replays but not hashed, so no system may act on it.
        """
        check_name(name, f"groups '{name}'")
        if not self._prefabs_fixed:
            raise InputError(f"the groups '{name}' need the prefabs: add them within app.after_prefabs")
        if any(each.name == name for each in self.groupings):
            raise InputError(f"there are groups called '{name}' already")
        tables = self.world.entities.tables
        having = tuple(prefab for prefab, table in tables.items() if table.prefab.components.keys() >= {*components})
        self.groupings.append(grouping := Grouping(name, str(description), having))
        column = grouping.column
        for prefab in having:
            tables[prefab].add_note(column)
        return lambda prefab: tables[prefab].columns[column]

    def add_tool(
        self, name: str, description: str, gesture: Gesture, edit: Callable[[Stroke], Mapping[str, Any]]
    ) -> None:
        """Offer a tool in the window and the editor. `edit(stroke)` gives the settings to change, by dotted key.

        It may refuse with an `InputError`. Tools of one name are one tool: the first that changes anything wins.
        """
        if gesture not in get_args(Gesture):
            raise InputError(f"the tool '{name}' has an unknown gesture; {suggest(gesture, get_args(Gesture))}")
        tool = next((tool for tool in self.tools if tool.name == name), Tool(name, description, gesture))
        if tool.gesture != gesture:
            raise InputError(f"there is a tool called '{name}' already, and its gesture is '{tool.gesture}'")
        earlier = self.tools.get(tool)
        self.tools[tool] = (lambda stroke: earlier(stroke) or edit(stroke)) if earlier else edit

    def add_clearing(self, clear: Callable[[], Mapping[str, Any]]) -> None:
        """Let the editor's Clear take away what a tool can draw. `clear()` gives the settings to change."""
        self.clearings.append(clear)

    def without_dials(self, *settings: str) -> None:
        """Offer no dial for these settings, which cannot act on a run that has begun. A * stands for any text."""
        self.undialled += [f"{self._loading[-1]}.{setting}" for setting in settings]

    def add_report(self, report: Callable[[World], Mapping[str, Any]]) -> None:
        """Add the fields that `report(world)` gives to the run's summary."""
        self.reports.append((self._loading[-1], report))

    def add_warnings(self, find: Callable[[World], Iterable[str]]) -> None:
        """Let `ecosim check` print what `find(world)` has to say about the world at tick 0."""
        self.warnings.append((self._loading[-1], find))

    def add_output(self, output: Callable[[World, Path], AbstractContextManager[object]]) -> None:
        """With `--out`, run within the context manager `output(world, folder)`, which may write files there.

        If that gives a function, it is called with the new app whenever the settings change. Otherwise the output
        is ended there, and begun again in a folder such as from-tick-500.
        """
        self.outputs.append((self._loading[-1], output))

    def on_birth(self, listener: Callable[[str, Array], None]) -> None:
        """Call `listener(prefab, rows)` once organisms have been born. It must not change the world."""
        self.world.entities.birth_listeners.append(self._named(listener))

    def on_death(self, listener: Callable[[str, Array, str], None]) -> None:
        """Call `listener(prefab, rows, cause)` just before organisms' rows go. It must not change the world."""
        self.world.entities.death_listeners.append(self._named(listener))

    def _named(self, listener: Callable[..., None]) -> Callable[..., None]:
        """If it fails, its own plugin is named, and not the system that caused the birth or death."""
        world, name = self.world, f"{self._loading[-1]}.listener"

        def tell(*news: Any) -> None:
            running, world.running = world.running, name
            listener(*news)
            world.running = running

        return tell

    def offer(self, kind: str, name: str, thing: Any) -> None:
        """Let world files choose a "selection", "crossover", "mutation", "fitness" or "strategy" by this name."""
        self.offers.add(kind, name, thing)

    def after_loading(self, finish: Callable[[], None]) -> None:
        """Call `finish` once every plugin has made its offers."""
        self._afterwards.append((self.plugins[self._loading[-1]], finish))

    def after_prefabs(self, finish: Callable[[], None]) -> None:
        """Call `finish` once the prefabs are fixed, and their genes known. It can still add metrics."""
        if self._prefabs_fixed:
            finish()
        else:
            self._finally.append((self.plugins[self._loading[-1]], finish))

    def check_prefab(self, name: str, key: str) -> None:
        """Insist that the setting `key` names a prefab. Call it `after_loading`, when plugins have added theirs."""
        if name not in (known := self._prefab_tables()):
            raise SettingError(key, f"unknown species or prefab '{name}'; {suggest(name, known)}")

    def include(self, plugin: Plugin) -> None:
        """Load a plugin that only watches into a finished world, unless the world has it or has switched it off."""
        if plugin.name not in self.plugins and plugin.name not in self._document:
            self.plugins = {**self.plugins, plugin.name: plugin}
            with global_chance_kept():
                self._load(plugin)

    def require(self, *names: str) -> None:
        """Insist that the world has these plugins, and load them first, so that within a phase they run first."""
        for name in names:
            if name not in self.plugins:
                raise SettingError(self._loading[-1], f"needs the plugin '{name}': add [{name}] to the world")
            if name in self._loading:
                raise SettingError(name, f"plugins need each other: {' > '.join([*self._loading, name])}")
            if name not in self.settings:
                self._load(self.plugins[name])

    @contextmanager
    def _as(self, plugin: Plugin) -> Iterator[None]:
        self._loading.append(plugin.name)
        self.world.running = plugin.name
        self.world.streams.seed_globals(plugin.name, 0)
        try:
            yield
        except SettingError:
            raise
        except Exception as error:
            raise InputError(f"{plugin.label}: {describe(error, plugin.file)}") from error
        self._loading.pop()

    def _load(self, plugin: Plugin) -> None:
        with self._as(plugin):
            arguments = plugin.arguments(self._document.get(plugin.name, {}), self._origins)
            self.settings[plugin.name] = plugin.as_table(arguments)
            plugin.function(self, **arguments)

    def assemble(self) -> None:
        """Load the plugins by name, so that the order of a file's tables cannot matter, and fix the prefabs."""
        self.require(*sorted(self.plugins))
        for plugin, finish in self._afterwards:
            with self._as(plugin):
                finish()
        self.world.entities.define(self._read_prefabs())
        self._prefabs_fixed = True
        for plugin, finish in self._finally:
            with self._as(plugin):
                finish()
        self.schedule.close()

    def _prefab_tables(self) -> dict[str, Document]:
        given = merged(self._prefabs, check_table(self._document.get("prefabs", {}), "prefabs"))
        return {name: check_table(given[name], f"prefabs.{name}") for name in sorted(given) if given[name] is not False}

    def _read_prefabs(self) -> list[Prefab]:
        tables = self._prefab_tables()
        for to, _ in self._additions:
            if isinstance(to, str) and to not in tables:
                raise SettingError(f"prefabs.{to}", f"a plugin adds to this unknown prefab; {suggest(to, tables)}")
        prefabs = []
        for name, table in tables.items():
            # One addition may be what lets another apply, whichever came first.
            before = None
            while table != before:
                before = table
                for to, addition in self._additions:
                    if _is_meant(to, name, table):
                        table = merged(addition, table)
            prefabs.append(read_prefab(name, table, self._components))
        return prefabs


def _is_meant(to: Target, name: str, table: Document) -> bool:
    if isinstance(to, str):
        return to == name
    components = [to] if isinstance(to, type) else to
    return all(table.get(name_of(component), False) is not False for component in components)
