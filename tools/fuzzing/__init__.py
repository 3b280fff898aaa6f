"""What tools/fuzzing tries on each reader. A reader works in the current folder."""

from tools.fuzzing.dna import Dna
from tools.fuzzing.documents import Experiments, Worlds
from tools.fuzzing.grids import Grids
from tools.fuzzing.mazes import Mazes
from tools.fuzzing.replays import Pedigrees, Replays

READERS = {
    "maze": Mazes,
    "grid": Grids,
    "dna": Dna,
    "replay": Replays,
    "pedigree": Pedigrees,
    "world": Worlds,
    "experiment": Experiments,
}
