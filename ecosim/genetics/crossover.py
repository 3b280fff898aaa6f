"""Ways to make a child's genome from two parents'. Genes are passed on whole, never averaged."""

from ecosim.kernels import Array, chance, subroutine


@subroutine
def uniform(first: Array, second: Array, child: Array, key: int, who: int) -> None:
    """Each gene comes from one parent by the toss of a coin."""
    for gene in range(len(child)):
        child[gene] = first[gene] if chance.uniform(key, who, gene) < 0.5 else second[gene]
