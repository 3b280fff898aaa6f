"""Asking a plugin's tool what it would change."""

from collections.abc import Callable, Mapping
from typing import Any

from ecosim.app.app import App
from ecosim.common.errors import EcosimError, InputError, describe_error


def call_tool(app: App, what: str, find: Callable[[], Mapping[str, Any]]) -> dict[str, Any]:
    """The settings that `find` gives. It may not change the world itself, since no replay or undo would know."""
    try:
        with app.schedule.bridge.active(), app.session(), app.world.read_only():
            return dict(find() or {})
    except EcosimError:
        raise
    except Exception as error:
        raise InputError(f"{what} failed: {describe_error(error, None)}") from error
