"""A small neural network, whose weights are genes, steers an organism and decides whether it eats or mates.

It takes the place of the state machine, and like that only writes intents. Nothing steers for it.
"""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Annotated, Any, NamedTuple

import numpy as np

import ecosim
from ecosim import Body, Brain, Genome, Mating, Meal, Motion, Sense, only, setting
from ecosim.kernels import Array
from ecosim.plugins.ecology.brains.inputs import INPUTS, Input
from ecosim.plugins.ecology.brains.network import Neurons, network, wake, weights_needed
from ecosim.plugins.ecology.brains.outputs import OUTPUTS, Outputs, act, face_somewhere, pair_up, part

WEIGHT_LIMIT = 8.0
# Large brains lower the entity limit, so that a run stops cleanly before their weights fill the memory.
MAX_WEIGHTS = 2**29


class Wire(NamedTuple):
    """An input or output: what was offered under its name, and the place of its first neuron."""

    name: str
    offered: Any
    first: int


class Wiring:
    """The neurons that every brain has, in order."""

    def __init__(self, app: ecosim.App, inputs: tuple[str, ...], hidden: int, outputs: tuple[str, ...]) -> None:
        self.inputs: list[Wire] = []
        told: list[str] = []
        for name in inputs:
            offered = app.offers.choose("brain input", name, "brains.inputs")
            self.inputs.append(Wire(name, offered, len(told)))
            told += [f"{name} {part}" for part in (offered.parts if isinstance(offered, Input) else ())] or [name]
        self.outputs = [
            Wire(name, app.offers.choose("brain output", name, "brains.outputs"), place)
            for place, name in enumerate(outputs, len(told) + hidden)
        ]
        self.layers = told, [f"h{neuron + 1}" for neuron in range(hidden)], list(outputs)
        self.shape = len(told), hidden, len(outputs)


class OfferedInputs(ecosim.System):
    """Inputs that mods offer are Python functions. Each gives one number for all of a prefab, or one for each."""

    transient = ("running", "wires", "species")

    def __init__(self, running: Callable[..., Any], wires: list[Wire], species: Mapping[str, Neurons]) -> None:
        self.running, self.wires, self.species = running, wires, species

    def process(self, dt: float) -> None:
        for prefab, neurons in self.species.items():
            for wire in self.wires if neurons.count else ():
                self.call(wire, prefab, neurons.values[: neurons.count, wire.first])

    def call(self, wire: Wire, prefab: str, column: Array) -> None:
        with self.running("brain input", wire.name, writes=False):
            values = np.asarray(wire.offered(self.world, prefab))
            fits = values.dtype.kind in "biuf" and values.shape in ((), column.shape)
            if not (fits and np.isfinite(values).all()):
                raise ecosim.RunError("it should give one finite number, or one for each organism")
        column[:] = values


class OfferedOutputs(OfferedInputs):
    """Each is handed a number for each organism of a prefab, and may change the world."""

    def call(self, wire: Wire, prefab: str, column: Array) -> None:
        with self.running("brain output", wire.name):
            wire.offered(self.world, prefab, column.copy())


def describe(
    wiring: Wiring, species: Mapping[str, Neurons], world: ecosim.World, entity: int, card: ecosim.Card
) -> None:
    genome, (inputs, hidden, outputs) = world.get(entity, Genome), wiring.shape
    neurons = species[genome.prefab]
    card.section("network", "What its brain was told in the last tick, and what it made of that")
    if not len(found := np.flatnonzero(neurons.ids[: neurons.count] == entity)):
        card.value("activity", "from the next tick")
        return
    told, middle, decided = np.split(neurons.values[found[0]], [inputs, inputs + hidden])
    first, last = np.split(np.array(genome["weights"]), [hidden * (inputs + 1)])
    card.layer(wiring.layers[0], told)
    if hidden:
        card.layer(wiring.layers[1], middle, first.reshape(hidden, -1))
    card.layer(wiring.layers[2], decided, last.reshape(outputs, -1))


def _add_systems(app: ecosim.App, wiring: Wiring, agility: float) -> None:
    add = partial(app.add_system, phase="decide")
    species = {brain.prefab: Neurons(sum(wiring.shape)) for brain in app.world.columns(Brain)}
    add(face_somewhere)
    for prefab, neurons in species.items():
        add(wake.bind(brains=only(prefab), neurons=neurons))
        for _, offered, first in wiring.inputs:
            if isinstance(offered, Input):
                add(offered.system.only(prefab).bind(neurons=neurons, first=first))
    if wires := [wire for wire in wiring.inputs if not isinstance(wire.offered, Input)]:
        add(OfferedInputs(app.running_offer, wires, species))
    places = {wire.name: wire.first for wire in wiring.outputs}
    outputs = Outputs(**{name: places.get(name, -1) for name in OUTPUTS})
    reach = app.settings.get("reproduction", {}).get("reach", 0.0)
    for prefab, neurons in species.items():
        add(network(*wiring.shape).only(prefab).bind(neurons=neurons))
        add(part.only(prefab, where="mating.partner"))
        pairing = pair_up.bind(kin=only(prefab), neurons=neurons, outputs=outputs, reach=reach)
        add(pairing.only(prefab, where="sense.mate"))
        add(act.only(prefab).bind(neurons=neurons, outputs=outputs, agility=agility))
    if wires := [wire for wire in wiring.outputs if wire.offered]:
        add(OfferedOutputs(app.running_offer, wires, species))
    app.add_inspector(partial(describe, wiring, species), Brain)


def _check(world: ecosim.World, wiring: Wiring) -> None:
    if not world.columns(Brain):
        problem = "no prefab can have a brain here: that takes a genome, a body, a sense and motion"
        raise ecosim.SettingError("brains", problem + ", which no organism has")
    length = weights_needed(*wiring.shape)
    needs: dict[str, tuple[type, ...]] = {"a brain": (Genome, Body, Sense, Motion, Meal, Mating)}
    needs |= {f"the input '{name}'": (each.needs,) for name, each, _ in wiring.inputs if isinstance(each, Input)}
    for prefab in (brain.prefab for brain in world.columns(Brain)):
        for what, components in needs.items():
            for component in components:
                if not any(each.prefab == prefab for each in world.columns(component)):
                    problem = f"{what} needs the component '{component.__name__.lower()}', which '{prefab}' lacks"
                    advice = ": add [diet] to the world" if component is ecosim.Danger else ""
                    raise ecosim.SettingError("brains", problem + advice)
        if (gene := world.genes(prefab).get("weights")) is None or gene.length != length:
            raise ecosim.SettingError(f"prefabs.{prefab}.genome.weights", f"its brain needs a length of {length}")


def plugin(
    app: ecosim.App,
    species: Annotated[
        tuple[str, ...] | None, setting("Who has a brain; unset, every organism that senses and moves")
    ] = None,
    inputs: Annotated[tuple[str, ...], setting("What it is told")] = ("food", "mate", "neighbour", "walls", "energy"),
    outputs: Annotated[tuple[str, ...], setting("What it decides")] = OUTPUTS,
    hidden: Annotated[int, setting("Neurons between the two; with 0 they are joined directly", min=0, max=64)] = 4,
    step: Annotated[float, setting("The most that one mutation changes a weight", min=0)] = 0.3,
    agility: Annotated[float, setting("Its fastest turn, in about radians a second", min=0)] = 10.0,
) -> None:
    app.without_dials("hidden")
    wiring = cache(partial(Wiring, app, inputs, hidden, outputs))  # mods may offer more until all have loaded

    def wire() -> None:
        for key, names in {"inputs": inputs, "outputs": outputs}.items():
            if not names or len(set(names)) < len(names):
                raise ecosim.SettingError(f"brains.{key}", "should list at least one, and none twice")
        length = weights_needed(*wiring().shape)
        for name in species or ():
            app.check_prefab(name, "brains.species")
        for target in [(Genome, Body, Sense, Motion)] if species is None else species:
            app.add_component(Brain, to=target)
        for component in (Meal, Mating):
            app.add_component(component, to=Brain)
        app.add_gene("weights", to=Brain, min=-WEIGHT_LIMIT, max=WEIGHT_LIMIT, start=(-1, 1), step=step, length=length)
        app.world.max_entities = min(app.world.max_entities, MAX_WEIGHTS // length)

    def finish() -> None:
        _check(app.world, wiring())
        _add_systems(app, wiring(), agility)

    if app.mentions("evolve") and not any(app.mentions(plugin) for plugin in ("sensing", "movement")):
        raise ecosim.SettingError("brains", "no prefab can have a brain in a world that runs in generations")
    app.require("sensing", "movement")
    built_in: dict[str, Mapping[str, object]] = {"brain input": INPUTS, "brain output": dict.fromkeys(OUTPUTS)}
    for kind, own in built_in.items():
        for name, thing in own.items():
            app.offer(kind, name, thing)
    if "turn" not in outputs:
        app.warn_if_set("agility", because="no output is 'turn'")
    app.after_loading(wire)
    app.after_prefabs(finish)
