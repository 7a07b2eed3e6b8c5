"""Counts the n-grams that translations share with their references, for many lines at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Self

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Symbols:
    """Line-aligned texts as numbers, end to end. `lengths` has the shape (texts, lines)."""

    values: Integers
    lengths: Integers

    @classmethod
    def of_characters(cls, texts: Sequence[Sequence[str]]) -> Self:
        packed = "".join(chain.from_iterable(texts)).encode("utf-32-le", "surrogatepass")
        return cls(np.frombuffer(packed, "<u4").astype(np.int64), _lengths(texts))

    @classmethod
    def of_words(cls, texts: Sequence[Sequence[Sequence[str]]]) -> Self:
        numbers: dict[str, int] = {}
        words = chain.from_iterable(chain.from_iterable(texts))
        return cls(np.fromiter(map(numbers.setdefault, words, count()), np.int64), _lengths(texts))

    def totals(self, orders: int) -> Integers:
        """How many n-grams each line has: (texts, lines, orders)."""
        return np.maximum(self.lengths[..., None] - np.arange(orders), 0)


def _lengths(texts: Sequence[Sequence[Sequence[str]]]) -> Integers:
    return np.array([list(map(len, text)) for text in texts], np.int64)


def matches(symbols: Symbols, references: int, orders: int, pooled: bool = False) -> Integers:
    """Clipped matches, of the shape (systems, references, lines, orders).

    The first texts are the references. If `pooled`, they count as one, which holds each n-gram as
    often as any of them does.
    """
    texts, lines = symbols.lengths.shape
    lengths = symbols.lengths.ravel()
    found = np.zeros((texts - references, 1 if pooled else references, lines, orders), np.int64)
    base = symbols.values.max(initial=0) + 1
    # An n-gram is numbered by the number of its first n-1 symbols and its last symbol. Each line
    # starts from an empty n-gram of its own, so one sort counts all of the lines apart.
    text, gram = np.divmod(np.repeat(np.arange(texts * lines), lengths), lines)
    line_of = np.arange(lines)
    end = np.repeat(lengths.cumsum(), lengths)
    start = np.arange(len(end))
    for order in range(orders):
        keys, gram = np.unique(gram * base + symbols.values[start + order], return_inverse=True)
        line_of = line_of[keys // base]
        counts = np.bincount(text[start] * len(keys) + gram, minlength=texts * len(keys))
        wanted, written = np.split(counts.reshape(texts, len(keys)), [references])
        shared = np.logical_and(wanted.any(0), written.any(0))
        if pooled:
            wanted = wanted.max(0, keepdims=True)
        clipped = np.minimum(written[:, None, shared], wanted[:, shared])
        for pair in np.ndindex(clipped.shape[:2]):
            found[pair][:, order] = np.bincount(line_of[shared], clipped[pair], lines)
        # Only a match can grow into a longer one.
        growing = shared[gram] & (start + order + 1 < end[start])
        start, gram = start[growing], gram[growing]
    return found
