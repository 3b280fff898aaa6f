"""The folder that `--out` writes: its lock, its tables, and the formats of other programs."""
