"""What a plugin writes on, to tell about the entity that is being inspected."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ecosim.common.errors import InputError, NoSuchEntityError
from ecosim.ecs.entities import Entities
from ecosim.protocols.scene import InspectorValue, Link, NeuronLayer, Section


class Card:
    """What is written goes at the top of the inspector, until a `section` is begun."""

    def __init__(self, entities: Entities) -> None:
        self._entities = entities
        self.sections = {"": Section("")}
        self._title = ""

    def section(self, title: str, description: str = "") -> None:
        """Go on under a heading, which another plugin may have begun."""
        self._title = str(title)
        self.sections.setdefault(self._title, Section(self._title, str(description)))

    def value(self, name: str, value: ArrayLike, unit: str = "", description: str = "") -> None:
        """A number, some numbers or a few words."""
        shown = value if isinstance(value, str) else tuple(np.asarray(value, float).ravel().tolist())
        self.add(InspectorValue(str(name), shown, str(unit), str(description)))

    def meter(self, name: str, value: float, full: float, unit: str = "", description: str = "") -> None:
        """A bar from 0 to `full`."""
        self.add(InspectorValue(str(name), (float(value),), str(unit), str(description), full=float(full)))

    def links(self, name: str, entities: Iterable[int], description: str = "") -> None:
        """Other entities by id, of which the living can be clicked. A 0 is left out."""
        links = tuple(self._link(operator.index(entity)) for entity in entities if entity)
        self.add(InspectorValue(str(name), "" if links else "none", "", str(description), links=links))

    def layer(self, names: Sequence[str], activity: ArrayLike, weights: ArrayLike = ()) -> None:
        """The section's next layer of neurons. Each has a row of `weights`: its bias, then the last layer's neurons."""
        section = self.sections[self._title]
        now, rows = np.array(activity, float), np.array(weights, float)
        wanted = (len(names), len(section.layers[-1].names) + 1) if section.layers else (0,)
        if now.shape != (len(names),) or rows.shape != wanted:
            raise InputError(
                f"a layer of {len(names)} needs as many activities, and weights of the shape {wanted}, "
                f"but got {now.shape} and {rows.shape}"
            )
        self.sections[self._title] = replace(
            section, layers=(*section.layers, NeuronLayer(tuple(map(str, names)), now, rows))
        )

    def add(self, reading: InspectorValue) -> None:
        section = self.sections[self._title]
        self.sections[self._title] = replace(section, readings=(*section.readings, reading))

    def _link(self, entity: int) -> Link:
        try:
            return Link(entity, self._entities.table_of(entity).prefab.name)
        except NoSuchEntityError:
            return Link(entity, None)
