"""Checking the values of a world file against type annotations."""

import functools
import json
import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pydantic

from ecosim.common.colours import COLOUR_PATTERN
from ecosim.common.errors import SettingError, UnknownNameError, suggest
from ecosim.common.wording import shortened

Document = dict[str, Any]

# Far beyond any sensible setting, yet its cube is still finite and it fits the kernels' integers.
LARGEST_NUMBER = 1e15
MAX_NESTING = 16


class Settings(pydantic.BaseModel):
    """A table of a world file with fixed keys."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, defer_build=True)


def setting(description: str, *, min: float | None = None, max: float | None = None, above: float | None = None) -> Any:
    """Describe and limit a setting: `chill: Annotated[float, setting("Energy a second", min=0)] = 0.1`."""
    return pydantic.Field(description=description, ge=min, le=max, gt=above)


# Lets `false` take back an inherited setting that may be None: `Annotated[float | None, setting(...), OR_FALSE]`.
OR_FALSE = pydantic.BeforeValidator(lambda value: None if value is False else value)


def shown(value: object) -> str:
    """A value as it might be typed, cut short if it is long."""
    return shortened(json.dumps(value, default=str, ensure_ascii=False))


def check_name(name: str, key: str) -> None:
    """Names become parts of dotted keys, attributes and the headings of tables."""
    if not re.fullmatch(r"[^\W\d_]\w{0,63}", name):
        raise SettingError(key, f"{shown(name)} must start with a letter and hold only letters, digits and _")


def check_table(table: object, key: str, known: Iterable[str] | None = None, what: str = "key") -> Document:
    """The value itself, if it is a table and has no keys but the `known` ones."""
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
    """The value as the annotated type. Nothing is coerced but a whole number to a float and a list to a tuple."""
    adapter = _adapter(annotation)
    try:
        return adapter.validate_json(json.dumps(value), strict=True)
    except pydantic.ValidationError as failure:
        # A misspelt key also shows up as a missing one, and the misspelling is the cause.
        error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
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
    """A copy in plain Python values, if a world file could hold it and some setting could use it."""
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
    """A checked value as TOML can hold it."""
    return _adapter(Any).dump_python(value, mode="json", exclude_none=True)


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Document:
    """Tables merge key by key; any other value replaces what was there."""
    result = dict(base)
    for name, value in changes.items():
        old = result.get(name)
        result[name] = merged(old if isinstance(old, dict) else {}, value) if isinstance(value, dict) else value
    return result
