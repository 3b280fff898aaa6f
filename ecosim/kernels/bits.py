"""Strings of bits in arrays of 64-bit words. Bit `i` of the string at `start` is in word `start + i // 64`."""

import numpy as np

from ecosim.compiler.kernel import Array, signed, subroutine


@subroutine
def count_ones(word: int) -> int:
    """How many bits of a word are 1. LLVM knows this idiom, and makes one instruction of it."""
    bits = np.uint64(word)
    bits -= (bits >> np.uint64(1)) & np.uint64(0x5555555555555555)
    bits = (bits & np.uint64(0x3333333333333333)) + ((bits >> np.uint64(2)) & np.uint64(0x3333333333333333))
    bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return signed((bits * np.uint64(0x0101010101010101)) >> np.uint64(56))


@subroutine
def bit_at(words: Array, start: int, index: int) -> int:
    return int(words[start + (index >> 6)] >> (index & 63) & 1)


@subroutine
def flip_bit(words: Array, start: int, index: int) -> None:
    words[start + (index >> 6)] ^= 1 << (index & 63)


@subroutine
def copy_masked(words: Array, source: int, target: int, mask: int) -> None:
    """Copy those bits of one word to another that are 1 in the mask."""
    words[target] ^= (words[target] ^ words[source]) & mask


@subroutine
def copy_bits(words: Array, source: int, target: int, begin: int, end: int) -> None:
    """Copy the bits from `begin` up to `end`, of which there is at least one, from one string to another."""
    first, last = begin >> 6, (end - 1) >> 6
    for word in range(first, last + 1):
        from_begin = -1 << (begin & 63) if word == first else -1
        up_to_end = ~(-2 << ((end - 1) & 63)) if word == last else -1
        copy_masked(words, source + word, target + word, from_begin & up_to_end)
