"""What the inspector says of one entity: its sections, their order, and the values in them.

Inspecting never changes the run.
"""

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ecosim.app.card import Card
from ecosim.app.contents import SelectionHook
from ecosim.app.drawing.canvas import Canvas
from ecosim.ecs.component import FieldSpec
from ecosim.ecs.genes.genotypes import describe_copies
from ecosim.ecs.genome import Genome
from ecosim.ecs.life import Life
from ecosim.ecs.table import Table
from ecosim.kernels import Array
from ecosim.protocols.scene import DrawCommand, Inspection, InspectorValue
from ecosim.run.loop import RunLoop

Page = TypeVar("Page", Card, Canvas)


class EntityInspector:
    """An inspector describes and highlights single entities of one simulation.

    It tracks the entity that it was last asked about, so that it can still show its last values and its cause of death.
    """

    def __init__(self, simulation: RunLoop, drawn_columns: dict[Table, dict[str, str]]) -> None:
        self._simulation, self._drawn_columns = simulation, drawn_columns
        self._entities = simulation.world.entities
        self._tracked = 0
        self._last: Inspection | None = None

    def inspect(self, entity: int) -> Inspection | None:
        """Describe a living entity, or the tracked one as it was when it died. For any other id, return None."""
        if (table := self._track(entity)) is None:
            return self._last if self._last and self._last.entity == entity else None
        card = Card(self._entities)
        self._write_named_states(card, table, entity)
        if Life in table.prefab.components:
            self._write_family(card, table, entity)
        self._call_hooks(self._simulation.app.inspectors, "inspector", table, entity, card)
        return self._inspection(card, table, entity)

    def highlight(self, entity: int) -> tuple[DrawCommand, ...]:
        """The shapes that plugins draw around this entity while it is selected."""
        canvas = Canvas()
        if table := self._track(entity):
            self._call_hooks(self._simulation.app.highlights, "highlight", table, entity, canvas)
        return tuple(canvas.commands)

    def _track(self, entity: int) -> Table | None:
        """Start tracking an entity and return its table, or None if it is not alive."""
        if not self._simulation.world.exists(entity):
            return None
        self._tracked, self._entities.before_deaths = entity, self._remember_if_dying
        return self._entities.table_of(entity)

    def _remember_if_dying(self, ids: Array, cause: str) -> None:
        """Keep the tracked entity's last values. This runs in the middle of a tick, so it may call no plugin's code."""
        if (entity := self._tracked) in ids and self._simulation.world.exists(entity):
            card, table = Card(self._entities), self._entities.table_of(entity)
            self._write_named_states(card, table, entity)
            self._last = replace(self._inspection(card, table, entity), cause_of_death=cause)
            self._entities.before_deaths = None

    def _call_hooks(
        self, hooks: Sequence[SelectionHook[Page]], role: str, table: Table, entity: int, page: Page
    ) -> None:
        world = self._simulation.world
        with self._simulation.observing():
            for hook in hooks:
                if table.prefab.components.keys() >= set(hook.needs):
                    self._simulation.app.enter(hook.plugin, role)
                    if isinstance(page, Card):
                        page.section("")
                    hook.show(world, entity, page)

    def _write_named_states(self, card: Card, table: Table, entity: int) -> None:
        """Put at the top of the card each field that has named choices and is offered as a colouring."""
        for each in self._simulation.app.colourings:
            if (title := table.prefab.components.get(each.component)) is not None:
                field = table.prefab.fields[column := f"{title}.{each.field}"]
                if field.labels:
                    self._write_field(card, each.name, field, table.columns[column][self._row(entity)])

    def _write_family(self, card: Card, table: Table, entity: int) -> None:
        first, second = table.columns["life.first_parent"], table.columns["life.second_parent"]
        row, children = self._row(entity), table.columns["ids"][(first == entity) | (second == entity)]
        card.section("family")
        order = "Its first parent, who is the mother, and then its second. A clone has only one, and a founder none"
        card.links("parents", [first[row], second[row]], order)
        card.links("living children", np.sort(children), "Its children that are alive, the eldest first")

    def _inspection(self, card: Card, table: Table, entity: int) -> Inspection:
        """Add a section for each of the entity's components to the card, and return the result."""
        prefab, row = table.prefab, self._row(entity)
        traits = {column: name for name, column in self._drawn_columns.get(table, {}).items()}
        for component, title in prefab.components.items():
            description = (
                "The genes that it inherited" if component is Genome else inspect.cleandoc(component.__doc__ or "")
            )
            card.section(title.replace("_", " "), description)
            for column, field in _fields(table, title):
                name, cell = column.partition(".")[2].replace("_", " "), table.columns[column][row]
                if component is Genome and column in traits:
                    description, unit = f"A gene, from {field.min:g} to {field.max:g}", self._unit(field)
                    card.add(InspectorValue(name, (float(cell),), unit, description, trait=traits[column]))
                else:
                    self._write_field(card, name, field, cell)
                if component is Genome and (copies := describe_copies(table, column.partition(".")[2], row)):
                    card.value(f"{name} alleles", copies, description="What it has inherited, and can pass on")
        sections = [each for each in card.sections.values() if each.readings or each.network or each.title != "genome"]
        # The genome comes right after the untitled section, since most people are looking for it.
        sections.sort(key=lambda section: {"": 0, "genome": 1}.get(section.title, 2))
        return Inspection(entity, prefab.name, self._simulation.tick, tuple(sections))

    def _write_field(self, card: Card, name: str, field: FieldSpec, cell: np.generic) -> None:
        if field.entity:
            card.links(name, [cell.item()], field.description)
        elif field.kind is bool or field.choices:
            names = {number: choice.replace("_", " ") for choice, number in field.choices.items()}
            chosen = (names or dict(enumerate(field.labels))).get(cell.item(), str(cell))
            card.value(name, chosen, description=field.description)
        else:
            card.value(name, f"{cell:,}" if field.kind is int else cell, self._unit(field), field.description)

    def _unit(self, field: FieldSpec) -> str:
        return self._simulation.app.unit(field.unit)

    def _row(self, entity: int) -> int:
        return int(self._entities.index.rows[entity & self._entities.index.mask])


def _fields(table: Table, title: str) -> Iterator[tuple[str, FieldSpec]]:
    return ((column, field) for column, field in table.prefab.fields.items() if column.startswith(f"{title}."))
