"""The contents of sweep.json, the manifest in a sweep's folder: its world, seeds, combinations and claims."""

from typing import Any

from ecosim.common.settings import Document, Settings
from ecosim.experiments.planning.claims import Claim

# The columns of runs.parquet that say which run it is and how it ended. The varied keys follow the first three.
LABEL_COLUMNS = ("run", "combination", "seed", "state_hash", "error", "ending", "extinct")


class SweepManifest(Settings):
    """What a sweep runs: its world, seeds, combinations and claims. The field names are the keys of sweep.json.

    Run number `combination * len(seeds) + n` is that combination with the seed `seeds[n]`.
    """

    title: str
    description: str = ""
    world: str
    # The replay that every run starts from, if any: its file, tick and state hash.
    start: dict[str, Any] | None = None
    # Only in the report on a single run: sentences on the replay that it continued, and on its interventions.
    history: list[str] = []  # noqa: RUF012
    # How long each run is, in words: "1,000 ticks".
    limit: str
    seeds: list[int]
    combinations: list[Document]
    # The varied keys whose values were drawn at random.
    sampled: list[str] = []  # noqa: RUF012
    # The experiment's [set] table.
    fixed: Document = {}  # noqa: RUF012
    # The plugins whose files are kept in a folder for each run.
    kept: list[str] = []  # noqa: RUF012
    mods: list[str] = []  # noqa: RUF012
    # A digest of the code of each mod, by its name.
    mod_fingerprints: dict[str, str] = {}  # noqa: RUF012
    # For each prefab, its genes that are single numbers. The control gene is among them, but no other neutral gene.
    genes: dict[str, list[str]]
    # The causes of death that the plugins can give, named like their metrics: "prey.deaths.starved".
    causes: list[str] | None = None
    claims: tuple[Claim, ...] = ()
    versions: dict[str, str] = {}  # noqa: RUF012
    # The text of the experiment file, or of a single run's world file.
    source: str = ""

    @property
    def keys(self) -> list[str]:
        """The varied keys."""
        return list(self.combinations[0])

    @property
    def runs(self) -> int:
        return len(self.combinations) * len(self.seeds)

    def is_possible_cause(self, metric: str) -> bool:
        """Whether the metric counts a cause of death that this world can have.

        A manifest that lists no causes is taken to have those of the built-in plugins.
        """
        if self.causes is None:
            return metric.endswith((".deaths.starved", ".deaths.hunted", ".deaths.removed"))
        return metric in self.causes

    def column(self, metric: str) -> str:
        """A metric's column in the tables. It gets a prefix if a varied key or a label column has the same name."""
        taken = metric in self.combinations[0] or metric in LABEL_COLUMNS
        return f"measured.{metric}" if taken else metric
