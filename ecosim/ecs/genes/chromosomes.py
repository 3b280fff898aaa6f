"""A prefab's table `inheritance`: its ploidy, its chromosomes, and the sites of the genes on them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ecosim.common.errors import SettingError, UnknownNameError, suggest
from ecosim.common.settings import Settings, check_name, setting
from ecosim.common.wording import counted, listed
from ecosim.kernels import Array, spacing_of

MAX_SITES = 10**12
# The limit on a chromosome's mean number of crossovers in one gamete. Real ones have about one.
MAX_CROSSOVERS = 10_000


class ChromosomeSettings(Settings):
    """A row of sites, some of which hold genes. Genes that lie close together tend to be inherited together."""

    genes: Annotated[tuple[str, ...], setting("The genes on it, in order")] = ()
    recombination: Annotated[
        float, setting("Probability of a crossover between two neighbouring sites, in one gamete", min=0, max=0.5)
    ]
    sites: Annotated[
        int | None, setting("Its length in sites; unset, one for each locus of its genes", min=1, max=MAX_SITES)
    ] = None
    positions: Annotated[
        dict[str, tuple[int, ...]],
        setting("A gene's [site], or its [first, last] site, counted from 0; unset, the loci are spread evenly"),
    ] = {}  # noqa: RUF012


class InheritanceSettings(Settings):
    """How a prefab's genes are passed on."""

    ploidy: Annotated[int, setting("How many copies of each gene an organism has: 1 or 2", min=1, max=2)] = 1
    chromosomes: Annotated[
        dict[str, ChromosomeSettings], setting("The chromosomes, by name. A gene that is on none assorts freely")
    ] = {}  # noqa: RUF012


@dataclass(frozen=True, eq=False)
class Chromosome:
    """One of a prefab's chromosomes, as `World.chromosomes` gives it."""

    name: str
    """Its name in the world file."""

    sites: int
    """Its length. The sites are numbered from 0."""

    recombination: float
    """The probability of a crossover between two neighbouring sites."""

    loci: Mapping[str, Array]
    """For each gene on it, the site of each locus, in rising order."""

    key: int = 0
    """The key of the random stream that places its crossovers, as `ecosim.kernels.first_stretch` takes it."""

    @property
    def spacing(self) -> float:
        """`recombination` in the form that `ecosim.kernels.first_stretch` takes."""
        return spacing_of(self.recombination)


def lay_out(settings: InheritanceSettings, loci: Mapping[str, int], key: str) -> tuple[Chromosome, ...]:
    """Give each locus on a chromosome its site. `loci` has the number of loci of each of the prefab's genes."""
    placed: dict[str, str] = {}
    for name, chromosome in sorted(settings.chromosomes.items()):
        check_name(name, where := f"{key}.chromosomes.{name}")
        for gene in chromosome.genes:
            if gene not in loci:
                raise UnknownNameError(f"{where}.genes", f"unknown gene '{gene}'; {suggest(gene, loci)}", gene)
            if gene in placed:
                raise SettingError(f"{where}.genes", f"'{gene}' is on the chromosome '{placed[gene]}' already")
            placed[gene] = name
    return tuple(
        _lay_out_one(name, chromosome, loci, f"{key}.chromosomes.{name}")
        for name, chromosome in sorted(settings.chromosomes.items())
    )


def _lay_out_one(name: str, given: ChromosomeSettings, loci: Mapping[str, int], key: str) -> Chromosome:
    total = sum(loci[gene] for gene in given.genes)
    if (length := given.sites or max(total, 1)) < total:
        raise SettingError(f"{key}.sites", f"found {length:,}, but its genes have {total:,} loci")
    if (crossovers := (length - 1) * given.recombination) > MAX_CROSSOVERS:
        problem = f"it gives {crossovers:,.0f} crossovers in each gamete, but the limit is {MAX_CROSSOVERS:,}"
        raise SettingError(f"{key}.recombination", problem)
    evenly, sites = (2 * np.arange(total) + 1) * length // (2 * max(total, 1)), {}
    for gene in given.genes:
        sites[gene], evenly = evenly[: loci[gene]], evenly[loci[gene] :]
    for gene, ends in given.positions.items():
        if gene not in sites:
            raise UnknownNameError(f"{key}.positions.{gene}", f"is not among its genes; {suggest(gene, sites)}", gene)
        sites[gene] = _sites_between(ends, loci[gene], length, f"{key}.positions.{gene}")
    taken, counts = np.unique(np.concatenate([evenly, *sites.values()]), return_counts=True)
    if len(shared := taken[counts > 1]):
        genes = listed(f"'{gene}'" for gene in sites if shared[0] in sites[gene])
        raise SettingError(f"{key}.positions", f"{genes} would share the site {shared[0]:,}")
    return Chromosome(name, length, given.recombination, sites)


def _sites_between(ends: tuple[int, ...], loci: int, length: int, key: str) -> Array:
    """The sites of a gene's loci: side by side from one site, or spread evenly from a first site to a last."""
    if len(ends) not in (1, 2):
        raise SettingError(key, f"found {list(ends)}, but it should be [site] or [first, last]")
    first, last = ends[0], ends[1] if len(ends) == 2 else ends[0] + loci - 1
    if not 0 <= first <= last - (loci - 1) or last >= length:
        room = f"{counted(loci, 'locus', 'loci')} within the sites 0 to {length - 1:,}"
        raise SettingError(key, f"found {list(ends)}, but it needs room for {room}")
    return first + np.arange(loci) * (last - first) // max(loci - 1, 1)
