"""A small neural network, whose weights are genes, steers an organism and decides whether it eats or mates. The
settings give its inputs, outputs, hidden neurons, agility and mutation step, and each weight has a limit.

A brain takes the place of the `behaviour` state machine. Like that, it only sets an organism's target, meal and
partner, and other plugins carry those out. No rule helps it to steer.
"""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Annotated, Any, NamedTuple

import numpy as np

import ecosim
from ecosim import Body, Brain, Genome, Mating, Meal, Motion, Sense, only, setting
from ecosim.genetics import BrainDesign
from ecosim.kernels import WEIGHT_LIMIT, Array, NetworkMutation
from ecosim.plugins.ecology.brains.inputs import INPUTS, BrainInput
from ecosim.plugins.ecology.brains.network import Neurons, network, wake, weights_needed
from ecosim.plugins.ecology.brains.outputs import OUTPUTS, OutputIndices, act, face_somewhere, pair_up, part

# Large brains lower the entity limit, so that a run stops cleanly before their weights fill the memory.
MAX_WEIGHTS = 2**29


class Wire(NamedTuple):
    """A wire is one input or output of a brain: its name, what was offered under it, and its first neuron's index."""

    name: str
    offered: Any
    first: int


class Wiring:
    """The wiring lists the neurons that every brain has, in order: inputs, hidden neurons and outputs."""

    def __init__(self, app: ecosim.App, inputs: tuple[str, ...], hidden: int, outputs: tuple[str, ...]) -> None:
        self.inputs: list[Wire] = []
        input_names: list[str] = []
        for name in inputs:
            offered = app.offers.choose("brain input", name, "brains.inputs")
            self.inputs.append(Wire(name, offered, len(input_names)))
            input_names += [
                f"{name} {part}" for part in (offered.parts if isinstance(offered, BrainInput) else ())
            ] or [name]
        self.outputs = [
            Wire(name, app.offers.choose("brain output", name, "brains.outputs"), place)
            for place, name in enumerate(outputs, len(input_names) + hidden)
        ]
        self.layers = input_names, [f"h{neuron + 1}" for neuron in range(hidden)], list(outputs)
        self.shape = len(input_names), hidden, len(outputs)


class OfferedInputs(ecosim.System):
    """This system calls the inputs that mods offer. Each returns one number for a whole prefab, or one per organism."""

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
    """This system calls the outputs that mods offer. Each gets a number per organism, and may change the world."""

    def call(self, wire: Wire, prefab: str, column: Array) -> None:
        with self.running("brain output", wire.name):
            wire.offered(self.world, prefab, column.copy())


def describe(
    wiring: Wiring, species: Mapping[str, Neurons], world: ecosim.World, entity: int, card: ecosim.Card
) -> None:
    """Show an organism's network in the inspector."""
    genome, (inputs, hidden, outputs) = world.get(entity, Genome), wiring.shape
    neurons = species[genome.prefab]
    card.section("network", "The inputs, hidden neurons and outputs of its brain in the last tick")
    if not len(found := np.flatnonzero(neurons.ids[: neurons.count] == entity)):
        card.value("activity", "from the next tick")
        return
    input_values, hidden_values, output_values = np.split(neurons.values[found[0]], [inputs, inputs + hidden])
    first, last = np.split(np.array(genome["weights"]), [hidden * (inputs + 1)])
    card.layer(wiring.layers[0], input_values)
    if hidden:
        card.layer(wiring.layers[1], hidden_values, first.reshape(hidden, -1))
    card.layer(wiring.layers[2], output_values, last.reshape(outputs, -1))


def _add_systems(app: ecosim.App, wiring: Wiring, agility: float) -> None:
    add = partial(app.add_system, phase="decide")
    species = {brain.prefab: Neurons(sum(wiring.shape)) for brain in app.world.columns(Brain)}
    add(face_somewhere)
    for prefab, neurons in species.items():
        add(wake.bind(brains=only(prefab), neurons=neurons))
        for _, offered, first in wiring.inputs:
            if isinstance(offered, BrainInput):
                add(offered.system.only(prefab).bind(neurons=neurons, first=first))
    if wires := [wire for wire in wiring.inputs if not isinstance(wire.offered, BrainInput)]:
        add(OfferedInputs(app.running_offer, wires, species))
    places = {wire.name: wire.first for wire in wiring.outputs}
    outputs = OutputIndices(**{name: places.get(name, -1) for name in OUTPUTS})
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


def _check_prefabs(world: ecosim.World, wiring: Wiring) -> None:
    if not world.columns(Brain):
        problem = "no prefab can have a brain here: a brain needs a genome, a body, a sense and motion"
        raise ecosim.SettingError("brains", problem + ", which no organism has")
    length = weights_needed(*wiring.shape)
    needs: dict[str, tuple[type, ...]] = {"a brain": (Genome, Body, Sense, Motion, Meal, Mating)}
    needs |= {f"the input '{name}'": (each.needs,) for name, each, _ in wiring.inputs if isinstance(each, BrainInput)}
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
        tuple[str, ...] | None,
        setting("Names of the prefabs that have a brain. If unset, every organism that senses and moves has one"),
    ] = None,
    inputs: Annotated[
        tuple[str, ...],
        setting(
            "What a brain senses: any of food, mate, neighbour, danger, walls, energy, ready and noise, or an "
            "input that a mod offers"
        ),
    ] = ("food", "mate", "neighbour", "walls", "energy"),
    outputs: Annotated[
        tuple[str, ...],
        setting("What a brain decides: any of turn, speed, eat and mate, or an output that a mod offers"),
    ] = OUTPUTS,
    hidden: Annotated[
        int,
        setting(
            "Number of hidden neurons between the inputs and the outputs. With 0 they are joined directly",
            min=0,
            max=64,
        ),
    ] = 4,
    step: Annotated[float, setting("Largest change that one mutation makes to a weight", min=0)] = 0.3,
    agility: Annotated[
        float, setting("Fastest rate at which an organism can turn, in roughly radians per second", min=0)
    ] = 10.0,
    memory: Annotated[bool, setting("Whether neurons can hear values of the tick before, and so remember")] = False,
    grows: Annotated[
        bool, setting("Whether a brain starts with no hidden neuron, and mutation adds neurons and links, as in NEAT")
    ] = False,
    most_neurons: Annotated[int, setting("Most hidden neurons that a brain which grows can have", min=1, max=256)] = 32,
    most_links: Annotated[int, setting("Most links that a brain which grows can have", min=1, max=3_000)] = 128,
    rate: Annotated[float, setting("Probability that each weight mutates", min=0, max=1)] = 1.0,
    add_link: Annotated[float, setting("Probability that a child's growing brain gains a link", min=0, max=1)] = 0.1,
    add_neuron: Annotated[
        float, setting("Probability that a child's growing brain gains a neuron, in the middle of a link", min=0, max=1)
    ] = 0.03,
    remove_link: Annotated[
        float, setting("Probability that a child's growing brain loses a link", min=0, max=1)
    ] = 0.03,
) -> None:
    app.without_dials("hidden", "memory", "grows", "most_neurons", "most_links")
    mutation = NetworkMutation(rate, step, add_link, add_neuron, remove_link)
    app.offer("brain", "brains", BrainDesign(most_neurons if grows else hidden, memory, most_links * grows, mutation))
    wiring = cache(partial(Wiring, app, inputs, hidden, outputs))  # mods may offer more until all have loaded

    def add_brains() -> None:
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

    def check_and_add_systems() -> None:
        _check_prefabs(app.world, wiring())
        _add_systems(app, wiring(), agility)

    if app.mentions("evolve") and not any(app.mentions(plugin) for plugin in ("sensing", "movement")):
        return  # the task gives the brain its body
    app.require("sensing", "movement")
    built_in: dict[str, Mapping[str, object]] = {"brain input": INPUTS, "brain output": dict.fromkeys(OUTPUTS)}
    for kind, offers in built_in.items():
        for name, offered in offers.items():
            app.offer(kind, name, offered)
    if "turn" not in outputs:
        app.warn_if_set("agility", because="no output is 'turn'")
    app.after_loading(add_brains)
    app.after_prefabs(check_and_add_systems)
