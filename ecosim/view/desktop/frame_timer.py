"""The window's frame rate limit, and how the fps readout is measured."""

import time

FRAMES_PER_SECOND = 60
_MEASURING_SECONDS = 0.5
_MAX_CATCH_UP_SECONDS = 0.1


class FrameTimer:
    """The timer holds the loop to 60 frames a second. pygame's Clock counts whole milliseconds, and would give 62.5."""

    def __init__(self) -> None:
        self._due = time.perf_counter()

    def wait(self) -> None:
        """Sleep until the next frame is due. A late frame is made up for, but a long stall is not."""
        now = time.perf_counter()
        self._due = max(self._due + 1 / FRAMES_PER_SECOND, now - _MAX_CATCH_UP_SECONDS)
        time.sleep(max(self._due - now, 0))


class RateMeter:
    """The meter measures how often `count` is called each second."""

    def __init__(self) -> None:
        self.per_second: float | None = None
        """None before the first count, and 0 until there are enough."""
        self._since = time.perf_counter()
        self._count = 0

    def count(self) -> None:
        now = time.perf_counter()
        if self.per_second is None:
            self.per_second, self._since = 0.0, now
            return
        self._count += 1
        if now - self._since >= _MEASURING_SECONDS:
            self.per_second = self._count / (now - self._since)
            self._since, self._count = now, 0
