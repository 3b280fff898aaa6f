"""What tools/fuzz.py tries on each reader. A reader works in the current folder."""

from fuzzing.dna import Dna
from fuzzing.documents import Experiments, Worlds
from fuzzing.mazes import Mazes
from fuzzing.replays import Pedigrees, Replays

READERS = {
    "maze": Mazes,
    "dna": Dna,
    "replay": Replays,
    "pedigree": Pedigrees,
    "world": Worlds,
    "experiment": Experiments,
}
