"""Finding the words of a translation that stand for given words of its source.

The source is cut into phrases at its tags, and each phrase is translated alone. A word of the
sentence's translation belongs to the phrase whose own words, or whose translation, it is most
like. Length and position decide the rest. This needs nothing from the model but text.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from tolka.documents.projection.layout import OBJECT
from tolka.documents.projection.words import Pair, Words
from tolka.translation.sentences import LETTER

Array = NDArray[Any]

# Unrelated words share up to this much of their letters, and forms of one word more.
_CHANCE = 0.5
# Against 1 for a word that is certainly inside, the cost of being a whole sentence away, of each
# word's length too many or too few, and of an end that is unlike the source's.
_DISTANCE = 2.0
_LENGTH = 0.25
_EDGE = 0.3
# In fewer characters than this, no word is far from any other.
_SHORT = 50

_QUOTE = regex.compile(r"\p{Quotation_Mark}")
_DASH = regex.compile(r"\p{Pd}")
_STRAY = regex.compile(r"^[\s\p{P}]+|(?<![\s\p{P}])[\s\p{P}]++$")


def probe(words: Words, phrase: range) -> str:
    """What to translate in order to find a phrase, or nothing if it has no letters."""
    text = " ".join(_STRAY.sub("", words.text_of(phrase).replace(OBJECT, " ")).split())
    return text if LETTER.search(text) else ""


class Locator:
    def __init__(self, pair: Pair, cuts: Sequence[int], probes: Mapping[str, str]) -> None:
        """`cuts` are the source's words that begin a phrase, and then the number of its words."""
        self._source, self._target = pair.source_words, pair.target_words
        self._cuts = np.array(cuts[:-1])
        self._scale = len(pair.target) / len(pair.source)
        self._starts, self._ends = np.array(self._target.starts), np.array(self._target.ends)
        self._signs = np.array(self._target.is_sign)
        self._links = {
            self._source.touching(here, here + 1).start: self._target.touching(to, to + 1).start
            for here, to in pair.links.items()
        }
        forms = [_form(word) for word in self._target.items]
        # (phrases, target words)
        self._support = np.array(
            [self._likeness(range(*phrase), forms, probes) for phrase in pairwise(cuts)]
        )

    def _likeness(self, phrase: range, forms: list[str], probes: Mapping[str, str]) -> Array:
        alone = Words(probes.get(probe(self._source, phrase), ""))
        # A model ends a phrase with whatever sign it likes.
        known = [word for word, sign in zip(alone.items, alone.is_sign, strict=True) if not sign]
        known += self._source.items[phrase.start : phrase.stop]
        shared = cdist(list(map(_form, known)), forms, scorer=Indel.normalized_similarity)
        return np.clip((shared.max(axis=0) - _CHANCE) / (1 - _CHANCE), 0, 1)

    def scores(self, words: range) -> Array:
        """How well each window of the target fits the source's words, by first and last word.

        A window is ruled out, with minus infinity, unless it has just their tags that are words.
        """
        inside = (self._cuts >= words.start) & (self._cuts < words.stop)
        gain = self._support[inside].max(axis=0) - self._support[~inside].max(axis=0, initial=0)
        scores = _sums(np.where(self._signs, gain / 2, gain))

        here = self._source.offsets(words)
        starts, ends = self._starts[:, None], self._ends[None, :]
        size = len(self._target.text)
        middle = (here.start + here.stop) / 2 * self._scale
        scores -= _DISTANCE * np.abs((starts + ends) / 2 - middle) / max(size, _SHORT)
        excess = np.abs(ends - starts - len(here) * self._scale)
        scores -= _LENGTH * excess * len(self._target) / size
        scores -= _EDGE * (self._unlike(words.start, -1)[:, None] + self._unlike(words[-1], 1))

        own, other = np.zeros((2, len(self._target)))
        for source, target in self._links.items():
            (own if source in words else other)[target] = 1
        allowed = (starts < ends) & (_sums(own) == own.sum()) & (_sums(other) == 0)
        has_words = _sums(~self._signs) > 0
        allowed &= has_words != all(self._source.is_sign[words.start : words.stop])
        return np.where(allowed, scores, -np.inf)

    def is_found(self, words: range, window: range) -> bool:
        """Whether more than position speaks for a window."""
        inside = (self._cuts >= words.start) & (self._cuts < words.stop)
        return bool(self._support[inside, window.start : window.stop].max() > 0.1)

    def _unlike(self, word: int, outward: int) -> Array:
        """How ill each word of the target suits as one end: by being a sign, or lacking one."""
        here = np.pad(self._source.is_sign, 1, constant_values=True)
        beyond = np.roll(np.pad(self._signs, 1, constant_values=True), -outward)[1:-1]
        return 2.0 * (self._signs != here[word + 1]) + 0.5 * (here[word + 1 + outward] & ~beyond)


def _sums(values: Array) -> Array:
    """The sum of the values from each row's index to each column's."""
    totals = np.concatenate([[0.0], np.cumsum(values)])
    return totals[None, 1:] - totals[:-1, None]


def _form(word: str) -> str:
    return _DASH.sub("-", _QUOTE.sub('"', word.casefold()))
