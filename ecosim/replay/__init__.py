"""The one durable record of a run: frames to watch it by, and keyframes to go on from."""

from ecosim.replay.interventions import change
from ecosim.replay.reader import Replay, open_replay
from ecosim.replay.recorder import record
from ecosim.replay.resuming import resume
from ecosim.replay.verifying import verify

__all__ = ["Replay", "change", "open_replay", "record", "resume", "verify"]
