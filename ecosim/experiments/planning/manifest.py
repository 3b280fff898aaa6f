"""What a sweep's folder says about itself, in sweep.json."""

from typing import Any

from ecosim.common.settings import Document, Settings
from ecosim.experiments.planning.claims import Claim

MANIFEST = "sweep.json"
# The columns of runs.parquet that say which run it is and how it ended. The varied keys follow the first three.
LABELS = ("run", "combination", "seed", "state_hash", "error", "ending", "extinct")


class SweepManifest(Settings):
    """Run number `combination * len(seeds) + n` is that combination with the seed `seeds[n]`."""

    title: str
    description: str = ""
    world: str
    # The replay that every run starts from, if any: its file, tick and state hash.
    start: dict[str, Any] | None = None
    # For one run: whole sentences on the replay that it went on from, and on what was done to it on the way.
    history: list[str] = []  # noqa: RUF012
    limit: str
    seeds: list[int]
    combinations: list[Document]
    sampled: list[str] = []  # noqa: RUF012
    fixed: Document = {}  # noqa: RUF012
    mods: list[str] = []  # noqa: RUF012
    # A digest of the code of each mod, by its name.
    mod_fingerprints: dict[str, str] = {}  # noqa: RUF012
    genes: dict[str, list[str]]
    # The causes of death that the plugins can give, named like their metrics: "prey.deaths.starved".
    causes: list[str] | None = None
    claims: tuple[Claim, ...] = ()
    versions: dict[str, str] = {}  # noqa: RUF012
    source: str = ""

    @property
    def keys(self) -> list[str]:
        return list(self.combinations[0])

    @property
    def runs(self) -> int:
        return len(self.combinations) * len(self.seeds)

    def is_possible_cause(self, metric: str) -> bool:
        """A folder that does not list its causes of death is taken to have those of the built-in plugins."""
        if self.causes is None:
            return metric.endswith((".deaths.starved", ".deaths.hunted", ".deaths.removed"))
        return metric in self.causes

    def column(self, metric: str) -> str:
        """A metric's column, which gives way to a varied key or a label of the same name."""
        taken = metric in self.combinations[0] or metric in LABELS
        return f"measured.{metric}" if taken else metric
