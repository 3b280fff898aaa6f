"""The metrics of Fst, which says how much the regions differ in a gene that has named alleles or many loci."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import ecosim
from ecosim import Body
from ecosim.genetics import MetricSpec, add_measurement, genes_with_alleles, hudson_fst
from ecosim.kernels import Array

# With more regions than this, there are too many pairs to log.
MAX_REGIONS_FOR_PAIRS = 6


def add_fst(app: ecosim.App, regions: Mapping[str, Callable[[ecosim.World, Array], Array]]) -> None:
    """Call it within `after_prefabs`. `regions` has, by name, the function that tells which positions are in each."""
    with_bodies = {body.prefab for body in app.world.columns(Body)}
    genes = [(prefab, gene) for prefab, gene in genes_with_alleles(app.world) if prefab in with_bodies]
    pairs = list(itertools.combinations(regions, 2)) if 2 < len(regions) <= MAX_REGIONS_FOR_PAIRS else []
    if len(regions) < 2 or not genes:
        return

    def series() -> Iterator[MetricSpec]:
        for prefab, gene in genes:
            yield MetricSpec(f"fst.{prefab}.{gene}", "Fst between regions", "share of variation")
            yield from (MetricSpec(f"pairwise_fst.{prefab}.{gene}.{one}.{other}", None) for one, other in pairs)

    def measure(world: ecosim.World) -> dict[str, float]:
        found = {}
        for prefab, gene in genes:
            places = world.columns_of(prefab, Body).position
            counts = {name: world.count_alleles(prefab, gene, has(world, places))[0] for name, has in regions.items()}
            found[f"fst.{prefab}.{gene}"] = hudson_fst(list(counts.values()))
            for one, other in pairs:
                found[f"pairwise_fst.{prefab}.{gene}.{one}.{other}"] = hudson_fst([counts[one], counts[other]])
        return found

    add_measurement(app, series(), measure)
    app.add_summary_lines(_summary_lines)


def _summary_lines(summary: Mapping[str, Any]) -> Iterator[str]:
    for prefab, genes in summary["fst"].items():
        if known := [f"{gene} {value:.3f}" for gene, value in genes.items() if value is not None]:
            yield f"{prefab}: Fst between regions: {', '.join(known)}"
