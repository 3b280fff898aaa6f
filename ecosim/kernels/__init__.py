"""Compiled loops over plain arrays, and the means to write more."""

from ecosim.kernels.chance import uniform, uniforms
from ecosim.kernels.compiler import Array, kernel, subroutine
from ecosim.kernels.contacts import flag_overlapping, touching_bodies
from ecosim.kernels.grid import Grid, build_grid, cells_near, nearest
from ecosim.kernels.rows import is_alive, row_of
from ecosim.kernels.walls import Walls, first_hit, slide, touches_wall

# A timer that counts down by dt misses zero by a rounding error.
NEARLY_ZERO = 1e-9

__all__ = [
    "NEARLY_ZERO",
    "Array",
    "Grid",
    "Walls",
    "build_grid",
    "cells_near",
    "first_hit",
    "flag_overlapping",
    "is_alive",
    "kernel",
    "nearest",
    "row_of",
    "slide",
    "subroutine",
    "touches_wall",
    "touching_bodies",
    "uniform",
    "uniforms",
]
