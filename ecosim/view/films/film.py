"""Renders a replay as a film, GIF or MP4: its default and allowed width, its shape, and its default number of frames.

It needs no display.
"""

import math
from collections.abc import Callable, Iterator
from pathlib import Path

import pygame

from ecosim.common.errors import InputError
from ecosim.common.saving import whole_file
from ecosim.protocols.scene import Recording
from ecosim.view.playback.event_captions import EventCaptions
from ecosim.view.playback.playback import Playback
from ecosim.view.renderer import SceneRenderer

# The width in pixels, the maximum number of frames, and about how many of them play in a second.
_DEFAULTS = {".gif": (800, 120, 17), ".mp4": (1280, 450, 30)}
_WIDTH_RANGE = (160, 3840)
_ASPECT = 1.6
_WIDTH_AT_SCALE_ONE = 1024
_MIN_RENDER_WIDTH = 800  # a narrower film is shrunk from this, because smaller type is illegible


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
    """Write ticks `first` to `last` as a GIF or an MP4, chosen by the suffix of `path`.

    Frames are `every` ticks apart, and the last tick is always shown. After each frame, `progress` is called with the
    number done and the total; it may raise to cancel the export.
    """
    suffix = path.suffix.lower()
    if suffix not in _DEFAULTS:
        raise InputError(f"{path}: a film's name must end in .gif or .mp4.")
    default_width, max_frames, frames_per_second = _DEFAULTS[suffix]
    ticks = _ticks_to_show(recording.span, first, last, every, max_frames)
    width = default_width if width is None else width
    if not _WIDTH_RANGE[0] <= width <= _WIDTH_RANGE[1]:
        raise InputError(f"A film's width must be from {_WIDTH_RANGE[0]} to {_WIDTH_RANGE[1]} pixels, not {width}.")
    size = _even_size(width)
    render_size = _even_size(max(width, _MIN_RENDER_WIDTH))
    # Texture would more than double the size of a GIF.
    renderer = SceneRenderer(
        Playback(recording), render_size, render_size[0] / _WIDTH_AT_SCALE_ONE, textured=suffix != ".gif"
    )

    frames_done = 0
    renderer.captions = EventCaptions(lambda: frames_done / frames_per_second)

    def frame_at(tick: int) -> pygame.Surface:
        recording.seek(tick)
        return renderer.draw() if render_size == size else pygame.transform.smoothscale(renderer.draw(), size)

    def frames() -> Iterator[pygame.Surface]:
        nonlocal frames_done
        for tick in ticks:
            yield frame_at(tick)
            progress(frames_done := frames_done + 1, len(ticks))

    # The encoders are slow to import, and the window needs neither.
    with whole_file(path) as file:
        if suffix == ".gif":
            from ecosim.view.films.gif import write_gif

            samples = ticks[:: math.ceil(len(ticks) / 6)] + ticks[-1:]
            write_gif(file, map(frame_at, samples), frames())
        else:
            from ecosim.view.films.mp4 import write_mp4

            write_mp4(file, size, frames())


def _even_size(width: int) -> tuple[int, int]:
    """Return the film's size in even numbers, since H.264 stores colour for blocks of two pixels by two."""
    return width // 2 * 2, round(width / _ASPECT / 2) * 2


def _ticks_to_show(
    span: tuple[int, int], first: int | None, last: int | None, every: int | None, max_frames: int
) -> list[int]:
    first, last = span[0] if first is None else first, span[1] if last is None else last
    if not span[0] <= first <= last <= span[1]:
        raise InputError(f"Cannot export ticks {first} to {last}: the replay runs from {span[0]} to {span[1]}.")
    if every is None:
        every = max(math.ceil((last - first) / (max_frames - 1)), 1)
    if every < 1:
        raise InputError(f"A film's frames must be at least 1 tick apart, not {every}.")
    return [*range(first, last, every), last]
