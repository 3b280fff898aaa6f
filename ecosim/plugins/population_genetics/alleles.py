"""Each gene of a `vectors` genome is a locus with two alleles: their frequencies, heterozygosity, colours and
advantage, and stopping at fixation.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import numpy as np

import ecosim
from ecosim import setting
from ecosim.genetics import Task, expected_heterozygosity
from ecosim.kernels import Array

COLOURS = "#56b4e9", "#e69f00"
MAX_DRAWN = 10_000


class Alleles(ecosim.System):
    """This system measures and draws the frequency of allele 1, and can end the run once every locus is fixed."""

    leaps = True

    def __init__(self, task: Task, stop_when_fixed: bool) -> None:
        self.task, self.stop_when_fixed = task, stop_when_fixed

    @property
    def genes(self) -> Array:
        return self.task.outcome()[0].genes

    def process(self, dt: float) -> None:
        if self.stop_when_fixed and not self.heterozygosity(self.world):
            endings = {0.0: "allele 1 has been lost", 1.0: "allele 1 has become fixed"}
            self.world.stop(endings.get(self.frequency(self.world), "every locus has become fixed"))

    def frequency(self, world: ecosim.World) -> float:
        genes = self.genes
        return int(np.count_nonzero(genes)) / genes.size

    def heterozygosity(self, world: ecosim.World) -> float:
        ones = np.count_nonzero(genes := self.genes, axis=0)
        return expected_heterozygosity(np.column_stack((len(genes) - ones, ones)))

    def report(self, world: ecosim.World) -> dict[str, Any]:
        return {"alleles": {"frequency": self.frequency(world), "heterozygosity": self.heterozygosity(world)}}

    def paint(self, world: ecosim.World, canvas: ecosim.Canvas) -> None:
        """Draw a disc for each genome, in which allele 1 has its share of the area.

        Those with most of it come first.
        """
        shares = np.sort(self.genes[:MAX_DRAWN].mean(axis=1))[::-1]
        across = math.isqrt(len(shares) - 1) + 1
        side = min(world.size) / across
        places = (np.column_stack(np.divmod(np.arange(len(shares)), across)[::-1]) + 0.5) * side
        canvas.circles(places[shares < 1], 0.42 * side, COLOURS[0])
        canvas.circles(places[shares > 0], 0.42 * side * np.sqrt(shares[shares > 0]), COLOURS[1])
        canvas.caption("Orange: allele 1", COLOURS[1])


def summary_lines(summary: Mapping[str, Any]) -> Iterator[str]:
    if known := {name: value for name, value in summary["alleles"].items() if value is not None}:
        yield ", ".join(f"{name} {value:.4g}" for name, value in known.items())


def plugin(
    app: ecosim.App,
    advantage: Annotated[
        float,
        setting(
            "Selective advantage of allele 1 under the fitness 'alleles'. A genome of all 1s has a fitness of "
            "1 plus this, and one of all 0s has 1",
            min=-1,
        ),
    ] = 0.0,
    stop_when_fixed: Annotated[bool, setting("Whether the run ends once all genomes are the same")] = False,
) -> None:
    app.require("vectors")
    task: Task = app.offers.of("task")["vectors"]
    if task.kind.symbols != 2:
        raise ecosim.SettingError("vectors.symbols", f"found {task.kind.symbols}, but [alleles] needs 2")

    def fitness(measures: Mapping[str, Array]) -> Array:
        return 1 + advantage * measures["genes"].sum(axis=1) / task.kind.length

    if app.settings["evolve"].get("fitness") != "alleles":
        app.without_dials("advantage")
        app.warn_if_set("advantage", because="evolve.fitness is not 'alleles'")
    alleles = Alleles(task, stop_when_fixed)
    app.offer("fitness", "alleles", fitness)
    if not advantage:
        app.offer("neutral fitness", "alleles", fitness)
    app.add_system(alleles, phase="record", reseed=False)
    app.add_metric("heterozygosity", alleles.heterozygosity, "alleles", unit="share", colour="#f2f2f2")
    app.add_metric("frequency", alleles.frequency, "alleles", unit="share", colour=COLOURS[1])
    app.add_painter(alleles.paint)
    app.add_report(alleles.report)
    app.add_summary_lines(summary_lines)
