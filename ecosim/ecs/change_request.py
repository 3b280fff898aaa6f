"""A change of settings that a mod has asked for."""

from typing import Any, NamedTuple


class ChangeRequest(NamedTuple):
    """`asker` is the name of the system, and `settings` are by dotted key."""

    asker: str
    settings: dict[str, Any]
