"""Genomes, the operators on them, and the parts that a generational world is made of. See docs/evolution.md."""

from ecosim.genetics import crossover, mutation, rhythms, segments, selection
from ecosim.genetics.archive import Archive
from ecosim.genetics.classic import Classic, Crossover, Mutation, Selection
from ecosim.genetics.evolution import CompiledTask, Fitness, Results, Strategy, Task
from ecosim.genetics.genomes import HEADINGS, MOVES, GenomeBatch, GenomeSpec, new_key, random_gene
from ecosim.genetics.inheritance import inherit
from ecosim.genetics.moving import CurveSettings, Limb, LocomotionTask, Standing, Trial
from ecosim.genetics.parade import ChampionPainter
from ecosim.genetics.periodic import PERIOD, PeriodicGenome, curve_at
from ecosim.genetics.walking import Fate, NavigationTask, Walk, lay_course

__all__ = [
    "HEADINGS",
    "MOVES",
    "PERIOD",
    "Archive",
    "ChampionPainter",
    "Classic",
    "CompiledTask",
    "Crossover",
    "CurveSettings",
    "Fate",
    "Fitness",
    "GenomeBatch",
    "GenomeSpec",
    "Limb",
    "LocomotionTask",
    "Mutation",
    "NavigationTask",
    "PeriodicGenome",
    "Results",
    "Selection",
    "Standing",
    "Strategy",
    "Task",
    "Trial",
    "Walk",
    "crossover",
    "curve_at",
    "inherit",
    "lay_course",
    "mutation",
    "new_key",
    "random_gene",
    "rhythms",
    "segments",
    "selection",
]
