"""A quality-diversity search, for genomes that are steps. It is blind to the map.

For each cell of the arena that any genome has walked into, the archive keeps the one that got there in the fewest
steps. Parents come from the cells that were least often chosen, so the search spreads past whatever misleads the
distance to the goal. Every child is a mutation or a crossover of genomes that were tried, and is tried in its turn.
"""

import math

import numpy as np

from ecosim import Canvas, SettingError, World
from ecosim.genetics import segments
from ecosim.genetics.genomes import GenomeBatch, new_key
from ecosim.genetics.navigation import NavigationTask
from ecosim.genetics.segments import DEGREES, copy_genes, rejoin, reshape, wander
from ecosim.genetics.task_and_strategy import Results, Strategy, Task
from ecosim.kernels import Array, bounds_checked, kernel, signed, span, uniform, unsigned

# An entry of the archive: its cell, where its genome begins in the store, how many of those genes lead into
# the cell, and how often it has been a parent. Entry 0 is the fittest genome that reached the goal.
CELL, FIRST, STEPS, CHOSEN = range(4)
CHAMPION = 0
PATIENCE = 3_000
DETOUR = 16
MAX_CELLS = 2**23
MAX_SHOWN_CELLS = 20_000


@bounds_checked
def _cell(lookup: Array, per_unit: float, x: float, y: float) -> int:
    """Anything off the arena, NaN included, counts as in the first row or column."""
    rows, columns = lookup.shape
    row, column = y * per_unit, x * per_unit
    return unsigned((int(row) if 0 <= row < rows else 0) * columns + (int(column) if 0 <= column < columns else 0))


@bounds_checked
def admit(
    genes: Array,
    trails: Array,
    steps: Array,
    crowned: int,
    per_unit: float,
    lookup: Array,
    entries: Array,
    stored: Array,
    places: Array,
    counts: Array,
) -> None:
    """Store each genome that got into some cell sooner than any before it, and the `crowned` one.

    `stored[i]` is a gene and `places[i]` is where it was taken. `counts` is how many entries and genes are in use.
    """
    entry_of = lookup.reshape(lookup.size)
    for who in range(len(steps)):
        needed, trail = -1, trails[who]
        for place in span(0, steps[who] + 1):
            step, cell = signed(place), _cell(lookup, per_unit, trail[place, 0], trail[place, 1])
            entry = unsigned(entry_of[cell])
            if entry == 0:
                entry, entry_of[cell] = unsigned(counts[0]), counts[0]
                counts[0] += 1
            elif step >= entries[entry, STEPS]:
                continue
            entries[entry, CELL], entries[entry, FIRST], entries[entry, STEPS] = cell, counts[1], step
            entries[entry, CHOSEN], needed = entries[entry, CHOSEN] * 3 // 4, step
        if who == crowned:
            needed = steps[who]
            entries[CHAMPION, CHOSEN] *= needed == entries[CHAMPION, STEPS]
            entries[CHAMPION, FIRST], entries[CHAMPION, STEPS] = counts[1], needed
        for step in range(needed + 1):
            at = counts[1] + step
            stored[at] = genes[who, step] if step < needed else 0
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
def _choose(lookup: Array, entries: Array, key: int, who: int) -> int:
    """The least often chosen of a few entries. Until one has arrived, half are drawn from the newest."""
    best, least, arrival = 0, 2**62, entries[CHAMPION, STEPS]
    for draw in range(4 if arrival else 8):
        pool = len(entries) - 1 if arrival or draw % 2 else min(len(entries) - 1, 48)
        entry = len(entries) - 1 - int(uniform(key, who, 100_000 + draw) * pool)
        # One that is longer than the champion already is of little promise.
        chosen = entries[entry, CHOSEN] * (4 if 0 < arrival < entries[entry, STEPS] * 0.9 else 1)
        # One near a cell that took far longer to reach may lie at the mouth of a gap.
        row, column = divmod(entries[entry, CELL], lookup.shape[1])
        down, across = divmod(int(uniform(key, who, 100_010 + draw) * 49), 7)
        row, column = (
            min(max(row + down - 3, 0), len(lookup) - 1),
            min(max(column + across - 3, 0), lookup.shape[1] - 1),
        )
        if lookup[row, column] and entries[lookup[row, column], STEPS] > entries[entry, STEPS] + DETOUR:
            chosen //= 16
        best, least = (entry, chosen) if chosen < least else (best, least)
    return best


@bounds_checked
def _shortcut(lookup: Array, per_unit: float, entries: Array, way: Array, key: int, who: int) -> tuple[int, int]:
    """A step of `way` at which its cell's entry came sooner, mostly by much, and that entry. Or 0 and 0."""
    entry_of = lookup.reshape(lookup.size)
    found = donor = last = 0
    most, favoured = 0.0, uniform(key, who, 17)
    for place in span(1, max(len(way), 1)):
        step, entry = signed(place), entry_of[_cell(lookup, per_unit, way[place, 0], way[place, 1])]
        soonest = entries[unsigned(entry), STEPS]
        # A random step is favoured, so that among equal gains any may be taken.
        gain = step - soonest + 2 - 2 * abs(step * (1 / len(way)) - favoured)
        better = (entry != last) & (entry != 0) & (step > soonest) & (gain > most)
        found, donor, most = (step if better else found), (entry if better else donor), (gain if better else most)
        last = entry
    return found, donor


@bounds_checked
def breed(
    key: int,
    symbols: int,
    steps: Array,
    polish: float,
    reach: int,
    per_unit: float,
    lookup: Array,
    entries: Array,
    stored: Array,
    places: Array,
    genes: Array,
    lengths: Array,
) -> None:
    """Write a child to each row of `genes`. `steps` is empty unless each gene stands for a fixed step."""
    for who in range(len(genes)):
        child, polishing = genes[who], entries[CHAMPION, STEPS] > 0 and uniform(key, who, 12) < polish
        entry = CHAMPION if polishing else _choose(lookup, entries, key, who)
        entries[entry, CHOSEN] += 1
        first, length = entries[entry, FIRST], entries[entry, STEPS]
        parent, way, draw = stored[first : first + length], places[first : first + length + 1], uniform(key, who, 13)
        meeting = donor = 0
        if len(steps) and (symbols != DEGREES or draw < (0.15 if polishing else 0.4)):
            meeting, donor = _shortcut(lookup, per_unit, entries, way, key, who)
        if donor:
            # Crossover where two ways meet: the donor's genes to there, and the parent's from there on.
            start, cut = entries[donor, FIRST], entries[donor, STEPS]
            if symbols == DEGREES:
                cut = max(cut - int(6 * uniform(key, who, 14)), 0)
                meeting = min(meeting + 1 + int(6 * uniform(key, who, 15)), length)
            at = copy_genes(child, 0, stored, start, start + cut)
            if symbols == DEGREES:
                dx, dy = way[meeting, 0] - places[start + cut, 0], way[meeting, 1] - places[start + cut, 1]
                at = rejoin(child, at, steps, parent[meeting:], dx, dy, key, who)
            else:
                at = copy_genes(child, at, parent, meeting, length)
        elif symbols == DEGREES and length > 2 and (polishing or draw < 0.8):
            at = reshape(child, parent, steps, uniform(key, who, 14) < (0.6 if polishing else 0.3), key, who)
        else:
            back = uniform(key, who, 14)
            at = copy_genes(child, 0, parent, 0, length - int(back * back * back * (length if polishing else 6)))
        count = 1 + int(reach * uniform(key, who, 16))
        lengths[who] = wander(child, at, max(count, length - at) if polishing else count, symbols, key, who)


class Archive(Strategy):
    transient = ("painted",)

    def __init__(self, polish: float, reach: int) -> None:
        self.polish, self.reach = polish, reach
        self.lookup: Array | None = None
        self.painted = -1, Canvas()

    def join(self, task: Task) -> None:
        if not isinstance(task, NavigationTask):
            raise SettingError("evolve.strategy", "the archive needs genomes that walk, as dots and maze walkers do")
        if task.kind.grows:
            raise SettingError("evolve.strategy", "the archive sets its genomes' lengths itself: set dots.grows=false")
        self.task, self.cell, task.keeps_trails = task, task.cell, True

    def forget(self) -> None:
        self.lookup = None

    @property
    def cells_explored(self) -> int:
        """How many cells some genome has walked into."""
        return 0 if self.lookup is None else int(self.counts[0]) - 1

    def resumed(self) -> None:
        """The mutations take genes as indices, unchecked."""
        if self.lookup is not None:
            GenomeBatch(self.stored[None], np.array([0])).check(self.task.kind, 1)
            if self.stored.dtype != np.int16 or not 0 <= self.counts.min() <= self.counts.max() <= len(self.stored):
                raise ValueError("the archive does not add up")
            if not 0 <= self.entries.min() <= self.entries[:, FIRST:CHOSEN].max() <= len(self.stored):
                raise ValueError("the archive points outside itself")

    def _open(self) -> Array:
        width, height = self.world.size
        least = math.sqrt(width * height / MAX_CELLS)
        self.side = max(self.cell, least // 1 + 1 if least > 1 else least)
        self.entries = np.zeros((1, 4), np.int64)
        self.stored, self.places = np.zeros(1, np.int16), np.zeros((1, 2), np.float32)
        self.counts = np.array([1, 1])
        self.best = -np.inf
        return np.zeros((int(height / self.side) + 1, int(width / self.side) + 1), np.int32)

    def tell(self, results: Results) -> None:
        assert results.trails is not None
        if self.lookup is None:
            self.lookup = self._open()
        steps, fitness = results.measures["steps"], np.where(results.measures["reached"], results.fitness, -np.inf)
        crowned = int(fitness.argmax())
        if fitness[crowned] >= self.best and fitness[crowned] > -np.inf:
            self.best = float(fitness[crowned])
        else:
            crowned = -1
        self._make_room(int(steps.sum()) + len(steps), self.lookup.size)
        archive = 1 / self.side, self.lookup, self.entries, self.stored, self.places, self.counts
        admit(results.brood.genes, results.trails, steps, crowned, *archive)

    def _make_room(self, more: int, cells: int) -> None:
        count, used = self.counts.tolist()
        if len(self.entries) < min(count + more, cells + 1):
            self.entries = _grown(self.entries, count, min(2 * (count + more), cells + 1))
        if len(self.stored) < used + more:
            used = self.counts[1] = compact(self.entries[:count], self.stored, self.places, np.zeros(used, np.int64))
            self.stored, self.places = (_grown(old, used, 2 * (used + more)) for old in (self.stored, self.places))

    def ask(self, count: int, random: np.random.Generator) -> GenomeBatch:
        kind = self.task.kind
        if self.lookup is None:
            return segments.wanderers(count, min(2 * self.reach, kind.longest), kind, random)
        entries = self.entries[: self.counts[0]]
        # Long tails cover new ground before any has arrived. After that they mostly cost time.
        reach = self.reach // 2 + 1 if entries[CHAMPION, STEPS] else 2 * self.reach
        # A champion that has long stopped getting shorter leaves more children for the other ways.
        polish = self.polish / (1 + entries[CHAMPION, CHOSEN] / PATIENCE)
        width = min(int(entries[:, STEPS].max()) + reach + 16, kind.longest)
        brood = GenomeBatch(np.zeros((count, width), np.int16), np.empty(count, np.int64))
        steps = np.empty((0, 2)) if kind.steps is None else kind.steps
        archive = 1 / self.side, self.lookup, entries, self.stored, self.places
        breed(new_key(random), kind.symbols, steps, polish, reach, *archive, brood.genes, brood.lengths)
        return brood

    def paint(self, world: World, canvas: Canvas) -> None:
        """Where the search has been, as runs of cells along each row."""
        if self.lookup is None:
            return
        if self.painted[0] != world.generations:
            runs = _runs_of_cells(self.lookup) * self.side
            self.painted = world.generations, Canvas()
            self.painted[1].rects(runs[:, :2], runs[:, 2:], "#4da3ff22")
        canvas.paste(self.painted[1])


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


def _grown(old: Array, used: int, room: int) -> Array:
    grown = np.zeros((room, *old.shape[1:]), old.dtype)
    grown[:used] = old[:used]
    return grown
