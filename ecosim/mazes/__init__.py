"""Mazes: reading and writing them as text, and making new ones."""

from ecosim.mazes.formats import parse, without_comments
from ecosim.mazes.generator import generate
from ecosim.mazes.maze import DOWN, LEFT, MAX_SIDE, RIGHT, UP, Maze, exits_from_openings
from ecosim.mazes.reachability import course_warnings, maze_warnings
from ecosim.mazes.wall_lists import MAX_WALLS, WallList
from ecosim.mazes.writing import letter_rows, micromouse_rows

__all__ = [
    "DOWN",
    "LEFT",
    "MAX_SIDE",
    "MAX_WALLS",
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
