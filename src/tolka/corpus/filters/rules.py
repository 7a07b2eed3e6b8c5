"""The filters in the order in which they judge: a rejected row names the first that it fails."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tolka.corpus.filters.settings import Cleaning, Step

_ACCEPTS = {"≤": operator.le, "<": operator.lt, "≥": operator.ge}


@dataclass(frozen=True)
class Rule:
    reason: Step
    setting: str
    """The field of `Cleaning` that holds the threshold."""
    comparison: str
    measure: str
    usual: tuple[float, float]
    """The range that most scores fall in."""
    pairs_only: bool = False
    spares_short: bool = True

    @property
    def accepts(self) -> Callable[[Any, float], Any]:
        return _ACCEPTS[self.comparison]

    def span(self, threshold: float) -> tuple[float, float]:
        """The range of the report's histogram, which shows the threshold too."""
        low, high = self.usual
        return low, 1.25 * threshold if high < threshold < math.inf else high


SWAPPED = Rule("swapped", "swap_margin", "≤", "bits saved by swapping", (0, 200), True, False)
RULES = (
    Rule("mojibake", "max_mojibake", "≤", "traces of a wrong encoding", (0, 10), False, False),
    Rule("too short", "min_characters", "≥", "characters, shorter side", (0, 200), False, False),
    Rule("too few words", "min_words", "≥", "words, shorter side", (0, 40), False, False),
    Rule("too long", "max_characters", "≤", "characters, longer side", (0, 600), False, False),
    Rule("too many words", "max_words", "≤", "words, longer side", (0, 120), False, False),
    Rule("long word", "max_word_length", "<", "characters in the longest word", (0, 80)),
    Rule("untranslated", "max_copied", "≤", "words in a copy", (0, 40), True),
    Rule("word ratio", "max_word_ratio", "<", "ratio of word counts", (1, 5), True),
    Rule("length ratio", "max_length_ratio", "<", "ratio of lengths, over the usual", (1, 5), True),
    Rule("digits", "max_digits", "≤", "share of digits", (0, 1)),
    Rule("letters", "min_letters", "≥", "share of letters", (0, 1)),
    Rule("script", "min_script", "≥", "share of letters in the script", (0, 1)),
    Rule("numerals", "min_numerals", "≥", "similarity of numerals", (0, 1), True),
    Rule("wrong language", "max_foreign", "≤", "bits for another language", (-200, 200)),
    Rule("entropy", "max_entropy", "≤", "bits for each word", (0, 80)),
    Rule("unlikely", "max_surprise", "≤", "bits for each character, over the usual", (0, 3)),
    Rule("misaligned", "max_misaligned", "≤", "probability of misalignment", (0, 1), True),
)


def thresholds(settings: Cleaning, sides: int) -> dict[Rule, float]:
    """The rules that resolved settings turn on, for a corpus of so many languages."""
    return {
        rule: getattr(settings, rule.setting)
        for rule in (SWAPPED, *RULES)
        if getattr(settings, rule.setting) is not None
        and rule.reason not in settings.skip
        and (sides == 2 or not rule.pairs_only)
    }
