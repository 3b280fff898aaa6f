"""Calling a plugin's drawing tool, to learn which settings it would change."""

from collections.abc import Callable, Mapping
from typing import Any

from ecosim.app.app import App
from ecosim.common.errors import EcosimError, InputError, describe_error


def call_tool(app: App, label: str, tool: Callable[[], Mapping[str, Any]]) -> dict[str, Any]:
    """Return the settings that `tool` wants to change, by dotted key. `label` names the tool in an error.

    The world is read-only meanwhile, since no replay or undo would know of a direct change.
    """
    try:
        with app.schedule.bridge.active(), app.session(), app.world.read_only():
            return dict(tool() or {})
    except EcosimError:
        raise
    except Exception as error:
        raise InputError(f"{label} failed: {describe_error(error, None)}") from error
