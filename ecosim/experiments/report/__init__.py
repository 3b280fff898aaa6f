"""The HTML report on a sweep, a run or a replay: its page, its figures and its sentences."""
