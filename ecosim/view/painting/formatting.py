"""How the window writes numbers (digits, thousands separators), units in the singular, and capitals in names."""

import math
import re

# Only the engine's own units are known to be plurals: a mod's may be "celsius".
_PLURAL_UNITS = re.compile(r"\b(bird|cell|genome|item|organism|step|tile|unit)s\b")


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def titled(name: str) -> str:
    """Write a name in lower case as capitalised words, and leave any other, such as "pH", as it is."""
    return name.replace("_", " ").capitalize() if name.islower() else name


def unit_after(value: str, unit: str) -> str:
    """Return the unit as it is written after this value: "1 tile", but "1.5 tiles"."""
    return _PLURAL_UNITS.sub(r"\1", unit, count=1) if value == "1" else unit


def format_number(value: float, digits: int = 3) -> str:
    """Write a number with `digits` significant digits, or whole if it is large. NaN and infinity become "-"."""
    if not math.isfinite(value):
        return "-"
    if min(10 ** (digits - 1), 1000) <= abs(value) < 1e7:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{digits}g}"
