"""Turns a network's genes into named links and back, with the errors for a saved brain that does not fit a world."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ecosim import SavedBrain, SettingError, counted, shown
from ecosim.kernels import WEIGHT_LIMIT, Array

if TYPE_CHECKING:
    from ecosim.genetics.networks import NetworkGenome

_MAX_LISTED_NAMES = 12

NamedLinks = Sequence[tuple[str, str, float]]


def _without_links(spec: "NetworkGenome") -> SavedBrain:
    _, hidden, _, memory, links = spec.shape
    return SavedBrain(inputs=spec.inputs, outputs=spec.outputs, hidden=hidden, memory=memory, grows=links > 0, links=())


def saved_brain(spec: "NetworkGenome", copies: Sequence[Array]) -> SavedBrain:
    names = (brain := _without_links(spec)).neurons
    if problem := next(filter(None, map(spec.problem, copies)), None):
        raise SettingError("brain", problem)
    named = [
        tuple((names[int(source)], names[int(target)], weight) for target, source, weight in spec.links(copy).tolist())
        for copy in copies
    ]
    return brain.model_copy(update=dict(zip(("links", "second_copy"), named, strict=False)))


def fitted_brain(spec: "NetworkGenome", brain: SavedBrain) -> list[Array]:
    for key, own, wanted in (("inputs", brain.inputs, spec.inputs), ("outputs", brain.outputs, spec.outputs)):
        if difference := _difference(own, wanted):
            raise SettingError(f"brain.{key}", difference)
    copies = {"links": brain.links, "second_copy": brain.second_copy}
    return [_genes(spec, brain, links, f"brain.{key}") for key, links in copies.items() if links is not None]


def _difference(own: Sequence[str], wanted: Sequence[str]) -> str:
    parts = []
    if extra := [name for name in own if name not in wanted]:
        parts.append(f"it has {_listed(extra)}, which this world's brains lack")
    if missing := [name for name in wanted if name not in own]:
        parts.append(f"it lacks {_listed(missing)}, which this world's brains have")
    return ", and ".join(parts)


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MAX_LISTED_NAMES
    return ", ".join(map(shown, names[:_MAX_LISTED_NAMES])) + (f" and {more:,} more" if more > 0 else "")


def _genes(spec: "NetworkGenome", brain: SavedBrain, links: NamedLinks, key: str) -> Array:
    """The genes of a network that works as these links did. A layered one has the weight 0 wherever they have none."""
    weights, shape, genes = _numbered(spec, brain, links, key), spec.shape, np.zeros(spec.length)
    if shape.links:
        if len(weights) > shape.links:
            problem = f"it has {counted(len(weights), 'link')}, but the limit, brains.most_links, is {shape.links:,}"
            raise SettingError(key, problem)
        genes[: 3 * len(weights)] = np.ravel([(*ends, weight) for ends, weight in sorted(weights.items())])
        return genes
    places = {(target, source): place for place, (target, source, _) in enumerate(spec.links(genes).tolist())}
    for number, (ends, weight) in enumerate(weights.items()):
        if ends not in places:
            source, target, _ = map(shown, links[number])
            problem = f"this world's layered brains have no link from {source} to {target}"
            raise SettingError(f"{key}[{number}]", f"{problem}; it needs {_settings_for(brain)}")
        genes[places[ends]] = weight
    return genes


def _numbered(spec: "NetworkGenome", brain: SavedBrain, links: NamedLinks, key: str) -> dict[tuple[int, int], float]:
    """The weight of each link, by the numbers that its target and its source have in this world."""
    old, new = ({name: number for number, name in enumerate(each.neurons)} for each in (brain, _without_links(spec)))

    def remembers(numbers: dict[str, int], source: str, target: str) -> bool:
        return numbers[target] <= numbers[source] < len(numbers) - 1

    weights = {}
    for number, (source, target, weight) in enumerate(links):
        if source not in new or target not in new:
            room = counted(spec.shape.hidden, "hidden neuron")
            problem = f"this world's brains have room for {room}, but it needs {_settings_for(brain)}"
            raise SettingError("brain.hidden", problem)
        if not abs(weight) <= WEIGHT_LIMIT:
            problem = f"found the weight {weight:g}, but it should be from {-WEIGHT_LIMIT:g} to {WEIGHT_LIMIT:g}"
            raise SettingError(f"{key}[{number}]", problem)
        if remembers(old, source, target) != remembers(new, source, target):
            problem = f"{shown(target)} hears {shown(source)}, so this world's outputs need the same order as its own"
            raise SettingError("brain.outputs", problem)
        if remembers(new, source, target) and not spec.shape.memory:
            problem = f"{shown(target)} remembers {shown(source)}, which needs brains.memory = true"
            raise SettingError(f"{key}[{number}]", problem)
        weights[new[target], new[source]] = weight
    return weights


def _settings_for(brain: SavedBrain) -> str:
    size = f"grows = true, most_neurons = {brain.hidden}" if brain.grows else f"hidden = {brain.hidden}"
    return f"[brains] with {size}{', memory = true' * brain.memory}"
