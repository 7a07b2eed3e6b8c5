"""What a translation memory would offer: for each sentence, the closest one of the training text.

Comparing all with all would take minutes. An index of letter sequences proposes a few candidates
for each sentence, at a fixed cost, and only those are compared.
"""

from collections.abc import Sequence

import numpy as np
from rapidfuzz import fuzz, process

from tolka.scoring.formulas import Floats
from tolka.scoring.ngrams import Integers

_SEQUENCE = 6
# A quarter of the sequences are indexed. Their hash picks them, so all texts pick the same ones.
_HASH_BITS, _KEPT_BITS = 26, 24
_MULTIPLIER = np.uint32(0x9E3779B1)
_POSTINGS, _CANDIDATES = 800, 24
_BLOCK_LINES = 500
# Comparing takes time by the product of the lengths, so the start of a long text stands for it.
_LONGEST = 2000
_ROW = (1 << 32) - 1


def closest(queries: Sequence[str], entries: Sequence[str]) -> tuple[Integers, Floats]:
    """For each query, the place of its closest entry, and how alike they are from 0 to 100."""
    starts = range(0, len(queries), _BLOCK_LINES)
    asked = [_sequences(queries[start : start + _BLOCK_LINES]) for start in starts]
    wanted = np.zeros(1 << _KEPT_BITS, bool)
    wanted[np.concatenate(asked) >> 32] = True
    index = np.sort(
        np.concatenate(
            [
                _sequences(entries[start : start + _BLOCK_LINES], wanted) + start
                for start in range(0, len(entries), _BLOCK_LINES)
            ]
        )
    )
    lengths = np.fromiter(map(len, entries), np.int64)
    # A short text may have no sequence in the index, and still be there whole.
    distinct = set(queries)
    exact = {text: place for place, text in enumerate(entries) if text in distinct}
    places, likeness = [], []
    for start, sequences in zip(starts, asked, strict=True):
        block = queries[start : start + _BLOCK_LINES]
        rows, candidates = _candidates(sequences, index, np.array(list(map(len, block))), lengths)
        rows = np.concatenate([np.arange(len(block)), rows])
        candidates = np.concatenate([[exact.get(text, 0) for text in block], candidates])
        ratios = process.cpdist(
            [block[row][:_LONGEST] for row in rows.tolist()],
            [entries[place][:_LONGEST] for place in candidates.tolist()],
            scorer=fuzz.ratio,
        )
        best = _best(rows, ratios / 100, 1)
        places.append(candidates[best])
        likeness.append(ratios[best])
    return np.concatenate(places), np.concatenate(likeness)


def _sequences(texts: Sequence[str], wanted: np.ndarray | None = None) -> Integers:
    """The distinct pairs of a sequence's hash and its text's row, as 32 bits each."""
    padded = [f" {text.lower()} " for text in texts]
    points = np.frombuffer("".join(padded).encode("utf-32-le", "surrogatepass"), "<u4")
    hashes = np.zeros(max(0, len(points) - _SEQUENCE + 1), np.uint32)
    for offset in range(_SEQUENCE):
        hashes += points[offset : offset + len(hashes)]
        hashes *= _MULTIPLIER
    hashes >>= 32 - _HASH_BITS
    at = np.flatnonzero(hashes < 1 << _KEPT_BITS)
    if wanted is not None:
        at = at[wanted[hashes[at]]]
    rows = np.repeat(np.arange(len(padded), dtype=np.int32), list(map(len, padded)))
    at = at[rows[at] == rows[at + _SEQUENCE - 1]]
    pairs = np.sort(hashes[at].astype(np.int64) << 32 | rows[at])
    return pairs[np.diff(pairs, prepend=-1) > 0]


def _candidates(
    asked: Integers, index: Integers, query_lengths: Integers, entry_lengths: Integers
) -> tuple[Integers, Integers]:
    """Pairs of a query and an entry that share many of the query's rarest sequences."""
    first = np.searchsorted(index, asked & ~_ROW)
    counts = np.searchsorted(index, asked | _ROW, "right") - first
    order = np.argsort((asked & _ROW) << 32 | counts, kind="stable")
    rows, first, counts = asked[order] & _ROW, first[order], counts[order]
    spent = counts.cumsum() - counts
    taken = np.clip(_POSTINGS - (spent - spent[np.searchsorted(rows, rows)]), 0, counts)
    postings = np.repeat(first - (taken.cumsum() - taken), taken) + np.arange(taken.sum())
    pairs = np.repeat(rows, taken) << 32 | index[postings] & _ROW
    pairs, shared = np.unique(pairs, return_counts=True)
    rows, entries = pairs >> 32, pairs & _ROW
    best = _best(rows, shared / (query_lengths[rows] + entry_lengths[entries] + 2), _CANDIDATES)
    return rows[best], entries[best]


def _best(rows: Integers, merit: Floats, most: int) -> Integers:
    """The places of the highest merits of each row, row by row. A merit is between 0 and 1."""
    order = np.argsort(2.0 * rows - merit, kind="stable")
    ordered = rows[order]
    return order[np.arange(len(order)) - np.searchsorted(ordered, ordered) < most]
