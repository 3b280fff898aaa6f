"""A few words to the user, which go away by themselves."""

import time

from ecosim.view.painting import theme

_SECONDS, _SECONDS_A_CHARACTER = 3.0, 0.04
_LONGEST = 12.0  # seconds


class Messages:
    """Shows the latest. Any thread may add one."""

    def __init__(self) -> None:
        self._latest = ("", theme.INK, 0.0)

    def say(self, words: str, colour: int = theme.INK) -> None:
        self._latest = (words, colour, time.monotonic() + min(_SECONDS + _SECONDS_A_CHARACTER * len(words), _LONGEST))

    def warn(self, words: str) -> None:
        self.say(words, theme.NOTICE)

    @property
    def showing(self) -> list[tuple[str, int]]:
        words, colour, until = self._latest
        return [(words, colour)] if time.monotonic() < until else []
