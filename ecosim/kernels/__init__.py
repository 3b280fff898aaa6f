"""Compiled loops over plain arrays, and the means to write more."""

from ecosim.compiler.kernel import Array, checked, in_place, kernel, rarely_called, signed, span, subroutine, unsigned
from ecosim.kernels.c_calls import addresses, call_c, functions, number_from_c, pair_from_c, pair_to_c
from ecosim.kernels.cells import ALL_SIDES, beside, cell_at, headcount, move_to, occupants, sides_below, step_to_any
from ecosim.kernels.contacts import flag_crowded, touching_bodies
from ecosim.kernels.grid import Grid, build_grid, jittered, places_near, rows_near
from ecosim.kernels.radius_search import neighbour, neighbourhood, neighbours, wrapped
from ecosim.kernels.rng import roll, shuffled, uniform, uniforms
from ecosim.kernels.rows import is_alive, row_of
from ecosim.kernels.walls import Walls, cell_of, first_hit, index_walls, slide, touches_wall, touching_walls

# A timer that counts down by dt misses zero by a rounding error.
NEARLY_ZERO = 1e-9

__all__ = [
    "ALL_SIDES",
    "NEARLY_ZERO",
    "Array",
    "Grid",
    "Walls",
    "addresses",
    "beside",
    "build_grid",
    "call_c",
    "cell_at",
    "cell_of",
    "checked",
    "first_hit",
    "flag_crowded",
    "functions",
    "headcount",
    "in_place",
    "index_walls",
    "is_alive",
    "jittered",
    "kernel",
    "move_to",
    "neighbour",
    "neighbourhood",
    "neighbours",
    "number_from_c",
    "occupants",
    "pair_from_c",
    "pair_to_c",
    "places_near",
    "rarely_called",
    "roll",
    "row_of",
    "rows_near",
    "shuffled",
    "sides_below",
    "signed",
    "slide",
    "span",
    "step_to_any",
    "subroutine",
    "touches_wall",
    "touching_bodies",
    "touching_walls",
    "uniform",
    "uniforms",
    "unsigned",
    "wrapped",
]
