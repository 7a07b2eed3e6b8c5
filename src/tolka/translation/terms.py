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
from tolka.translation.glossary import WORD, Glossary, Occurrence, Span, Term, grouped
from tolka.translation.results import Doubt, Translation

_WIDE = Decoding(beam=12)
# An ending is only a few tokens.
_ENDINGS = Decoding(beam=6, length_ratio=0.01)
# A word of up to this many letters is seldom the translation of a long one.
_FUNCTION_WORD = 3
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
        sure = grouped(each for each in terms if each.likeness is Likeness.SURE)
        for term, *_ in self.glossary.lacking(terms, best.text):
            due = sure.get(term, [])
            if self.glossary.lacking(due, best.text) and (
                text := self._put_in(piece, term, [each.span for each in due], best.text)
            ):
                best = doubted(replace(best, text=text), Doubt.TERM_FORM)
        return replace(best, score=None) if first.score is None else best

    def _put_in(self, piece: Piece, term: Term, parts: list[Span], translation: str) -> str | None:
        """None if the term has no place, or if what stands there may well be a form of it."""
        # The other half of a compound would be replaced with it.
        if any("-" in piece.text[a - 1 : a] + piece.text[b : b + 1] for a, b in parts):
            return None
        targets = term.targets
        most = max(len(term.source.split()), len(targets[0].split())) + 1
        written = self.glossary.written([term], translation)[term]
        taken = [each.span for each in written if each.likeness is Likeness.SURE]
        span = locate(self.direction, piece.text, parts, translation, most, taken)
        if span is None:
            return None
        start, end = span
        before, old, after = translation[:start], translation[start:end], translation[end:]
        # Where the model dropped the term, the word that follows the gap depends on it most.
        if len(old) <= _FUNCTION_WORD < len(term.source) // 2:
            return None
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
    for term, group in grouped(e for e in terms if e.likeness is Likeness.SURE).items():
        parts, most = [each.span for each in group], len(term.source.split()) + 1
        if span := locate(first, source, parts, middle, most):
            rows += [(middle[slice(*span)], target) for target in term.targets]
    return Glossary(rows, second.source, second.target, second.normaliser)


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
