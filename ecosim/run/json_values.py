"""Converts the values in a plugin's report to JSON for the summary, and limits how deeply they may be nested."""

import math
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import numpy as np

from ecosim.common.errors import InputError

MAX_DEPTH = 32


def json_value(value: Any, name: str, depth: int = 0) -> Any:
    """Copy the report's field `name` into Python's own types. JSON has no NaN or infinity, so those become None."""
    if depth > MAX_DEPTH:
        raise InputError(f"its field '{name}' is nested more than {MAX_DEPTH} deep")
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, Mapping):
        return {str(key): json_value(each, name, depth + 1) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [json_value(each, name, depth + 1) for each in value]
    raise InputError(
        f"its field '{name}' holds a {type(value).__name__}, but should hold numbers, text, lists or dicts"
    )
