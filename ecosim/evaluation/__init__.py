"""Scoring genomes that a user's own algorithm has bred, on the task of any generational world."""
