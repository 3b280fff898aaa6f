"""How a report writes numbers: significant digits, signs, and the dash for a missing value."""

import math

import numpy as np

from ecosim.kernels import Array


def format_number(value: float | Array, signed: bool = False, like: float | Array | None = None) -> str:
    """The number to three significant digits, or a dash if it is missing.

    Given `like`, such as the largest number in a table, it gets as many decimals as that number would.
    """
    if not np.isfinite(value := float(value)):
        return "\N{EN DASH}"
    size = abs(value if like is None or not np.isfinite(like) else float(like))
    decimals = max(2 - math.floor(math.log10(size)), 0) if size else 0
    form = f",.{decimals}f" if decimals <= 6 and abs(value) < 1e12 else ".3g"
    return f"{value:{'+' if signed else ''}z{form}}".replace("-", "\N{MINUS SIGN}")


def format_key_value(value: float) -> str:
    """A value of a varied key. It is written like any number, except that a whole number has no decimals."""
    return format_number(value, like=100 if float(value).is_integer() else None)
