"""Doing the runs of an experiment, on this machine or on a cluster, and writing their tables."""
