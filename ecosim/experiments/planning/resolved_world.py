"""A resolved world is one combination of an experiment, in a form that any process can start a run from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ecosim.common.settings import Document, merged
from ecosim.experiments.planning import neutral_genes
from ecosim.experiments.planning.neutral_genes import NeutralNames
from ecosim.files.mods.discovery import Mod, read_mods
from ecosim.files.world_file import stored_world_file
from ecosim.replay import resume
from ecosim.run.limits import Limit
from ecosim.run.loading import start_simulation
from ecosim.run.simulation import Simulation


@dataclass(frozen=True)
class ResolvedWorld:
    """The complete settings of one combination. `world` holds every key except the seed, and refers to no file."""

    name: str
    world: Document
    # `ticks`, `generations` or `evaluations`, counted from the run's start. If it is empty, the world's limit holds.
    limits: dict[str, int]
    # The overrides that add the neutral genes and the control gene to `world`.
    neutral_overrides: Document = field(default_factory=dict)
    # For each prefab, the names of all the genes that those overrides add.
    added_genes: dict[str, list[str]] = field(default_factory=dict)
    neutral_names: NeutralNames = field(default_factory=dict)

    def start(
        self, seed: int, mods: Sequence[Mod], replay: Path | None, threads: int | None = 1, compiles: bool = True
    ) -> Simulation:
        """A simulation that is ready to run with this seed. Given a replay, it forks from the replay's last tick."""
        world = merged(self.world, self.neutral_overrides)
        if replay:
            simulation = resume(
                replay, seed=seed, overrides=world, mods=mods, threads=threads, compile=compiles, warn=lambda _: None
            )
        else:
            file = stored_world_file(self.name, self.name, world | {"seed": seed})
            simulation = start_simulation(file, read_mods(mods), threads, compiles)
        simulation.neutral_genes = {gene for genes in self.added_genes.values() for gene in genes}
        neutral_genes.copy_starting_values(simulation, self.neutral_names, shuffled=not replay)
        if self.limits:
            simulation.limit = Limit.after(simulation.world, self.limits)
        return simulation
