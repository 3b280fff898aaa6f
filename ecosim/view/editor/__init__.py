"""The editor's screens. `ecosim.protocols.editing` says what they can do to a world."""

from ecosim.view.editor.new_world import NewWorldScreen
from ecosim.view.editor.screen import EditorScreen

__all__ = ["EditorScreen", "NewWorldScreen"]
