"""Ways to spoil bytes, text and nested values."""

import copy
import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

NUMBERS = [-1, 0, 1, 2, 3, 7, 255, 360, 2**15, 2**31, 2**32, 10**15, 2**62, 2**63, -(2**63), 10**400]
NUMBERS += [-0.0, -0.5, 0.5, 1.0, 1e-300, 1e-9, 1e9, 1e15, -1e15, 1e300, float("inf"), float("nan")]
VALUES = [*NUMBERS, True, False, "", " ", "x", "a.b", "x\0", "é" * 300, "../..", "=1", [], [[]], [0, 0], {}, {"x": 1}]
SCRAPS = [*"\0\t\n\r\f\x1a\x85\xa0\u2028\ufeff\u0663\xb2\u0131\u017f\u212a #,;.-+|=\"'\\[]{}09eEoOxXsSfFgG@"]
SCRAPS += ["\r\n", "nan", "inf", "1e999", "9" * 5000, "[" * 2000, "---", "o---o", "\nmap\n", "\nwidth 3\n", "true"]
WORDS = [b"\xff" * 8, b"\x7f" * 8, b"\0" * 8, b"\xff\xff\xff\x7f", b"\0\0\xc0\x7f", b"\0\0\x80\x7f", b"\x80" * 11]


def _rearranged(whole: Any, scraps: Sequence[Any], rng: Random) -> Any:
    """Bytes, text or a list, with one stretch replaced, dropped, repeated or moved, or its end cut off."""
    at = rng.randrange(len(whole) + 1)
    end = at + rng.choice([1, 1, 1, 2, 4, 8, rng.randrange(len(whole) + 1)])
    scrap, before, stretch, after = rng.choice(scraps), whole[:at], whole[at:end], whole[end:]
    return rng.choice(
        [
            before + scrap + whole[at + len(scrap) :],
            before + scrap + whole[at + len(scrap) :],
            before + scrap + stretch + after,
            before + after,
            before + stretch * rng.choice([2, 2, 3, 20]) + after,
            before + after + stretch,
            before,
        ]
    )


def spoil_bytes(content: bytes, rng: Random) -> bytes:
    if content and rng.random() < 0.4:
        at = rng.randrange(len(content))
        return content[:at] + bytes([content[at] ^ 1 << rng.randrange(8)]) + content[at + 1 :]
    return _rearranged(content, [*WORDS, rng.randbytes(1), rng.randbytes(2), rng.randbytes(8)], rng)


def spoil_list(items: list[Any], rng: Random) -> list[Any]:
    return _rearranged(items, [[item] for item in items] or [[]], rng)


def spoil_text(text: str, rng: Random) -> bytes:
    for _ in range(rng.choice([1, 1, 1, 2, 3, 6])):
        way, numbers = rng.random(), list(re.finditer(r"-?\d+\.?\d*", text[:10_000]))
        if way < 0.25:
            text = "".join(spoil_list(text.splitlines(keepends=True), rng))
        elif way < 0.5 and numbers:
            found = rng.choice(numbers)
            text = f"{text[: found.start()]}{rng.choice(NUMBERS)}{text[found.end() :]}"
        else:
            text = _rearranged(text, SCRAPS, rng)
        text = text[:200_000]
    return spoil_bytes(text.encode(), rng) if rng.random() < 0.1 else text.encode()


def _places(value: Any) -> Iterator[tuple[Any, Any]]:
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])


def spoil_value(value: Any, rng: Random, others: Sequence[Any] = VALUES) -> Any:
    """A copy of nested lists and dicts, with one part dropped, replaced, renamed or a little changed."""
    value = copy.deepcopy(value)
    if not (places := list(_places(value))):
        return rng.choice(others)
    (holder, key), (other, other_key), way = rng.choice(places), rng.choice(places), rng.random()
    old = holder[key]
    if way < 0.1:
        del holder[key]
    elif way < 0.2:
        holder[key] = copy.deepcopy(other[other_key])
    elif way < 0.25 and isinstance(holder, dict):
        holder[str(rng.choice([other_key, rng.choice(others)]))] = holder.pop(key)
    elif way < 0.5 and isinstance(old, list):
        holder[key] = copy.deepcopy(spoil_list(old, rng))
    elif way < 0.5 and type(old) in (int, float) and abs(old) < 1e300:
        holder[key] = rng.choice([old + 1, old - 1, -old, old * 2, old / 2, float(old), old + 1e-9])
    elif way < 0.8 and type(old) in (int, float):
        holder[key] = rng.choice(NUMBERS)
    else:
        holder[key] = copy.deepcopy(rng.choice(others))
    return value
