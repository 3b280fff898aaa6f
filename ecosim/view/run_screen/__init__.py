"""The screen of a run or a replay."""
