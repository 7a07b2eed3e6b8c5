"""Translating the passages of a document: the one mechanism behind every format.

The model gets whole sentences without tags, and then the phrases that locate the tags.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import regex

from tolka.documents.projection.layout import OBJECT, Layout, Mark, weave
from tolka.documents.projection.lines import Line, sentence_pairs
from tolka.documents.projection.placing import Placement
from tolka.documents.projection.spreading import wrap
from tolka.documents.projection.words import Pair, trimmed
from tolka.documents.tokens import Passage, Tag, Token
from tolka.translation.results import Doubt, Translation
from tolka.translation.sentences import LETTER

Translate = Callable[[Sequence[str]], list[Translation]]

_LINE = regex.compile(r"[^\n]+")


class Flag(NamedTuple):
    """A passage that should be checked."""

    place: str
    doubts: frozenset[Doubt]


@dataclass(frozen=True)
class Result:
    tokens: Sequence[Token]
    doubts: frozenset[Doubt]
    changed: bool


class Job:
    """One document on its way from one language to another."""

    def __init__(self, name: str, translate: Translate, source: str, target: str) -> None:
        self.name, self.source, self.target = name, source, target
        self.flags: list[Flag] = []
        self._translate = translate

    def translate(self, passages: Sequence[Passage]) -> list[Result]:
        """Give it all the passages at once, so that the model gets full batches."""
        drafts = [_Draft(passage) for passage in passages]
        found = self._distinct(line.request for draft in drafts for line in draft.lines)
        for draft in drafts:
            draft.receive(found, self.source, self.target)
        probes = self._distinct(probe for draft in drafts for probe in draft.probes())
        texts = {probe: translation.text for probe, translation in probes.items()}
        results = [draft.finish(texts) for draft in drafts]
        for passage, result in zip(passages, results, strict=True):
            if result.doubts:
                self.flags.append(Flag(passage.place, result.doubts))
        return results

    def _distinct(self, texts: Iterable[str]) -> dict[str, Translation]:
        distinct = list(dict.fromkeys(texts))
        return dict(zip(distinct, self._translate(distinct), strict=True)) if distinct else {}


@dataclass(frozen=True)
class _Sentence:
    start: int
    pair: Pair
    marks: range
    placement: Placement | None


class _Draft:
    """A passage between the steps of its translation."""

    def __init__(self, passage: Passage) -> None:
        self._passage = passage
        self._layout = layout = Layout.of(passage)
        self._offsets = [mark.offset for mark in layout.marks]
        self._sentences: list[_Sentence] = []
        self._doubts: set[Doubt] = set()
        self.lines = [
            Line(layout, trimmed(layout.text, range(*line.span())))
            for line in _LINE.finditer(layout.text)
            if LETTER.search(line[0])
        ]

    def receive(self, found: Mapping[str, Translation], source: str, target: str) -> None:
        for line in self.lines:
            translation = found[line.request]
            self._doubts |= translation.doubts
            if translation.text == line.request:
                continue
            whole, complete = line.pair(translation.text)
            if not complete:
                self._doubts.add(Doubt.FORMATTING)
            has_tags = self._marks_of(line.span) or self._wraps(line.span)
            for offset, pair in sentence_pairs(whole, source, target) if has_tags else [(0, whole)]:
                self._add(line.span.start + offset, pair)

    def _add(self, start: int, pair: Pair) -> None:
        own = self._marks_of(range(start, start + len(pair.source)))
        marks = [
            Mark(mark.offset - start, mark.tag, mark.pair)
            for mark in self._layout.marks[own.start : own.stop]
        ]
        placement = Placement(pair, marks, self._passage.ordered) if marks else None
        self._sentences.append(_Sentence(start, pair, own, placement))

    def _marks_of(self, span: range) -> range:
        """The marks inside a sentence, and those at its edges whose partner is inside."""
        marks, offsets = self._layout.marks, self._offsets
        start, stop = bisect_right(offsets, span.start), bisect_left(offsets, span.stop)
        pairs = {mark.pair for mark in marks[start:stop]}
        before = range(bisect_left(offsets, span.start), start)
        after = range(stop, bisect_right(offsets, span.stop))
        start = min((index for index in before if marks[index].pair in pairs), default=start)
        stop = max((index + 1 for index in after if marks[index].pair in pairs), default=stop)
        return range(start, stop)

    def _wraps(self, span: range) -> list[int]:
        symbols = self._layout.symbols
        return [
            offset
            for offset in (span if symbols else ())
            if offset in symbols
            and self._layout.text[offset] != OBJECT
            and (isinstance(symbols[offset], Tag) or not self._passage.flowing)
        ]

    def probes(self) -> Iterator[str]:
        for sentence in self._sentences:
            yield from sentence.placement.probes if sentence.placement else ()

    def finish(self, probes: Mapping[str, str]) -> Result:
        if not self._sentences:
            return Result(self._passage.tokens, frozenset(self._doubts), changed=False)
        tokens: list[Token] = []
        offset = mark = 0
        for sentence in self._sentences:
            tokens += self._kept(range(offset, sentence.start), slice(mark, sentence.marks.start))
            tokens += self._translated(sentence, probes)
            offset, mark = sentence.start + len(sentence.pair.source), sentence.marks.stop
        tokens += self._kept(range(offset, len(self._layout.text)), slice(mark, None))
        return Result(tokens, frozenset(self._doubts), changed=True)

    def _kept(self, span: range, marks: slice) -> Iterator[Token]:
        tags = [(mark.offset, mark.tag) for mark in self._layout.marks[marks]]
        return weave(self._layout.text, span, tags, self._layout.symbols)

    def _translated(self, sentence: _Sentence, probes: Mapping[str, str]) -> list[Token]:
        start, pair, symbols = sentence.start, sentence.pair, self._layout.symbols
        tags = sentence.placement.place(probes) if sentence.placement else []
        if sentence.placement and not sentence.placement.sure:
            self._doubts.add(Doubt.FORMATTING)
        breaks = self._wraps(range(start, start + len(pair.source)))
        spaces = wrap(pair, [offset - start for offset in breaks]) if breaks else []
        placed = {there: symbols[start + here] for here, there in pair.links.items()}
        placed |= {space: symbols[offset] for space, offset in zip(spaces, breaks, strict=False)}
        spare = [symbols[offset] for offset in breaks[len(spaces) :]]
        # A line feed with no words to part would only add an empty line.
        spare = [token for token in spare if isinstance(token, Tag)]
        return [*weave(pair.target, range(len(pair.target)), tags, placed), *spare]
