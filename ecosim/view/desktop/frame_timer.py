"""Keeps frames to time, and measures the rate achieved."""

import time

FRAMES_A_SECOND = 60
_MEASURING_SECONDS = 0.5
_MOST_ARREARS = 0.1  # seconds


class FrameTimer:
    """pygame's Clock counts whole milliseconds, which makes 60 frames a second 62.5."""

    def __init__(self) -> None:
        self._due = time.perf_counter()

    def wait(self) -> None:
        """Sleep until the next frame is due. A late frame is made up for, but a long stall is not."""
        now = time.perf_counter()
        self._due = max(self._due + 1 / FRAMES_A_SECOND, now - _MOST_ARREARS)
        time.sleep(max(self._due - now, 0))


class RateMeter:
    def __init__(self) -> None:
        self.a_second: float | None = None
        """None before the first count, and 0 until there are enough."""
        self._since = time.perf_counter()
        self._count = 0

    def count(self) -> None:
        now = time.perf_counter()
        if self.a_second is None:
            self.a_second, self._since = 0.0, now
            return
        self._count += 1
        if now - self._since >= _MEASURING_SECONDS:
            self.a_second = self._count / (now - self._since)
            self._since, self._count = now, 0
