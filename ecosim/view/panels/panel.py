"""What a tab of the side bar is given, and what it must do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import pygame

from ecosim.protocols.scene import Frame, Source
from ecosim.view.charts.leaders import Leaders
from ecosim.view.field.camera import Camera
from ecosim.view.field.crowds import Crowd
from ecosim.view.field.schemes import Scheme
from ecosim.view.playing.selection import Selection
from ecosim.view.widgets.kit import Kit


@dataclass(frozen=True)
class Sight:
    """The run at the moment of drawing. `other` is the future that a fork left, at the same tick."""

    source: Source
    other: Source | None
    frame: Frame
    crowds: Sequence[Crowd]
    scheme: Scheme
    camera: Camera
    selection: Selection
    other_frame: Frame | None
    other_crowds: Sequence[Crowd]
    leaders: Leaders
    colour_by: Callable[[str | None], None]
    """Colour the field by the colouring of this name, or as it was at first."""

    def crowds_in(self, *, other: bool) -> Sequence[Crowd]:
        return self.other_crowds if other and self.other else self.crowds


class Panel(Protocol):
    @property
    def title(self) -> str:
        """A short word for its tab."""

    def place(self, kit: Kit, area: pygame.Rect) -> None:
        """Take this part of the window. Called whenever the tab is opened or moved, with a new and empty kit."""

    def handle(self, event: pygame.Event) -> None:
        """A mouse event over the area that no widget took. Its `pos`, and `kit.pointer`, are in the window's pixels."""

    def draw(self, sight: Sight) -> pygame.Surface:
        """A picture of the area's size, over which the widgets are drawn.

        It is asked for after any input, and otherwise a few times a second while the run moves.
        """
