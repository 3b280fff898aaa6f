"""This package deals with the desktop: it opens the window, runs its main loop, and keeps it responsive."""
