"""Calling a world's plugins in order, and again when their settings change. Errors for plugins that need a missing one,
or each other.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, Self

from ecosim.app.contents import AppContents
from ecosim.app.plugin import Plugin
from ecosim.app.plugin_record import NeedsReloadError, PluginRecord
from ecosim.app.plugin_settings import KeyOrigins
from ecosim.app.prefab_builder import PrefabBuilder
from ecosim.app.read_only_settings import PluginTables, read_only
from ecosim.app.schedule import Schedule
from ecosim.app.unused_parts import (
    systems_left_out,
    unused_accounts,
    unused_genes,
    unused_life_history,
    unused_plugin,
    unused_views,
)
from ecosim.common.errors import InputError, SettingError, describe_error
from ecosim.common.settings import Document
from ecosim.ecs.validation import set_bounds
from ecosim.ecs.world import World


class PluginLoader(AppContents):
    """The side of an app that only the engine uses: it calls the plugins. `App` adds what they may call."""

    def __init__(
        self,
        world: World,
        plugins: Mapping[str, Plugin],
        document: Document,
        origins: KeyOrigins,
        known: Iterable[type],
    ) -> None:
        super().__init__(world, {name: plugin.for_table(document.get(name)) for name, plugin in plugins.items()})
        self.schedule = Schedule(world, any(plugin.may_use_random for plugin in plugins.values()))
        # An object that is replaced at every change of settings. No two apps share one.
        self.revision = object()
        self.switched_off = [name for name, table in document.items() if table is False]
        # Warnings of the genes, components and systems that mods add or define to no effect.
        self.unused_additions: list[str] = []
        # A digest of each value that a mod held once it had loaded, by the name of its variable.
        self.values_at_load: dict[str, str] = {}
        # By mod, the same for the variables of its modules before its `plugin` function was called.
        self.values_at_import: dict[str, dict[str, str]] = {}
        self._document, self._origins = document, origins
        self._settings: dict[str, Document] = PluginTables(self._note_read)
        # By plugin, the others that read its settings as they load.
        self._readers: defaultdict[str, set[str]] = defaultdict(set)
        self._record = PluginRecord()
        self._after_loading_callbacks: list[tuple[Plugin, Callable[[], None]]] = []
        # With each callback, the number of systems that had been added before it.
        self._after_prefabs_callbacks: list[tuple[Plugin, Callable[[], None], int]] = []
        self._prefab_builder = PrefabBuilder(document, known)
        # The names of the plugins that are loading. One that `require`s another comes before it.
        self._loading: list[str] = []
        self._prefabs_fixed = False
        # `world.layers` is empty while a plugin is loaded again.
        self._layer_names: list[str] = []
        self._has_users_code = not all(plugin.is_built_in for plugin in plugins.values())
        world.layers.mods_may_write = self._has_users_code

    @property
    def origins(self) -> KeyOrigins:
        """The world file that the app was loaded from."""
        return self._origins

    def _note_read(self, names: Iterable[str] | None) -> None:
        """Note that the loading plugin has read the settings of these plugins, or with None, of all."""
        for name in (names or self.plugins) if self._loading else ():
            self._readers[name].add(self._current_plugin)
            if name in self.plugins and name not in self._settings.keys():  # noqa: SIM118  (`in` would be a read)
                # Loaded again on its own, the reader would find this table. No fact equals this one, so that fails.
                self._declare(object())

    def _put(self, holder: Any, value: Any, name: str | None = None) -> None:
        """Add something that a change of settings may replace, to a list or by `name` to a dict."""
        self._record.put(self._current_plugin, holder, value, name)

    def _declare(self, *fact: Any) -> bool:
        """Note something that only loading the whole world can change. Return False if the plugin is being reloaded."""
        return self._record.declare(self._current_plugin, *fact)

    @property
    def _current_plugin(self) -> str:
        """The name of the plugin that is adding something to the app."""
        if not self._loading:
            raise InputError("the world has loaded, so nothing can be added to the app; do that in plugin(app)")
        return self._loading[-1]

    def session(self) -> AbstractContextManager[None]:
        """A block in which plugins' metrics, painters and the like are called. `enter` each in turn."""
        return self.schedule.supervisor.session(seeded=True) if self._has_users_code else nullcontext()

    def enter(self, plugin: str, role: str) -> None:
        """Prepare to call a plugin's metric, painter or the like. `role` is what an error calls that."""
        if self._has_users_code:
            self.schedule.supervisor.enter_read_only(self.plugins[plugin], role)
        else:
            self.world.running = f"{plugin}.{role}"

    def unused_parts(self, neutral_genes: Iterable[str]) -> Iterator[str]:
        """Warnings of the plugins and genes that have done nothing so far."""
        for (name, writes), queries in self.schedule.supervisor.queries.items():
            if writes and self.plugins[name].is_built_in and any(step.plugin == name for step in self.schedule.steps):
                yield from unused_plugin(self.world, self.plugins[name], queries)
        yield from unused_accounts(self.world)
        yield from unused_genes(self.world, self._settings, {*neutral_genes, *self._prefab_builder.built_in_genes()})

    def include(self, plugin: Plugin) -> None:
        """Add a plugin that only observes to a loaded world, unless the world has it or has switched it off."""
        if plugin.name not in self.plugins and plugin.name not in self._document:
            self.plugins = {**self.plugins, plugin.name: plugin}
            self._has_users_code |= not plugin.is_built_in
            system_count, layer_count = len(self.schedule.steps), len(self.world.layers)
            self._after_loading_callbacks = []
            self._load(plugin)
            self._call_after_loading()
            if len(self.schedule.steps) > system_count or len(self.world.layers) > layer_count:
                added = "a system" if len(self.schedule.steps) > system_count else "a layer"
                raise InputError(
                    f"{plugin.label} adds {added}, so app.also_load cannot load it for a run; add [{plugin.name}] to "
                    "the world instead"
                )

    def hand_to_output(self, plugin: str, follow: Callable[[Self], None]) -> None:
        """Call `follow(app)` for an output that began earlier. What it adds lasts until the next change."""
        self._loading.append(plugin)
        try:
            with self._record.temporary(plugin):
                follow(self)
        finally:
            self._loading.pop()

    def note_change(self) -> None:
        """Note that the settings have been changed in place."""
        self.revision = object()
        self._record.remove_temporary()

    def _load_all(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.plugins:
                raise SettingError(self._loading[-1], f"needs the plugin '{name}': add [{name}] to the world")
            if name in self._loading:
                raise SettingError(name, f"plugins need each other: {' > '.join([*self._loading, name])}")
            if name not in self._settings.keys():  # noqa: SIM118
                self._load(self.plugins[name])

    @contextmanager
    def _loading_as(self, plugin: Plugin, occasion: str = "") -> Iterator[None]:
        """Within this block, what is added belongs to this plugin, and an error names it."""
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
        """A mod's message without the text of its `TextFile`s, since a stranger's world may name a private file."""
        return self._origins.redacted(plugin.name, message) if plugin.is_mod else message

    def _load(self, plugin: Plugin) -> None:
        with self._loading_as(plugin):
            arguments = plugin.arguments(self._document.get(plugin.name, {}), self._origins, self.world.size)
            self._set_table(plugin, arguments)
            plugin.function(self, **arguments)

    def _set_table(self, plugin: Plugin, arguments: Document) -> None:
        dict.__setitem__(self._settings, plugin.name, read_only(plugin.as_table(arguments)))

    def assemble(self) -> None:
        """Load the plugins, and then fix the prefabs and the order of the systems.

        Plugins load in order of name, so that the order of the tables in a world file cannot matter.
        """
        self._load_all(sorted(self.plugins))
        self._call_after_loading()
        self.world.entities.define(self._prefab_builder.read())
        self.world.managed = self._prefab_builder.managed()
        for name, table in self.world.entities.tables.items():
            set_bounds(table, name in self.world.managed)
        self._prefabs_fixed = True
        self.unused_additions = list(self._prefab_builder.unused_additions())
        self._call_after_prefabs()
        for step in self.schedule.steps:
            if step.function:
                with self._loading_as(step.owner):
                    self.schedule.link(step)
        for plugin in self.plugins.values():
            self.unused_additions += systems_left_out(plugin, [step.source for step in self.schedule.steps])
        self.unused_additions += unused_views(self.world, self._components_of_views())
        self.unused_additions += unused_life_history(self.world, self.schedule.steps)
        self._check_metric_names()
        mod_count = sum(not each.is_built_in for each in self.plugins.values())
        self.schedule.supervisor.validator.may_check_late = mod_count < 2
        self.schedule.fix_order()

    def _call_after_prefabs(self) -> None:
        """A system that a callback adds is moved to where it would be if it had been added in place of the callback."""
        steps, inserted = self.schedule.steps, 0
        for plugin, finish, place in self._after_prefabs_callbacks:
            known = len(steps)
            with self._loading_as(plugin, " after prefabs"):
                finish()
            steps[place + inserted :] = steps[known:] + steps[place + inserted : known]
            inserted += len(steps) - known

    def _call_after_loading(self) -> None:
        for plugin, finish in self._after_loading_callbacks:
            with self._loading_as(plugin, " after loading"):
                finish()

    def with_dependants(self, names: Collection[str]) -> list[str]:
        """These plugins and those that read their settings, in the order in which they were loaded."""
        wanted = {*names}.union(*(self._readers[name] for name in names))
        return [name for name in self._settings if name in wanted]

    def reload_plugins(self, tables: Mapping[str, Document], origins: KeyOrigins) -> None:
        """Call some plugins again with these settings, and let what they add replace what they added before.

        After any exception the app is inconsistent, until a function that `restorer` gave beforehand is called.
        """
        size = self.world.size
        arguments = {name: self.plugins[name].arguments(table, origins, size) for name, table in tables.items()}
        for name, given in arguments.items():
            self._set_table(self.plugins[name], given)
        self._after_loading_callbacks, self._after_prefabs_callbacks = [], []
        self._prefabs_fixed, shared_values = False, self._shared_values
        with self._record.repeating(tables), self.world.as_when_loading():
            for name, given in arguments.items():
                with self._loading_as(self.plugins[name]):
                    self.plugins[name].function(self, **given)
            self._call_after_loading()
            self._prefabs_fixed = True
            for plugin, finish, _ in self._after_prefabs_callbacks:
                with self._loading_as(plugin, " after prefabs"):
                    finish()
        if self._shared_values != shared_values:
            raise NeedsReloadError
        self.schedule.adopt_replacements()
        self.world.layers.follow(self.layer_sources)

    @property
    def _shared_values(self) -> tuple[str, int]:
        """What a plugin may assign as it loads, and other plugins may have read since."""
        return self.length_unit, self.world.max_entities

    def restorer(self, names: Collection[str]) -> Callable[[], None]:
        """A function that takes back whatever `reload_plugins` has done to these plugins since this moment."""
        restore_slots, tables = self._record.restorer(names), dict(self._settings)
        shared_values, layers = self._shared_values, self.world.layers
        edited = {name: layer.copy() for name, layer in layers.edited().items()}

        def restore() -> None:
            restore_slots()
            dict.update(self._settings, tables)
            self._loading, self._prefabs_fixed = [], True
            self.length_unit, self.world.max_entities = shared_values
            self.schedule.adopt_replacements()
            layers.follow(self.layer_sources)
            for name, values in edited.items():
                layers[name] = values

        return restore
