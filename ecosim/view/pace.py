"""Keeps frames to time, and measures the rates achieved."""

import time

from ecosim.view.playback import FRAMES_A_SECOND

_MEASURING_SECONDS = 0.5
_MOST_ARREARS = 0.1  # seconds


class Pace:
    """pygame's Clock counts whole milliseconds, which makes 60 frames a second 62.5."""

    def __init__(self) -> None:
        self.frames_a_second = 0.0
        self._due = self._since = time.perf_counter()
        self._frames = 0

    def wait(self) -> None:
        """Sleep until the next frame is due. A late frame is made up for, but a long stall is not."""
        now = time.perf_counter()
        self._due = max(self._due + 1 / FRAMES_A_SECOND, now - _MOST_ARREARS)
        time.sleep(max(self._due - now, 0))
        self._frames += 1
        now = time.perf_counter()
        if now - self._since >= _MEASURING_SECONDS:
            self.frames_a_second = self._frames / (now - self._since)
            self._since, self._frames = now, 0
