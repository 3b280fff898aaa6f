"""Advances a run or a replay from the window, which must stay responsive meanwhile."""
