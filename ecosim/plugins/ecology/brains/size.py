"""The size of a brain: counting the neurons and links of one that grows, and the energy that they cost."""

from functools import partial

import ecosim
from ecosim import Brain, Context, Energy, Genome
from ecosim.kernels import NetworkShape, gene_count, hidden_count, link_count


@ecosim.component
class BrainSize(ecosim.Component):
    """How large a brain that grows was at birth."""

    neurons: int = ecosim.field(0, "Its hidden neurons", min=0)
    links: int = ecosim.field(0, "Its links, with those from the bias", min=0)


@ecosim.system
def measure_brain(genome: Genome, size: BrainSize, shape: NetworkShape) -> None:
    size.neurons, size.links = hidden_count(shape, genome.weights), link_count(genome.weights)


@ecosim.system
def pay_for_brain(
    _: Brain,
    energy: Energy,
    size: BrainSize | None,
    ctx: Context,
    shape: NetworkShape,
    per_neuron: float,
    per_link: float,
) -> None:
    neurons, links = (shape.hidden, gene_count(shape)) if size is None else (size.neurons, size.links)
    cost = (per_neuron * neurons + per_link * links) * ctx.dt
    energy.level -= cost
    ctx.post("thinking", -cost)


def mean_size(prefab: str, field: str, world: ecosim.World) -> float:
    counts = getattr(world.columns_of(prefab, BrainSize), field)
    return float(counts.mean()) if len(counts) else float("nan")


def add_size_measures(app: ecosim.App, shape: NetworkShape) -> None:
    """Count each newborn's neurons and links, log their means, and offer them as colourings."""
    for phase in ("start", "birth"):
        app.add_system(measure_brain.bind(shape=shape), phase=phase)
    for field, title, most in (("neurons", "hidden neurons", shape.hidden), ("links", "links", shape.links)):
        app.add_colouring(title, BrainSize, field, high=most)
        for size in app.world.columns(BrainSize):
            app.add_metric(f"{size.prefab}.brain.{field}", partial(mean_size, size.prefab, field), f"{title} per brain")
