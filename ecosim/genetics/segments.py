"""Mutations of whole stretches of a genome whose genes are steps. They know what a gene means, but not the map.

The subroutines write genes to `child` from the place `at`, never past its end, and return the new length.
"""

import math

import numpy as np

from ecosim import InputError
from ecosim.genetics.genomes import GenomeBatch, GenomeSpec, new_key
from ecosim.kernels import Array, no_allocation, not_inlined, span, subroutine, uniform, unsigned

DEGREES = 360


@subroutine
def heading_of(x: float, y: float) -> int:
    """The whole degree nearest to a direction. It is a polynomial, since atan2 differs between machines."""
    ratio = min(abs(x), abs(y)) / max(abs(x), abs(y), 1e-300)
    squared = ratio * ratio
    angle = ratio * (57.2881 + squared * (-18.9250 + squared * (10.3216 + squared * (-4.8778 + squared * 1.1938))))
    angle = 90 - angle if abs(y) > abs(x) else angle
    angle = 180 - angle if x < 0 else angle
    return int((360 - angle if y < 0 else angle) + 0.5) % DEGREES


@not_inlined
def wander(child: Array, at: int, count: int, symbols: int, key: int, who: int) -> int:
    """Random genes in runs: a heading is held or slowly turned, and a grid move is not at once taken back."""
    gene, turn, stop = int(uniform(key, who, -1) * symbols), 0, min(at + count, len(child))
    fickleness = 0.3 * uniform(key, who, -2) * uniform(key, who, -3)
    if symbols == DEGREES and at and uniform(key, who, -4) < 0.3:
        # Nearly straight on, as through a narrow gap.
        gene = (child[at - 1] + int(uniform(key, who, -1) * 21) - 10) % symbols
    for place in range(at, stop):
        draw = uniform(key, who, place + 16)
        if symbols == 4:
            gene = (gene, gene ^ 2, gene ^ 3)[int(3 * draw)] if place > at else gene
        elif draw < fickleness:
            swerve = draw / fickleness * 2 - 1
            gene = (gene + int(swerve * symbols * (0.3 if symbols == DEGREES else 0.5))) % symbols
            turn = int(uniform(key, who, -place - 16) * 9) - 4 if symbols == DEGREES else 0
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
def head_for(child: Array, at: int, steps: Array, dx: float, dy: float, spare: float) -> tuple[int, float, float]:
    """Headings straight along (dx, dy) until less than `spare` of a step is left. Also returns what is left."""
    stride, heading = steps[0, 0], heading_of(dx, dy)
    for left in range(min(int(math.sqrt(dx * dx + dy * dy) / stride + 1 - spare), len(child) - at), 0, -1):
        # Whole degrees drift off the line, so it aims afresh: seldom, and not when the end is close enough to turn it.
        if left & (left - 1) == 0 and left > 1:
            heading = heading_of(dx, dy)
        child[at], dx, dy, at = heading, dx - steps[heading, 0], dy - steps[heading, 1], at + 1
    return at, dx, dy


@not_inlined
def land_on(child: Array, at: int, steps: Array, dx: float, dy: float, side: float) -> int:
    """Headings that end at (dx, dy) in the fewest whole steps. Their slack makes a slight corner towards `side`."""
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
def follow(child: Array, at: int, steps: Array, genes: Array, dx: float, dy: float, spare: float) -> int:
    """Headings from corner to corner of the way that `genes` go, which begins (dx, dy) from here."""
    run = 0
    for place in range(len(genes)):
        dx, dy = dx + steps[genes[place], 0], dy + steps[genes[place], 1]
        if place + 1 == len(genes):
            return head_for(child, at, steps, dx, dy, 0.0)[0]
        if 2 < abs(genes[place + 1] - genes[run]) < DEGREES - 2:
            at, dx, dy = head_for(child, at, steps, dx, dy, spare)
            run = place + 1
    return at


@subroutine
def _displacement(steps: Array, genes: Array, start: int, stop: int) -> tuple[float, float]:
    x = y = 0.0
    for place in span(start, stop):
        x, y = x + steps[unsigned(genes[place]), 0], y + steps[unsigned(genes[place]), 1]
    return x, y


@not_inlined
def reshape(child: Array, genes: Array, steps: Array, bent: bool, key: int, who: int) -> int:
    """A copy of `genes` with a random stretch made straight, or `bent` into two lines with a corner near its way."""
    share = uniform(key, who, 1)
    count = min(2 + int(share * share * share * min(len(genes), 150)), len(genes))
    start = int(uniform(key, who, 2) * (len(genes) + count)) - count
    start, stop = max(start, 0), min(start + count + 1, len(genes))
    at = copy_genes(child, 0, genes, 0, start)
    dx, dy = _displacement(steps, genes, start, stop)
    if bent:
        x, y = _displacement(steps, genes, start, start + int(uniform(key, who, 3) * (stop - start + 1)))
        reach = 8 * steps[0, 0] * uniform(key, who, 4) * uniform(key, who, 5) * uniform(key, who, 6)
        x, y = x + reach * (uniform(key, who, 7) - 0.5), y + reach * (uniform(key, who, 8) - 0.5)
        at, left_x, left_y = head_for(child, at, steps, x, y, 0.5)
        dx, dy = dx - x + left_x, dy - y + left_y
    return rejoin(child, at, steps, genes[stop:], dx, dy, key, who)


@not_inlined
def rejoin(child: Array, at: int, steps: Array, genes: Array, dx: float, dy: float, key: int, who: int) -> int:
    """Go to where `genes` begin, (dx, dy) from here, and on along their way: exactly, or out of step with them."""
    draw = uniform(key, who, 9)
    if draw < 0.5:
        return copy_genes(child, land_on(child, at, steps, dx, dy, draw - 0.25), genes, 0, len(genes))
    at, dx, dy = head_for(child, at, steps, dx, dy, uniform(key, who, 10))
    return follow(child, at, steps, genes, dx, dy, 0.6 * uniform(key, who, 11))


@no_allocation
def _mutate_all(
    genes: Array, lengths: Array, steps: Array, symbols: int, way: int, chance: float, key: int, out: Array
) -> None:
    for who in range(len(lengths)):
        old, child = genes[who, : lengths[who]], out[who]
        if uniform(key, who, 0) >= chance or len(old) == 0:
            copy_genes(child, 0, old, 0, len(old))
        elif way == 0:
            cut = copy_genes(child, 0, old, 0, int(uniform(key, who, 1) * len(old)))
            wander(child, cut, len(old) - cut, symbols, key, who)
        else:
            lengths[who] = reshape(child, old, steps, way == 2, key, who)


@no_allocation
def _wander_all(genes: Array, symbols: int, key: int) -> None:
    for who in range(len(genes)):
        wander(genes[who], 0, genes.shape[1], symbols, key, who)


def wanderers(count: int, length: int, kind: GenomeSpec, random: np.random.Generator) -> GenomeBatch:
    """Founders whose random genes come in runs."""
    genes: Array = np.empty((count, length), kind.dtype)
    _wander_all(genes, kind.symbols, new_key(random))
    return GenomeBatch(genes, np.full(count, length))


def problem(name: str, kind: GenomeSpec) -> str | None:
    """Why the operator of this name cannot work on that kind of genome, if it cannot."""
    if name == "regrow":
        return None if kind.symbols else "'regrow' needs genes that are symbols, not reals"
    return None if kind.symbols == DEGREES and kind.steps is not None else f"'{name}' needs genes that are headings"


def _mutated(brood: GenomeBatch, kind: GenomeSpec, random: np.random.Generator, way: int, chance: float) -> GenomeBatch:
    if found := problem(("regrow", "straighten", "bend")[way], kind):
        raise InputError(found)
    out = np.zeros((len(brood.genes), min(brood.genes.shape[1] + 16, kind.longest)), kind.dtype)
    steps, lengths = np.empty((0, 2)) if kind.steps is None else kind.steps, brood.lengths.copy()
    _mutate_all(brood.genes, lengths, steps, kind.symbols, way, chance, new_key(random), out)
    return GenomeBatch(out, lengths)


def regrow(brood: GenomeBatch, kind: GenomeSpec, random: np.random.Generator, chance: float) -> GenomeBatch:
    """Each genome, with the given chance, is cut at a random place and grows back in runs."""
    return _mutated(brood, kind, random, 0, chance)


def straighten(brood: GenomeBatch, kind: GenomeSpec, random: np.random.Generator, chance: float) -> GenomeBatch:
    """Each genome, with the given chance, has a stretch replaced by the straight way between its ends."""
    return _mutated(brood, kind, random, 1, chance)


def bend(brood: GenomeBatch, kind: GenomeSpec, random: np.random.Generator, chance: float) -> GenomeBatch:
    """Each genome, with the given chance, has a stretch replaced by two lines."""
    return _mutated(brood, kind, random, 2, chance)
