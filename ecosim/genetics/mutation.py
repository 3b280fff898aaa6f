"""Ways to change a genome at random."""

from ecosim.kernels import Array, subroutine, uniform


@subroutine
def add(genes: Array, key: int, who: int, chance: float, step: float, low: float, high: float) -> None:
    """Each gene, with the given chance, gains an amount from -step to step, and is held between low and high."""
    for gene in range(len(genes)):
        if uniform(key, who, 2 * gene) < chance:
            genes[gene] += step * (2 * uniform(key, who, 2 * gene + 1) - 1)
        genes[gene] = min(max(genes[gene], low), high)
