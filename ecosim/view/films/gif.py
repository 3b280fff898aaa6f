"""Encodes a GIF: its playing speed (the time per frame), its looping and its palette.

It writes one frame at a time. Pillow's own `save` would hold every frame in memory.
"""

from collections.abc import Iterable
from typing import BinaryIO

import numpy as np
import pygame
from PIL import GifImagePlugin, Image

from ecosim.compiler.kernel import Array

_MILLISECONDS_PER_FRAME = 60
_UNCHANGED = 255  # the transparent index, through which the frame before shows
_KEEP_PREVIOUS = 1  # a GIF's "disposal method"


def write_gif(file: BinaryIO, samples: Iterable[pygame.Surface], frames: Iterable[pygame.Surface]) -> None:
    """Write the frames. One palette, chosen from the `samples`, serves all of them, so that nothing flickers."""
    palette = _Palette(samples)
    previous = None
    for frame in frames:
        indices = palette.indices(frame)
        changes = indices if previous is None else np.where(indices == previous, np.uint8(_UNCHANGED), indices)
        image = Image.fromarray(changes)
        image.putpalette(palette.colours.astype(np.uint8).tobytes().ljust(3 * 256, b"\0"))
        if previous is None:
            file.writelines(GifImagePlugin.getheader(image, info={"loop": 0})[0])
        file.writelines(
            GifImagePlugin.getdata(
                image, duration=_MILLISECONDS_PER_FRAME, transparency=_UNCHANGED, disposal=_KEEP_PREVIOUS
            )
        )
        previous = indices
    file.write(b";")


def _packed(surface: pygame.Surface) -> Array:
    return np.asarray(pygame.surfarray.pixels2d(surface).T & 0xFFFFFF)


def _channels(packed: Array) -> Array:
    return np.asarray(packed[:, None] >> np.array([16, 8, 0]) & 255)


class _Palette:
    """A palette maps pixels to their nearest colours. Pillow's own mapping drops two bits, which shows in the dark."""

    def __init__(self, samples: Iterable[pygame.Surface]) -> None:
        found, counts = np.unique([_packed(sample)[::2, ::2] for sample in samples], return_counts=True)
        # The large flat areas keep their exact colours. The rest count alike, so that rare bodies get theirs.
        flat = _channels(found[np.argsort(-counts, kind="stable")[:16]])
        swatch = Image.fromarray(_channels(found).astype(np.uint8)[None])
        rest = swatch.quantize(_UNCHANGED - len(flat), Image.Quantize.MAXCOVERAGE).getpalette() or []
        self.colours = np.concatenate([flat, np.reshape(rest, (-1, 3))])[:_UNCHANGED]
        self._nearest = np.full(1 << 24, _UNCHANGED, np.uint8)

    def indices(self, surface: pygame.Surface) -> Array:
        packed = _packed(surface)
        new = np.unique(packed[self._nearest[packed] == _UNCHANGED])
        for batch in np.array_split(new, len(new) // 4096 + 1):
            distances = (self.colours**2).sum(axis=1) - 2 * _channels(batch) @ self.colours.T
            self._nearest[batch] = distances.argmin(axis=1)
        return np.ascontiguousarray(self._nearest[packed])
