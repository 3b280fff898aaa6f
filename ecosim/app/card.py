"""The `Card` on which a plugin writes values, meters, links and networks for the inspector of the selected entity."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ecosim.common.errors import InputError, NoSuchEntityError
from ecosim.ecs.entities import Entities
from ecosim.protocols.scene import InspectorValue, Link, NetworkDiagram, Section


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
        before = self.sections[self._title].network
        activities, rows = np.array(activity, float), np.array(weights, float)
        wanted = (len(names), (before.outputs or before.inputs) + 1) if before else (0,)
        if activities.shape != (len(names),) or rows.shape != wanted:
            raise InputError(
                f"a layer of {len(names)} needs as many activities, and weights of the shape {wanted}, "
                f"but got {activities.shape} and {rows.shape}"
            )
        if not before:
            self.network(names, activities, (), inputs=len(names), outputs=0)
            return
        targets, sources = np.indices(rows[:, 1:].shape).reshape(2, -1) + len(before.names)
        links = np.hstack(
            [(before.targets, before.sources, before.weights), (targets, sources + 1 - wanted[-1], rows[:, 1:].ravel())]
        )
        activities, biases = np.append(before.activity, activities), np.append(before.biases, rows[:, 0])
        self.network((*before.names, *names), activities, links.T, before.inputs, len(names), biases)

    def network(
        self,
        names: Sequence[str],
        activity: ArrayLike,
        links: ArrayLike,
        inputs: int,
        outputs: int,
        biases: ArrayLike | None = None,
    ) -> None:
        """Show a neural network of any shape as this section's diagram.

        `names`, `activity` and `biases` have an entry for each neuron, in the order in which they are worked out. The
        first `inputs` are the inputs, and the last `outputs` the outputs. Each row of `links` is the target's index,
        the source's index and the weight. Unless its source comes before its target, a link is drawn as one that
        carries the value of the tick before.
        """
        count, activities, rows = len(names), np.array(activity, float), np.array(links, float)
        offsets, rows = (
            np.zeros(count) if biases is None else np.array(biases, float),
            rows if rows.size else rows.reshape(0, 3),
        )
        if not activities.shape == offsets.shape == (count,):
            found = f"{activities.shape} and {offsets.shape}"
            raise InputError(f"a network of {count} neurons needs as many activities and biases, but got {found}")
        if not 0 <= operator.index(inputs) <= inputs + operator.index(outputs) <= count:
            raise InputError(f"a network of {count} neurons cannot have {inputs} inputs and {outputs} outputs")
        if rows.shape[1:] != (3,) or not np.isin(rows[:, :2], range(count)).all():
            raise InputError(f"each link should be a target and a source, from 0 to {count - 1}, and then a weight")
        targets, sources = rows[:, :2].astype(int).T
        diagram = NetworkDiagram(
            tuple(map(str, names)), inputs, outputs, activities, offsets, targets, sources, rows[:, 2]
        )
        self.sections[self._title] = replace(self.sections[self._title], network=diagram)

    # For the engine, which makes entries of kinds that plugins cannot.
    def add(self, value: InspectorValue) -> None:
        section = self.sections[self._title]
        self.sections[self._title] = replace(section, readings=(*section.readings, value))

    def _link(self, entity: int) -> Link:
        try:
            return Link(entity, self._entities.table_of(entity).prefab.name)
        except NoSuchEntityError:
            return Link(entity, None)
