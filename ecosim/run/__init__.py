"""A world that runs: its loop, its limits, and the ways to measure, watch and write it down."""
