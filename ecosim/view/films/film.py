"""A recording as a film, made with no display."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path

import pygame

from ecosim.common.errors import InputError
from ecosim.common.saving import whole_file
from ecosim.protocols.scene import Recording
from ecosim.view.playback.playback import Playback
from ecosim.view.renderer import SceneRenderer

_DEFAULTS = {".gif": (800, 120), ".mp4": (1280, 450)}  # width, most frames
_WIDTHS = (160, 3840)
_ASPECT = 1.6
_WIDTH_AT_SCALE_ONE = 1024
_NARROWEST_DRAWN = 800  # a narrower film is shrunk from this, because smaller type is illegible


def export(
    recording: Recording,
    path: Path,
    *,
    first: int | None = None,
    last: int | None = None,
    every: int | None = None,
    width: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> None:
    """Write ticks `first` to `last` as a GIF or MP4, by the suffix of `path`.

    A frame shows one tick in `every`, and the last tick is always shown. `progress` is told the frames done
    and their total after each one, and may raise to give up.
    """
    suffix = path.suffix.lower()
    if suffix not in _DEFAULTS:
        raise InputError(f"{path}: a film's name must end in .gif or .mp4.")
    usual_width, most_frames = _DEFAULTS[suffix]
    ticks = _ticks_to_show(recording.span, first, last, every, most_frames)
    width = usual_width if width is None else width
    if not _WIDTHS[0] <= width <= _WIDTHS[1]:
        raise InputError(f"A film's width must be from {_WIDTHS[0]} to {_WIDTHS[1]} pixels, not {width}.")
    size = _even_size(width)
    drawn = _even_size(max(width, _NARROWEST_DRAWN))
    # Texture would more than double the size of a GIF.
    picture = SceneRenderer(Playback(recording), drawn, drawn[0] / _WIDTH_AT_SCALE_ONE, textured=suffix != ".gif")

    def still(tick: int) -> pygame.Surface:
        recording.seek(tick)
        return picture.draw() if drawn == size else pygame.transform.smoothscale(picture.draw(), size)

    def frames() -> Iterator[pygame.Surface]:
        for done, tick in enumerate(ticks, 1):
            yield still(tick)
            progress(done, len(ticks))

    # The encoders are slow to import, and the window needs neither.
    with whole_file(path) as file:
        if suffix == ".gif":
            from ecosim.view.films.gif import write_gif

            samples = ticks[:: math.ceil(len(ticks) / 6)] + ticks[-1:]
            write_gif(file, map(still, samples), frames())
        else:
            from ecosim.view.films.mp4 import write_mp4

            write_mp4(file, size, frames())


def _even_size(width: int) -> tuple[int, int]:
    """H.264 stores colour for blocks of two pixels by two."""
    return width // 2 * 2, round(width / _ASPECT / 2) * 2


def _ticks_to_show(
    span: tuple[int, int], first: int | None, last: int | None, every: int | None, most: int
) -> list[int]:
    first, last = span[0] if first is None else first, span[1] if last is None else last
    if not span[0] <= first <= last <= span[1]:
        raise InputError(f"Cannot export ticks {first} to {last}: the replay runs from {span[0]} to {span[1]}.")
    if every is None:
        every = max(math.ceil((last - first) / (most - 1)), 1)
    if every < 1:
        raise InputError(f"A film's frames must be at least 1 tick apart, not {every}.")
    return [*range(first, last, every), last]
