"""Run the textbook results for diploids, and print what theory expects beside what is measured.

    python -m tools.checks.diploid [ROW]...

Each replicate is the world `hardy_weinberg` with other genes and founders, loaded afresh with its own seed. A result
holds if its mean is within four standard errors of the theory, and the wrong theory beside it is not. The exit code is
1 if any result misses.
"""

import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

import ecosim
from tools.checks.science import Result, check_rows

STANDARD_ERRORS = 4
Metrics = dict[str, np.ndarray]


def runs(
    founders: Mapping[str, int], generations: int, replicates: int, changes: Mapping[str, Any] | None = None
) -> Iterator[Metrics]:
    """The metrics of each replicate, with a row for each generation.

    `founders` has the number of each genotype, such as "A/a", or "A/a B/b" with the second gene, `shape`.
    """
    groups = [
        {"count": count, "genes": dict(zip(("colour", "shape"), genotype.split(), strict=False))}
        for genotype, count in founders.items()
    ]
    settings = {"spawn.organism": groups, "wright_fisher.population.organism": sum(founders.values())}
    settings |= {"wright_fisher.every": 1, **(changes or {})}
    for seed in range(replicates):
        yield ecosim.load("hardy_weinberg", seed=seed, overrides=settings, threads=1).run(generations).metrics()


def result(name: str, expected: float, wrong: float, values: Sequence[float]) -> Result:
    tolerance = STANDARD_ERRORS * np.std(values, ddof=1) / math.sqrt(len(values))
    return Result(name, expected, float(tolerance), float(np.mean(values)), wrong)


def in_equilibrium(size: int, first: str = "A/A", mixed: str = "A/a", second: str = "a/a") -> dict[str, int]:
    """Founders with two alleles that are equally common, in Hardy-Weinberg proportions."""
    return {first: size // 4, mixed: size // 2, second: size // 4}


def with_viabilities(first: float, mixed: float, second: float) -> dict[str, Any]:
    """The changes that give the genotypes A/A, A/a and a/a these chances."""
    return {
        "prefabs.organism.genome.colour": {"alleles": {"A": first, "a": second}, "heterozygotes": {"A/a": mixed}},
        "prefabs.organism.viability": {"chance": {"gene": "colour"}},
    }


def hardy_weinberg(size: int = 10_000, replicates: int = 200) -> list[Result]:
    """One generation from founders that are all homozygous. Haploids, or clones, would keep those proportions."""
    p, q = 0.7, 0.3
    found = list(runs({"A/A": round(p * size), "a/a": round(q * size)}, 1, replicates))
    theories = {"A.A": (p * p, p), "A.a": (2 * p * q, 0), "a.a": (q * q, q)}
    return [
        result(
            f"Hardy-Weinberg: share of {genotype.replace('.', '/')}",
            *theory,
            [metrics[f"genotype.organism.colour.{genotype}.observed"][1] for metrics in found],
        )
        for genotype, theory in theories.items()
    ]


def drift(size: int = 20, generations: int = 40, replicates: int = 2_000) -> list[Result]:
    """Haploids would lose 1/N of their heterozygosity in a generation."""
    found = runs(in_equilibrium(size), generations, replicates)
    values = [metrics["heterozygosity.organism.colour.expected"][-1] for metrics in found]
    diploid, haploid = (0.5 * (1 - 1 / copies) ** generations for copies in (2 * size, size))
    return [result("Diploid drift: heterozygosity", diploid, haploid, values)]


def lethal(size: int = 20_000, generations: int = 10, replicates: int = 100) -> list[Result]:
    """In haploids, a lethal allele would be gone after one generation."""
    found = runs(in_equilibrium(size), generations, replicates, with_viabilities(1, 1, 0))
    values = [metrics["allele.organism.colour.a"][-1] for metrics in found]
    return [result("Recessive lethal: its frequency", 0.5 / (1 + generations * 0.5), 0, values)]


def heterozygote_advantage(size: int = 5_000, generations: int = 150, replicates: int = 20) -> list[Result]:
    """The frequency is a mean over the last third of the run. In haploids, the worse allele would be lost."""
    s, t, results = 0.2, 0.6, []
    for start in (0.05, 0.95):
        founders = {"A/A": round((1 - start) * size), "a/a": round(start * size)}
        found = runs(founders, generations, replicates, with_viabilities(1 - s, 1, 1 - t))
        values = [metrics["allele.organism.colour.a"][-generations // 3 :].mean() for metrics in found]
        results.append(result(f"Heterozygote advantage: from {start:.0%}", s / (s + t), 0, values))
    return results


def linkage(size: int = 20_000, generations: int = 10, replicates: int = 100) -> list[Result]:
    """The founders' chromosomes are AB and ab, paired at random. Unlinked genes would halve D in a generation."""
    r = 0.1
    changes = {
        "prefabs.organism.genome.shape": {"alleles": ["B", "b"]},
        "prefabs.organism.inheritance.chromosomes.first": {"genes": ["colour", "shape"], "recombination": r},
        "frequencies.linkage": [["colour", "shape"]],
    }
    found = runs(in_equilibrium(size, "A/A B/B", "A/a B/b", "a/a b/b"), generations, replicates, changes)
    values = [metrics["linkage.organism.colour.shape.D"][-1] for metrics in found]
    return [result("Linkage disequilibrium: D", 0.25 * (1 - r) ** generations, 0.25 * 0.5**generations, values)]


if __name__ == "__main__":
    sys.exit(check_rows([hardy_weinberg, drift, lethal, heterozygote_advantage, linkage], __doc__))
