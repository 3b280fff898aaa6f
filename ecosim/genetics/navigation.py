"""What dots and maze walkers share: genomes that are lists of steps from a start towards a goal."""

from typing import ClassVar

import numpy as np

from ecosim import shared
from ecosim.genetics.course_task import CourseTask
from ecosim.genetics.genomes import GenomeBatch, GenomeSpec, random_gene
from ecosim.kernels import Array, unsigned


class NavigationTask(CourseTask):
    """A navigation task is a `CourseTask` in which each genome is a list of steps, with a gene for each."""

    cell: float
    """The side of the square cells by which the archive strategy tells positions apart."""
    transient: ClassVar[tuple[str, ...]] = (*CourseTask.transient, "genes", "key", "symbols", "grows_to")

    # These parts of `brood` are for compiled code.
    genes: Array = shared(np.empty((0, 0), np.int16))
    key: int = shared(0)
    # From the genome spec. Genomes that do not grow have a `grows_to` of 0.
    symbols: int = shared(0)
    grows_to: int = shared(0)

    def __init__(self, spec: GenomeSpec) -> None:
        super().__init__(spec, spec.longest)
        self.symbols, self.grows_to = spec.symbols, spec.longest * spec.grows

    def hold(self, genomes: GenomeBatch) -> None:
        """Keep the genes and their key for `gene`."""
        self.genes, self.lengths, self.key = genomes

    def length_of(self, genome: int) -> int:
        """The maximum number of steps that this genome can take."""
        return int(self.grows_to or self.lengths[unsigned(genome)])

    def gene(self, genome: int, step: int) -> int:
        """A genome's gene for this step. Past its end, a genome that grows has random genes."""
        if step < self.lengths[unsigned(genome)]:
            return int(self.genes[unsigned(genome), unsigned(step)])
        return int(random_gene(self.key, genome, step, self.symbols, 0.0, 0.0))

    def _max_steps(self, genomes: GenomeBatch) -> int:
        return self.most_steps if self.kind.grows else genomes.genes.shape[1]
