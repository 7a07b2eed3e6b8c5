"""One model in one direction: from plain prose to its pieces, and from its tokens to text."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import regex

from tolka.decoding.engines import Engine
from tolka.decoding.settings import Decoding, Hypothesis
from tolka.languages.normalise import Normaliser
from tolka.subwords.vocabulary import Vocabulary
from tolka.translation.casing import in_capitals, usual_case
from tolka.translation.doubts import review
from tolka.translation.results import Doubt, Translation, join
from tolka.translation.sentences import LETTER, split_long, split_sentences

# A label in a list or a table, from which a model would make up a sentence.
_LONE_LETTER = regex.compile(r"\W*\p{LC}\W*")
# A retry may not repeat about this many characters.
_REPEAT = 12


class Piece(NamedTuple):
    """Text in the form that training had: normalised, cased and short enough."""

    text: str
    ids: list[int]


Search = Callable[[Sequence[Piece]], list[Translation]]


@dataclass(frozen=True)
class Direction:
    """A model and all that it needs to translate from one language to another."""

    source: str
    target: str
    engine: Engine
    vocabulary: Vocabulary
    alphabet: frozenset[str]
    """The characters that the model can read."""
    normaliser: Normaliser
    abbreviations: frozenset[str]
    longest_source: int

    def split(self, text: str) -> list[str]:
        return split_sentences(text, self.source, self.abbreviations, self._is_name)

    def pieces(self, texts: Sequence[str]) -> list[Piece]:
        return list(map(Piece, texts, self.vocabulary.encode(texts, self.source)))

    def prose(self, search: Search, texts: Sequence[str]) -> list[Translation]:
        """The layer that makes pieces. Each distinct one that has words is searched for once."""
        sources = list(map(self.normaliser, texts))
        capitals = [index for index, source in enumerate(sources) if in_capitals(source)]
        for index in capitals:
            sources[index] = usual_case(sources[index], self.vocabulary.lexicon(self.source))

        pieces = self.pieces(list(filter(_has_words, dict.fromkeys(sources))))
        cut = {p.text: self._cut(p.text) for p in pieces if len(p.ids) > self.longest_source}
        if cut:
            parts = dict.fromkeys(part for parts in cut.values() for part in parts)
            pieces = [p for p in pieces if p.text not in cut and p.text not in parts]
            pieces += self.pieces(list(filter(_has_words, parts)))
        done = dict(zip([piece.text for piece in pieces], search(pieces), strict=True))
        for text, each in cut.items():
            done[text] = join([done.get(part) or Translation(part) for part in each], " ")

        found = [done.get(s) or Translation(text) for text, s in zip(texts, sources, strict=True)]
        for index in capitals:
            found[index] = replace(found[index], text=found[index].text.upper())
        return found

    def best(self, decoding: Decoding, scores: bool, pieces: Sequence[Piece]) -> list[Translation]:
        """Runs the model on each piece, and again where it failed."""
        done = self._decode(pieces, decoding, scores)
        retries = defaultdict(list)
        for index, found in enumerate(done if decoding.retry else ()):
            if found.doubts and found.doubts != {Doubt.NUMBERS}:
                retries[_retry(decoding, pieces[index], found)].append(index)
        for again, failed in retries.items():
            retried = self._decode([pieces[index] for index in failed], again, scores)
            for index, found in zip(failed, retried, strict=True):
                if Doubt.UNFINISHED not in found.doubts or found.doubts < done[index].doubts:
                    done[index] = found
        return done

    def candidates(
        self, decoding: Decoding, pieces: Sequence[Piece], start: str = ""
    ) -> list[list[Translation]]:
        """For each piece, a beam's distinct texts, best first. They all open with `start`."""
        forced = self.target_ids([start])[0] if start else []
        lists = []
        for piece, best in zip(pieces, self._search(pieces, decoding, True, forced), strict=True):
            hypotheses = [each._replace(ids=forced + each.ids) for each in (best, *best.rivals)]
            distinct: dict[str, Translation] = {}
            for found in self._reviewed([piece] * len(hypotheses), hypotheses, scores=True):
                distinct.setdefault(found.text, found)
            lists.append(list(distinct.values()))
        return lists

    def target_ids(self, texts: Sequence[str]) -> list[list[int]]:
        return self.vocabulary.target_side.encode(texts, self.target)

    def score(self, pieces: Sequence[Piece], targets: Sequence[list[int]]) -> list[list[float]]:
        """The log-probability of each token of each target, and of its end."""
        framed = [self._label + target for target in targets]
        rows = self.engine.score(self._framed(pieces), framed)
        return [row[len(self._label) :] for row in rows]

    @cached_property
    def _label(self) -> list[int]:
        return self.vocabulary.target_prefix(self.target)

    def _is_name(self, word: str) -> bool:
        """A lexicon has the longest pieces for the spelling that it saw most."""
        return self._length(word) < self._length(word.lower())

    def _length(self, text: str) -> int:
        return len(self.vocabulary.encode([text], self.source)[0])

    def _cut(self, text: str) -> list[str]:
        return [
            piece.strip()
            for sentence in self.split(text)
            for piece in split_long(sentence, self._length, self.longest_source)
        ]

    def _framed(self, pieces: Sequence[Piece]) -> list[list[int]]:
        *before, end = self.vocabulary.frame_source((), self.target, source=self.source)
        return [[*before, *piece.ids, end] for piece in pieces]

    def _search(
        self, pieces: Sequence[Piece], decoding: Decoding, scores: bool, forced: Sequence[int] = ()
    ) -> list[Hypothesis]:
        if not pieces:
            return []
        return self.engine.translate(
            self._framed(pieces), decoding, [*self._label, *forced], scores
        )

    def _decode(
        self, pieces: Sequence[Piece], decoding: Decoding, scores: bool
    ) -> list[Translation]:
        return self._reviewed(pieces, self._search(pieces, decoding, scores), scores)

    def _reviewed(
        self, pieces: Sequence[Piece], hypotheses: Sequence[Hypothesis], scores: bool
    ) -> list[Translation]:
        outputs = self.vocabulary.decode([hypothesis.ids for hypothesis in hypotheses])
        found = [
            review(piece.text, " ".join(output.split()), hypothesis.ids, hypothesis.finished)
            for piece, output, hypothesis in zip(pieces, outputs, hypotheses, strict=True)
        ]
        if not scores:
            return found
        return [replace(each, score=h.score) for each, h in zip(found, hypotheses, strict=True)]


def _has_words(text: str) -> bool:
    return bool(LETTER.search(text)) and not _LONE_LETTER.fullmatch(text)


def _retry(decoding: Decoding, piece: Piece, failed: Translation) -> Decoding:
    """No repeats if the first try looped. Otherwise more room, but not for a long loop."""
    ngram = max(3, round(_REPEAT * len(piece.ids) / len(piece.text)))
    if Doubt.LOOP in failed.doubts:
        return replace(decoding, no_repeat_ngram=ngram)
    return replace(decoding, length_ratio=2 * decoding.length_ratio, no_repeat_ngram=3 * ngram)
