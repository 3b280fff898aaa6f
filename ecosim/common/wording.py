"""Plurals, lists, thousands separators and units in messages, and the length at which a quoted value is cut short."""

from collections.abc import Iterable


def counted(count: float, singular: str, plural: str = "") -> str:
    """A number with its noun, for a message: `counted(1, "tick")` is "1 tick", and 1500 gives "1,500 ticks".

    Give `plural` where that is not the singular with an s.
    """
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def listed(words: Iterable[str]) -> str:
    """Words as a sentence lists them: "a, b and c"."""
    *first, last = list(words) or [""]
    return f"{', '.join(first)} and {last}" if first else last


def with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def shortened(text: str, max_length: int = 60) -> str:
    """Text cut to `max_length` characters. A value that a message quotes may be a list of thousands."""
    return text if len(text) <= max_length else f"{text[: max_length - 3]}..."
