"""A live run that a person can change, rewind, fork and save. See docs/replays.md."""

from ecosim.steering.bench import LiveController
from ecosim.steering.future import Branch
from ecosim.steering.keeping import steer

__all__ = ["Branch", "LiveController", "steer"]
