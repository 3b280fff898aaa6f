"""The interface of a tab of the side bar: what it is given, and what it must do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import pygame

from ecosim.protocols.scene import Frame, SceneSource
from ecosim.view.arena.colour_schemes import ColourScheme
from ecosim.view.arena.entity_batch import EntityBatch
from ecosim.view.charts.group_colours import GroupColours
from ecosim.view.playback.selection import Selection
from ecosim.view.widgets.factory import WidgetFactory


@dataclass(frozen=True)
class PanelState:
    """This is the run at the moment that a panel draws it. The `other_` fields are a fork's old branch, if any."""

    source: SceneSource
    frame: Frame
    batches: Sequence[EntityBatch]
    other_branch: SceneSource | None
    other_frame: Frame | None
    other_batches: Sequence[EntityBatch]
    selection: Selection
    scheme: ColourScheme
    group_colours: GroupColours
    colour_by: Callable[[str | None], None]
    """Colours the arena by the colouring of this name, or with None by the first."""

    @property
    def selected_source(self) -> SceneSource:
        """The branch in which the selection was made."""
        return self.other_branch if self.selection.in_other_branch and self.other_branch else self.source

    @property
    def selected_batches(self) -> Sequence[EntityBatch]:
        """The entities of the branch in which the selection was made."""
        return self.other_batches if self.selection.in_other_branch and self.other_branch else self.batches


class Panel(Protocol):
    """A panel draws one tab of the side bar, and handles the mouse there."""

    @property
    def title(self) -> str:
        """A short word for the tab."""

    def place(self, widgets: WidgetFactory, area: pygame.Rect) -> None:
        """Take this part of the window. This is called with an empty factory whenever the tab is opened or moved."""

    def handle(self, event: pygame.Event) -> None:
        """Handle a mouse event that no widget took. Its `pos`, and `widgets.pointer`, are in window pixels."""

    def draw(self, state: PanelState) -> pygame.Surface:
        """Return a picture of the area's size, over which the widgets are drawn.

        This is called after any input, and otherwise a few times a second while the run advances.
        """
