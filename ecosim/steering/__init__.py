"""A live run that a person can change, rewind, fork and save. See docs/replays.md."""

from ecosim.steering.bench import Bench
from ecosim.steering.future import Future
from ecosim.steering.keeping import free_name, steer

__all__ = ["Bench", "Future", "free_name", "steer"]
