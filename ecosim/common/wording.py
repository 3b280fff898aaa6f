"""Counts, units and values as messages write them."""


def counted(count: float, singular: str, plural: str = "") -> str:
    """A number with its noun: "1 tick", "1,500 ticks". Give `plural` where it is not the singular with an s."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def shortened(text: str, longest: int = 60) -> str:
    """For a value in a message, which may be a list of thousands."""
    return text if len(text) <= longest else f"{text[: longest - 3]}..."
