"""Running a world: loading it, the run loop, its metrics and summary, and what the window and `--out` get from it."""
