"""A stretch of a passage that no stop cuts: what the model is given, and what it gave back."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, count, pairwise

import regex

from tolka.documents.projection.layout import OBJECT, Layout
from tolka.documents.projection.words import Pair, trimmed
from tolka.translation.sentences import split_sentences

_PLACEHOLDER = regex.compile(r"\{\d+\}")
# A no-break space is the author's choice, and the translator's business.
_SPACES = regex.compile(r" {2,}")
_BREAK = regex.compile(r"[\r\n\t\v\f\x1c-\x1e\x85\u2028\u2029]")
_CONTROL = regex.compile(r"[\x00-\x08\x0e-\x1b\x1f\ufffe\uffff]")


class Line:
    def __init__(self, layout: Layout, span: range) -> None:
        self.span = span
        self.source = layout.text[span.start : span.stop]
        found = (match.start() for match in regex.finditer(OBJECT, self.source))
        offsets = [offset for offset in found if span.start + offset in layout.symbols]
        taken = set(_PLACEHOLDER.findall(self.source))
        free = (name for number in count(1) if (name := f"{{{number}}}") not in taken)
        self._offsets = dict(zip(free, offsets, strict=False))
        characters = list(self.source)
        for name, offset in self._offsets.items():
            characters[offset] = name
        self.request = _SPACES.sub(" ", "".join(characters))
        """The text to translate, with a placeholder for each tag that is a word."""

    def pair(self, translation: str) -> tuple[Pair, bool]:
        """The line with its translation, and whether that had every placeholder.

        One that is repeated counts once, and one that is missing is put at the end.
        """
        # A model can write any byte, but not every format can hold it.
        translation = _CONTROL.sub(
            lambda found: found[0] if found[0] in self.source else "", _BREAK.sub(" ", translation)
        ).strip()
        translation = translation or self.request
        found = set(_PLACEHOLDER.findall(translation))
        missing = [name for name in self._offsets if name not in found]
        links: dict[int, int] = {}
        parts, length = [], 0
        for part in regex.split(r"(\{\d+\})", " ".join([translation, *missing])):
            if part in self._offsets:
                is_first = links.setdefault(self._offsets[part], length) == length
                part = OBJECT * is_first
            parts.append(part)
            length += len(part)
        return Pair(self.source, "".join(parts).rstrip(), links), not missing


def sentence_pairs(line: Pair, source: str, target: str) -> list[tuple[int, Pair]]:
    """The sentences of a line, each with its offset in the source. Unclear ones stay together."""
    here, there = _sentence_starts(line.source, source), _sentence_starts(line.target, target)
    cuts = zip(here, there, strict=True) if len(here) == len(there) else _agreed(line, here, there)
    anchors, pairs = sorted(line.links), []
    ends = len(line.source), len(line.target)
    for (start, to), (stop, until) in pairwise([(0, 0), *cuts, ends]):
        left, right = (
            trimmed(line.source, range(start, stop)),
            trimmed(line.target, range(to, until)),
        )
        own = anchors[bisect_left(anchors, start) : bisect_left(anchors, stop)]
        if not left or not right or any(line.links[anchor] not in right for anchor in own):
            return [(0, line)]
        links = {anchor - left.start: line.links[anchor] - right.start for anchor in own}
        texts = line.source[left.start : left.stop], line.target[right.start : right.stop]
        pairs.append((left.start, Pair(*texts, links)))
    return pairs


def _sentence_starts(text: str, language: str) -> list[int]:
    return list(accumulate(map(len, split_sentences(text, language))))[:-1]


def _agreed(line: Pair, here: Sequence[int], there: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The sentence ends that are each other's nearest, by their share of the text."""
    scale = len(line.target) / len(line.source)
    for start in here if there else ():
        partner = _nearest(there, start * scale)
        if _nearest(here, partner / scale) == start:
            yield start, partner


def _nearest(offsets: Sequence[int], wanted: float) -> int:
    index = bisect_left(offsets, wanted)
    return min(offsets[max(0, index - 1) : index + 1], key=lambda offset: abs(offset - wanted))
