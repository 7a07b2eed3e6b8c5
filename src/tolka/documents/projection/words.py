"""A sentence and its translation, cut into the words that formatting can cover."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property

import regex

from tolka.translation.protection import spans

# Scripts without spaces go character by character. Digits stand apart, for the 2 of CO2.
_WORD = regex.compile(
    r"[\p{L}--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]][\p{L}\p{M}\u00ad]*|\d+|(?!\s)\X",
    regex.VERSION1,
)


class Words:
    """The words, numbers and signs of a text. An address or a placeholder is one word."""

    def __init__(self, text: str) -> None:
        self.text = text
        found: list[tuple[int, int]] = []
        done = 0
        for start, end in [*spans(text), (len(text), len(text))]:
            found += [word.span() for word in _WORD.finditer(text, done, start)]
            found += [(start, end)] if start < end else []
            done = end
        self.starts = [start for start, _ in found]
        self.ends = [end for _, end in found]
        self.items = [text[start:end] for start, end in found]
        self.is_sign = [not any(map(str.isalnum, item)) for item in self.items]

    def __len__(self) -> int:
        return len(self.items)

    def touching(self, start: int, end: int) -> range:
        """The words that have a character between two offsets, or that surround them."""
        return range(bisect_right(self.ends, start), bisect_left(self.starts, end))

    def offsets(self, words: range) -> range:
        return range(self.starts[words.start], self.ends[words.stop - 1])

    def text_of(self, words: range) -> str:
        return self.text[self.starts[words.start] : self.ends[words.stop - 1]]


@dataclass(frozen=True)
class Pair:
    """Neither text is empty, or begins or ends with a space."""

    source: str
    target: str
    links: dict[int, int]
    """For the offset of each tag that is a word, its offset in the target."""

    @cached_property
    def source_words(self) -> Words:
        return Words(self.source)

    @cached_property
    def target_words(self) -> Words:
        return Words(self.target)


def trimmed(text: str, span: range) -> range:
    """A stretch of a text without the white space at its ends."""
    start, stop = span.start, span.stop
    while start < stop and text[start].isspace():
        start += 1
    while start < stop and text[stop - 1].isspace():
        stop -= 1
    return range(start, stop)
