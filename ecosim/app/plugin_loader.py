"""The engine's side of an app: it loads the plugins, and keeps what each has added."""

import reprlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, Literal, Self, TypeVar

import numpy as np

from ecosim.app.card import Card
from ecosim.app.drawing.canvas import Canvas
from ecosim.app.drawing.painters import Painter
from ecosim.app.offers import Offers
from ecosim.app.plugin import KeyOrigins, Plugin
from ecosim.app.plugin_record import NeedsReloadError, PluginRecord
from ecosim.app.prefab_builder import PrefabBuilder
from ecosim.app.read_only_settings import PluginTables, read_only
from ecosim.app.schedule import Schedule
from ecosim.app.unused_parts import idle_accounts, idle_genes, idle_plugin, idle_views, systems_left_out
from ecosim.common.errors import InputError, SettingError, describe_error
from ecosim.common.settings import Document
from ecosim.ecs.validation import set_bounds
from ecosim.ecs.world import World
from ecosim.protocols.controls import Stroke, Tool

Sheet = TypeVar("Sheet")
Edit = Callable[[Stroke], Mapping[str, Any]]
# A use of a world that may call for further plugins: a run in the window, a run with `--out`, or the editor.
Occasion = Literal["window", "out", "editor"]


@dataclass(frozen=True)
class Metric:
    plugin: str
    measure: Callable[[World], float]
    chart: str | None
    unit: str = ""
    colour: str | None = None

    def number(self, world: World) -> float:
        value = self.measure(world)
        try:
            return float(value)
        except (TypeError, ValueError):
            found = f"an array of shape {value.shape}" if isinstance(value, np.ndarray) else reprlib.repr(value)
            raise InputError(f"it gave {found}, but should give one number") from None


@dataclass(frozen=True)
class SelectionHook(Generic[Sheet]):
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
class GroupColumn:
    """A note, in the tables of these prefabs, of the group that each entity is in."""

    name: str
    description: str
    prefabs: tuple[str, ...]

    @property
    def column(self) -> str:
        return f"note {self.name}"


@dataclass(frozen=True)
class Output:
    """A plugin's context manager that writes to the folder of results, and the files that it has announced."""

    plugin: str
    begin: Callable[[World, Path], AbstractContextManager[object]]
    files: tuple[str, ...]


@dataclass(frozen=True)
class ExtraPlugin:
    """An installed plugin that the plugin `asked_by` wants to have loaded on some occasion."""

    name: str
    when: Occasion
    asked_by: str


class PluginLoader:
    """Of all this, a plugin may use only `world`, `settings`, `offers` and `length_unit`."""

    def __init__(
        self,
        world: World,
        plugins: Mapping[str, Plugin],
        document: Document,
        origins: KeyOrigins,
        known: Iterable[type],
    ) -> None:
        self.world = world
        self.schedule = Schedule(world, any(plugin.may_use_random for plugin in plugins.values()))
        self.plugins = plugins
        self.metrics: dict[str, Metric] = {}
        self.painters: list[Painter] = []
        self.inspectors: list[SelectionHook[Card]] = []
        self.highlights: list[SelectionHook[Canvas]] = []
        # What the world's lengths are called, wherever a unit says "tiles".
        self.length_unit = "tiles"
        self.groupings: list[GroupColumn] = []
        self.colourings: list[ColouredField] = []
        self._settings: dict[str, Document] = PluginTables(self._note_read)
        # By plugin, the others that read its settings as they load.
        self._readers: defaultdict[str, set[str]] = defaultdict(set)
        self._additions = PluginRecord()
        # It is replaced at every change of settings, and no two apps share one.
        self.revision = object()
        self.switched_off = [name for name, table in document.items() if table is False]
        self.reports: list[tuple[str, Callable[[World], Mapping[str, Any]]]] = []
        self.summary_lines: list[tuple[str, Callable[[Mapping[str, Any]], Iterable[str]]]] = []
        self.outputs: list[Output] = []
        self.extra_plugins: list[ExtraPlugin] = []
        self.warnings: list[tuple[str, Callable[[World], Iterable[str]]]] = []
        self._tools: list[tuple[Tool, Edit]] = []
        self.clear_actions: list[Callable[[], Mapping[str, Any]]] = []
        self.settings_without_sliders: list[str] = []
        # Warnings of the genes, components and systems that mods add or define in vain.
        self.unused_additions: list[str] = []
        self.offers = Offers()
        # A digest of each value that a mod held once it had loaded, by the name of its place.
        self.values_at_load: dict[str, str] = {}
        # By mod, the same for the variables of its modules before its `plugin` function was called.
        self.values_at_import: dict[str, dict[str, str]] = {}
        self._document, self._origins = document, origins
        self._afterwards: list[tuple[Plugin, Callable[[], None]]] = []
        # With each, the number of systems that had been added before it.
        self._finally: list[tuple[Plugin, Callable[[], None], int]] = []
        self._drafts = PrefabBuilder(document, known)
        self._loading: list[str] = []
        self._prefabs_fixed = False
        self._has_users_code = not all(plugin.is_built_in for plugin in plugins.values())

    @property
    def settings(self) -> Mapping[str, Document]:
        """The table of each plugin that has loaded, with the defaults written out."""
        return self._settings

    def _note_read(self, names: Iterable[str] | None) -> None:
        for name in (names or self.plugins) if self._loading else ():
            self._readers[name].add(self._adder)
            if name in self.plugins and name not in self._settings.keys():  # noqa: SIM118  (`in` would be a read)
                self._declare(object())  # if it were loaded again alone it would find more, so nothing equals this

    @property
    def tools(self) -> dict[Tool, Edit]:
        """Of several edits for one tool, the first that changes anything wins."""

        def first_change(tool: Tool, stroke: Stroke) -> Mapping[str, Any]:
            return next(filter(None, (edit(stroke) for each, edit in self._tools if each == tool)), {})

        return {tool: partial(first_change, tool) for tool, _ in self._tools}

    def _put(self, holder: Any, value: Any, name: str | None = None) -> None:
        """Add something that a change of settings may exchange."""
        self._additions.put(self._adder, holder, value, name)

    def _declare(self, *fact: Any) -> bool:
        """Note something that only a reload can change. It is False if the plugin is being loaded again."""
        return self._additions.declare(self._adder, *fact)

    @property
    def _adder(self) -> str:
        """The name of the plugin that is adding something to the app."""
        if not self._loading:
            raise InputError("the world has loaded, so nothing can be added to the app; do that in plugin(app)")
        return self._loading[-1]

    def unit(self, declared: str) -> str:
        """What a unit is called in this world."""
        return declared.replace("tiles", self.length_unit)

    def session(self) -> AbstractContextManager[None]:
        """A block in which plugins' metrics, painters and the like are called. `enter` each in turn."""
        return self.schedule.supervisor.session(seeded=True) if self._has_users_code else nullcontext()

    def enter(self, plugin: str, role: str) -> None:
        """Make ready for a plugin's metric, painter or the like."""
        if self._has_users_code:
            self.schedule.supervisor.enter_looking(self.plugins[plugin], role)
        else:
            self.world.running = f"{plugin}.{role}"

    def unused_parts(self, neutral_genes: Iterable[str]) -> Iterator[str]:
        """Warnings of the plugins and genes that have done nothing so far."""
        for (name, writes), queries in self.schedule.supervisor.queries.items():
            if writes and self.plugins[name].is_built_in and any(step.plugin == name for step in self.schedule.steps):
                yield from idle_plugin(self.world, self.plugins[name], queries)
        yield from idle_accounts(self.world)
        yield from idle_genes(self.world, self._settings, {*neutral_genes, *self._drafts.built_in_genes()})

    def include(self, plugin: Plugin) -> None:
        """Load a plugin that only watches into a finished world, unless the world has it or has switched it off."""
        if plugin.name not in self.plugins and plugin.name not in self._document:
            self.plugins = {**self.plugins, plugin.name: plugin}
            self._has_users_code |= not plugin.is_built_in
            system_count, self._afterwards = len(self.schedule.steps), []
            self._load(plugin)
            self._finish_loading()
            if len(self.schedule.steps) > system_count:
                raise InputError(
                    f"{plugin.label} adds a system, so app.also_load cannot load it for a run; add [{plugin.name}] to "
                    "the world instead"
                )

    def hand_to_output(self, plugin: str, follow: Callable[[Self], None]) -> None:
        """Give the app to an output that began under other settings. What it adds lasts until the next change."""
        self._loading.append(plugin)
        with self._additions.temporary(plugin):
            follow(self)
        self._loading.pop()

    def note_change(self) -> None:
        """Its settings have been changed in place."""
        self.revision = object()
        self._additions.remove_temporary()

    def _load_all(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.plugins:
                raise SettingError(self._loading[-1], f"needs the plugin '{name}': add [{name}] to the world")
            if name in self._loading:
                raise SettingError(name, f"plugins need each other: {' > '.join([*self._loading, name])}")
            if name not in self._settings.keys():  # noqa: SIM118
                self._load(self.plugins[name])

    @contextmanager
    def _as(self, plugin: Plugin, occasion: str = "") -> Iterator[None]:
        self._loading.append(plugin.name)
        supervisor = self.schedule.supervisor
        try:
            with supervisor.session(seeded=True):
                supervisor.enter(plugin, plugin.name, seeded=True, occasion=occasion)
                yield
                if not plugin.is_built_in:
                    supervisor.validator.check_layers()
        except SettingError as error:
            if (problem := self.redacted(plugin, error.problem)) == error.problem:
                raise
            raise SettingError(error.key, problem) from None
        except Exception as error:
            raise InputError(
                f"{plugin.label}: {self.redacted(plugin, describe_error(error, *plugin.files))}"
            ) from error
        self._loading.pop()

    def redacted(self, plugin: Plugin, message: str) -> str:
        """A mod's error may quote its `TextFile`, which somebody else's world may have pointed at a private file."""
        return self._origins.redacted(plugin.name, message) if plugin.is_mod else message

    def _load(self, plugin: Plugin) -> None:
        with self._as(plugin):
            arguments = plugin.arguments(self._document.get(plugin.name, {}), self._origins)
            self._set_table(plugin, arguments)
            plugin.function(self, **arguments)

    def _set_table(self, plugin: Plugin, arguments: Document) -> None:
        dict.__setitem__(self._settings, plugin.name, read_only(plugin.as_table(arguments)))

    def assemble(self) -> None:
        """Load the plugins by name, so that the order of a file's tables cannot matter, and fix the prefabs."""
        self._load_all(sorted(self.plugins))
        self._finish_loading()
        self.world.entities.define(self._drafts.read())
        for table in self.world.entities.tables.values():
            set_bounds(table, bool(self.world.generation_size))
        self._prefabs_fixed = True
        self.unused_additions = list(self._drafts.unused_additions(bool(self.world.generation_size)))
        steps, inserted = self.schedule.steps, 0
        for plugin, finish, place in self._finally:
            known = len(steps)
            with self._as(plugin, " after prefabs"):
                finish()
            steps[place + inserted :] = steps[known:] + steps[place + inserted : known]
            inserted += len(steps) - known
        for step in self.schedule.steps:
            if step.function:
                with self._as(step.owner):
                    self.schedule.link(step)
        for plugin in self.plugins.values():
            self.unused_additions += systems_left_out(plugin, [step.source for step in self.schedule.steps])
        self.unused_additions += idle_views(self.world, self._needs_of_views())
        self._check_metric_names()
        self.schedule.supervisor.validator.may_check_late = (
            sum(not each.is_built_in for each in self.plugins.values()) < 2
        )
        self.schedule.close()

    def _finish_loading(self) -> None:
        for plugin, finish in self._afterwards:
            with self._as(plugin, " after loading"):
                finish()

    def with_dependants(self, names: Collection[str]) -> list[str]:
        """These plugins and those that read their settings, in the order in which they were loaded."""
        wanted = {*names}.union(*(self._readers[name] for name in names))
        return [name for name in self._settings if name in wanted]

    def reload_plugins(self, tables: Mapping[str, Document], origins: KeyOrigins) -> None:
        """Call some plugins again, with these settings, and let what they add replace what they added before.

        After any exception the app is in no fit state until its `restorer` has been called.
        """
        arguments = {name: self.plugins[name].arguments(table, origins) for name, table in tables.items()}
        for name, given in arguments.items():
            self._set_table(self.plugins[name], given)
        self._afterwards, self._finally, self._prefabs_fixed, shared_values = [], [], False, self._shared_values
        with self._additions.repeating(tables), self.world.as_when_loading():
            for name, given in arguments.items():
                with self._as(self.plugins[name]):
                    self.plugins[name].function(self, **given)
            self._finish_loading()
            self._prefabs_fixed = True
            for plugin, finish, _ in self._finally:
                with self._as(plugin, " after prefabs"):
                    finish()
        if self._shared_values != shared_values:
            raise NeedsReloadError
        self.schedule.take_systems()

    @property
    def _shared_values(self) -> tuple[str, int, int]:
        """What a plugin may assign as it loads, and other plugins may have read since."""
        return self.length_unit, self.world.max_entities, self.world.generation_size

    def restorer(self, names: Collection[str]) -> Callable[[], None]:
        """A function that takes back whatever `reload_plugins` has done to these plugins since this moment."""
        restore_slots, tables = self._additions.restorer(names), dict(self._settings)
        shared_values = self._shared_values

        def restore() -> None:
            restore_slots()
            dict.update(self._settings, tables)
            self._loading, self._prefabs_fixed = [], True
            self.length_unit, self.world.max_entities, self.world.generation_size = shared_values
            self.schedule.take_systems()

        return restore

    def _needs_of_views(self) -> Iterator[tuple[str, tuple[type, ...]]]:
        for colouring in self.colourings:
            yield f"the colouring '{colouring.name}'", (colouring.component,)
        viewers: list[SelectionHook[Any]] = [*self.inspectors, *self.highlights]
        for viewer in viewers:
            yield f"an inspector or highlight of {self.plugins[viewer.plugin].label}", viewer.needs

    def _check_metric_names(self) -> None:
        """A plugin's metric would take the place of the engine's own."""
        organisms = [table.prefab for table in self.world.entities.tables.values() if table.prefab.is_organism]
        for prefab in () if self.world.generation_size else organisms:
            traits = (f"{gene}.{statistic}" for gene in prefab.traits for statistic in ("mean", "sd"))
            for name in (f"{prefab.name}.{each}" for each in ("population", "births", "deaths", *traits)):
                if metric := self.metrics.get(name):
                    raise InputError(f"{self.plugins[metric.plugin].label}: there is a metric called '{name}' already")
