"""A lexicon as a double-array trie over UTF-8 bytes, which compiled code can walk."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# The columns of a trie. Its root is row 0.
BASE, PARENT, PIECE = range(3)
_NO_PARENT = 2**32 - 1
# Free rows further back than this are given up, which keeps the time linear in the pieces.
_WINDOW = 4096


def build_trie(spellings: Sequence[bytes], first: int) -> NDArray[np.uint32]:
    """A row for each prefix of `spellings[first:]`.

    The child of `node` by `byte` is row `trie[node, BASE] + byte`, if that row's PARENT is `node`.
    PIECE is the index of the spelling that ends there, or 0. All are unsigned, which spares
    Numba the check for a negative index at each step.
    """
    pieces = {spelling: index for index, spelling in enumerate(spellings) if index >= first}
    branches: dict[bytes, set[int]] = {}
    for spelling in pieces:
        for length, byte in enumerate(spelling):
            branches.setdefault(spelling[:length], set()).add(byte)

    rows, bases = {b"": 0}, {}
    floor, taken = 0, 1  # Bit i of `taken` is set when row `floor + i` is in use.
    for prefix, branch in branches.items():
        clashes = 0
        for byte in branch:
            clashes |= taken >> byte
        offset = (~clashes & (clashes + 1)).bit_length() - 1
        bases[prefix] = floor + offset
        for byte in branch:
            rows[prefix + bytes([byte])] = floor + offset + byte
            taken |= 1 << (offset + byte)
        if taken.bit_length() > 2 * _WINDOW:
            floor, taken = floor + _WINDOW, taken >> _WINDOW

    trie = np.full((floor + taken.bit_length() + 256, 3), (0, _NO_PARENT, 0), np.uint32)
    trie[list(rows.values())] = [
        (bases.get(prefix, 0), rows[prefix[:-1]] if prefix else _NO_PARENT, pieces.get(prefix, 0))
        for prefix in rows
    ]
    return trie
