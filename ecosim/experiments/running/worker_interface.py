"""What local and cluster workers have in common: how often they are polled, and the error of a run whose
worker died.
"""

from collections.abc import Iterable, Iterator
from typing import Protocol

from ecosim.experiments.running.job import Job, JobResult

# The longest that a sweep waits for results before it looks for Ctrl-C and shows its progress.
POLL_SECONDS = 0.5
WORKER_DIED = "its worker process died on every attempt, as happens when a mod crashes or memory runs out"


class Workers(Protocol):
    """Processes that do the jobs of a sweep."""

    def start_workers(self, may_fork: bool) -> None:
        """Start the processes, unless they are running. `may_fork` says that only ecosim's own code has run here."""

    def run_jobs(self, jobs: Iterable[Job]) -> Iterator[list[JobResult]]:
        """Do the jobs, and yield their results in batches. A batch, perhaps empty, comes every `POLL_SECONDS`."""
