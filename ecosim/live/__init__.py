"""A live run is one that the user can change, rewind, fork and save while it runs, as in the window.

`control_run` gives a `LiveController`. That has one `Branch`, or two after a fork. Each branch records itself into a
`ReplayBuffer`, and shows its past through a `Rewinder`. See docs/explanations/replays.md.
"""

from ecosim.live.branch import Branch
from ecosim.live.controller import LiveController
from ecosim.live.outputs import control_run

__all__ = ["Branch", "LiveController", "control_run"]
