"""Which captions of events are on show, and for how long."""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ecosim.protocols.scene import DrawCommand, Frame, SceneSource
from ecosim.view.playback.event_times import occurrences

# A caption shows on the frames of this many ticks, which is four seconds at a speed of 1.
CAPTION_TICKS = 240
_SECONDS_TO_NOTICE, _CHARACTERS_PER_SECOND = 1.5, 15
_MAX_CAPTIONS = 2
_COLOUR = "#ffffff"


class EventCaptions:
    """This adds captions to frames. A run that plays past one quickly holds it for as long as it takes to read.

    `clock` gives the viewer's time in seconds, which in a film is not the real time.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._tick: int | None = None
        # The time until which each caption is held.
        self._held: dict[str, float] = {}

    def follow(self, source: SceneSource, *, is_seeking: bool) -> None:
        """Hold the captions that the run has played past since the last call."""
        now, before, self._tick = self._clock(), self._tick, source.tick
        if before is None or source.tick < before or is_seeking:
            self._held = {}
            return
        self._held = {text: until for text, until in self._held.items() if now < until}
        for text in _captions(source, before + 1, source.tick):
            self._held[text] = now + _SECONDS_TO_NOTICE + len(text) / _CHARACTERS_PER_SECOND

    def added_to(self, frame: Frame, source: SceneSource) -> Frame:
        """The source's frame, with the latest captions."""
        first = source.tick - round(CAPTION_TICKS * min(source.scene_info.speed, 1))
        texts = [*dict.fromkeys([*self._held, *_captions(source, first, source.tick)])][-_MAX_CAPTIONS:]
        commands = (DrawCommand("caption", _COLOUR, np.empty(0), text) for text in texts)
        return replace(frame, draw_commands=(*frame.draw_commands, *commands)) if texts else frame


def _captions(source: SceneSource, first: int, last: int) -> list[str]:
    return [each.event.caption for each in occurrences(source, first, last) if each.event.caption]
