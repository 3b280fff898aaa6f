"""Driving a run or a replay from the window, which must keep answering meanwhile."""
