"""All that there is to tell about one entity of a simulation. Asking never changes the run."""

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ecosim.app.card import Card
from ecosim.app.contents import SelectionHook
from ecosim.app.drawing.canvas import Canvas
from ecosim.ecs.component import FieldSpec
from ecosim.ecs.genome import Genome
from ecosim.ecs.table import Table
from ecosim.kernels import Array
from ecosim.protocols.scene import DrawCommand, Inspection, InspectorValue
from ecosim.run.loop import RunLoop

Sheet = TypeVar("Sheet", Card, Canvas)


class EntityInspector:
    """It keeps an eye on the entity that it was last asked about, so as to know how that one died."""

    def __init__(self, simulation: RunLoop, drawn: dict[Table, dict[str, str]]) -> None:
        self._simulation, self._drawn = simulation, drawn
        self._entities = simulation.world.entities
        self._watched = 0
        self._last: Inspection | None = None

    def inspect(self, entity: int) -> Inspection | None:
        if (table := self._watch(entity)) is None:
            return self._last if self._last and self._last.entity == entity else None
        card = Card(self._entities)
        self._write_states(card, table, entity)
        self._ask(self._simulation.app.inspectors, "inspector", table, entity, card)
        return self._with_fields(card, table, entity)

    def highlight(self, entity: int) -> tuple[DrawCommand, ...]:
        canvas = Canvas()
        if table := self._watch(entity):
            self._ask(self._simulation.app.highlights, "highlight", table, entity, canvas)
        return tuple(canvas.commands)

    def _watch(self, entity: int) -> Table | None:
        if not self._simulation.world.exists(entity):
            return None
        self._watched, self._entities.before_deaths = entity, self._note_deaths
        return self._entities.table_of(entity)

    def _note_deaths(self, ids: Array, cause: str) -> None:
        """This is in the middle of a tick, when no plugin's code may be called."""
        if (entity := self._watched) in ids and self._simulation.world.exists(entity):
            card, table = Card(self._entities), self._entities.table_of(entity)
            self._write_states(card, table, entity)
            self._last = replace(self._with_fields(card, table, entity), cause_of_death=cause)
            self._entities.before_deaths = None

    def _ask(self, viewers: Sequence[SelectionHook[Sheet]], role: str, table: Table, entity: int, sheet: Sheet) -> None:
        world = self._simulation.world
        with self._simulation.observing():
            for viewer in viewers:
                if table.prefab.components.keys() >= set(viewer.needs):
                    self._simulation.app.enter(viewer.plugin, role)
                    if isinstance(sheet, Card):
                        sheet.section("")
                    viewer.show(world, entity, sheet)

    def _write_states(self, card: Card, table: Table, entity: int) -> None:
        """A choice that is worth colouring by is worth a place at the top."""
        for each in self._simulation.app.colourings:
            if (title := table.prefab.components.get(each.component)) is not None:
                field = table.prefab.fields[column := f"{title}.{each.field}"]
                if field.labels:
                    self._write_field(card, each.name, field, table.columns[column][self._row(entity)])

    def _with_fields(self, card: Card, table: Table, entity: int) -> Inspection:
        prefab, row = table.prefab, self._row(entity)
        traits = {column: name for name, column in self._drawn.get(table, {}).items()}
        for component, title in prefab.components.items():
            about = "What it inherited" if component is Genome else inspect.cleandoc(component.__doc__ or "")
            card.section(title.replace("_", " "), about)
            for column, field in _fields(table, title):
                name, cell = column.partition(".")[2].replace("_", " "), table.columns[column][row]
                if component is Genome and column in traits:
                    about, unit = f"A gene, from {field.min:g} to {field.max:g}", self._unit(field)
                    card.add(InspectorValue(name, (float(cell),), unit, about, trait=traits[column]))
                else:
                    self._write_field(card, name, field, cell)
        filled = [each for each in card.sections.values() if each.readings or each.layers or each.title != "genome"]
        # Genes are what most people come for.
        filled.sort(key=lambda section: {"": 0, "genome": 1}.get(section.title, 2))
        return Inspection(entity, prefab.name, self._simulation.tick, tuple(filled))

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
