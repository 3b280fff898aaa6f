"""The screen that shows a live run or a replay."""
