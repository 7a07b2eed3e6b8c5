"""Which of a few languages a text is in, by naive Bayes over runs of one to three letters."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from unicodedata import normalize

import regex

from tolka.errors import InputError

Profile = Mapping[str, int]
"""How often a language's commonest runs of letters occur. No sentence can be read from it."""

_WORD = regex.compile(r"[\p{L}\p{M}]+")
_ORDERS = (1, 2, 3)
_PROFILE_SIZE = 2_000
_PROFILE_CHARACTERS = 300_000
# More text than this changes no verdict.
_ENOUGH = 1_000
# The probability of a run that a profile lacks: a little under that of the rarest that it has.
_UNSEEN = 1e-5


def learn_profile(texts: Iterable[str]) -> dict[str, int]:
    counts: Counter[str] = Counter()
    read = 0
    for text in texts:
        counts.update(_runs(text))
        if (read := read + len(text)) > _PROFILE_CHARACTERS:
            break
    return dict(counts.most_common(_PROFILE_SIZE))


class Detector:
    def __init__(self, profiles: Mapping[str, Profile]) -> None:
        self._profiles = {code: _gains(each) for code, each in profiles.items() if each}

    def rank(self, text: str, candidates: Iterable[str]) -> list[tuple[str, float]]:
        """The candidates with their probabilities, the likeliest first."""
        candidates = list(candidates)
        if len(candidates) == 1:
            return [(candidates[0], 1.0)]
        if unknown := [code for code in candidates if code not in self._profiles]:
            raise InputError(
                f"No model here was trained on text in {unknown[0]}, so that language cannot be "
                "told from the others. Name the source language."
            )
        runs = _runs(text[:_ENOUGH])
        # Each letter counts in a run of every order, and the evidence of those is not independent.
        scores = {
            code: sum(self._profiles[code].get(run, 0) for run in runs) / len(_ORDERS)
            for code in candidates
        }
        best = max(scores.values())
        odds = {code: math.exp(score - best) for code, score in scores.items()}
        total = sum(odds.values())
        return sorted(((code, odds[code] / total) for code in odds), key=lambda each: -each[1])


def _runs(text: str) -> list[str]:
    words = [f" {word} " for word in _WORD.findall(normalize("NFC", text).lower())]
    runs = (word[i : i + n] for word in words for n in _ORDERS for i in range(len(word) - n + 1))
    return [run for run in runs if run != " "]


def _gains(counts: Profile) -> dict[str, float]:
    """For each run, the log of how much likelier it is than an unseen one."""
    total = sum(counts.values())
    return {run: math.log1p(count / total / _UNSEEN) for run, count in counts.items()}
