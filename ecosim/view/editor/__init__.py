"""The editor's screens. What they can do is in `ecosim.protocols.editing`."""

from ecosim.view.editor.new_world import NewWorldScreen
from ecosim.view.editor.screen import EditorScreen

__all__ = ["EditorScreen", "NewWorldScreen"]
