"""Checking any setting against its type and range: the errors for a wrong value or an unknown key, the rules for names,
and the limits on numbers and nesting.
"""

import functools
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pydantic

from ecosim.common.colours import COLOUR_PATTERN
from ecosim.common.errors import SettingError, UnknownNameError, suggest
from ecosim.common.wording import shortened

# A TOML table, as tomllib reads it.
Document = dict[str, Any]

# The limit of any number in a world file. Its cube is still finite, and it fits the kernels' integers.
LARGEST_NUMBER = 1e15
MAX_NESTING = 16


class Settings(pydantic.BaseModel):
    """The base class for a nested table of settings. It is a pydantic model that is frozen and refuses unknown keys.

    ```python
    class Wind(ecosim.Settings):
        speed: float = 1.0


    def plugin(app: ecosim.App, wind: Wind = Wind()) -> None: ...
    ```

    In a mod called `weather`, a world file can now set `weather.wind.speed`.
    """

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, defer_build=True)


def setting(description: str, *, min: float | None = None, max: float | None = None, above: float | None = None) -> Any:
    """Give a setting a description and a range, within its annotation.

    ```python
    def plugin(app, chill: Annotated[float, ecosim.setting("Energy lost each second", min=0)] = 0.1): ...
    ```

    The description becomes the tool tip of the setting's slider. A value may equal `min` or `max`, but must be greater
    than `above`.
    """
    return pydantic.Field(description=description, ge=min, le=max, gt=above)


OR_FALSE = pydantic.BeforeValidator(lambda value: None if value is False else value)
"""Add it to a setting's annotation to let a world file switch that setting off by writing `false`.

TOML cannot write `None`, so without it a world could not undo a value that it inherits. The plugin gets `None`.

```python
def plugin(app, lifespan: Annotated[float | None, ecosim.setting("In seconds"), ecosim.OR_FALSE] = None): ...
```
"""


def shown(value: object) -> str:
    """A value as an error message should quote it: as a user might type it, and cut short after 60 characters."""
    return shortened(json.dumps(value, default=str, ensure_ascii=False))


def check_name(name: str, key: str) -> None:
    """Raise a `SettingError` for the setting `key` unless `name` is a valid name.

    A valid name starts with a letter and has up to 64 letters, digits and underscores. That lets it be part of a dotted
    key, an attribute, and the heading of a column.
    """
    if not re.fullmatch(r"[^\W\d_]\w{0,63}", name):
        raise SettingError(key, f"{shown(name)} must start with a letter and hold only letters, digits and _")


def check_table(table: object, key: str, known: Iterable[str] | None = None, what: str = "key") -> Document:
    """Return `table` if it is a table that has only `known` keys, and otherwise raise a `SettingError`."""
    if not isinstance(table, dict):
        raise SettingError(key, f"found {shown(table)}, but it should be a table")
    if known is not None:
        for name in table:
            if name not in known:
                raise UnknownNameError(f"{key}.{name}", f"unknown {what}; {suggest(name, known)}", name)
    return table


@functools.lru_cache(maxsize=256)
def _adapter(annotation: Any) -> pydantic.TypeAdapter[Any]:
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        annotation.model_rebuild(raise_errors=False)  # or the adapter would build one schema, and `plain` another
    return pydantic.TypeAdapter(annotation)


def check(annotation: Any, value: object, key: str) -> Any:
    """Return the value of the setting `key` as the annotated type, or raise a `SettingError`.

    The only conversions are from a whole number to a float, and from a list to a tuple.
    """
    adapter = _adapter(annotation)
    try:
        return adapter.validate_json(json.dumps(value), strict=True)
    except pydantic.ValidationError as invalid:
        # A misspelt key also shows up as a missing one, and the misspelling is the cause.
        error = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
    where = key + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"])
    if error["type"] == "extra_forbidden":
        schema = adapter.json_schema()
        tables = [schema, *schema.get("$defs", {}).values()]
        known = [name for table in tables for name in table.get("properties", ())]
        problem = f"unknown key; {suggest(str(error['loc'][-1]), known)}"
    elif error["type"] == "missing":
        problem = "is missing"
    elif error["type"] == "value_error":
        problem = str(error["ctx"]["error"])
    elif error["type"] == "string_pattern_mismatch" and error["ctx"]["pattern"] == COLOUR_PATTERN:
        problem = f"found {shown(error['input'])}, but it should be a colour like '#56b4e9' or '#56b4e980'"
    else:
        wanted = error["msg"].replace("Input", "it").replace("an object", "a table")
        problem = f"found {shown(error['input'])}, but {wanted[0].lower()}{wanted[1:]}"
    raise SettingError(where.lstrip("."), problem)


def check_toml_value(value: Any, key: str, depth: int = 0) -> Any:
    """Return a copy of `value` in plain Python values, or raise a `SettingError` if no world file could hold it."""
    if depth > MAX_NESTING:
        raise SettingError(key, f"is nested more than {MAX_NESTING} deep")
    if isinstance(value, Mapping):
        return {
            str(name): check_toml_value(each, f"{key}.{name}".lstrip("."), depth + 1) for name, each in value.items()
        }
    if isinstance(value, list | tuple):
        return [check_toml_value(each, f"{key}[{index}]", depth + 1) for index, each in enumerate(value)]
    if hasattr(value, "tolist"):
        return check_toml_value(value.tolist(), key, depth + 1)
    if isinstance(value, str | Path):
        return str(value)
    if not isinstance(value, int | float):
        found = shortened(str(value))
        raise SettingError(key, f"found {found}, but it should be a number, text, true or false, a list or a table")
    if isinstance(value, float) and not math.isfinite(value):
        raise SettingError(key, f"found {value}, but it should be a finite number")
    if abs(value) > LARGEST_NUMBER and key != "seed":
        raise SettingError(key, f"found a number beyond the limit of {LARGEST_NUMBER:g}")
    return value


def plain(value: object) -> Any:
    """Turn a checked value back into what TOML can hold: dicts, lists, text and numbers."""
    return _adapter(Any).dump_python(value, mode="json", exclude_none=True)


def value_at(keys: Any, key: str) -> Any:
    """What a dotted key leads to within these tables, or None."""
    for part in key.split("."):
        keys = keys.get(part) if isinstance(keys, dict) else None
    return keys


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Document:
    """A copy of `base` with `changes` applied. Tables merge key by key; any other value replaces what was there."""
    result = dict(base)
    for name, value in changes.items():
        old = result.get(name)
        result[name] = merged(old if isinstance(old, dict) else {}, value) if isinstance(value, dict) else value
    return result


def dotted_items(
    table: Document, is_value: Callable[[str, Document], bool] = lambda *_: False, prefix: str = ""
) -> Iterator[tuple[str, Any]]:
    """Each value in nested tables, with its dotted key. A table for which `is_value` is true is not looked into.

    TOML reads `food.count = 40`, with no quotes, as a table within a table.
    """
    for name, value in table.items():
        if isinstance(value, dict) and value and not is_value(prefix + name, value):
            yield from dotted_items(value, is_value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def describe_changes(changes: Mapping[str, Any]) -> str:
    """New values by dotted key, as short text: "food.count = 10, metabolism.effort = 0.3333"."""
    return ", ".join(f"{key} = {f'{new:.4g}' if type(new) is float else shown(new)}" for key, new in changes.items())
