"""Reading a prefab, which is a kind of entity, from `[prefabs.NAME]`: its errors, and the default look (shape, colour
and radius).
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
import pydantic

from ecosim.common.colours import COLOUR_PATTERN
from ecosim.common.errors import SettingError, UnknownNameError, suggest
from ecosim.common.settings import Document, Settings, check, check_name, check_table, plain, setting, shown
from ecosim.compiler.vector import Vector
from ecosim.ecs.component import FieldSpec, fields_of
from ecosim.ecs.genes.base import dna_column
from ecosim.ecs.genes.chromosomes import Chromosome, InheritanceSettings, lay_out
from ecosim.ecs.genes.kinds import Gene, read_genes
from ecosim.ecs.genes.network import NetworkGene
from ecosim.ecs.genes.numbers import MAX_GENE_LENGTH
from ecosim.ecs.genome import GeneReference, Genome

# The tables within a prefab's that are not components.
OTHER_TABLES = ("look", "inheritance")

Colour = Annotated[str, pydantic.StringConstraints(pattern=COLOUR_PATTERN)]
"""The type of a setting that is a colour, such as "#56b4e9"."""


class LookSettings(Settings):
    """How a prefab is drawn. It never changes the result."""

    shape: Annotated[Literal["circle", "diamond", "square", "obstacle"], setting("The shape that is drawn")] = "circle"
    colour: Annotated[Colour, setting("'#rrggbb' or '#rrggbbaa'")] = "#56b4e9"
    radius: Annotated[float, setting("The radius drawn, if the prefab has no radius field", above=0)] = 0.25
    colour_by: Annotated[str | None, setting("The gene or colouring that colours it at first")] = None


@dataclass
class Prefab:
    """A kind of entity: its components, its genes and their values at birth. Columns are named `component.field`."""

    name: str
    look: LookSettings
    # The name that a world file uses for each component.
    components: dict[type, str] = field(default_factory=dict)
    genes: dict[str, Gene] = field(default_factory=dict)
    ploidy: int = 1
    chromosomes: tuple[Chromosome, ...] = ()
    fields: dict[str, FieldSpec] = field(default_factory=dict)
    # The value that each column has at birth.
    constants: dict[str, Any] = field(default_factory=dict)
    # The fields that genes set, by column and, for a vector, axis.
    gene_references: dict[tuple[str, int | None], GeneReference] = field(default_factory=dict)
    # Its table in the world file, with the defaults written out.
    resolved: Document = field(default_factory=dict)
    # Whether newborns get a random position, because the world file gives none.
    scattered: bool = True

    @property
    def is_organism(self) -> bool:
        return Genome in self.components

    @cached_property
    def traits(self) -> dict[str, Gene]:
        """The genes that are single numbers. Only these are measured, charted and shown as colours."""
        return {name: gene for name, gene in self.genes.items() if gene.length is None}

    @cached_property
    def cell_types(self) -> dict[str, tuple[np.dtype[Any], tuple[int, ...]]]:
        """The type and shape of a cell in each column."""
        return {name: (spec.dtype, spec.shape) for name, spec in self.fields.items()}

    def spatial_column(self, name: str) -> str | None:
        """The column of the field `name` in the component that gives the prefab its position, if there is one."""
        for column, declared in self.fields.items():
            if column.endswith(".position") and declared.kind == Vector:
                column_name = column.removesuffix("position") + name
                return column_name if column_name in self.fields else None
        return None


def read_prefab(name: str, table: object, known: Mapping[str, type]) -> Prefab:
    """Check a prefab's table against the `known` components."""
    key = f"prefabs.{name}"
    check_name(name, key)
    table = check_table(table, key, [*known, *OTHER_TABLES], "component")
    prefab = Prefab(name, check(LookSettings, table.get("look", {}), f"{key}.look"))
    prefab.resolved = {"look": plain(prefab.look)}
    inheritance = check(InheritanceSettings, table.get("inheritance", {}), f"{key}.inheritance")
    prefab.ploidy = inheritance.ploidy
    # The genome comes first, since the others may refer to it.
    for component in sorted(table.keys() - {*OTHER_TABLES}, key=lambda each: (known[each] is not Genome, each)):
        prefab.resolved[component] = table[component]
        if table[component] is False:
            continue
        prefab.components[known[component]] = component
        if known[component] is Genome:
            _read_genes(prefab, check_table(table[component], f"{key}.{component}"), f"{key}.{component}")
            continue
        declared = fields_of(known[component])
        given = check_table(table[component], f"{key}.{component}", declared, "field")
        prefab.resolved[component] = dict(given)
        for part, spec in declared.items():
            column = f"{component}.{part}"
            prefab.fields[column] = spec
            prefab.constants[column] = (
                _read_field(prefab, column, given[part], f"{key}.{column}") if part in given else spec.default
            )
            if column != prefab.spatial_column("position"):
                prefab.resolved[component].setdefault(part, _as_written(spec))
            elif part in given:
                prefab.scattered = False
    if "inheritance" in table:
        if not prefab.is_organism:
            raise SettingError(f"{key}.inheritance", "this prefab has no genome to pass on")
        prefab.resolved["inheritance"] = plain(inheritance)
        loci = {name: gene.loci for name, gene in prefab.genes.items()}
        prefab.chromosomes = lay_out(inheritance, loci, f"{key}.inheritance")
        for linked in (gene for chromosome in prefab.chromosomes for gene in chromosome.loci):
            if isinstance(prefab.genes[linked], NetworkGene):
                problem = "a network that grows cannot be on a chromosome, since its links have no fixed places"
                raise SettingError(f"{key}.genome.{linked}", problem)
            if getattr(prefab.genes[linked], "crossover", "uniform") != "uniform":
                problem = "this gene is on a chromosome, whose recombination decides how it is mixed"
                raise SettingError(f"{key}.genome.{linked}.crossover", problem)
    _infer_gene_units(prefab)
    return prefab


def _infer_gene_units(prefab: Prefab) -> None:
    """Give each gene that has no unit the unit of a field that it sets unscaled."""
    for (column, _), reference in prefab.gene_references.items():
        gene = f"genome.{reference.gene}"
        if (reference.scale, reference.offset) == (1, 0) and not prefab.fields[gene].unit:
            prefab.fields[gene] = replace(prefab.fields[gene], unit=prefab.fields[column].unit)


def _as_written(spec: FieldSpec) -> Any:
    """A field's default as a world file would write it."""
    names = {number: name for name, number in spec.choices.items()}
    return names[spec.default] if names else plain(spec.default)


def _read_genes(prefab: Prefab, table: Document, key: str) -> None:
    prefab.genes = read_genes(table, prefab.ploidy, key)
    for name, gene in prefab.genes.items():
        trait = FieldSpec(0.0, "A gene", gene.min, gene.max, length=gene.length, unit=gene.unit or "")
        prefab.fields[f"genome.{name}"], prefab.constants[f"genome.{name}"] = trait, 0.0
    for name, gene in prefab.genes.items():
        if dna := gene._dna_field(prefab.ploidy):
            prefab.fields[dna_column(name)], prefab.constants[dna_column(name)] = dna, 0


def _read_field(prefab: Prefab, column: str, value: object, key: str) -> Any:
    spec = prefab.fields[column]
    if spec.kind is bool:
        return check(bool, value, key)
    if spec.choices:
        if not isinstance(value, str) or value not in spec.choices:
            raise SettingError(key, f"found {shown(value)}; {suggest(str(value), spec.choices)}")
        return spec.choices[value]
    if spec.length:
        if not (numbers := check(tuple[float, ...], value, key)) or len(numbers) > MAX_GENE_LENGTH:
            raise SettingError(key, f"found {len(numbers):,} numbers, but it should have 1 to {MAX_GENE_LENGTH:,}")
        for number in numbers:
            _check_range(spec, number, key, "found")
        prefab.fields[column] = replace(spec, length=len(numbers))
        return numbers
    if spec.kind != Vector:
        return _read_number(prefab, column, None, value, key)
    if not isinstance(value, list) or len(value) != 2:
        raise SettingError(key, f"found {shown(value)}, but it should be [x, y]")
    return tuple(_read_number(prefab, column, axis, value[axis], f"{key}[{axis}]") for axis in (0, 1))


def _read_number(prefab: Prefab, column: str, axis: int | None, value: object, key: str) -> float:
    """Check a number, or record a reference to a gene. The constant is then 0, since the gene sets the field."""
    spec = prefab.fields[column]
    if not isinstance(value, dict):
        number: float = check(int if spec.kind is int else float, value, key)
        _check_range(spec, number, key, "found")
        return number
    reference = prefab.gene_references[column, axis] = check(GeneReference, value, key)
    if reference.gene not in prefab.genes:
        problem = f"unknown gene '{reference.gene}'; {suggest(reference.gene, prefab.genes)}"
        raise UnknownNameError(f"{key}.gene", problem, reference.gene)
    gene = prefab.genes[reference.gene]
    if gene.length:
        raise SettingError(f"{key}.gene", f"'{reference.gene}' is an array, but this field takes one number")
    for end in (gene.min, gene.max):
        _check_range(spec, end * reference.scale + reference.offset, key, f"gene '{reference.gene}' can make it")
    return 0


def _check_range(spec: FieldSpec, number: float, key: str, found: str) -> None:
    if spec.min is not None and number < spec.min:
        raise SettingError(key, f"{found} {number:g}, but it should be at least {spec.min:g}")
    if spec.above is not None and number <= spec.above:
        raise SettingError(key, f"{found} {number:g}, but it should be above {spec.above:g}")
    if spec.max is not None and number > spec.max:
        raise SettingError(key, f"{found} {number:g}, but it should be at most {spec.max:g}")
