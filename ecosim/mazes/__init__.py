"""Mazes: reading them from text, generating them from a seed, and writing them as text.

`parse` and `generate` give a `Maze`. Its array `exits` holds the moves that are possible from each cell, as a sum of
the bits `UP` (1), `DOWN` (2), `LEFT` (4) and `RIGHT` (8). So `maze.exits[y, x] & RIGHT` is true if the way to the right
is open.
"""

from ecosim.mazes.formats import parse, without_comments
from ecosim.mazes.generator import generate
from ecosim.mazes.maze import DOWN, LEFT, RIGHT, UP, Maze, exits_from_openings
from ecosim.mazes.reachability import course_warnings, maze_warnings
from ecosim.mazes.wall_lists import WallList
from ecosim.mazes.writing import letter_rows, micromouse_rows

__all__ = [
    "DOWN",
    "LEFT",
    "RIGHT",
    "UP",
    "Maze",
    "WallList",
    "course_warnings",
    "exits_from_openings",
    "generate",
    "letter_rows",
    "maze_warnings",
    "micromouse_rows",
    "parse",
    "without_comments",
]
