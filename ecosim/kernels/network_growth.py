"""The genetics of networks that grow, as in NEAT: founders, mutation, crossover, and how far apart two networks are.

`networks.py` describes their genes. NEAT numbers each new link and neuron from one counter, so that crossover can line
two networks up. Here a link is known by its two ends, and a new neuron's number follows from the link that it splits.
The same mutation therefore gives the same numbers in any lineage, and an ecosystem needs no counter.
"""

from typing import NamedTuple

import numpy as np

from ecosim.compiler.kernel import Array, not_inlined, subroutine
from ecosim.kernels.networks import GENES_PER_LINK, SOURCE, TARGET, WEIGHT, WEIGHT_LIMIT, NetworkShape, neuron_count
from ecosim.kernels.operators import MutationKind, mutated, toss
from ecosim.kernels.rng import uniform

# How many random pairs of neurons are tried before a new link is given up.
_TRIES = 8


class NetworkMutation(NamedTuple):
    """How a network that grows mutates. All but `step` are probabilities."""

    rate: float
    """Of a change to each weight."""
    step: float
    """The standard deviation of that change."""
    add_link: float
    add_neuron: float
    remove_link: float


def links_problem(shape: NetworkShape, genes: Array) -> str | None:
    """Say why these genes, of the right length, are not a network that grows, or return None if they are one."""
    rows, bias = genes.reshape(-1, GENES_PER_LINK), neuron_count(shape) - 1
    targets, sources, weights = rows[np.logical_and.accumulate(rows[:, TARGET] != 0)].T
    if not (abs(weights) <= WEIGHT_LIMIT).all():
        return f"each weight should be a number from {-WEIGHT_LIMIT:g} to {WEIGHT_LIMIT:g}"
    if not (np.isin(targets, range(shape.inputs, bias)).all() and np.isin(sources, range(bias + 1)).all()):
        return f"each link should lead to a neuron from {shape.inputs} to {bias - 1}, from one up to {bias}"
    if (np.diff(targets * (bias + 1) + sources) <= 0).any() or rows[len(targets) :].any():
        return "its links should be sorted by target and then by source, with none twice, and end in zeros"
    if not shape.memory and ((sources >= targets) & (sources < bias)).any():
        return "it has a link that leads backwards, which needs brains.memory = true"
    return None


@subroutine
def link_count(genes: Array) -> int:
    """How many links a network that grows has."""
    count = 0
    while count < len(genes) // GENES_PER_LINK and genes[GENES_PER_LINK * count + TARGET]:
        count += 1
    return count


@subroutine
def hidden_count(shape: NetworkShape, genes: Array) -> int:
    """How many hidden neurons a network has. In one that grows, a neuron counts if some link leads into it."""
    if not shape.links:
        return shape.hidden
    count, last = 0, 0.0
    for link in range(link_count(genes)):
        target = genes[GENES_PER_LINK * link + TARGET]
        count, last = count + (target != last and target < shape.inputs + shape.hidden), target
    return count


@subroutine
def _ends(genes: Array, link: int) -> tuple[int, int]:
    """A link's target and source. Links are in the order of these pairs."""
    return int(genes[GENES_PER_LINK * link + TARGET]), int(genes[GENES_PER_LINK * link + SOURCE])


@subroutine
def _first_from(genes: Array, count: int, ends: tuple[int, int], link: int) -> int:
    """The first link from `link` on that has these ends or comes after them, or `count`."""
    while link < count and _ends(genes, link) < ends:
        link += 1
    return link


@subroutine
def _has_link(genes: Array, count: int, ends: tuple[int, int], link: int) -> bool:
    return link < count and _ends(genes, link) == ends


@not_inlined
def _insert(genes: Array, target: int, source: int, weight: float) -> bool:
    """Add a link, unless the network has it already or has no room. Return whether it was added."""
    count = link_count(genes)
    link = _first_from(genes, count, (target, source), 0)
    if count == len(genes) // GENES_PER_LINK or _has_link(genes, count, (target, source), link):
        return False
    at = GENES_PER_LINK * link
    for gene in range(GENES_PER_LINK * count - 1, at - 1, -1):
        genes[gene + GENES_PER_LINK] = genes[gene]
    genes[at + TARGET], genes[at + SOURCE], genes[at + WEIGHT] = target, source, weight
    return True


@subroutine
def _remove(genes: Array, link: int) -> None:
    end = GENES_PER_LINK * link_count(genes)
    for gene in range(GENES_PER_LINK * link, end):
        genes[gene] = genes[gene + GENES_PER_LINK] if gene + GENES_PER_LINK < end else 0.0


@not_inlined
def _is_in_use(genes: Array, neuron: int) -> bool:
    for link in range(link_count(genes)):  # noqa: SIM110 (compiled code has no generators)
        if neuron in _ends(genes, link):
            return True
    return False


@subroutine
def founder_links(shape: NetworkShape) -> int:
    """How many links a founder's network has, if it grows."""
    return (shape.inputs + 1) * shape.outputs


@subroutine
def found_network(shape: NetworkShape, genes: Array, key: int, entity: int) -> None:
    """Make a founder's network: no hidden neuron, and a random link from each input and the bias to each output."""
    for gene in range(len(genes)):
        genes[gene] = 0.0
    for link in range(min(founder_links(shape), len(genes) // GENES_PER_LINK)):
        output, source = divmod(link, shape.inputs + 1)
        genes[GENES_PER_LINK * link + TARGET] = shape.inputs + shape.hidden + output
        genes[GENES_PER_LINK * link + SOURCE] = source if source < shape.inputs else neuron_count(shape) - 1
        genes[GENES_PER_LINK * link + WEIGHT] = 2 * uniform(key, entity, link) - 1


@subroutine
def _add_link(shape: NetworkShape, genes: Array, key: int, entity: int) -> None:
    """Link two neurons that are in use. Without memory, the source must be worked out before the target."""
    first_output, bias, draw, tries = shape.inputs + shape.hidden, neuron_count(shape) - 1, 0, 0
    while tries < _TRIES:
        target = shape.inputs + int(uniform(key, entity, draw) * (bias - shape.inputs))
        source, draw = int(uniform(key, entity, draw + 1) * (bias + 1)), draw + 2
        if target < first_output and not _is_in_use(genes, target):
            continue
        if shape.inputs <= source < first_output and not _is_in_use(genes, source):
            continue
        is_allowed = shape.memory or source < target or source == bias
        if is_allowed and _insert(genes, target, source, 2 * uniform(key, entity, -1) - 1):
            return
        tries += 1


@subroutine
def _add_neuron(shape: NetworkShape, genes: Array, link: int) -> None:
    """Put a neuron in the middle of a link, so that the network does much the same as before."""
    (target, source), weight = _ends(genes, link), genes[GENES_PER_LINK * link + WEIGHT]
    first, stop = shape.inputs, shape.inputs + shape.hidden
    if source < target:
        first, stop = max(first, source + 1), min(stop, target)
    elif source == neuron_count(shape) - 1:
        stop = min(stop, target)
    for attempt in range(stop - first if link_count(genes) < len(genes) // GENES_PER_LINK else 0):
        neuron = first + (int(uniform(0, target, source) * (stop - first)) + attempt) % (stop - first)
        if not _is_in_use(genes, neuron):
            _remove(genes, link)
            _insert(genes, neuron, source, 1.0)
            _insert(genes, target, neuron, weight)
            return


@subroutine
def _remove_link(shape: NetworkShape, genes: Array, link: int) -> None:
    """Remove a link, and with it any hidden neuron that then hears no other neuron or is heard by none."""
    _remove(genes, link)
    link = 0
    while link < link_count(genes):
        target, source = _ends(genes, link)
        if _is_cut_off(shape, genes, target) or _is_cut_off(shape, genes, source):
            _remove(genes, link)
            link = 0
        else:
            link += 1


@not_inlined
def _is_cut_off(shape: NetworkShape, genes: Array, neuron: int) -> bool:
    hears = is_heard = not shape.inputs <= neuron < shape.inputs + shape.hidden
    for link in range(0 if hears else link_count(genes)):
        target, source = _ends(genes, link)
        hears, is_heard = hears or target == neuron != source, is_heard or source == neuron != target
    return not (hears and is_heard)


@not_inlined
def mutate_network(shape: NetworkShape, genes: Array, mutation: NetworkMutation, key: int, entity: int) -> None:
    """Change the weights of a network that grows, and perhaps add a neuron, add a link or remove one."""
    for link in range(link_count(genes)):
        if uniform(key, entity, 2 * link) < mutation.rate:
            at, normal, limit = GENES_PER_LINK * link + WEIGHT, MutationKind.NORMAL.value, WEIGHT_LIMIT
            genes[at] = mutated(genes[at], key, entity, 2 * link + 1, normal, mutation.step, -limit, limit)
    if uniform(key, entity, -1) < mutation.remove_link and link_count(genes):
        _remove_link(shape, genes, int(uniform(key, entity, -2) * link_count(genes)))
    if uniform(key, entity, -3) < mutation.add_neuron and link_count(genes):
        _add_neuron(shape, genes, int(uniform(key, entity, -4) * link_count(genes)))
    if uniform(key, entity, -5) < mutation.add_link:
        _add_link(shape, genes, ~key, entity)


@not_inlined
def cross_networks(child: Array, other: Array, key: int, entity: int) -> None:
    """Cross a copy of one parent with the other. Each link that both have takes either's weight, by a coin toss.

    The child keeps the links of the first parent, so give the fitter one as the first.
    """
    count, theirs = link_count(other), 0
    for link in range(link_count(child)):
        theirs = _first_from(other, count, _ends(child, link), theirs)
        if _has_link(other, count, _ends(child, link), theirs) and toss(key, entity, link):
            child[GENES_PER_LINK * link + WEIGHT] = other[GENES_PER_LINK * theirs + WEIGHT]


@not_inlined
def compare_networks(one: Array, other: Array) -> tuple[int, float]:
    """How many links only one of two networks has, and the mean difference in weight of the links that both have."""
    own_count, count, theirs, shared, difference = link_count(one), link_count(other), 0, 0, 0.0
    for link in range(own_count):
        theirs = _first_from(other, count, _ends(one, link), theirs)
        if _has_link(other, count, _ends(one, link), theirs):
            shared += 1
            difference += abs(one[GENES_PER_LINK * link + WEIGHT] - other[GENES_PER_LINK * theirs + WEIGHT])
    return own_count + count - 2 * shared, difference / max(shared, 1)
