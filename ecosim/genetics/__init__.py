"""Genomes, the operators on them, and the parts that a generational world is made of. See docs/evolution.md."""

from ecosim.genetics import crossover, mutation, segments, selection
from ecosim.genetics.archive import Archive
from ecosim.genetics.classic import Classic
from ecosim.genetics.evolution import Fitness, Results, Strategy, Task
from ecosim.genetics.genomes import HEADINGS, MOVES, Brood, Kind, new_key, random_gene
from ecosim.genetics.walking import Fate, Walk, Walkers, Walking

__all__ = [
    "HEADINGS",
    "MOVES",
    "Archive",
    "Brood",
    "Classic",
    "Fate",
    "Fitness",
    "Kind",
    "Results",
    "Strategy",
    "Task",
    "Walk",
    "Walkers",
    "Walking",
    "crossover",
    "mutation",
    "new_key",
    "random_gene",
    "segments",
    "selection",
]
