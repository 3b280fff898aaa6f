"""Keeps the state hash of each tick, for recording and verifying, while compiled code runs many ticks in a row."""

from itertools import pairwise

import numpy as np
from xxhash import xxh3_128_digest

from ecosim.app.drawing.sketch import enlarged
from ecosim.compiler.structs import in_python, shared
from ecosim.ecs.entities import Entities
from ecosim.ecs.layers import LayerSource
from ecosim.ecs.systems.tick_observer import TickObserver
from ecosim.kernels import Array, no_allocation
from ecosim.kernels.column_hash import fold_columns

DIGEST_BYTES = 16


class HashLog(TickObserver):
    """A hash log observes ticks, and afterwards gives for each what `Entities.digest` would have given.

    Compiled code cannot call xxHash, so the log keeps the words that go into each hash, and `digests` hashes them
    later. The ticks that it holds are numbered from 0.
    """

    entities: Entities = shared(Entities)
    has_layers: bool = shared(False)
    has_changing_layers: bool = shared(False)
    # How many ticks it holds, and where the words of each begin and end.
    count: int = shared(0)
    bounds: Array = shared(np.zeros(64, np.int64))
    words: Array = shared(np.zeros(4_096, np.uint64))

    def __init__(self, entities: Entities) -> None:
        self.entities, self.has_layers = entities, bool(entities.layers)
        self.has_changing_layers = not all(map(entities.layers.is_steady, entities.layers))
        # The layers' digests in each tick. If all layers are steady, those of the first tick stand for the others.
        self._layer_digests: list[list[bytes]] = []
        self._steady_digests: dict[LayerSource, bytes] = {}

    @no_allocation
    def after_tick(self) -> None:
        end = self._fold()
        # `_fold` writes a tick's first three words unchecked, so there must be room for those of the next.
        if end + 3 > len(self.words) or self.count + 2 > len(self.bounds):
            self._grow(end + 3)
            self._fold()
        if self.has_changing_layers or (self.has_layers and self.count == 0):
            self._hash_layers()
        self.bounds[self.count + 1] = end
        self.count += 1

    def _fold(self) -> int:
        """Write this tick's words, and return where they end. If that is past the end of `words`, some are missing."""
        entities, words, at = self.entities, self.words, self.bounds[self.count]
        words[at], words[at + 1], words[at + 2] = entities.clock.tick, entities.index.last, entities.index.mask
        end = at + 3
        for table in entities.table_list:
            end = fold_columns(table.buffer, table.hashed_layout, table.count, words, end)
        return int(end)

    @in_python
    def _grow(self, words: int) -> None:
        if words > len(self.words):
            self.words = enlarged(self.words, words)
        if self.count + 2 > len(self.bounds):
            self.bounds = enlarged(self.bounds, self.count + 2)

    @in_python
    def _hash_layers(self) -> None:
        layers, known, digests = self.entities.layers, self._steady_digests, []
        self._steady_digests = {}
        for name, layer in layers.arrays.items():
            source = layers.sources[name] if layers.is_steady(name) else None
            digests.append(known[source] if source in known else xxh3_128_digest(layer.data))
            if source:
                self._steady_digests[source] = digests[-1]
        self._layer_digests.append(digests)

    def forget_layers(self) -> None:
        """Note that a script may have written to the layers. Call `clear` too."""
        self._steady_digests = {}

    def tick_of(self, number: int) -> int:
        return int(self.words[self.bounds[number]])

    def digests(self, start: int, stop: int) -> list[bytes]:
        """The state hashes of the ticks that are numbered from `start` up to `stop`."""
        words = self.words.data
        digests = [xxh3_128_digest(words[begin:end]) for begin, end in pairwise(self.bounds[start : stop + 1].tolist())]
        for number in range(stop - start) if self.has_layers else ():
            for layer in self._layer_digests[start + number if self.has_changing_layers else 0]:
                digests[number] = xxh3_128_digest(digests[number] + layer)
        return digests

    def clear(self) -> None:
        self.count = 0
        self._layer_digests.clear()
