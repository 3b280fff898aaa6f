"""This package is the screen that shows a live run or a replay."""
