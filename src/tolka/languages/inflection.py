"""Telling whether a word is a form of another, in languages that inflect at the end of a word.

Snowball's stemmers decide where there is one. Small languages have none, so there the share of
a word that stays the same decides.
"""

import re
import unicodedata
from enum import IntEnum
from functools import cache, lru_cache

import Stemmer
from rapidfuzz.distance import Prefix

from tolka.languages.codes import language_name

_VOWELS = frozenset("aeiouyæøœıаеиоуыэюяіьαεηιουω")
_DOUBLE = re.compile(r"(.)\1+")
# Regular changes that the stemmers miss: saamelainen, saamelaisen; hallitus, hallituksen.
_STEM_CHANGES = {"fi": [("nen", "s"), ("s", "ks"), ("s", "st")]}
_SHORTEST_STEM = 3
# Two unrelated words seldom share this many of their first letters.
_TELLING = 5


class Likeness(IntEnum):
    NONE = 0
    POSSIBLE = 1
    SURE = 2


@lru_cache(maxsize=1 << 15)
def skeleton(word: str) -> str:
    """Without case, accents or double letters, which umlaut and consonant gradation change."""
    letters = (c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
    return _single("".join(letters))


def stem(lemma: str) -> str:
    """The part of a dictionary form that endings are put on: all but its last vowel."""
    return lemma[:-1] if len(lemma) > _SHORTEST_STEM and skeleton(lemma[-1]) in _VOWELS else lemma


def likeness(word: str, lemma: str, language: str) -> Likeness:
    """How sure it is that `word` is a form of `lemma`."""
    if word.casefold() == lemma.casefold():
        return Likeness.SURE
    # Acronyms, numbers and the shortest words have too little to tell them by.
    if len(lemma) < _SHORTEST_STEM or lemma.isupper() or not lemma[-1].isalpha():
        return Likeness.NONE
    shared, base = _shared(word, lemma), _single(stem(lemma))
    lost, added = len(skeleton(lemma)) - shared, len(skeleton(word)) - shared
    for end, changed in _STEM_CHANGES.get(language, ()):
        if (
            lemma.endswith(end)
            and added <= 6
            and _single(word).startswith(_single(lemma.removesuffix(end) + changed))
        ):
            return Likeness.SURE
    if algorithm := _algorithm(language):
        # Stemmers also join words that derive from one root. An inflected form keeps its lemma
        # whole, or else swaps a short ending, such as a verb's, for another.
        inflected = not lost or (added and lost <= 1 + lemma.islower())
        if inflected and _snowball(word, algorithm) == _snowball(lemma, algorithm):
            return Likeness.SURE
    elif _single(word).startswith(base):
        whole = _single(word).startswith(_single(lemma))
        ending = len(_single(word)) - len(_single(lemma) if whole else base)
        if ending <= (2 if len(base) < _TELLING else 4):
            return Likeness.SURE
        if ending <= 4 or len(base) >= _TELLING:
            return Likeness.POSSIBLE
    return Likeness(shared >= _TELLING and lost <= min(3, shared // 2) and added <= 5)


def resembles(word: str, lemma: str) -> bool:
    """A loose test, for a word that is already known to mean what the lemma does."""
    base = skeleton(stem(lemma))
    compound = len(base) > _SHORTEST_STEM and base in skeleton(word)
    return compound or _shared(word, lemma) >= max(2, len(base) - 1 - (len(base) > _TELLING))


def _shared(word: str, lemma: str) -> int:
    return Prefix.similarity(skeleton(word), skeleton(lemma))


def _single(word: str) -> str:
    return _DOUBLE.sub(r"\1", word.casefold())


@cache
def _algorithm(language: str) -> str | None:
    name = language_name(language).split()[0].lower()
    return name if name in Stemmer.algorithms() else None


def _snowball(word: str, algorithm: str) -> str:
    # A stemmer has state, so threads must not share one.
    found = Stemmer.Stemmer(algorithm, 0).stemWord(word.lower())
    # The Finnish one leaves a last vowel on some forms only: kaup, kaupa; kieli, kiele, kiel.
    return stem(found) if algorithm == "finnish" else found
