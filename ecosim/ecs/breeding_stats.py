"""A prefab's last birth and generation time, for the summary. They have no effect on a run."""

from ecosim.compiler.structs import Struct, shared


class BreedingStats(Struct):
    """When a prefab last had a birth, and how old its parents have been.

    Times are in whole ticks, so that their sum does not depend on the order of the births.
    """

    last_birth: int = shared(0)
    # How many children had parents of known age, and the sum of both parents' ages. An only parent counts twice.
    children: int = shared(0)
    parent_ages: int = shared(0)

    def __init__(self, last_birth: int = 0, children: int = 0, parent_ages: int = 0) -> None:
        self.last_birth, self.children, self.parent_ages = last_birth, children, parent_ages

    @property
    def generation_time(self) -> float | None:
        """The parents' mean age at a birth, in ticks. It is unknown in a world where nothing advances `life.age`."""
        return self.parent_ages / (2 * self.children) if self.parent_ages else None
