"""Genomes, the operators on them, and the parts that a generational world is made of. See docs/evolution.md."""

from ecosim.genetics import crossover, mutation, rhythms, segments, selection
from ecosim.genetics.archive import Archive
from ecosim.genetics.classic import Classic
from ecosim.genetics.evolution import Fitness, Results, Strategy, Task
from ecosim.genetics.genomes import HEADINGS, MOVES, Brood, Kind, new_key, random_gene
from ecosim.genetics.moving import CurveSettings, Limb, Moving, Standing, Trial
from ecosim.genetics.parade import Parade
from ecosim.genetics.periodic import Periodic, curve_at
from ecosim.genetics.walking import Fate, Walk, Walkers, Walking

__all__ = [
    "HEADINGS",
    "MOVES",
    "Archive",
    "Brood",
    "Classic",
    "CurveSettings",
    "Fate",
    "Fitness",
    "Kind",
    "Limb",
    "Moving",
    "Parade",
    "Periodic",
    "Results",
    "Standing",
    "Strategy",
    "Task",
    "Trial",
    "Walk",
    "Walkers",
    "Walking",
    "crossover",
    "curve_at",
    "mutation",
    "new_key",
    "random_gene",
    "rhythms",
    "segments",
    "selection",
]
