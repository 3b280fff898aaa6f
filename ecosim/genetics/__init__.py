"""The parts of a genetic algorithm: genomes, the operators on them, strategies and tasks.

In a generational world, a `Strategy` breeds a `GenomeBatch`, a `Task` tries each genome and measures how it did, and a
fitness function turns those measures into one number for each genome. The strategy is told the `Results`, and breeds
the next generation. A `GenomeSpec` says what a task's genes are. A mod offers its own parts with `app.offer`.

The modules `selection`, `crossover`, `mutation`, `segments` and `curve_mutation` hold the built-in operators.
"""

from ecosim.genetics import cma, crossover, curve_mutation, mutation, networks, segments, selection
from ecosim.genetics.archive import Archive
from ecosim.genetics.champion_painter import ChampionPainter
from ecosim.genetics.classic import Classic, Crossover, Mutation, Selection
from ecosim.genetics.cma import CMASettings, DiagonalCMA
from ecosim.genetics.course_task import CourseTask, Walk, WalkState, lay_course
from ecosim.genetics.diversity import expected_heterozygosity, genes_with_alleles, hudson_fst, linkage_disequilibrium
from ecosim.genetics.episode import Episode
from ecosim.genetics.genomes import HEADINGS, MOVES, GenomeBatch, GenomeSpec, new_key
from ecosim.genetics.life_cycle import add_life_cycle, grow_older
from ecosim.genetics.locomotion import CurveSettings, Limb, LocomotionTask, Trial, TrialState
from ecosim.genetics.map_elites import MapElites, MapElitesSettings
from ecosim.genetics.mating import (
    Kin,
    Mate,
    MatingRule,
    attraction,
    can_bear,
    can_mate,
    can_pair,
    choice_of,
    dispersal,
    dispersed,
    is_clonal,
    litter_size,
)
from ecosim.genetics.measurement import MetricSpec, add_measurement
from ecosim.genetics.navigation import NavigationTask
from ecosim.genetics.neat import Neat, NeatSettings
from ecosim.genetics.networks import BrainDesign, NetworkGenome
from ecosim.genetics.novelty import NoveltySearch, NoveltySettings
from ecosim.genetics.periodic import PERIOD, PeriodicGenome, curve_at
from ecosim.genetics.population import Descent, GeneSequence, Population
from ecosim.genetics.task_and_strategy import BehaviourSpace, CompiledTask, Fitness, Results, Strategy, Task

__all__ = [
    "HEADINGS",
    "MOVES",
    "PERIOD",
    "Archive",
    "BehaviourSpace",
    "BrainDesign",
    "CMASettings",
    "ChampionPainter",
    "Classic",
    "CompiledTask",
    "CourseTask",
    "Crossover",
    "CurveSettings",
    "Descent",
    "DiagonalCMA",
    "Episode",
    "Fitness",
    "GeneSequence",
    "GenomeBatch",
    "GenomeSpec",
    "Kin",
    "Limb",
    "LocomotionTask",
    "MapElites",
    "MapElitesSettings",
    "Mate",
    "MatingRule",
    "MetricSpec",
    "Mutation",
    "NavigationTask",
    "Neat",
    "NeatSettings",
    "NetworkGenome",
    "NoveltySearch",
    "NoveltySettings",
    "PeriodicGenome",
    "Population",
    "Results",
    "Selection",
    "Strategy",
    "Task",
    "Trial",
    "TrialState",
    "Walk",
    "WalkState",
    "add_life_cycle",
    "add_measurement",
    "attraction",
    "can_bear",
    "can_mate",
    "can_pair",
    "choice_of",
    "cma",
    "crossover",
    "curve_at",
    "curve_mutation",
    "dispersal",
    "dispersed",
    "expected_heterozygosity",
    "genes_with_alleles",
    "grow_older",
    "hudson_fst",
    "is_clonal",
    "lay_course",
    "linkage_disequilibrium",
    "litter_size",
    "mutation",
    "networks",
    "new_key",
    "segments",
    "selection",
]
