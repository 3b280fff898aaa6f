"""With `--out`, it writes the alleles of the living in the Variant Call Format, with a file such as moth.vcf for each
species that has a gene with `alleles` or `loci`.
"""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO, NamedTuple

import numpy as np

import ecosim
from ecosim import AlleleGene, Genome, PolygenicGene
from ecosim.kernels import Array

HEADER = """\
##fileformat=VCFv4.2
##source=ecosim {version}
##INFO=<ID=GENE,Number=1,Type=String,Description="The gene that the locus belongs to">
##INFO=<ID=ALLELES,Number=R,Type=String,Description="The names of the alleles, for which the bases are stand-ins">
##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype, with the copy from the first parent first">
"""
COLUMNS = "#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO"


class Contig(NamedTuple):
    """A chromosome, or a gene that is on none. `loci` has the sites of each gene."""

    name: str
    sites: int
    loci: dict[str, Array]


class Vcf:
    """The alleles of one species at one tick. `str(vcf)` is the text of the file, and `vcf.dump(file)` writes it."""

    def __init__(self, prefab: str, world: ecosim.World) -> None:
        genome = world.columns_of(prefab, Genome)
        rows = genome.ids.argsort()
        self._ids, self._genes = genome.ids[rows], genes_with_alleles(world, prefab)
        self._alleles = {name: world.alleles(prefab, name, rows) for name in self._genes}
        self._contigs = [Contig(each.name, each.sites, dict(each.loci)) for each in world.chromosomes(prefab)]
        linked = {name for contig in self._contigs for name in contig.loci}
        self._contigs += [
            Contig(f"unlinked.{name}", gene.loci, {name: np.arange(gene.loci)})
            for name, gene in self._genes.items()
            if name not in linked
        ]

    def __str__(self) -> str:
        return b"".join(self._lines()).decode()

    def dump(self, file: BinaryIO) -> None:
        """Write it to a file that is open for bytes."""
        file.writelines(self._lines())

    def _lines(self) -> Iterator[bytes]:
        yield HEADER.format(version=ecosim.__version__).encode()
        for contig in self._contigs:
            yield f"##contig=<ID={contig.name},length={contig.sites}>\n".encode()
        # The format has no column FORMAT in a file with no samples.
        samples = ["FORMAT", *(f"id{entity}" for entity in self._ids.tolist())] if len(self._ids) else []
        yield "\t".join([*COLUMNS, *samples]).encode() + b"\n"
        for contig in self._contigs:
            loci = (
                (site, name, locus)
                for name in contig.loci.keys() & self._genes.keys()
                for locus, site in enumerate(contig.loci[name].tolist())
            )
            for site, name, locus in sorted(loci):
                yield f"{contig.name}\t{site + 1}\t".encode() + self._describe(name, locus)

    def _describe(self, name: str, locus: int) -> bytes:
        """The rest of a locus's line, from its ID on."""
        gene, alleles = self._genes[name], self._alleles[name][:, :, locus]
        reference, *others = itertools.islice(bases(), len(gene.allele_names))
        label = name if isinstance(gene, AlleleGene) else f"{name}.{locus}"
        fixed = f"{label}\t{reference}\t{','.join(others)}\t.\tPASS\tGENE={name};ALLELES={','.join(gene.allele_names)}"
        return fixed.encode() + (b"\tGT" + genotype_columns(alleles) if len(alleles) else b"") + b"\n"


def bases() -> Iterator[str]:
    """Stand-ins for the alleles, since REF must be DNA: A, C, G, T, AA, AC and so on."""
    for length in itertools.count(1):
        yield from map("".join, itertools.product("ACGT", repeat=length))


def genotype_columns(alleles: Array) -> bytes:
    """For each row of alleles, a tab and a genotype such as 0|1."""
    texts = np.array([[f"{mark}{allele}" for allele in range(int(alleles.max()) + 1)] for mark in "\t|"], bytes)
    # NumPy pads the shorter texts with zeros.
    return texts[np.arange(alleles.shape[1]), alleles].tobytes().replace(b"\0", b"")


def genes_with_alleles(world: ecosim.World, prefab: str) -> dict[str, AlleleGene | PolygenicGene]:
    return {name: gene for name, gene in world.genes(prefab).items() if isinstance(gene, AlleleGene | PolygenicGene)}


def plugin(app: ecosim.App) -> None:
    def add_results() -> None:
        prefabs = [each.prefab for each in app.world.columns(Genome) if genes_with_alleles(app.world, each.prefab)]
        if not prefabs:
            raise ecosim.SettingError("vcf", "no gene has `alleles` or `loci`, so there are no genotypes to write")
        for prefab in prefabs:
            app.add_result(f"{prefab}.vcf", partial(Vcf, prefab), Vcf.dump)

    app.after_prefabs(add_results)
