"""Merging the world file's prefabs with the components and genes that plugins add, and which of the two wins."""

from collections.abc import Iterable, Iterator, Sequence

from ecosim.app.plugin import Plugin
from ecosim.common.errors import InputError, SettingError, TracedSettingError, suggest
from ecosim.common.settings import Document, check_table, merged
from ecosim.ecs.component import fields_of, name_of
from ecosim.ecs.genes.kinds import without_redefined_genes
from ecosim.ecs.life_history import LIFE_HISTORY_COMPONENTS
from ecosim.ecs.prefab import OTHER_TABLES, Prefab, read_prefab

# A prefab by name, or every prefab that has a component or all of several.
Target = str | type | Sequence[type]


class PrefabBuilder:
    """Collects the prefabs' tables while plugins add to them. The world file wins over what a plugin adds."""

    def __init__(self, world_file: Document, known: Iterable[type]) -> None:
        self._world_file = world_file
        self._components = {name_of(component): component for component in known}
        # These names are everyday words, so a mod's own component may take one until a plugin asks for the built-in.
        self._unclaimed = set(map(name_of, LIFE_HISTORY_COMPONENTS))
        self._declared: dict[str, Document] = {}
        self._additions: list[tuple[Target, Document, Plugin]] = []
        self._managed: list[Target] = []
        self._is_read = False

    def register(self, component: type) -> str:
        """Let tables list a component, and return the name by which they do."""
        fields_of(component)
        name = name_of(component)
        if name in self._unclaimed:
            self._unclaimed.remove(name)
            self._components[name] = component
        if name in OTHER_TABLES or self._components.setdefault(name, component) is not component:
            raise InputError(f"there is a component called '{name}' already")
        return name

    def declare(self, name: str, table: Document) -> None:
        self._check_not_read()
        self._declared[name] = merged(self._declared.get(name, {}), table)

    def add_to(self, to: Target, addition: Document, plugin: Plugin) -> None:
        self._check_not_read()
        self._additions.append((to, addition, plugin))

    def manage(self, prefabs: Target) -> None:
        self._check_not_read()
        self._managed.append(prefabs)

    def managed(self) -> set[str]:
        """The names of the prefabs that plugins manage."""
        tables = self.tables().items()
        return {
            name
            for to in self._managed
            for name, table in tables
            if _is_target(to, name, self._with_additions(name, table))
        }

    def _check_not_read(self) -> None:
        if self._is_read:
            raise InputError("the prefabs are fixed by now; add genes, components and prefabs in plugin(app)")

    def tables(self) -> dict[str, Document]:
        """The table of each prefab, in order of name, without the components and genes that plugins add."""
        given = merged(self._declared, check_table(self._world_file.get("prefabs", {}), "prefabs"))
        return {name: check_table(given[name], f"prefabs.{name}") for name in sorted(given) if given[name] is not False}

    def read(self) -> list[Prefab]:
        """Check the tables and make the prefabs. Nothing can be added afterwards."""
        self._is_read, tables = True, self.tables()
        for to, _, plugin in self._additions:
            if isinstance(to, str) and to not in tables:
                error = SettingError(f"prefabs.{to}", f"a plugin adds to this unknown prefab; {suggest(to, tables)}")
                raise TracedSettingError(plugin.label, error) if plugin.is_mod else error
        return [self._read(name, table) for name, table in tables.items()]

    def built_in_genes(self) -> set[str]:
        added = (addition for _, addition, plugin in self._additions if plugin.is_built_in)
        return {gene for addition in added for gene in addition.get("genome", ())}

    def unused_additions(self) -> Iterator[str]:
        """A warning for each gene or component that a mod adds to no effect."""
        additions = [each for each in self._additions if not each[2].is_built_in]
        tables = {name: self._with_additions(name, table) for name, table in self.tables().items()} if additions else {}
        for to, addition, plugin in additions:
            [(component, fields)] = addition.items()
            what = (
                f"the gene '{next(iter(fields))}'"
                if component == "genome" and fields
                else f"the component '{component}'"
            )
            if not any(_is_target(to, name, table) for name, table in tables.items()):
                yield f"{plugin.label} adds {what} to no prefab, since none has the components that it is meant for."

    def _read(self, name: str, table: Document) -> Prefab:
        """Make one prefab. An error in a gene or field that only a mod gave names that mod, and not the world file."""
        completed = self._with_additions(name, table)
        try:
            return read_prefab(name, completed, self._components)
        except SettingError as error:
            for to, addition, plugin in self._additions:
                is_from_plugin = _gives(addition, error.key) and not _gives(table, error.key)
                if is_from_plugin and plugin.is_mod and _is_target(to, name, completed):
                    raise TracedSettingError(plugin.label, error) from None
            raise

    def _with_additions(self, name: str, table: Document) -> Document:
        # One addition may be what lets another apply, whichever came first.
        before = None
        while table != before:
            before = table
            for to, addition, _ in self._additions:
                if _is_target(to, name, table):
                    table = merged(without_redefined_genes(addition, table), table)
        return table


def _gives(table: Document, key: str) -> bool:
    """Whether a prefab's table has the gene or field that a key such as "prefabs.prey.genome.size.min" is within."""
    component, field = [*key.split("."), "", ""][2:4]
    return isinstance(fields := table.get(component), dict) and field in fields


def _is_target(to: Target, name: str, table: Document) -> bool:
    if isinstance(to, str):
        return to == name
    components = [to] if isinstance(to, type) else to
    return all(table.get(name_of(component), False) is not False for component in components)
