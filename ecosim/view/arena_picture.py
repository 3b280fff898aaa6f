"""The arena alone as an array of pixels, which is what a Gymnasium environment renders. It needs no display."""

from typing import Generic, TypeVar

import numpy as np
import pygame

from ecosim.compiler.kernel import Array
from ecosim.protocols.scene import SceneSource
from ecosim.view.painting.layout import Layout, LayoutParts
from ecosim.view.playback.playback import Playback
from ecosim.view.renderer import SceneRenderer

Source = TypeVar("Source", bound=SceneSource)


class ArenaPicture(Generic[Source]):
    """An arena picture draws its source as the window would, without the header and the side bar."""

    def __init__(self, source: Source, size: tuple[int, int]) -> None:
        self.source, parts = source, LayoutParts(legend=False, sidebar=False)
        header = Layout(size, 1.0, 1.0, parts).header.height
        self._area = pygame.Rect((0, header), size)
        self._renderer = SceneRenderer(Playback(source), self._area.bottomright)
        self._renderer.wanted_parts = parts

    def pixels(self) -> Array:
        """The present frame, as bytes that are indexed by row, column and colour."""
        self._renderer.refresh()
        rgb = pygame.image.tobytes(self._renderer.draw().subsurface(self._area), "RGB")
        return np.frombuffer(rgb, np.uint8).reshape(self._area.height, self._area.width, 3).copy()
