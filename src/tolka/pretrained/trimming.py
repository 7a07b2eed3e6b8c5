"""Which pieces of a pretrained lexicon are worth their rows."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from string import ascii_letters, digits, punctuation

from tolka.subwords.lexicon import Lexicon

# A letter rarer than this in every language is from a quoted name or a stray line.
_ALPHABET_SHARE = 1e-4


def alphabet_of(languages: Iterable[Mapping[str, int]]) -> set[str]:
    """From each language's word counts: its usual letters in both cases, and all other signs."""
    alphabet = {" ", *digits, *punctuation}
    for words in languages:
        counts: Counter[str] = Counter()
        for word, count in words.items():
            for character in word:
                counts[character] += count
        fewest = _ALPHABET_SHARE * counts.total()
        usual = "".join(c for c, count in counts.items() if count >= fewest or not c.isalpha())
        alphabet.update(usual, usual.lower(), usual.upper())
    if not alphabet.isdisjoint(ascii_letters):
        alphabet.update(ascii_letters)
    return alphabet


def trim(
    lexicon: Lexicon, words: Iterable[str], alphabet: Collection[str], needed: Iterable[str]
) -> Lexicon:
    """Keeps characters, what `alphabet` can spell, the pieces of `words`, and those `needed`.

    Every part of a kept piece is kept too. Merges pass through those, so the words are cut as
    they were before.
    """
    spellings = lexicon.spellings()
    used = {piece for word in words for piece in lexicon.processor.encode(word)}
    whole = {*needed, *(spellings[piece].decode(errors="ignore") for piece in used)}
    parts = {
        piece[start:end] for piece in whole for end in range(len(piece) + 1) for start in range(end)
    }
    letters = frozenset(alphabet)
    scores = {
        piece: score
        for piece, score in zip(lexicon.pieces, lexicon.scores, strict=True)
        if len(piece) == 1 or piece in parts or letters.issuperset(piece)
    }
    return replace(lexicon, pieces=tuple(scores), scores=tuple(scores.values()))
