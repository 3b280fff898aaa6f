"""The "archive" strategy, a quality-diversity search for genomes whose genes are steps: how it picks parents and
polishes the champion, and the shading of explored cells.

It never sees the map.
"""

import math

import numpy as np

from ecosim import Canvas, SettingError, World
from ecosim.genetics import segments
from ecosim.genetics.genomes import GenomeBatch, new_key
from ecosim.genetics.navigation import NavigationTask
from ecosim.genetics.population import ids_or_zeros
from ecosim.genetics.segments import DEGREES, copy_genes, rejoin, reshape, wander
from ecosim.genetics.task_and_strategy import Results, Strategy, Task
from ecosim.kernels import Array, bounds_checked, kernel, signed, span, uniform, unsigned

# The columns of `entries`: the cell, where its genome begins in `stored`, how many of those genes lead into
# the cell, how often it has been a parent, and the id of the organism that had that genome.
# `lookup[row, column]` is a cell's entry, or 0 if it has none.
CELL, FIRST, STEPS, CHOSEN, ORGANISM = range(5)
# The entry of the fittest genome that reached the goal.
CHAMPION = 0
# The champion's share of the children is halved once it has had this many without getting shorter.
POLISH_HALF_LIFE = 3_000
# If a nearby cell took this many more steps to reach, there may be a gap in a wall between the two.
GAP_DETOUR_STEPS = 16
MAX_CELLS = 2**23
MAX_SHOWN_CELLS = 20_000


@bounds_checked
def _cell(lookup: Array, cells_per_unit: float, x: float, y: float) -> int:
    """The index of a point's cell. A coordinate outside the arena, or NaN, counts as in the first row or column."""
    rows, columns = lookup.shape
    row, column = y * cells_per_unit, x * cells_per_unit
    return unsigned((int(row) if 0 <= row < rows else 0) * columns + (int(column) if 0 <= column < columns else 0))


@bounds_checked
def admit(
    genes: Array,
    trails: Array,
    steps: Array,
    ids: Array,
    new_champion: int,
    cells_per_unit: float,
    lookup: Array,
    entries: Array,
    stored: Array,
    places: Array,
    counts: Array,
) -> None:
    """Store each genome that got into some cell sooner than any before it, and the `new_champion` (-1 for none).

    `stored[i]` is a gene and `places[i]` is where it was taken. `counts` is how many entries and genes are in use.
    """
    entry_of = lookup.reshape(lookup.size)
    for genome in range(len(steps)):
        needed, trail, organism = -1, trails[genome], ids[genome]
        for place in span(0, steps[genome] + 1):
            step, cell = signed(place), _cell(lookup, cells_per_unit, trail[place, 0], trail[place, 1])
            entry = unsigned(entry_of[cell])
            if entry == 0:
                entry, entry_of[cell] = unsigned(counts[0]), counts[0]
                counts[0] += 1
            elif step >= entries[entry, STEPS]:
                continue
            entries[entry, CELL], entries[entry, FIRST], entries[entry, STEPS] = cell, counts[1], step
            entries[entry, CHOSEN], entries[entry, ORGANISM], needed = entries[entry, CHOSEN] * 3 // 4, organism, step
        if genome == new_champion:
            needed = steps[genome]
            entries[CHAMPION, CHOSEN] *= needed == entries[CHAMPION, STEPS]
            entries[CHAMPION, FIRST], entries[CHAMPION, STEPS] = counts[1], needed
            entries[CHAMPION, ORGANISM] = organism
        for step in range(needed + 1):
            at = counts[1] + step
            stored[at] = genes[genome, step] if step < needed else 0
            places[at, 0], places[at, 1] = trail[step, 0], trail[step, 1]
        counts[1] += needed + 1


@bounds_checked
def compact(entries: Array, stored: Array, places: Array, kept: Array) -> int:
    """Drop the genes that no entry needs any more, and return how many remain. `kept` is a zero for each gene."""
    for entry in entries:
        kept[entry[FIRST]] = max(kept[entry[FIRST]], entry[STEPS] + 1)
    count = 0
    for first in range(len(kept)):
        length, kept[first] = kept[first], count
        for step in range(length):
            stored[count + step] = stored[first + step]
            places[count + step, 0], places[count + step, 1] = places[first + step, 0], places[first + step, 1]
        count += length
    for entry in entries:
        entry[FIRST] = kept[entry[FIRST]]
    return count


@bounds_checked
def _choose_parent(lookup: Array, entries: Array, key: int, genome: int) -> int:
    """Draw a few entries, and return the least often chosen. Until the goal is reached, half are among the newest."""
    best, fewest, arrival = 0, 2**62, entries[CHAMPION, STEPS]
    for draw in range(4 if arrival else 8):
        pool = len(entries) - 1 if arrival or draw % 2 else min(len(entries) - 1, 48)
        entry = len(entries) - 1 - int(uniform(key, genome, 100_000 + draw) * pool)
        # An entry that is already longer than the champion is unlikely to help.
        chosen = entries[entry, CHOSEN] * (4 if 0 < arrival < entries[entry, STEPS] * 0.9 else 1)
        # One near a cell that took far longer to reach may lie at the mouth of a gap.
        row, column = divmod(entries[entry, CELL], lookup.shape[1])
        down, across = divmod(int(uniform(key, genome, 100_010 + draw) * 49), 7)
        row, column = (
            min(max(row + down - 3, 0), len(lookup) - 1),
            min(max(column + across - 3, 0), lookup.shape[1] - 1),
        )
        if lookup[row, column] and entries[lookup[row, column], STEPS] > entries[entry, STEPS] + GAP_DETOUR_STEPS:
            chosen //= 16
        best, fewest = (entry, chosen) if chosen < fewest else (best, fewest)
    return best


@bounds_checked
def _find_shortcut(
    lookup: Array, cells_per_unit: float, entries: Array, path: Array, key: int, genome: int
) -> tuple[int, int]:
    """Find a step of `path` whose cell another genome reached sooner, preferring large gains.

    Return that step and the cell's entry, or 0 and 0 if there is none.
    """
    entry_of = lookup.reshape(lookup.size)
    found = donor = last = 0
    best_gain, favoured = 0.0, uniform(key, genome, 17)
    for place in span(1, max(len(path), 1)):
        step, entry = signed(place), entry_of[_cell(lookup, cells_per_unit, path[place, 0], path[place, 1])]
        soonest = entries[unsigned(entry), STEPS]
        # A random step is favoured, so that among equal gains any may be taken.
        gain = step - soonest + 2 - 2 * abs(step * (1 / len(path)) - favoured)
        better = (entry != last) & (entry != 0) & (step > soonest) & (gain > best_gain)
        found, donor, best_gain = (
            (step if better else found),
            (entry if better else donor),
            (gain if better else best_gain),
        )
        last = entry
    return found, donor


@bounds_checked
def breed(
    key: int,
    symbols: int,
    steps: Array,
    polish: float,
    reach: int,
    cells_per_unit: float,
    lookup: Array,
    entries: Array,
    stored: Array,
    places: Array,
    genes: Array,
    lengths: Array,
    parent_ids: Array,
) -> None:
    """Write a child to each row of `genes`. `steps` is empty unless each gene stands for a fixed step."""
    for genome in range(len(genes)):
        child, polishing = genes[genome], entries[CHAMPION, STEPS] > 0 and uniform(key, genome, 12) < polish
        entry = CHAMPION if polishing else _choose_parent(lookup, entries, key, genome)
        entries[entry, CHOSEN] += 1
        first, length = entries[entry, FIRST], entries[entry, STEPS]
        parent, path, draw = (
            stored[first : first + length],
            places[first : first + length + 1],
            uniform(key, genome, 13),
        )
        meeting = donor = 0
        if len(steps) and (symbols != DEGREES or draw < (0.15 if polishing else 0.4)):
            meeting, donor = _find_shortcut(lookup, cells_per_unit, entries, path, key, genome)
        parent_ids[genome, 0], parent_ids[genome, 1] = entries[entry, ORGANISM], entries[donor, ORGANISM] * (donor > 0)
        if donor:
            # Crossover where two paths meet: the donor's genes to there, and the parent's from there on.
            start, cut = entries[donor, FIRST], entries[donor, STEPS]
            if symbols == DEGREES:
                cut = max(cut - int(6 * uniform(key, genome, 14)), 0)
                meeting = min(meeting + 1 + int(6 * uniform(key, genome, 15)), length)
            at = copy_genes(child, 0, stored, start, start + cut)
            if symbols == DEGREES:
                dx, dy = path[meeting, 0] - places[start + cut, 0], path[meeting, 1] - places[start + cut, 1]
                at = rejoin(child, at, steps, parent[meeting:], dx, dy, key, genome)
            else:
                at = copy_genes(child, at, parent, meeting, length)
        elif symbols == DEGREES and length > 2 and (polishing or draw < 0.8):
            at = reshape(child, parent, steps, uniform(key, genome, 14) < (0.6 if polishing else 0.3), key, genome)
        else:
            back = uniform(key, genome, 14)
            at = copy_genes(child, 0, parent, 0, length - int(back * back * back * (length if polishing else 6)))
        count = 1 + int(reach * uniform(key, genome, 16))
        lengths[genome] = wander(child, at, max(count, length - at) if polishing else count, symbols, key, genome)


class Archive(Strategy):
    """This strategy explores the arena cell by cell. A world chooses it with `evolve.strategy = "archive"`.

    For each cell that any genome has walked into, the archive keeps the genome that got there in the fewest steps.
    Parents come from the cells that were chosen least often, so the search spreads past obstacles that make the
    distance to the goal misleading. Every child is a mutation or a crossover of genomes that were tried, and is tried
    in its turn.

    The *champion* is the fittest genome that has reached the goal, and `polish` is the share of children that are bred
    from it. `reach` scales the number of random genes that are added to a child. The task must be a `NavigationTask`.
    """

    transient = ("cached_drawing", "parent_ids", "kept_ids")

    # `_allocate` makes these, and `admit` explains them.
    entries: Array
    stored: Array
    places: Array
    counts: Array

    def __init__(self, polish: float, reach: int) -> None:
        self.polish, self.reach = polish, reach
        self.lookup: Array | None = None
        self.cached_drawing = -1, Canvas()

    def join(self, task: Task) -> None:
        """Accept a navigation task whose genomes do not grow, and have it keep trails."""
        if not isinstance(task, NavigationTask):
            raise SettingError("evolve.strategy", "the archive needs genomes that walk, as dots and maze walkers do")
        if task.kind.grows:
            raise SettingError("evolve.strategy", "the archive sets its genomes' lengths itself: set dots.grows=false")
        self.task, self.cell, task.keeps_trails = task, task.cell, True

    def forget(self) -> None:
        """Empty the archive."""
        self.lookup = None

    @property
    def cells_explored(self) -> int:
        """How many cells some genome has walked into."""
        return 0 if self.lookup is None else int(self.counts[0]) - 1

    def resumed(self) -> None:
        """Check the archive that a replay has restored, because the mutations use genes as unchecked indices."""
        if self.lookup is not None:
            GenomeBatch(self.stored[None], np.array([0])).check(self.task.kind, 1)
            if self.stored.dtype != np.int16 or not 0 <= self.counts.min() <= self.counts.max() <= len(self.stored):
                raise ValueError("the archive's counts do not fit its genes")
            if not 0 <= self.entries.min() <= self.entries[:, FIRST:CHOSEN].max() <= len(self.stored):
                raise ValueError("the archive points outside itself")
            # Version 0.1.0 did not note the organisms.
            self.entries = np.pad(self.entries, ((0, 0), (0, ORGANISM + 1 - self.entries.shape[1])))

    def _allocate(self) -> Array:
        width, height = self.world.size
        min_side = math.sqrt(width * height / MAX_CELLS)
        self.side = max(self.cell, min_side // 1 + 1 if min_side > 1 else min_side)
        self.entries = np.zeros((1, ORGANISM + 1), np.int64)
        self.stored, self.places = np.zeros(1, np.int16), np.zeros((1, 2), np.float32)
        self.counts = np.array([1, 1])
        self.best = -np.inf
        return np.zeros((int(height / self.side) + 1, int(width / self.side) + 1), np.int32)

    def tell(self, results: Results) -> None:
        """Store each genome that reached some cell in fewer steps than any before it, and any new champion."""
        assert results.trails is not None
        if self.lookup is None:
            self.lookup = self._allocate()
        steps, fitness = results.measures["steps"], np.where(results.measures["reached"], results.fitness, -np.inf)
        new_champion = int(fitness.argmax())
        if fitness[new_champion] >= self.best and fitness[new_champion] > -np.inf:
            self.best = float(fitness[new_champion])
        else:
            new_champion = -1
        self._reserve(int(steps.sum()) + len(steps), self.lookup.size)
        archive = 1 / self.side, self.lookup, self.entries, self.stored, self.places, self.counts
        ids = ids_or_zeros(results.ids, len(steps))
        admit(results.brood.genes, results.trails, steps, ids, new_champion, *archive)

    def _reserve(self, extra: int, cells: int) -> None:
        count, used = self.counts.tolist()
        if len(self.entries) < min(count + extra, cells + 1):
            self.entries = _enlarged(self.entries, count, min(2 * (count + extra), cells + 1))
        if len(self.stored) < used + extra:
            used = self.counts[1] = compact(self.entries[:count], self.stored, self.places, np.zeros(used, np.int64))
            self.stored, self.places = (_enlarged(old, used, 2 * (used + extra)) for old in (self.stored, self.places))

    def ask(self, count: int, random: np.random.Generator) -> GenomeBatch:
        """Breed `count` children from the archive's genomes. The first generation is random walks."""
        spec = self.task.kind
        if self.lookup is None:
            self.parent_ids = self.kept_ids = None
            return segments.random_walks(count, min(2 * self.reach, spec.longest), spec, random)
        entries = self.entries[: self.counts[0]]
        # Long tails cover new ground before any has arrived. After that they mostly cost time.
        reach = self.reach // 2 + 1 if entries[CHAMPION, STEPS] else 2 * self.reach
        # A champion that has long stopped getting shorter leaves more children for other paths.
        polish = self.polish / (1 + entries[CHAMPION, CHOSEN] / POLISH_HALF_LIFE)
        width = min(int(entries[entries[:, STEPS].argmax(), STEPS]) + reach + 16, spec.longest)
        genomes = GenomeBatch(np.zeros((count, width), np.int16), np.empty(count, np.int64))
        steps = np.empty((0, 2)) if spec.steps is None else spec.steps
        archive = 1 / self.side, self.lookup, entries, self.stored, self.places
        self.parent_ids, self.kept_ids = np.empty((count, 2), np.int64), entries[:, ORGANISM]
        children = genomes.genes, genomes.lengths, self.parent_ids
        breed(new_key(random), spec.symbols, steps, polish, reach, *archive, *children)
        return genomes

    def paint(self, world: World, canvas: Canvas) -> None:
        """Shade the cells that have been explored."""
        if self.lookup is None:
            return
        if self.cached_drawing[0] != world.generations:
            runs = _runs_of_cells(self.lookup) * self.side
            self.cached_drawing = world.generations, Canvas()
            self.cached_drawing[1].rects(runs[:, :2], runs[:, 2:], "#4da3ff22")
        canvas.paste(self.cached_drawing[1])


@kernel
def _runs_of_cells(lookup: Array) -> Array:
    """The column, row, length and height of each run of visited cells along a row."""
    runs, count = np.empty((min(lookup.size, MAX_SHOWN_CELLS), 4)), 0
    for row in range(lookup.shape[0]):
        for column in range(lookup.shape[1]):
            if lookup[row, column] > 0 and column > 0 and lookup[row, column - 1] > 0:
                runs[count - 1, 2] += 1
            elif lookup[row, column] > 0:
                if count == len(runs):
                    return runs
                runs[count, 0], runs[count, 1], runs[count, 2], runs[count, 3] = column, row, 1, 1
                count += 1
    return runs[:count]


def _enlarged(old: Array, used: int, capacity: int) -> Array:
    grown = np.zeros((capacity, *old.shape[1:]), old.dtype)
    grown[:used] = old[:used]
    return grown
