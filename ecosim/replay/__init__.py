"""A replay is the durable record of a run. It holds frames, to watch the run by, and keyframes, to go on from.

This package records, plays, resumes and verifies replays. It also changes the settings of a run, because a change and
a fork share the code that carries a run's state over. See docs/reference/replay-format.md for the bytes.
"""

from ecosim.replay.interventions import change, introduce
from ecosim.replay.reader import Replay, open_replay
from ecosim.replay.recorder import record
from ecosim.replay.resuming import resume
from ecosim.replay.verifying import verify

__all__ = ["Replay", "change", "introduce", "open_replay", "record", "resume", "verify"]
