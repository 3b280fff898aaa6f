"""Keeps a map or a maze from being stored again in each header: a later header refers to the text by its digest."""

from collections.abc import Callable, Container, Iterator
from typing import Any

import xxhash

MIN_LENGTH = 1_024
# A header is taken to be corrupt if its references stand for more text than this.
MAX_TOTAL_LENGTH = 2**28
_REFERENCE = "$text"


def digest_of(text: str) -> str:
    return xxhash.xxh3_128_hexdigest(text.encode(errors="surrogatepass"))


def long_texts(value: Any) -> Iterator[str]:
    """The long texts in a table, and in the tables within it."""
    if isinstance(value, dict):
        for each in value.values():
            yield from long_texts(each)
    elif isinstance(value, str) and len(value) >= MIN_LENGTH:
        yield value


def with_references(value: Any, texts: Container[str]) -> Any:
    """A copy of a table with a reference in place of each of these texts."""
    if isinstance(value, dict):
        return {name: with_references(each, texts) for name, each in value.items()}
    return {_REFERENCE: digest_of(value)} if isinstance(value, str) and value in texts else value


def without_references(table: dict[str, Any], find: Callable[[str], str]) -> Any:
    """The table that `with_references` was given. `find` gives the text that has a digest."""

    def resolved(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        if value.keys() == {_REFERENCE}:
            return find(value[_REFERENCE])
        return {name: resolved(each) for name, each in value.items()}

    whole = {name: resolved(each) for name, each in table.items()}
    if sum(map(len, long_texts(whole))) > MAX_TOTAL_LENGTH:
        raise ValueError("the header refers to too much text")
    return whole
