"""How a child in an ecosystem mixes the genes of the two parents that `reproduction` gives it, and how they mutate."""

from ecosim import Context
from ecosim.kernels import uniform


def inherit(child: int, first: int, second: int, mutation_chance: float, ctx: Context) -> None:
    """Give a newborn its genes, from within a system function. `child`, `first` and `second` are entity ids.

    Each gene comes whole from one of the two parents, at random. With the probability `mutation_chance` it then
    mutates: it changes by up to the gene's `step` either way, but stays within its range.
    """
    loci = ctx.loci(child)
    for locus in range(len(loci)):
        # Each gene has its own random stream, so adding a gene to a world does not change the others.
        key, draw = loci.key[locus] ^ ctx.key, 3 * loci.index[locus]
        value = ctx.gene(first if uniform(key, child, draw) < 0.5 else second, locus)
        if uniform(key, child, draw + 1) < mutation_chance:
            value += loci.step[locus] * (2 * uniform(key, child, draw + 2) - 1)
        ctx.set_gene(child, locus, min(max(value, loci.min[locus]), loci.max[locus]))
