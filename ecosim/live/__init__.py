"""A live run that a person can change, rewind, fork and save. See docs/explanations/replays.md."""

from ecosim.live.branch import Branch
from ecosim.live.controller import LiveController
from ecosim.live.outputs import control_run

__all__ = ["Branch", "LiveController", "control_run"]
