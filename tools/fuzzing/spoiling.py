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


def _rearranged(whole: Any, scraps: Sequence[Any], chance: Random) -> Any:
    """Bytes, text or a list, with one stretch replaced, dropped, repeated or moved, or its end cut off."""
    at = chance.randrange(len(whole) + 1)
    end = at + chance.choice([1, 1, 1, 2, 4, 8, chance.randrange(len(whole) + 1)])
    scrap, before, stretch, after = chance.choice(scraps), whole[:at], whole[at:end], whole[end:]
    return chance.choice(
        [
            before + scrap + whole[at + len(scrap) :],
            before + scrap + whole[at + len(scrap) :],
            before + scrap + stretch + after,
            before + after,
            before + stretch * chance.choice([2, 2, 3, 20]) + after,
            before + after + stretch,
            before,
        ]
    )


def spoil_bytes(content: bytes, chance: Random) -> bytes:
    if content and chance.random() < 0.4:
        at = chance.randrange(len(content))
        return content[:at] + bytes([content[at] ^ 1 << chance.randrange(8)]) + content[at + 1 :]
    return _rearranged(content, [*WORDS, chance.randbytes(1), chance.randbytes(2), chance.randbytes(8)], chance)


def spoil_list(items: list[Any], chance: Random) -> list[Any]:
    return _rearranged(items, [[item] for item in items] or [[]], chance)


def spoil_text(text: str, chance: Random) -> bytes:
    for _ in range(chance.choice([1, 1, 1, 2, 3, 6])):
        way, numbers = chance.random(), list(re.finditer(r"-?\d+\.?\d*", text[:10_000]))
        if way < 0.25:
            text = "".join(spoil_list(text.splitlines(keepends=True), chance))
        elif way < 0.5 and numbers:
            found = chance.choice(numbers)
            text = f"{text[: found.start()]}{chance.choice(NUMBERS)}{text[found.end() :]}"
        else:
            text = _rearranged(text, SCRAPS, chance)
        text = text[:200_000]
    return spoil_bytes(text.encode(), chance) if chance.random() < 0.1 else text.encode()


def _places(value: Any) -> Iterator[tuple[Any, Any]]:
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])


def spoil_value(value: Any, chance: Random, others: Sequence[Any] = VALUES) -> Any:
    """A copy of nested lists and dicts, with one part dropped, replaced, renamed or a little changed."""
    value = copy.deepcopy(value)
    if not (places := list(_places(value))):
        return chance.choice(others)
    (holder, key), (other, other_key), way = chance.choice(places), chance.choice(places), chance.random()
    old = holder[key]
    if way < 0.1:
        del holder[key]
    elif way < 0.2:
        holder[key] = copy.deepcopy(other[other_key])
    elif way < 0.25 and isinstance(holder, dict):
        holder[str(chance.choice([other_key, chance.choice(others)]))] = holder.pop(key)
    elif way < 0.5 and isinstance(old, list):
        holder[key] = copy.deepcopy(spoil_list(old, chance))
    elif way < 0.5 and type(old) in (int, float) and abs(old) < 1e300:
        holder[key] = chance.choice([old + 1, old - 1, -old, old * 2, old / 2, float(old), old + 1e-9])
    elif way < 0.8 and type(old) in (int, float):
        holder[key] = chance.choice(NUMBERS)
    else:
        holder[key] = copy.deepcopy(chance.choice(others))
    return value
