"""A change of settings that a mod has asked for."""

from typing import Any, NamedTuple


class ChangeRequest(NamedTuple):
    """`system_name` is the name of the system, and `settings` are by dotted key."""

    system_name: str
    settings: dict[str, Any]
