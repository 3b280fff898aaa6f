"""Genomes, the operators on them, and the parts that a generational world is made of. See docs/evolution.md."""

from ecosim.genetics import crossover, mutation, rhythms, segments, selection
from ecosim.genetics.archive import Archive
from ecosim.genetics.classic import Classic, Crossover, Mutation, Selection
from ecosim.genetics.evolution import CompiledTask, Fitness, Results, Strategy, Task
from ecosim.genetics.genomes import HEADINGS, MOVES, Brood, Kind, new_key, random_gene
from ecosim.genetics.inheritance import inherit
from ecosim.genetics.moving import CurveSettings, Limb, Moving, Standing, Trial
from ecosim.genetics.parade import Parade
from ecosim.genetics.periodic import PERIOD, Periodic, curve_at
from ecosim.genetics.walking import Fate, Walk, Walking, lay_course

__all__ = [
    "HEADINGS",
    "MOVES",
    "PERIOD",
    "Archive",
    "Brood",
    "Classic",
    "CompiledTask",
    "Crossover",
    "CurveSettings",
    "Fate",
    "Fitness",
    "Kind",
    "Limb",
    "Moving",
    "Mutation",
    "Parade",
    "Periodic",
    "Results",
    "Selection",
    "Standing",
    "Strategy",
    "Task",
    "Trial",
    "Walk",
    "Walking",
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
