"""A change of settings that a mod has asked for."""

from typing import Any, NamedTuple


class ChangeRequest(NamedTuple):
    """A request to change `settings`, by dotted key, from the system called `system_name`."""

    system_name: str
    settings: dict[str, Any]
