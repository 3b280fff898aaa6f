"""This tool writes docs/reference/settings.md from the declarations of the settings, components and plugins."""

import inspect
import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pydantic

import ecosim
from ecosim import MapFile, SavedOrganism, TextFile, Vector
from ecosim.app.plugin import Plugin
from ecosim.common.settings import plain
from ecosim.ecs.component import FieldSpec, fields_of, name_of
from ecosim.ecs.genes.chromosomes import InheritanceSettings
from ecosim.ecs.genome import GeneReference
from ecosim.ecs.prefab import LookSettings
from ecosim.ecs.random_streams import RandomStreams
from ecosim.experiments.planning.experiment_file import ExperimentSettings
from ecosim.files import shipped
from ecosim.files.mods.discovery import find_plugin, installed_plugins, read_mods, run_mods
from ecosim.files.world_settings import WorldSettings

PAGE = Path(__file__).parents[2] / "docs/reference/settings.md"
TYPE_NAMES = {
    "number": "number",
    "integer": "whole number",
    "boolean": "true or false",
    "string": "text",
    "object": "table",
}

FILE_TYPES = (TextFile.__name__, MapFile.__name__, SavedOrganism.__name__)

Schema = dict[str, Any]


@dataclass
class Row:
    """A row describes one key in a Markdown table."""

    key: str
    value: str
    default: str
    meaning: str

    def __str__(self) -> str:
        return f"| `{self.key}` | {self.value} | {self.default} | {self.meaning} |"


def with_bounds(kind: str, minimum: float | None, above: float | None, maximum: float | None) -> str:
    minimum, above, maximum = (
        None if bound is None else f"{bound:,}".removesuffix(".0") for bound in (minimum, above, maximum)
    )
    if minimum and maximum:
        return f"{kind}, {minimum} to {maximum}"
    return ", ".join(
        filter(
            None, [kind, minimum and f"{minimum} or more", above and f"above {above}", maximum and f"up to {maximum}"]
        )
    )


def as_toml(value: Any) -> str:
    return "" if value in (None, "", [], {}) or isinstance(value, dict) else f"`{json.dumps(value)}`"


class SchemaReader:
    """The reader turns the JSON schema of a table of settings, and of the tables within it, into rows."""

    def __init__(self, model: type[pydantic.BaseModel]) -> None:
        self.schema = model.model_json_schema()

    def rows(self, prefix: str = "", table: Schema | None = None) -> Iterator[Row]:
        table = table or self.schema
        for name, schema in table["properties"].items():
            default = "required" if name in table.get("required", ()) else as_toml(schema.get("default"))
            yield Row(prefix + name, self.type_names(schema), default, schema.get("description", ""))
            yield from self.inner_rows(prefix + name, schema)

    def inner_rows(self, key: str, schema: Schema) -> Iterator[Row]:
        for each in self.alternatives(schema):
            if "properties" in each and each["title"] not in FILE_TYPES:
                yield from self.rows(f"{key}.", each)
            elif "items" in each:
                yield from self.inner_rows(f"{key}[]", each["items"])
            elif isinstance(each.get("additionalProperties"), dict):
                yield from self.inner_rows(f"{key}.NAME", each["additionalProperties"])

    def alternatives(self, schema: Schema) -> list[Schema]:
        allowed = [each for each in schema.get("anyOf", [schema]) if each.get("type") != "null"]
        return [self.schema["$defs"][each["$ref"].split("/")[-1]] if "$ref" in each else each for each in allowed]

    def type_names(self, schema: Schema) -> str:
        return ", or ".join(map(self.type_name, self.alternatives(schema)))

    def type_name(self, schema: Schema) -> str:
        if schema.get("title") in FILE_TYPES:
            return "path"
        if "enum" in schema:
            return ", ".join(map(as_toml, schema["enum"]))
        if "prefixItems" in schema:
            kinds = dict.fromkeys(map(self.type_names, schema["prefixItems"]))
            return f"list of {len(schema['prefixItems'])}: {'; then '.join(kinds)}"
        if schema.get("type") == "array":
            return f"list: {self.type_names(schema['items'])}" if schema["items"] else "list"
        if isinstance(schema.get("additionalProperties"), dict):
            return f"by name: {self.type_names(schema['additionalProperties'])}"
        bounds = (schema.get(name) for name in ("minimum", "exclusiveMinimum", "maximum"))
        return with_bounds(TYPE_NAMES.get(schema.get("type", ""), "any"), *bounds)


def plugin_rows(plugin: Plugin) -> list[Row]:
    fields: dict[str, Any] = {
        name: (parameter.annotation, ... if parameter.default is parameter.empty else parameter.default)
        for name, parameter in plugin.parameters.items()
    }
    if plugin.named_tables:
        fields["NAME"] = plugin.named_tables.annotation, None
    return list(SchemaReader(pydantic.create_model(plugin.name, **fields)).rows(f"{plugin.name}."))


def field_row(key: str, field: FieldSpec) -> Row:
    if field.choices:
        value, default = ", ".join(map(as_toml, field.choices)), field.default.name.lower()
    else:
        kinds = {float: "number", int: "whole number", bool: "true or false", Vector: "x, y"}
        kind = "id" if field.entity else kinds[field.kind]
        value, default = with_bounds(kind, field.min, field.above, field.max), plain(field.default)
    return Row(key, value + (f" ({field.unit})" if field.unit else ""), as_toml(default), field.description)


def first_paragraph(thing: object) -> str:
    return (thing.__doc__ or "").partition("\n\n")[0].strip().replace("\n", " ")


def components(plugins: Iterable[Plugin]) -> list[type]:
    """The components of the engine and of these plugins, sorted by name."""
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("ecosim.")]
    modules += [module for plugin in plugins for module in plugin.modules.values()]
    classes = {each for module in modules for each in vars(module).values() if inspect.isclass(each)}
    return sorted((each for each in classes if "__fields__" in vars(each)), key=name_of)


@dataclass
class Section:
    """A section is a heading, some text, and a table if it has rows."""

    heading: str
    text: str
    rows: Iterable[Row] = ()

    def __str__(self) -> str:
        table = "\n".join(["| Key | Value | Default | Meaning |", "|---|---|---|---|", *map(str, self.rows)])
        return "\n\n".join([self.heading, self.text, table] if self.rows else [self.heading, self.text])


def plugin_section(plugin: Plugin) -> Section:
    summary = first_paragraph(inspect.getmodule(plugin.function))
    return Section(f"### `[{plugin.name}]`", summary, plugin_rows(plugin))


def component_section(component: type) -> Section:
    name = name_of(component)
    rows = [field_row(f"{name}.{part}", field) for part, field in fields_of(component).items()]
    return Section(f"### Component `{name}`", first_paragraph(component), rows)


def sections() -> list[Section]:
    plugins = [
        each
        for each in map(find_plugin, installed_plugins())
        if each and each.function.__module__.startswith("ecosim.")
    ]
    mods = list(run_mods(read_mods(shipped.mods()), RandomStreams(0)).values())
    index = ", ".join(f"[{plugin.name}](#{plugin.name})" for plugin in plugins)

    def model_section(model: type[pydantic.BaseModel], heading: str, text: str = "", prefix: str = "") -> Section:
        return Section(heading, text or first_paragraph(model), list(SchemaReader(model).rows(prefix)))

    return [
        Section(
            "# Settings",
            "This page lists every key of a [world file](world-files.md) and of an [experiment](experiments.md): the\n"
            "[top-level keys](#top-level-keys), [plugins](#plugins), [example mods](#example-mods), "
            "[prefabs](#prefabs) and\n[experiment files](#experiment-files). "
            "`NAME` is a name of your choice, and `[]` each item of a list.\n\n"
            "`python -m tools.docs.settings_page` writes this page from the declarations in the source.",
        ),
        model_section(
            WorldSettings,
            "## Top-level keys",
            "These keys stand at the top of a world file, outside any table. One more, `extends`, names a world\n"
            "whose settings this one starts from.",
        ),
        Section("## Plugins", f"A table in a world file switches on the plugin of the same name: {index}."),
        *map(plugin_section, plugins),
        Section("## Example mods", "These mods come with ecosim. Load one with `--mod NAME`."),
        *map(plugin_section, mods),
        Section(
            "## Prefabs",
            "A prefab is a template for one kind of entity, such as a species or food. `[prefabs.NAME]` holds its "
            "look,\nand a table for each of its components. Plugins add the components that they\n"
            "need, and update most of those fields themselves. In a field that holds an id, 0 means no entity.",
        ),
        model_section(LookSettings, "### Looks", prefix="look."),
        model_section(ecosim.NumberGene, "### Genes", prefix="genome.NAME."),
        model_section(ecosim.AlleleGene, "### Genes with named alleles", prefix="genome.NAME."),
        model_section(ecosim.PolygenicGene, "### Traits from many loci", prefix="genome.NAME."),
        model_section(ecosim.NetworkGene, "### Networks that grow", prefix="genome.NAME."),
        model_section(InheritanceSettings, "### Ploidy and chromosomes", prefix="inheritance."),
        model_section(GeneReference, "### References to genes"),
        *map(component_section, components(mods)),
        model_section(ExperimentSettings, "## Experiment files", "Paths are relative to the experiment file."),
    ]


def page() -> str:
    return "\n\n".join(map(str, sections())) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
