"""The frequencies of alleles and genotypes, heterozygosity and linkage disequilibrium: metrics, charts and summary.

It does not change the run, and any world that has a gene with named alleles or many loci gets it without asking.
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any

import numpy as np

import ecosim
from ecosim import AlleleGene, setting
from ecosim.genetics import (
    MetricSpec,
    add_measurement,
    expected_heterozygosity,
    genes_with_alleles,
    linkage_disequilibrium,
)

# A gene with more alleles than this has too many genotypes for a chart, so they are not measured.
MAX_ALLELES_FOR_GENOTYPES = 4
MAX_LINKED_PAIRS = 64
# The text summary lists this many of a gene's alleles, the commonest first.
LISTED_ALLELES = 8


class GeneFrequencies:
    """The metrics of one gene of one prefab."""

    def __init__(self, world: ecosim.World, prefab: str, gene: str, hardy_weinberg: bool) -> None:
        self.prefab, self.gene, self.hardy_weinberg = prefab, gene, hardy_weinberg
        self.name, self.is_diploid = f"{prefab}.{gene}", world.ploidy(prefab) == 2
        settings = world.genes(prefab)[gene]
        self.alleles = settings.allele_names if isinstance(settings, AlleleGene) else ()
        pairs = itertools.combinations_with_replacement(enumerate(self.alleles), 2)
        # By name, the indices of each genotype's two alleles.
        self.genotypes = {
            f"genotype.{self.name}.{one}.{other}": (first, second)
            for (first, one), (second, other) in pairs
            if self.is_diploid and len(self.alleles) <= MAX_ALLELES_FOR_GENOTYPES
        }

    def series(self) -> Iterator[MetricSpec]:
        for allele in self.alleles:
            yield MetricSpec(f"allele.{self.name}.{allele}", f"alleles of {self.gene}", "frequency")
        for name, (first, second) in self.genotypes.items():
            own_chart = f"Share of {self.alleles[first]}/{self.alleles[second]} in {self.gene}"
            if self.hardy_weinberg:
                yield MetricSpec(f"{name}.expected", own_chart, "share")
            chart = own_chart if self.hardy_weinberg else f"genotypes of {self.gene}"
            yield MetricSpec(f"{name}.observed", chart, "share")
        for kind in ("expected", "observed") if self.is_diploid else ("expected",):
            yield MetricSpec(f"heterozygosity.{self.name}.{kind}", f"heterozygosity of {self.gene}", "share")

    def measure(self, world: ecosim.World) -> dict[str, float]:
        counts, heterozygous = world.count_alleles(self.prefab, self.gene)
        copies = int(counts[0].sum()) or math.nan
        frequencies = [count / copies for count in counts[0].tolist()]
        found = {f"allele.{self.name}.{name}": frequencies[index] for index, name in enumerate(self.alleles)}
        found[f"heterozygosity.{self.name}.expected"] = expected_heterozygosity(counts)
        found[f"heterozygosity.{self.name}.observed"] = 2 * heterozygous / (copies * len(counts))
        if self.genotypes:
            one, other = world.alleles(self.prefab, self.gene)[:, :, 0].T
            size = len(self.alleles)
            pairs = np.bincount(np.minimum(one, other) * size + np.maximum(one, other), minlength=size**2).tolist()
            for name, (first, second) in self.genotypes.items():
                found[f"{name}.observed"] = 2 * pairs[first * size + second] / copies
                found[f"{name}.expected"] = frequencies[first] * frequencies[second] * (1 if first == second else 2)
        return found


class Linkage:
    """The linkage disequilibrium between the first alleles of two genes of one prefab."""

    def __init__(self, prefab: str, genes: Sequence[str]) -> None:
        self.prefab, self.genes, self.name = prefab, genes, f"linkage.{prefab}.{'.'.join(genes)}"

    def series(self) -> Iterator[MetricSpec]:
        yield MetricSpec(f"{self.name}.D", "linkage disequilibrium", "D")
        yield MetricSpec(f"{self.name}.r2", None)

    def measure(self, world: ecosim.World) -> dict[str, float]:
        d, r_squared = linkage_disequilibrium(*(world.alleles(self.prefab, gene) == 0 for gene in self.genes))
        return {f"{self.name}.D": d, f"{self.name}.r2": r_squared}


def linkages(world: ecosim.World, pairs: Sequence[tuple[str, str]]) -> Iterator[Linkage]:
    """A `Linkage` for each pair, in each prefab that has both genes."""
    key = "frequencies.linkage"
    if len(pairs) > MAX_LINKED_PAIRS:
        raise ecosim.SettingError(key, f"found {len(pairs):,} pairs, but the limit is {MAX_LINKED_PAIRS}")
    named = [each for each in genes_with_alleles(world) if isinstance(world.genes(each[0])[each[1]], AlleleGene)]
    for pair in dict.fromkeys(map(tuple, pairs)):
        check_genes(pair, named, key, "named alleles")
        prefabs = [prefab for prefab, gene in named if gene == pair[0] != pair[1] and (prefab, pair[1]) in named]
        if not prefabs:
            problem = f"found {ecosim.shown(list(pair))}, but it should be two genes of one prefab"
            raise ecosim.SettingError(key, problem)
        yield from (Linkage(prefab, pair) for prefab in prefabs)


def check_genes(names: Sequence[str], known: Sequence[tuple[str, str]], key: str, kind: str) -> None:
    genes = {gene for _, gene in known}
    for name in names:
        if name not in genes:
            problem = f"{ecosim.shown(name)} is no gene with {kind}; {ecosim.suggest(name, genes)}"
            raise ecosim.SettingError(key, problem)


def summary_lines(summary: Mapping[str, Any]) -> Iterator[str]:
    for prefab, genes in summary.get("heterozygosity", {}).items():
        for gene, heterozygosity in genes.items():
            if heterozygosity["expected"] is not None:
                alleles = summary.get("allele", {}).get(prefab, {}).get(gene, {})
                present = sorted(filter(alleles.get, alleles), key=alleles.get, reverse=True)
                listed = ", ".join(f"{allele} {alleles[allele]:.3f}" for allele in present[:LISTED_ALLELES])
                more = f" and {len(present) - LISTED_ALLELES} more" * (len(present) > LISTED_ALLELES)
                kinds = ", ".join(f"{value:.3f} {kind}" for kind, value in heterozygosity.items())
                yield f"{prefab}, {gene}: {f'alleles {listed}{more}; ' * bool(listed)}heterozygosity {kinds}"
    for prefab, genes in summary.get("linkage", {}).items():
        for one, others in genes.items():
            for other, values in others.items():
                if values["D"] is not None:
                    yield f"{prefab}, {one} and {other}: linkage disequilibrium D {values['D']:.4f}"


def plugin(
    app: ecosim.App,
    genes: Annotated[
        tuple[str, ...], setting("The genes to measure. If empty, all that have named alleles or many loci")
    ] = (),
    hardy_weinberg: Annotated[
        bool, setting("Whether to chart each genotype's share against the share that random mating would give")
    ] = False,
    linkage: Annotated[
        tuple[tuple[str, str], ...],
        setting("Pairs of genes with named alleles, between which linkage disequilibrium is measured"),
    ] = (),
) -> None:
    def add_metrics() -> None:
        world, known = app.world, genes_with_alleles(app.world)
        check_genes(genes, known, "frequencies.genes", "named alleles or many loci")
        of_genes = [GeneFrequencies(world, *each, hardy_weinberg) for each in known if each[1] in genes or not genes]
        parts: list[GeneFrequencies | Linkage] = [*of_genes, *linkages(world, linkage)]

        def measure(world: ecosim.World) -> dict[str, float]:
            return {name: value for part in parts for name, value in part.measure(world).items()}

        add_measurement(app, (each for part in parts for each in part.series()), measure)
        if not known:
            app.add_warnings(lambda world: ["[frequencies] has no effect, because no gene has `alleles` or `loci`."])
        if not any(each.genotypes for each in of_genes):
            because = f"no diploid gene has from 2 to {MAX_ALLELES_FOR_GENOTYPES} named alleles"
            app.warn_if_set("hardy_weinberg", because=because)

    app.after_prefabs(add_metrics)
    app.add_summary_lines(summary_lines)
    app.without_dials("*")
