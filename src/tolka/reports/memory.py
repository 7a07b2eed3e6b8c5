"""The training pairs as a translation memory: what they offer a held-out set, and lack."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tolka.scoring.formulas import Floats
from tolka.scoring.lookup import closest
from tolka.scoring.words import WORD

_BLOCK_LINES = 10_000


@dataclass(frozen=True)
class Recall:
    """What a memory of so many `pairs` has for one set."""

    pairs: int
    translations: list[str]
    likeness: Floats
    """How alike each source and its closest entry are, from 0 to 100."""
    unseen: float
    """The share of the set's source words that the memory lacks."""
    unseen_by_half: float
    """The same for every other pair of the memory, which shows what more pairs would bring."""


def recall(
    sets: Sequence[Sequence[str]], sources: Sequence[str], targets: Sequence[str]
) -> list[Recall]:
    """Takes the sources of all sets of a direction, so that the memory is indexed once."""
    places, likeness = closest([text for texts in sets for text in texts], sources)
    edges = np.cumsum([0, *map(len, sets)])
    half = _vocabulary(sources[::2])
    whole = half | _vocabulary(sources[1::2])
    found = []
    for texts, (start, end) in zip(sets, pairwise(edges), strict=True):
        words = WORD.findall(" ".join(texts).lower())
        offered = [targets[place] for place in places[start:end]]
        shares = _unseen(words, whole), _unseen(words, half)
        found.append(Recall(len(sources), offered, likeness[start:end], *shares))
    return found


def _vocabulary(texts: Sequence[str]) -> set[str]:
    """Splitting at spaces is far faster, and leaves few distinct pieces for the pattern."""
    pieces: set[str] = set()
    for start in range(0, len(texts), _BLOCK_LINES):
        pieces.update(" ".join(texts[start : start + _BLOCK_LINES]).split())
    return set(WORD.findall(" ".join(pieces).lower()))


def _unseen(words: Sequence[str], known: set[str]) -> float:
    return sum(word not in known for word in words) / max(1, len(words))
