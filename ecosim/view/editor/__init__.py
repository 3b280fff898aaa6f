"""The editor's screens. What they can do is in `ecosim.protocols.studio`."""

from ecosim.view.editor.screen import Editor
from ecosim.view.editor.starting import Starting

__all__ = ["Editor", "Starting"]
