"""Simplifying: dropping all of a genealogy that is not ancestral to the living.

It is one pass from the youngest genome to the oldest. Each genome holds *segments*: intervals of sites, each with the
node further down that has inherited it. Where two segments overlap, their lineages meet, and the genome becomes a node
with edges to both. All segments then go on to its parents. Most genomes hold none, and their crossovers are never
worked out, which is why this is quicker than recording every edge and giving them all to tskit.

The result is what tskit's `simplify` would give with `keep_input_roots=True`, however often it is done on the way.
"""

import numpy as np

import ecosim
from ecosim import shared
from ecosim.kernels import Array, first_stretch, gamete_number, no_allocation, spacing_of, stretch_at, unsigned
from ecosim.plugins.analysis.ancestry.genealogy import (
    CHILD,
    FIRST_PARENT,
    ID,
    LEFT,
    PARENT,
    RIGHT,
    SECOND_PARENT,
    SPECIES,
    Genealogy,
)
from ecosim.plugins.analysis.ancestry.intervals import IdIndex, Intervals

# It ends a linked list.
_NONE = -1
# The columns of `_Simplifier.species`: the last two are a range of `chromosomes`.
_PLOIDY, _LENGTH, _FIRST_CHROMOSOME, _END_OF_CHROMOSOMES = range(4)
_ROWS, _TABLE = np.empty(0, np.int32), np.empty((0, 0), np.int64)


def simplify(genealogy: Genealogy, living: Array) -> Genealogy:
    """A new genealogy with only the organisms that have these ids, their founders, and where their lineages meet."""
    simplifier = _Simplifier(genealogy, living)
    simplifier.run()
    kept = np.flatnonzero(simplifier.is_kept)
    simplifier.renumber(np.cumsum(simplifier.is_kept) - 1)
    edges = simplifier.edges.cells[: simplifier.edges.count]
    return Genealogy(
        genealogy.species, genealogy.births.take(kept, 0), genealogy.places.take(kept, 0), len(kept), edges
    )


class _Simplifier(ecosim.Struct):
    births: Array = shared(_TABLE)
    simplified: int = shared(0)
    index: IdIndex = shared(IdIndex)
    is_kept: Array = shared(np.empty(0, bool))
    is_living: Array = shared(np.empty(0, bool))
    species: Array = shared(_TABLE)
    # The sites and the key of each chromosome, and its spacing.
    chromosomes: Array = shared(_TABLE)
    spacings: Array = shared(np.empty(0))

    # The edges from the last simplification, in a linked list for each child.
    old_edges: Array = shared(_TABLE)
    first_old_edge: Array = shared(_ROWS)
    next_old_edge: Array = shared(_ROWS)
    edges: Intervals = shared(Intervals)

    # The segments that wait for their genome's turn, in a linked list for each node. Each is an interval, the node that
    # has inherited it, and the next segment. Those that have been used are in one more list.
    segments: Intervals = shared(Intervals)
    first_segment: Array = shared(_ROWS)
    first_unused: int = shared(_NONE)

    # Of the genome whose turn it is: its segments, the intervals in which it is a node, and its edges to its parents.
    held: Intervals = shared(Intervals)
    own: Intervals = shared(Intervals)
    inherited: Intervals = shared(Intervals)

    def __init__(self, genealogy: Genealogy, living: Array) -> None:
        self.births, self.simplified, self.old_edges = genealogy.births, genealogy.simplified, genealogy.edges
        self.index, self.is_living = IdIndex(self.births[:, ID]), np.zeros(len(self.births), bool)
        rows = self.index.rows_of(living)
        self.is_living[rows[rows >= 0]] = True
        self.is_kept = self.is_living.copy()

        species, chromosomes = [], list[tuple[str, int, float, int]]()
        for each in genealogy.species:
            species.append((each.ploidy, each.length, len(chromosomes), len(chromosomes) + len(each.chromosomes)))
            chromosomes += each.chromosomes
        self.species = np.array(species, np.int64).reshape(-1, 4)
        self.chromosomes = np.array([(sites, key) for _, sites, _, key in chromosomes], np.int64).reshape(-1, 2)
        self.spacings = np.array([spacing_of(float(recombination)) for _, _, recombination, _ in chromosomes], float)

        self.first_old_edge = np.full(2 * self.simplified, _NONE, np.int32)
        self.next_old_edge = np.empty(len(self.old_edges), np.int32)
        self.first_segment = np.full(2 * len(self.births), _NONE, np.int32)
        self.edges, self.segments = Intervals(2 * len(self.old_edges) + 16 * len(living)), Intervals(16 * len(living))
        self.held, self.own, self.inherited = Intervals(), Intervals(), Intervals()

    @no_allocation
    def run(self) -> None:
        for edge in range(len(self.old_edges)):
            child = self.old_edges[edge, CHILD]
            self.next_old_edge[edge], self.first_old_edge[child] = self.first_old_edge[child], edge
        for node in range(2 * len(self.births) - 1, -1, -1):
            row = unsigned(node >> 1)
            is_sample = self.is_living[row] and node & 1 < self.species[self.births[row, SPECIES], _PLOIDY]
            if is_sample or self.first_segment[unsigned(node)] != _NONE:
                self._take_turn(node, is_sample)

    @no_allocation
    def renumber(self, new_rows: Array) -> None:
        edges = self.edges.cells
        for edge in range(self.edges.count):
            for column in (CHILD, PARENT):
                edges[edge, column] = 2 * new_rows[edges[edge, column] >> 1] + (edges[edge, column] & 1)

    def _take_turn(self, node: int, is_sample: bool) -> None:
        self._collect_segments(node)
        self.inherited.count = self.own.count = 0
        if node >> 1 < self.simplified:
            self._collect_old_edges(node)
        else:
            self._work_out_edges(node)
        # A founder stays a node even of lineages that do not meet in it, so that its own past can be added later.
        if is_sample or not self.inherited.count:
            self.own.add(0, self.species[self.births[node >> 1, SPECIES], _LENGTH], 0, 0)
        else:
            self._find_overlaps()
        first_edge = self.edges.count
        for index in range(self.held.count):
            left, right, child, _ = self.held.get(index)
            self._divide(left, right, child, node)
        for index in range(self.own.count):
            self._pass_on(self.own.cells[index, LEFT], self.own.cells[index, RIGHT], node)
        if self.edges.count > first_edge:
            self.is_kept[node >> 1] = True
            self._tidy_edges(first_edge)

    def _collect_segments(self, node: int) -> None:
        self.held.count, segment = 0, int(self.first_segment[unsigned(node)])
        while segment != _NONE:
            left, right, child, following = self.segments.get(segment)
            self.held.add(left, right, child, 0)
            self.segments.put(segment, left, right, child, self.first_unused)
            self.first_unused, segment = segment, following

    def _collect_old_edges(self, node: int) -> None:
        old, edge = self.old_edges, self.first_old_edge[node]
        while edge != _NONE:
            self.inherited.add(old[edge, LEFT], old[edge, RIGHT], node, old[edge, PARENT])
            edge = self.next_old_edge[edge]
        self.inherited.sort(0, LEFT)

    def _work_out_edges(self, node: int) -> None:
        """Repeat the meiosis that made a genome. One whose parents are unknown gets no edges, like a founder."""
        row, copy = node >> 1, node & 1
        species, is_clone = self.births[row, SPECIES], self.births[row, SECOND_PARENT] == 0
        parent = self._parent(row, SECOND_PARENT if copy and not is_clone else FIRST_PARENT)
        if parent == _NONE:
            return
        if is_clone:
            self.inherited.add(0, self.species[species, _LENGTH], node, 2 * parent + copy)
        elif self.species[species, _PLOIDY] == 2:
            self._recombine(node, 2 * parent, 2 * parent + 1)
        elif self._parent(row, SECOND_PARENT) != _NONE:
            self._recombine(node, 2 * parent, 2 * self._parent(row, SECOND_PARENT))

    def _parent(self, row: int, column: int) -> int:
        """The row of a parent. A mod can write any id into a `Life`, so it must be older and of the same species."""
        parent = self.index.row_of(self.births[row, column])
        is_possible = 0 <= parent < row and (
            len(self.species) == 1 or self.births[parent, SPECIES] == self.births[row, SPECIES]
        )
        return parent if is_possible else _NONE

    def _recombine(self, node: int, first: int, second: int) -> None:
        """Give a genome its edges to the two nodes of which it is a mosaic."""
        species, gamete = self.births[node >> 1, SPECIES], gamete_number(self.births[node >> 1, ID], node & 1)
        start = 0
        for number in range(self.species[species, _FIRST_CHROMOSOME], self.species[species, _END_OF_CHROMOSOMES]):
            sites, key, spacing = self.chromosomes[number, 0], self.chromosomes[number, 1], self.spacings[number]
            site, stretch = 0, first_stretch(key, spacing, gamete)
            while site < sites:
                stretch = stretch_at(key, spacing, gamete, stretch, site)
                end = min(stretch[1], sites)
                self.inherited.add(start + site, start + end, node, second if stretch[0] else first)
                site = end
            start += sites

    def _find_overlaps(self) -> None:
        """Fill `own` with the intervals that two or more of the held segments cover."""
        own, reach = self.own, 0
        self.held.sort(0, LEFT)
        for index in range(self.held.count):
            left, right, _, _ = self.held.get(index)
            if left < reach:
                if own.count and left <= own.cells[own.count - 1, RIGHT]:
                    own.cells[own.count - 1, RIGHT] = max(own.cells[own.count - 1, RIGHT], min(right, reach))
                else:
                    own.add(left, min(right, reach), 0, 0)
            reach = max(reach, right)

    def _divide(self, left: int, right: int, child: int, node: int) -> None:
        """Make edges of the parts of a segment that are in `own`, and pass on the rest."""
        for index in range(self.own.first_ending_after(left), self.own.count):
            start, end, _, _ = self.own.get(index)
            if start >= right:
                break
            if left < start:
                self._pass_on(left, start, child)
            self.edges.add(max(left, start), min(right, end), child, node)
            left = end
        if left < right:
            self._pass_on(left, right, child)

    def _pass_on(self, left: int, right: int, child: int) -> None:
        """Give each part of a segment to the genome from which it was inherited."""
        for index in range(self.inherited.first_ending_after(left), self.inherited.count):
            start, end, _, parent = self.inherited.get(index)
            if start >= right:
                break
            if self.first_unused == _NONE:
                self.first_unused = self.segments.count
                self.segments.add(0, 0, 0, _NONE)
            segment, self.first_unused = self.first_unused, self.segments.get(self.first_unused)[3]
            self.segments.put(segment, max(left, start), min(right, end), child, self.first_segment[unsigned(parent)])
            self.first_segment[unsigned(parent)] = segment

    def _tidy_edges(self, first: int) -> None:
        """Sort one parent's edges by child, and join those that touch."""
        edges, last = self.edges, first
        edges.sort(first, CHILD)
        for edge in range(first + 1, edges.count):
            left, right, child, parent = edges.get(edge)
            if child == edges.cells[last, CHILD] and left == edges.cells[last, RIGHT]:
                edges.cells[last, RIGHT] = right
            else:
                last += 1
                edges.put(last, left, right, child, parent)
        edges.count = last + 1
