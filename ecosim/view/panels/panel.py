"""What a tab of the side bar is given, and what it must do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import pygame

from ecosim.protocols.scene import Frame, SceneSource
from ecosim.view.arena.camera import Camera
from ecosim.view.arena.colour_schemes import ColourScheme
from ecosim.view.arena.prefab_columns import PrefabColumns
from ecosim.view.charts.group_colours import GroupColours
from ecosim.view.playback.selection import Selection
from ecosim.view.widgets.factory import WidgetFactory


@dataclass(frozen=True)
class PanelState:
    """The run at the moment of drawing. `other` is the future that a fork left, at the same tick."""

    source: SceneSource
    other: SceneSource | None
    frame: Frame
    crowds: Sequence[PrefabColumns]
    scheme: ColourScheme
    camera: Camera
    selection: Selection
    other_frame: Frame | None
    other_crowds: Sequence[PrefabColumns]
    leaders: GroupColours
    colour_by: Callable[[str | None], None]
    """Colour the field by the colouring of this name, or as it was at first."""

    def crowds_in(self, *, other: bool) -> Sequence[PrefabColumns]:
        return self.other_crowds if other and self.other else self.crowds


class Panel(Protocol):
    @property
    def title(self) -> str:
        """A short word for its tab."""

    def place(self, kit: WidgetFactory, area: pygame.Rect) -> None:
        """Take this part of the window. Called whenever the tab is opened or moved, with a new and empty kit."""

    def handle(self, event: pygame.Event) -> None:
        """A mouse event over the area that no widget took. Its `pos`, and `kit.pointer`, are in the window's pixels."""

    def draw(self, sight: PanelState) -> pygame.Surface:
        """A picture of the area's size, over which the widgets are drawn.

        It is asked for after any input, and otherwise a few times a second while the run moves.
        """
