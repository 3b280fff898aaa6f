"""The `Card` on which a plugin writes values, meters, links and networks for the inspector of the selected entity."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ecosim.common.errors import InputError, NoSuchEntityError
from ecosim.ecs.entities import Entities
from ecosim.protocols.scene import InspectorValue, Link, NeuronLayer, Section


class Card:
    """What an inspector writes on to describe the selected entity; see `App.add_inspector`.

    Entries appear in the order in which they are written. Those before the first `section` go at the top. Each
    `description` becomes a tool tip.
    """

    def __init__(self, entities: Entities) -> None:
        self._entities = entities
        self.sections = {"": Section("")}
        self._title = ""

    def section(self, title: str, description: str = "") -> None:
        """Put the following entries under a heading. Several plugins can write under the same one."""
        self._title = str(title)
        self.sections.setdefault(self._title, Section(self._title, str(description)))

    def value(self, name: str, value: ArrayLike, unit: str = "", description: str = "") -> None:
        """Show a number, several numbers or a few words."""
        shown = value if isinstance(value, str) else tuple(np.asarray(value, float).ravel().tolist())
        self.add(InspectorValue(str(name), shown, str(unit), str(description)))

    def meter(self, name: str, value: float, full: float, unit: str = "", description: str = "") -> None:
        """Show `value` as a bar that runs from 0 to `full`."""
        self.add(InspectorValue(str(name), (float(value),), str(unit), str(description), full=float(full)))

    def links(self, name: str, entities: Iterable[int], description: str = "") -> None:
        """List other entities by id. The user can click on those that are alive. An id of 0 is left out."""
        links = tuple(self._link(operator.index(entity)) for entity in entities if entity)
        self.add(InspectorValue(str(name), "" if links else "none", "", str(description), links=links))

    def layer(self, names: Sequence[str], activity: ArrayLike, weights: ArrayLike = ()) -> None:
        """Add the next layer of neurons to this section's diagram of a neural network.

        `names` and `activity` have an entry for each neuron. The first layer has no `weights`. In later layers each
        neuron has a row of them: its bias, and then a weight for each neuron of the layer before.
        """
        section = self.sections[self._title]
        activities, rows = np.array(activity, float), np.array(weights, float)
        wanted = (len(names), len(section.layers[-1].names) + 1) if section.layers else (0,)
        if activities.shape != (len(names),) or rows.shape != wanted:
            raise InputError(
                f"a layer of {len(names)} needs as many activities, and weights of the shape {wanted}, "
                f"but got {activities.shape} and {rows.shape}"
            )
        self.sections[self._title] = replace(
            section, layers=(*section.layers, NeuronLayer(tuple(map(str, names)), activities, rows))
        )

    # For the engine, which makes entries of kinds that plugins cannot.
    def add(self, value: InspectorValue) -> None:
        section = self.sections[self._title]
        self.sections[self._title] = replace(section, readings=(*section.readings, value))

    def _link(self, entity: int) -> Link:
        try:
            return Link(entity, self._entities.table_of(entity).prefab.name)
        except NoSuchEntityError:
            return Link(entity, None)
