"""Experiments: many runs of a world, their tables, and a report on them."""
