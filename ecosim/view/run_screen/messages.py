"""How long a passing message, such as "Saved", stays over the arena."""

import time

from ecosim.view.painting import theme

_MIN_SECONDS, _SECONDS_PER_CHARACTER = 3.0, 0.04
_MAX_SECONDS = 12.0


class Messages:
    """This class holds the latest message. A longer text is shown for longer. Any thread may add one."""

    def __init__(self) -> None:
        self._latest = ("", theme.TEXT, 0.0)

    def notify(self, text: str, colour: int = theme.TEXT) -> None:
        seconds = min(_MIN_SECONDS + _SECONDS_PER_CHARACTER * len(text), _MAX_SECONDS)
        self._latest = (text, colour, time.monotonic() + seconds)

    def warn(self, text: str) -> None:
        self.notify(text, theme.WARNING)

    @property
    def showing(self) -> list[tuple[str, int]]:
        text, colour, until = self._latest
        return [(text, colour)] if time.monotonic() < until else []
