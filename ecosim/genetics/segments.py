"""The mutation operators `regrow`, `straighten` and `bend`, which change whole stretches of a genome whose genes are
steps.

They know which way each gene leads, but nothing of the obstacles or the goal. `chance` is the probability that a genome
is mutated, as in the setting `evolve.segment_chance`.
"""

import math

import numpy as np

from ecosim import InputError
from ecosim.genetics.genomes import GenomeBatch, GenomeSpec, new_key
from ecosim.kernels import Array, no_allocation, not_inlined, span, subroutine, uniform, unsigned

__all__ = ["bend", "problem", "random_walks", "regrow", "straighten"]

DEGREES = 360
_OPERATORS = "regrow", "straighten", "bend"
_REGROW, _STRAIGHTEN, _BEND = range(len(_OPERATORS))

# The compiled helpers below write genes to `child` from the index `at`, never past its end, and return its new length.


@subroutine
def heading_of(x: float, y: float) -> int:
    """The whole degree that is nearest to a direction. A polynomial is used, because atan2 differs between machines."""
    ratio = min(abs(x), abs(y)) / max(abs(x), abs(y), 1e-300)
    squared = ratio * ratio
    angle = ratio * (57.2881 + squared * (-18.9250 + squared * (10.3216 + squared * (-4.8778 + squared * 1.1938))))
    angle = 90 - angle if abs(y) > abs(x) else angle
    angle = 180 - angle if x < 0 else angle
    return int((360 - angle if y < 0 else angle) + 0.5) % DEGREES


@not_inlined
def wander(child: Array, at: int, count: int, symbols: int, key: int, genome: int) -> int:
    """Write `count` random genes in runs: a heading is kept or slowly turned, and a grid move never undoes the last."""
    gene, turn, stop = int(uniform(key, genome, -1) * symbols), 0, min(at + count, len(child))
    turn_probability = 0.3 * uniform(key, genome, -2) * uniform(key, genome, -3)
    if symbols == DEGREES and at and uniform(key, genome, -4) < 0.3:
        # Nearly straight on, as through a narrow gap.
        gene = (child[at - 1] + int(uniform(key, genome, -1) * 21) - 10) % symbols
    for place in range(at, stop):
        draw = uniform(key, genome, place + 16)
        if symbols == 4:
            gene = (gene, gene ^ 2, gene ^ 3)[int(3 * draw)] if place > at else gene
        elif draw < turn_probability:
            swerve = draw / turn_probability * 2 - 1
            gene = (gene + int(swerve * symbols * (0.3 if symbols == DEGREES else 0.5))) % symbols
            turn = int(uniform(key, genome, -place - 16) * 9) - 4 if symbols == DEGREES else 0
        gene += turn
        gene += symbols * ((gene < 0) - (gene >= symbols))
        child[unsigned(place)] = gene
    return max(stop, at)


@subroutine
def copy_genes(child: Array, at: int, genes: Array, start: int, stop: int) -> int:
    source, target = genes[start:stop], child[at:]
    count = min(len(source), len(target))
    for place in span(0, count):
        target[place] = source[place]
    return at + count


@not_inlined
def head_for(child: Array, at: int, steps: Array, dx: float, dy: float, tolerance: float) -> tuple[int, float, float]:
    """Write headings straight along (dx, dy), until less than `tolerance` steps are left.

    Also return the x and y left.
    """
    stride, heading = steps[0, 0], heading_of(dx, dy)
    for left in range(min(int(math.sqrt(dx * dx + dy * dy) / stride + 1 - tolerance), len(child) - at), 0, -1):
        # Whole degrees drift off the line, so it aims again now and then, but not so near the end that this would turn
        # it.
        if left & (left - 1) == 0 and left > 1:
            heading = heading_of(dx, dy)
        child[at], dx, dy, at = heading, dx - steps[heading, 0], dy - steps[heading, 1], at + 1
    return at, dx, dy


@not_inlined
def land_on(child: Array, at: int, steps: Array, dx: float, dy: float, side: float) -> int:
    """Write headings that end at (dx, dy) in the fewest whole steps. The slack makes a slight corner towards `side`."""
    stride, distance = steps[0, 0], math.sqrt(dx * dx + dy * dy)
    if distance < 1e-3 * stride:
        return at
    count = max(math.ceil(distance / stride - 0.01), 2 if distance < 0.99 * stride else 1)
    first, second = stride * (count // 2), stride * (count - count // 2)
    along = min((distance * distance + first * first - second * second) / (2 * distance), first)
    aside = math.copysign(math.sqrt(max(first * first - along * along, 0.0)), side)
    corner_x, corner_y = (along * dx - aside * dy) / distance, (along * dy + aside * dx) / distance
    at, left_x, left_y = head_for(child, at, steps, corner_x, corner_y, 0.5)
    return head_for(child, at, steps, dx - corner_x + left_x, dy - corner_y + left_y, 0.5)[0]


@not_inlined
def follow(child: Array, at: int, steps: Array, genes: Array, dx: float, dy: float, tolerance: float) -> int:
    """Write headings from corner to corner of the path of `genes`, which begins (dx, dy) from here."""
    run = 0
    for place in range(len(genes)):
        dx, dy = dx + steps[genes[place], 0], dy + steps[genes[place], 1]
        if place + 1 == len(genes):
            return head_for(child, at, steps, dx, dy, 0.0)[0]
        if 2 < abs(genes[place + 1] - genes[run]) < DEGREES - 2:
            at, dx, dy = head_for(child, at, steps, dx, dy, tolerance)
            run = place + 1
    return at


@subroutine
def _displacement(steps: Array, genes: Array, start: int, stop: int) -> tuple[float, float]:
    x = y = 0.0
    for place in span(start, stop):
        x, y = x + steps[unsigned(genes[place]), 0], y + steps[unsigned(genes[place]), 1]
    return x, y


@not_inlined
def reshape(child: Array, genes: Array, steps: Array, bent: bool, key: int, genome: int) -> int:
    """Copy `genes` with a random stretch made straight or, if `bent`, into two lines that meet near its path."""
    share = uniform(key, genome, 1)
    count = min(2 + int(share * share * share * min(len(genes), 150)), len(genes))
    start = int(uniform(key, genome, 2) * (len(genes) + count)) - count
    start, stop = max(start, 0), min(start + count + 1, len(genes))
    at = copy_genes(child, 0, genes, 0, start)
    dx, dy = _displacement(steps, genes, start, stop)
    if bent:
        x, y = _displacement(steps, genes, start, start + int(uniform(key, genome, 3) * (stop - start + 1)))
        reach = 8 * steps[0, 0] * uniform(key, genome, 4) * uniform(key, genome, 5) * uniform(key, genome, 6)
        x, y = x + reach * (uniform(key, genome, 7) - 0.5), y + reach * (uniform(key, genome, 8) - 0.5)
        at, left_x, left_y = head_for(child, at, steps, x, y, 0.5)
        dx, dy = dx - x + left_x, dy - y + left_y
    return rejoin(child, at, steps, genes[stop:], dx, dy, key, genome)


@not_inlined
def rejoin(child: Array, at: int, steps: Array, genes: Array, dx: float, dy: float, key: int, genome: int) -> int:
    """Head for where `genes` begin, (dx, dy) from here, and on along their path: exactly, or out of step with it."""
    draw = uniform(key, genome, 9)
    if draw < 0.5:
        return copy_genes(child, land_on(child, at, steps, dx, dy, draw - 0.25), genes, 0, len(genes))
    at, dx, dy = head_for(child, at, steps, dx, dy, uniform(key, genome, 10))
    return follow(child, at, steps, genes, dx, dy, 0.6 * uniform(key, genome, 11))


@no_allocation
def _mutate_all(
    genes: Array, lengths: Array, steps: Array, symbols: int, operator: int, chance: float, key: int, out: Array
) -> None:
    for genome in range(len(lengths)):
        old, child = genes[genome, : lengths[genome]], out[genome]
        if uniform(key, genome, 0) >= chance or len(old) == 0:
            copy_genes(child, 0, old, 0, len(old))
        elif operator == _REGROW:
            cut = copy_genes(child, 0, old, 0, int(uniform(key, genome, 1) * len(old)))
            wander(child, cut, len(old) - cut, symbols, key, genome)
        else:
            lengths[genome] = reshape(child, old, steps, operator == _BEND, key, genome)


@no_allocation
def _wander_all(genes: Array, symbols: int, key: int) -> None:
    for genome in range(len(genes)):
        wander(genes[genome], 0, genes.shape[1], symbols, key, genome)


def random_walks(count: int, length: int, spec: GenomeSpec, random: np.random.Generator) -> GenomeBatch:
    """Make `count` founders of `length` genes each, whose random genes come in runs of similar directions."""
    genes: Array = np.empty((count, length), spec.dtype)
    _wander_all(genes, spec.symbols, new_key(random))
    return GenomeBatch(genes, np.full(count, length))


def problem(name: str, spec: GenomeSpec) -> str | None:
    """Say why the operator of this name cannot mutate genomes of this spec, or return None if it can."""
    if name == "regrow":
        return None if spec.symbols else "'regrow' needs genes that are symbols, not reals"
    return None if spec.symbols == DEGREES and spec.steps is not None else f"'{name}' needs genes that are headings"


def _mutated(
    genomes: GenomeBatch, spec: GenomeSpec, random: np.random.Generator, operator: int, chance: float
) -> GenomeBatch:
    if found := problem(_OPERATORS[operator], spec):
        raise InputError(found)
    out = np.zeros((len(genomes.genes), min(genomes.genes.shape[1] + 16, spec.longest)), spec.dtype)
    steps, lengths = np.empty((0, 2)) if spec.steps is None else spec.steps, genomes.lengths.copy()
    _mutate_all(genomes.genes, lengths, steps, spec.symbols, operator, chance, new_key(random), out)
    return GenomeBatch(out, lengths)


def regrow(genomes: GenomeBatch, spec: GenomeSpec, random: np.random.Generator, chance: float) -> GenomeBatch:
    """Cut the genome at a random place, and replace the rest with random runs of steps. The genes must be symbols."""
    return _mutated(genomes, spec, random, _REGROW, chance)


def straighten(genomes: GenomeBatch, spec: GenomeSpec, random: np.random.Generator, chance: float) -> GenomeBatch:
    """Replace a random stretch with the straight path between its ends. The genes must be headings."""
    return _mutated(genomes, spec, random, _STRAIGHTEN, chance)


def bend(genomes: GenomeBatch, spec: GenomeSpec, random: np.random.Generator, chance: float) -> GenomeBatch:
    """Replace a random stretch with two straight lines between its ends. The genes must be headings."""
    return _mutated(genomes, spec, random, _BEND, chance)
