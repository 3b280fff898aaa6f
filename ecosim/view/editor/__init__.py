"""The editor's screens. What they can do is in `ecosim.protocols.studio`."""

from ecosim.view.editor.screen import EditorScreen
from ecosim.view.editor.starting import NewWorldScreen

__all__ = ["EditorScreen", "NewWorldScreen"]
