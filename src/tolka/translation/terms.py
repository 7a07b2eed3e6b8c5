"""Making a translation use the glossary's terms, in a form that fits the sentence.

The gentlest way that works is taken: the model's own translation, then another from a wider beam.
Else the model's word for the term is replaced, and the model chooses the new word's ending.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import regex

from tolka.decoding.settings import Decoding
from tolka.languages.inflection import Likeness, likeness, resembles, stem
from tolka.translation.alignment import locate
from tolka.translation.direction import Direction, Piece, Search
from tolka.translation.doubts import doubted
from tolka.translation.glossary import WORD, Glossary, Occurrence
from tolka.translation.results import Doubt, Translation

_WIDE = Decoding(beam=12)
_ENDINGS = Decoding(beam=6)
_ENDING = regex.compile(r"[\p{L}\p{M}]*")


@dataclass(frozen=True)
class Terminology:
    direction: Direction
    glossary: Glossary

    def search(self, search: Search, pieces: Sequence[Piece]) -> list[Translation]:
        done = search(pieces)
        wanted = {}
        for index, piece in enumerate(pieces):
            terms = self.glossary.find(piece.text)
            if self.glossary.lacking(terms, done[index].text):
                wanted[index] = terms
        lists = self.direction.candidates(_WIDE, [pieces[index] for index in wanted])
        for (index, terms), others in zip(wanted.items(), lists, strict=True):
            done[index] = self._with_terms(pieces[index], terms, done[index], others)
        return done

    def _with_terms(
        self, piece: Piece, terms: list[Occurrence], first: Translation, others: list[Translation]
    ) -> Translation:
        term = terms[0].term
        if piece.text.casefold() == term.source.casefold():
            opens = piece.text[0].isupper() and term.source[0].islower()
            return Translation(_capitalised(term.targets[0]) if opens else term.targets[0])
        sound = [first, *(other for other in others if other.doubts <= first.doubts)]
        best = min(sound, key=lambda each: len(self.glossary.lacking(terms, each.text)))
        for each in self.glossary.lacking(terms, best.text):
            if each.likeness is Likeness.SURE and (text := self._put_in(piece, each, best.text)):
                best = doubted(replace(best, text=text), Doubt.TERM_FORM)
        return replace(best, score=None) if first.score is None else best

    def _put_in(self, piece: Piece, occurrence: Occurrence, translation: str) -> str | None:
        """None if the term has no place, or if what stands there may well be a form of it."""
        targets = occurrence.term.targets
        most = max(len(occurrence.term.source.split()), len(targets[0].split())) + 1
        span = locate(self.direction, piece.text, occurrence.span, translation, most)
        if span is None:
            return None
        start, end = span
        before, old, after = translation[:start], translation[start:end], translation[end:]
        if any(
            all(any(resembles(w, lemma) for w in WORD.findall(old)) for lemma in WORD.findall(each))
            for each in targets
        ):
            return None
        opens = old[0].isupper() and not any(map(str.isalnum, before))
        lemmas = (_capitalised(targets[0]) if opens else targets[0]).split(" ")
        for place, lemma in enumerate(lemmas):
            rest = "".join(f" {later}" for later in lemmas[place + 1 :])
            before += self._inflected(piece, before, lemma, rest + after) + " " * bool(rest)
        return before + after

    def _inflected(self, piece: Piece, before: str, lemma: str, after: str) -> str:
        """The model goes on from the stem to offer endings. The whole sentence then judges them."""
        base, language = stem(lemma), self.direction.target
        start = before + base
        [offers] = self.direction.candidates(_ENDINGS, [piece], start)
        endings = (_ENDING.match(each.text, len(start)) for each in offers)
        words = [lemma, *(base + ending[0] for ending in endings if ending)]
        forms = [w for w in dict.fromkeys(words) if likeness(w, lemma, language) is Likeness.SURE]
        if len(forms) == 1:
            return lemma
        targets = self.direction.target_ids([before + form + after for form in forms])
        totals = list(map(sum, self.direction.score([piece] * len(forms), targets)))
        return forms[totals.index(max(totals))]


def carried(
    first: Direction, second: Direction, source: str, terms: Sequence[Occurrence], middle: str
) -> Glossary:
    """A glossary for one sentence in a pivot language, of the words that its terms became."""
    rows = []
    for term, part, sure in terms:
        most = len(term.source.split()) + 1
        if sure is Likeness.SURE and (span := locate(first, source, part, middle, most)):
            rows += [(middle[slice(*span)], target) for target in term.targets]
    return Glossary(rows, second.source, second.target, second.normaliser)


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
