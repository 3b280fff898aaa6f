"""Which entity the user has picked."""

from dataclasses import dataclass


@dataclass
class Selection:
    """Shared by the field and the panels, and changed by either."""

    entity: int | None = None
    followed: bool = False
    in_other: bool = False
    """Whether it was picked in the second future. After a fork, one id may mean two entities."""

    def clear(self) -> None:
        self.entity, self.followed = None, False

    def toggle_following(self) -> None:
        self.followed = not self.followed
