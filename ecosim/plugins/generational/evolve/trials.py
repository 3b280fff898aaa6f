"""What `ecosim.evaluate` needs of `[evolve]`: a first generation of given genomes, and their scores."""

from typing import Any

from ecosim.genetics import GenomeBatch, Task
from ecosim.kernels import Array
from ecosim.plugins.generational.evolve.loop import Scoring
from ecosim.plugins.generational.evolve.outside_genomes import read_genomes


class Trials:
    """Trials take the place of the strategy, which is then neither asked for genomes nor told their results."""

    def __init__(self, scoring: Scoring, *, is_built_in_task: bool) -> None:
        self.scoring, self.task = scoring, scoring.breeding.task
        self.has_own_form = not is_built_in_task and type(self.task).read is not Task.read

    def read(self, genomes: Any) -> GenomeBatch:
        return read_genomes(self.task, genomes, has_own_form=self.has_own_form)

    def give(self, batch: GenomeBatch) -> None:
        """Let these genomes be the generation that begins when the systems start."""
        self.scoring.breeding.given, self.scoring.of_given = batch, None

    def scores(self) -> dict[str, Array] | None:
        """A copy of their fitness and their measures, or None until their generation has ended."""
        if (results := self.scoring.of_given) is None:
            return None
        measures = {name: column.copy() for name, column in results.measures.items() if name != "fitness"}
        return {"fitness": results.fitness, **measures}
