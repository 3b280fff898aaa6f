"""Holds which entity the user has selected, in which branch, and whether it is followed."""

from dataclasses import dataclass


@dataclass
class Selection:
    """The selection is shared by the arena and the panels, and either may change it."""

    entity: int | None = None
    followed: bool = False
    in_other_branch: bool = False
    """Whether the entity was picked in the old branch. After a fork, one id may mean two entities."""

    def clear(self) -> None:
        self.entity, self.followed = None, False

    def toggle_following(self) -> None:
        self.followed = not self.followed
