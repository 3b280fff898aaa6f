"""How a replay stores the layers that are drawn as the ground, and how precisely.

They have records of their own beside the frames, which are written only in a tick in which a layer has changed.
"""

import bisect
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ecosim.kernels import Array
from ecosim.protocols.scene import Ground
from ecosim.replay import record_kinds
from ecosim.replay.container import DamageError, Record
from ecosim.replay.record_index import RecordIndex
from ecosim.replay.serialisation import errors_as_damage, pack, unpack

# To show a tick, a reader applies all changes since the layers were last stored whole. So they are stored whole again
# once the changes are this many times as large, or this many.
CHANGES_TO_WHOLE_RATIO, MAX_CHANGES = 4, 4_096
_LARGEST_SHADE = float(np.finfo(np.float16).max)


def _rectangle(ground: Ground, values: Array, corner: list[int] | None) -> dict[str, Any]:
    """Values are stored as shades: 16-bit floats that are 0 at the ground's `low` and 1 at its `high`."""
    with np.errstate(all="ignore"):
        shades = np.clip((values - ground.low) / (ground.high - ground.low), -_LARGEST_SHADE, _LARGEST_SHADE)
    return {"low": ground.low, "high": ground.high, "corner": corner, "shades": shades.astype("<f2")}


def _change(ground: Ground, old: Array | None, new: Array) -> dict[str, Any] | None:
    """The smallest rectangle that holds every changed value, or None if there is none."""
    if old is None or old.shape != new.shape:
        return _rectangle(ground, new, None)
    if old is new or not (differs := old != new).any():
        return None
    (left, right), (top, bottom) = (np.flatnonzero(differs.any(axis))[[0, -1]].tolist() for axis in (1, 0))
    return _rectangle(ground, new[left : right + 1, top : bottom + 1], [left, top])


class LayerEncoder:
    """A layer encoder is shown the layers tick after tick, and makes a record whenever they differ."""

    def __init__(self) -> None:
        self._last: Mapping[str, Array] = {}
        self._whole_bytes = self._change_bytes = self._change_count = 0

    def encode(self, layers: Mapping[str, Array], grounds: Sequence[Ground]) -> tuple[bytes, bytes] | None:
        """The kind and the content of a record, or None if nothing has changed."""
        last, self._last = self._last, layers
        changes = {each.layer: _change(each, last.get(each.layer), layers[each.layer]) for each in grounds}
        if not any(changes.values()):
            return None
        if self._change_bytes < CHANGES_TO_WHOLE_RATIO * self._whole_bytes and self._change_count < MAX_CHANGES:
            content = pack({name: change for name, change in changes.items() if change})
            self._change_bytes, self._change_count = self._change_bytes + len(content), self._change_count + 1
            return record_kinds.LAYER_CHANGES, content
        content = pack({each.layer: _rectangle(each, layers[each.layer], None) for each in grounds})
        self._whole_bytes, self._change_bytes, self._change_count = len(content), 0, 0
        return record_kinds.LAYERS, content


class LayerDecoder:
    """A layer decoder gives a replay's layers at any tick. A damaged record loses them until they are stored whole."""

    def __init__(self, index: RecordIndex) -> None:
        self._index = index
        self._records = index.of_kind(record_kinds.LAYERS, record_kinds.LAYER_CHANGES)
        # The layers as the first `_count` records leave them.
        self._layers: dict[str, Array] = {}
        self._count = 0
        self._damaged: set[Record] = set()

    def at(self, tick: int) -> dict[str, Array]:
        count = bisect.bisect_right(self._records, tick, key=lambda record: record.first)
        if count < self._count:
            self._layers, self._count = {}, 0
        whole = (
            each for each in reversed(range(self._count, count)) if self._records[each].kind == record_kinds.LAYERS
        )
        layers = dict(self._layers)
        for record in self._records[next(whole, self._count) : count]:
            try:
                _apply(record, layers)
            except DamageError:
                layers.clear()
                if record not in self._damaged:
                    self._damaged.add(record)
                    self._index.skip(record)
        for values in layers.values():
            values.flags.writeable = False
        self._layers, self._count = layers, count
        return layers


def _apply(record: Record, layers: dict[str, Array]) -> None:
    """An array that has been handed out is read-only, and is copied before it is changed."""
    with errors_as_damage(), np.errstate(all="ignore"):
        for name, stored in unpack(record.content()).items():
            low, high, shades = float(stored["low"]), float(stored["high"]), stored["shades"]
            if shades.ndim != 2 or not shades.size or shades.dtype != "<f2":
                raise DamageError("corrupt")
            values = low + (high - low) * shades.astype(float)
            if stored["corner"] is None:
                layers[name] = values
            elif name in layers:
                (left, top), (width, height) = stored["corner"], values.shape
                layers[name] = np.require(layers[name], requirements="W")
                layers[name][left : left + width, top : top + height] = values
