"""A small neural network, which is a gene, steers an organism and decides whether it eats or mates. The settings give
its inputs, outputs and hidden neurons, whether it remembers or grows, how it mutates and what it costs.

A brain takes the place of the `behaviour` state machine. Like that, it only sets an organism's target, meal and
partner, and other plugins carry those out. No rule helps it to steer.
"""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Annotated, Any, NamedTuple

import numpy as np

import ecosim
from ecosim import Body, Brain, Energy, Genome, Mating, Meal, Motion, Sense, only, setting
from ecosim.genetics import BrainDesign, NetworkGenome
from ecosim.kernels import MAX_LINKS, MAX_NEURONS, WEIGHT_LIMIT, Array, NetworkMutation, neuron_count
from ecosim.plugins.ecology.brains.access import BrainAccess
from ecosim.plugins.ecology.brains.inputs import INPUTS, BrainInput, rangefinders
from ecosim.plugins.ecology.brains.neurons import BrainMemory, Neurons, describe, forget, thinking, wake
from ecosim.plugins.ecology.brains.outputs import OUTPUTS, OutputIndices, act, face_somewhere, pair_up, part
from ecosim.plugins.ecology.brains.size import BrainSize, add_size_measures, pay_for_brain

# Large brains lower the entity limit, so that a run stops cleanly before their weights fill the memory.
MAX_WEIGHTS = 2**29
# The longest that any gene can be.
MAX_LAYERED_WEIGHTS = 10_000
MAX_RAYS = 64


class Wire(NamedTuple):
    """A wire is one input or output of a brain: its name, what was offered under it, and its first neuron's index."""

    name: str
    offered: Any
    first: int


class Wiring:
    """The wiring lists the neurons that every brain has, in order: inputs, hidden neurons and outputs."""

    def __init__(self, app: ecosim.App, inputs: tuple[str, ...], outputs: tuple[str, ...], design: BrainDesign) -> None:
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
            for place, name in enumerate(outputs, len(input_names) + design.hidden)
        ]
        self.spec = design.genome_spec(input_names, outputs)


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


def _add_gene_and_components(app: ecosim.App, spec: NetworkGenome, species: tuple[str, ...] | None) -> None:
    for name in species or ():
        app.check_prefab(name, "brains.species")
    for target in [(Genome, Body, Sense, Motion)] if species is None else species:
        app.add_component(Brain, to=target)
    for component in (Meal, Mating):
        app.add_component(component, to=Brain)
    (inputs, hidden, outputs, memory, links), mutation = spec.shape, spec.mutation
    gene: dict[str, Any]
    if links:
        gene = {"inputs": inputs, "outputs": outputs, "most_neurons": hidden, "most_links": links, "memory": memory}
        gene |= mutation._asdict()
        app.add_component(BrainSize, to=Brain)
    elif spec.length > MAX_LAYERED_WEIGHTS:
        problem = f"with {inputs:,} inputs it gives {spec.length:,} weights, but the limit is {MAX_LAYERED_WEIGHTS:,}"
        raise ecosim.SettingError("brains.hidden", problem)
    else:
        gene = {"min": -WEIGHT_LIMIT, "max": WEIGHT_LIMIT, "start": (-1, 1), "length": spec.length}
        gene |= {"step": mutation.step, "rate": mutation.rate}
    app.add_gene("weights", to=Brain, **gene)
    if memory:
        app.add_component(BrainMemory, to=Brain, values=[0.0] * (hidden + outputs))
    app.world.max_entities = min(app.world.max_entities, MAX_WEIGHTS // spec.length)


def _add_systems(app: ecosim.App, wiring: Wiring, agility: float) -> None:
    add, shape = partial(app.add_system, phase="decide"), wiring.spec.shape
    species = {brain.prefab: Neurons(neuron_count(shape)) for brain in app.world.columns(Brain)}
    add(face_somewhere)
    for prefab, neurons in species.items():
        add(wake.bind(brains=only(prefab), neurons=neurons))
        for _, sense, first in wiring.inputs:
            if isinstance(sense, BrainInput):
                add(sense.system.only(prefab).bind(neurons=neurons, first=first))
    if wires := [wire for wire in wiring.inputs if not isinstance(wire.offered, BrainInput)]:
        add(OfferedInputs(app.running_offer, wires, species))
    names, offered = (wiring.spec.inputs, wiring.spec.outputs), [wire.first for wire in wires]
    places = {wire.name: wire.first for wire in wiring.outputs}
    outputs = OutputIndices(**{name: places.get(name, -1) for name in OUTPUTS})
    reach = app.settings.get("reproduction", {}).get("reach", 0.0)
    for prefab, neurons in species.items():
        add(thinking(shape).only(prefab).bind(neurons=neurons))
        add(parting := part.only(prefab, where="mating.partner"))
        access = BrainAccess(*names, offered, wiring.outputs[0].first, neurons, parting)
        app.add_brain(prefab, "weights", wiring.spec, access)
        pairing = pair_up.bind(kin=only(prefab), neurons=neurons, outputs=outputs, reach=reach)
        add(pairing.only(prefab, where="sense.mate"))
        add(act.only(prefab).bind(neurons=neurons, outputs=outputs, agility=agility))
    if wires := [wire for wire in wiring.outputs if wire.offered]:
        add(OfferedOutputs(app.running_offer, wires, species))
    if shape.memory:
        app.add_system(forget, phase="birth")
    if shape.links:
        add_size_measures(app, shape)
    app.add_inspector(partial(describe, wiring.spec, species), Brain)


def _check_prefabs(world: ecosim.World, wiring: Wiring) -> None:
    if not world.columns(Brain):
        problem = "no prefab can have a brain here: a brain needs a genome, a body, a sense and motion"
        raise ecosim.SettingError("brains", problem + ", which no organism has")
    length, shape = wiring.spec.length, wiring.spec.shape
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
        if (gene.shape if isinstance(gene, ecosim.NetworkGene) else None) != (shape if shape.links else None):
            raise ecosim.SettingError(f"prefabs.{prefab}.genome.weights", "its shape should be left to [brains]")
    for memory in world.columns(BrainMemory):
        if memory.values.shape[1] != (count := shape.hidden + shape.outputs):
            raise ecosim.SettingError(f"prefabs.{memory.prefab}.brain_memory.values", f"it needs {count} numbers")


def _check_task(app: ecosim.App) -> None:
    if not any(isinstance(task.kind, NetworkGenome) for task in app.offers.of("task").values()):
        problem = "no prefab can have a brain here, and the task has no use for one"
        raise ecosim.SettingError("brains", f"{problem}; [robots] and [creatures] have")


def _warn_of_unused_design(app: ecosim.App, design: BrainDesign) -> None:
    if design.links:
        app.warn_if_set("hidden", because="a brain that grows starts with no hidden neuron; see brains.most_neurons")
    else:
        of_growth = "most_neurons", "most_links", "add_link", "add_neuron", "remove_link"
        app.warn_if_set(*of_growth, because="brains.grows is false")
    if not design.hidden:
        app.warn_if_set("memory", "neuron_cost", because="brains.hidden is 0")
    if not design.mutation.rate:
        app.warn_if_set("step", because="brains.rate is 0")


def plugin(
    app: ecosim.App,
    species: Annotated[
        tuple[str, ...] | None,
        setting("Names of the prefabs that have a brain. If unset, every organism that senses and moves has one"),
    ] = None,
    inputs: Annotated[
        tuple[str, ...],
        setting(
            "What a brain senses: any of food, mate, neighbour, danger, walls, rangefinders, energy, ready and noise, "
            "or an input that a mod offers"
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
    step: Annotated[
        float,
        setting(
            "Largest change that one mutation makes to a weight, or if the brain grows, its standard deviation", min=0
        ),
    ] = 0.3,
    agility: Annotated[
        float, setting("Fastest rate at which an organism can turn, in roughly radians per second", min=0)
    ] = 10.0,
    memory: Annotated[bool, setting("Whether neurons can hear values of the tick before, and so remember")] = False,
    grows: Annotated[
        bool, setting("Whether a brain starts with no hidden neuron, and mutation adds neurons and links, as in NEAT")
    ] = False,
    most_neurons: Annotated[
        int, setting("Most hidden neurons that a brain which grows can have", min=1, max=MAX_NEURONS)
    ] = 32,
    most_links: Annotated[int, setting("Most links that a brain which grows can have", min=1, max=MAX_LINKS)] = 128,
    rate: Annotated[float, setting("Probability that each weight mutates", min=0, max=1)] = 1.0,
    add_link: Annotated[float, setting("Probability that a child's growing brain gains a link", min=0, max=1)] = 0.1,
    add_neuron: Annotated[
        float, setting("Probability that a child's growing brain gains a neuron, in the middle of a link", min=0, max=1)
    ] = 0.03,
    remove_link: Annotated[
        float, setting("Probability that a child's growing brain loses a link", min=0, max=1)
    ] = 0.03,
    rays: Annotated[
        tuple[Annotated[float, setting("An angle", min=-180, max=180)], ...],
        setting("For the input rangefinders, the angle of each from the heading, in degrees. Below 0 is to the left"),
    ] = (-90.0, -45.0, 0.0, 45.0, 90.0),
    neuron_cost: Annotated[
        float, setting("Energy that an organism spends each second for each hidden neuron", min=0)
    ] = 0.0,
    link_cost: Annotated[
        float, setting("Energy that an organism spends each second for each link. A bias counts as one", min=0)
    ] = 0.0,
) -> None:
    app.without_dials("hidden", "memory", "grows", "most_neurons", "most_links")
    mutation = NetworkMutation(rate, step, add_link, add_neuron, remove_link)
    design = BrainDesign(most_neurons if grows else hidden, memory, most_links * grows, mutation)
    wiring = cache(partial(Wiring, app, inputs, outputs, design))  # mods may offer more until all have loaded

    def add_brains() -> None:
        for key, names in {"inputs": inputs, "outputs": outputs, "rays": rays}.items():
            if not names or len(set(names)) < len(names):
                raise ecosim.SettingError(f"brains.{key}", "should list at least one, and none twice")
        if len(rays) > MAX_RAYS:
            raise ecosim.SettingError("brains.rays", f"found {len(rays):,} angles, but the limit is {MAX_RAYS}")
        _add_gene_and_components(app, wiring().spec, species)

    def check_and_add_systems() -> None:
        _check_prefabs(app.world, wiring())
        _add_systems(app, wiring(), agility)
        if neuron_cost or link_cost:
            app.add_system(pay_for_brain.bind(shape=wiring().spec.shape, per_neuron=neuron_cost, per_link=link_cost))

    _warn_of_unused_design(app, design)
    if app.mentions("evolve"):  # only a task needs it, and a new offer would make an ecosystem's sliders reload it
        app.offer("brain", "brains", design)
    if app.mentions("evolve") and not any(app.mentions(plugin) for plugin in ("sensing", "movement")):
        of_foragers = "species", "inputs", "outputs", "agility", "rays", "neuron_cost", "link_cost"
        app.warn_if_set(*of_foragers, because="the task gives the brain its body, with its own inputs and outputs")
        if not grows:
            app.warn_if_set("rate", "step", because="a task's layered brain mutates as [evolve] says")
        app.after_prefabs(partial(_check_task, app))
        return
    app.require("sensing", "movement")
    built_in: dict[str, Mapping[str, object]] = {
        "brain input": INPUTS | {"rangefinders": rangefinders(rays[:MAX_RAYS])},
        "brain output": dict.fromkeys(OUTPUTS),
    }
    for kind, offers in built_in.items():
        for name, offered in offers.items():
            app.offer(kind, name, offered)
    if "rangefinders" not in inputs:
        app.warn_if_set("rays", because="no input is 'rangefinders'")
    if "turn" not in outputs:
        app.warn_if_set("agility", because="no output is 'turn'")
    app.warn_if_set(
        "neuron_cost",
        "link_cost",
        because="nothing with a brain has energy",
        when=lambda world: not world.columns(Brain, Energy),
    )
    app.after_loading(add_brains)
    app.after_prefabs(check_and_add_systems)
