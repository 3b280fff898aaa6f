"""Kernels: compiled functions over plain arrays, and the decorators with which to write more.

A system function seldom needs them. They are for system classes, which work on whole columns.
"""

from ecosim.compiler.kernel import (
    Array,
    bounds_checked,
    kernel,
    no_allocation,
    not_inlined,
    signed,
    span,
    subroutine,
    unsigned,
)
from ecosim.kernels.c_calls import call_c, function_addresses, number_from_c, pair_from_c, pair_to_c, pointer_addresses
from ecosim.kernels.cells import ALL_SIDES, beside, cell_at, headcount, move_to, occupants, sides_below, step_to_any
from ecosim.kernels.contacts import flag_crowded, touching_bodies
from ecosim.kernels.elementary import exp, log, sine_and_cosine, unit_vector
from ecosim.kernels.grid import Grid, build_grid
from ecosim.kernels.meiosis import Stretch, first_stretch, gamete_number, stretch_at
from ecosim.kernels.network_growth import (
    NetworkMutation,
    compare_networks,
    cross_networks,
    found_network,
    founder_links,
    hidden_count,
    link_count,
    links_problem,
    mutate_network,
)
from ecosim.kernels.networks import (
    MAX_LINKS,
    MAX_NEURONS,
    WEIGHT_LIMIT,
    NetworkShape,
    gene_count,
    heard_by_layers,
    neuron_count,
    prefetch_links,
    think,
)
from ecosim.kernels.operators import CrossoverKind, MutationKind, cut_place, mutated, toss
from ecosim.kernels.radius_search import neighbour, neighbourhood, neighbours, wrapped
from ecosim.kernels.rangefinders import cast_rays
from ecosim.kernels.rng import gap, normal, roll, shuffled, spacing_of, uniform, uniforms
from ecosim.kernels.rows import row_of
from ecosim.kernels.walls import Walls, cell_of, first_hit, index_walls, slide, touches_wall, touching_walls

NEARLY_ZERO = 1e-9
"""Compare a timer with this and not with 0, because one that counts down by `dt` misses 0 by a rounding error."""

__all__ = [
    "ALL_SIDES",
    "MAX_LINKS",
    "MAX_NEURONS",
    "NEARLY_ZERO",
    "WEIGHT_LIMIT",
    "Array",
    "CrossoverKind",
    "Grid",
    "MutationKind",
    "NetworkMutation",
    "NetworkShape",
    "Stretch",
    "Walls",
    "beside",
    "bounds_checked",
    "build_grid",
    "call_c",
    "cast_rays",
    "cell_at",
    "cell_of",
    "compare_networks",
    "cross_networks",
    "cut_place",
    "exp",
    "first_hit",
    "first_stretch",
    "flag_crowded",
    "found_network",
    "founder_links",
    "function_addresses",
    "gamete_number",
    "gap",
    "gene_count",
    "headcount",
    "heard_by_layers",
    "hidden_count",
    "index_walls",
    "kernel",
    "link_count",
    "links_problem",
    "log",
    "move_to",
    "mutate_network",
    "mutated",
    "neighbour",
    "neighbourhood",
    "neighbours",
    "neuron_count",
    "no_allocation",
    "normal",
    "not_inlined",
    "number_from_c",
    "occupants",
    "pair_from_c",
    "pair_to_c",
    "pointer_addresses",
    "prefetch_links",
    "roll",
    "row_of",
    "shuffled",
    "sides_below",
    "signed",
    "sine_and_cosine",
    "slide",
    "spacing_of",
    "span",
    "step_to_any",
    "stretch_at",
    "subroutine",
    "think",
    "toss",
    "touches_wall",
    "touching_bodies",
    "touching_walls",
    "uniform",
    "uniforms",
    "unit_vector",
    "unsigned",
    "wrapped",
]
