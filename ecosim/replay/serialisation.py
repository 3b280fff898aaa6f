"""Packs JSON values and NumPy arrays into bytes for a replay, and back. Unpacking never runs any code."""

import io
import json
import math
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np
import pydantic

from ecosim.kernels import Array
from ecosim.replay.container import DamageError

_LENGTH = struct.Struct("<Q")
# Booleans, integers, floats, complex numbers and text: the kinds of array that hold no Python objects.
ARRAY_KINDS = "biufcUS"
_DTYPE = re.compile(f"[<>|][{ARRAY_KINDS}][1-9][0-9]{{0,8}}")
_type_adapter = cache(pydantic.TypeAdapter)

Value = TypeVar("Value")


def pack(value: Any) -> bytes:
    """The length of the JSON, the JSON, and then each array's bytes.

    In the JSON, an array appears as {"$array": [dtype, shape]}.
    """
    arrays: list[Array] = []

    def set_aside(array: Array) -> dict[str, Any]:
        arrays.append(array)
        return {"$array": [array.dtype.str, array.shape]}

    text = json.dumps(value, default=set_aside, separators=(",", ":")).encode()
    parts = [np.frombuffer(_LENGTH.pack(len(text)) + text, np.uint8)]
    parts += [np.frombuffer(array.ravel(), np.uint8) for array in arrays]
    # NumPy lets the window's thread run while it copies, which `bytes.join` would not.
    packed = io.BytesIO(bytes(sum(map(len, parts))))
    np.concatenate(parts, out=np.frombuffer(packed.getbuffer(), np.uint8))
    return packed.getvalue()


def unpack(packed: bytes) -> Any:
    """The value that `pack` was given. Its arrays are read-only views of `packed`."""
    offset = 0

    def read_array(entry: dict[str, Any]) -> Any:
        nonlocal offset
        if entry.keys() != {"$array"}:
            return entry
        name, shape = entry["$array"]
        if not _DTYPE.fullmatch(name) or not all(type(side) is int and 0 <= side < 2**31 for side in shape):
            raise DamageError("corrupt")
        array = np.frombuffer(packed, name, math.prod(shape), offset).reshape(shape)
        offset += array.nbytes
        return array

    with errors_as_damage():
        offset = _LENGTH.size + _LENGTH.unpack_from(packed)[0]
        return json.loads(packed[_LENGTH.size : offset], object_hook=read_array)


def to_json(value: Any) -> bytes:
    """A dataclass as JSON, with its field names as the keys."""
    return json.dumps(value, default=vars, separators=(",", ":")).encode()


def from_json(kind: type[Value], content: bytes) -> Value:
    """Read what `to_json` wrote, and check it against the annotations of the dataclass `kind`."""
    with errors_as_damage():
        return _type_adapter(kind).validate_python(json.loads(content))  # type: ignore[arg-type]


@contextmanager
def errors_as_damage() -> Iterator[None]:
    """Within this block, an error that comes of data in the wrong form is raised as a `DamageError`."""
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError, struct.error) as error:
        raise DamageError("corrupt") from error
