"""How a child in an ecosystem gets its genes."""

from ecosim import Context
from ecosim.kernels import uniform


def inherit(child: int, first: int, second: int, mutation_chance: float, ctx: Context) -> None:
    """For a system function. Each gene comes whole from one parent by a coin toss, and may then mutate.

    A mutation adds up to the gene's step either way, but does not leave its range. The arguments are ids.
    """
    loci = ctx.loci(child)
    for locus in range(len(loci)):
        # Each gene has a stream of its own, so a new gene leaves the run as it was.
        key, draw = loci.key[locus] ^ ctx.key, 3 * loci.index[locus]
        value = ctx.gene(first if uniform(key, child, draw) < 0.5 else second, locus)
        if uniform(key, child, draw + 1) < mutation_chance:
            value += loci.step[locus] * (2 * uniform(key, child, draw + 2) - 1)
        ctx.set_gene(child, locus, min(max(value, loci.min[locus]), loci.max[locus]))
