"""Genomes, the operators on them, and the parts that a generational world is made of."""

from ecosim.genetics import crossover, curve_mutation, mutation, segments, selection
from ecosim.genetics.archive import Archive
from ecosim.genetics.champion_painter import ChampionPainter
from ecosim.genetics.classic import Classic, Crossover, Mutation, Selection
from ecosim.genetics.genomes import HEADINGS, MOVES, GenomeBatch, GenomeSpec, new_key, random_gene
from ecosim.genetics.inheritance import inherit
from ecosim.genetics.locomotion import CurveSettings, Limb, LocomotionTask, Trial, TrialState
from ecosim.genetics.navigation import NavigationTask, Walk, WalkState, lay_course
from ecosim.genetics.periodic import PERIOD, PeriodicGenome, curve_at
from ecosim.genetics.task_and_strategy import CompiledTask, Fitness, Results, Strategy, Task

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
    "Strategy",
    "Task",
    "Trial",
    "TrialState",
    "Walk",
    "WalkState",
    "crossover",
    "curve_at",
    "curve_mutation",
    "inherit",
    "lay_course",
    "mutation",
    "new_key",
    "random_gene",
    "segments",
    "selection",
]
