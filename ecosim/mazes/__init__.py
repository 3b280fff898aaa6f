"""Mazes: reading them from text, and making new ones."""

from ecosim.mazes.formats import parse
from ecosim.mazes.generator import generate
from ecosim.mazes.maze import DOWN, LEFT, MOST_SIDE, RIGHT, UP, Maze
from ecosim.mazes.wall_lists import MOST_WALLS, WallList

__all__ = ["DOWN", "LEFT", "MOST_SIDE", "MOST_WALLS", "RIGHT", "UP", "Maze", "WallList", "generate", "parse"]
