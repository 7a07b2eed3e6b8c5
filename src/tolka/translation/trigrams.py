"""Translating between close languages with a model that knows only runs of up to three words.

Each word lies in up to three overlapping trigrams, whose translations vote on it.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import regex

from tolka.corpus.matching.settings import LONGEST_NGRAM, LONGEST_WORD, WORD
from tolka.translation.protection import Protected
from tolka.translation.results import Translation

# Letters that touch a digit are part of a code or a unit, as in B52 and 5km.
_WORD = rf"(?<![\p{{L}}\p{{M}}\d])(?=.{{1,{LONGEST_WORD}}}\b){WORD}(?![\p{{L}}\p{{M}}\d])"
_PHRASE = regex.compile(rf"{_WORD}(?: {_WORD})*")
_LONGEST_ACRONYM = 4


def translate_by_trigrams(
    texts: Sequence[str], translate: Callable[[Sequence[str]], list[Translation]]
) -> list[Translation]:
    """Replaces each word and keeps all else: order, case, punctuation, numbers and addresses.

    `translate` gets each distinct trigram once, in lower case. A word for which it gives nothing
    usable is copied, which between close languages is a fair guess.
    """
    sentences = [Protected.of(text) for text in texts]
    windows = dict.fromkeys(
        window
        for sentence in sentences
        for prose in sentence.prose
        for phrase in _PHRASE.findall(prose)
        for window in _windows(phrase)
    )
    translations = {
        window: words
        for window, found in zip(windows, translate(list(windows)), strict=True)
        if not found.doubts and len(words := found.text.lower().split()) == window.count(" ") + 1
    }

    def replace(prose: str) -> str:
        return _PHRASE.sub(lambda phrase: _merge(phrase[0], translations), prose)

    return [Translation(each.join([*map(replace, each.prose)])) for each in sentences]


def _windows(phrase: str) -> list[str]:
    words = phrase.lower().split(" ")
    starts = range(max(1, len(words) - LONGEST_NGRAM + 1))
    return [" ".join(words[start : start + LONGEST_NGRAM]) for start in starts]


def _merge(phrase: str, translations: Mapping[str, Sequence[str]]) -> str:
    words = phrase.split(" ")
    votes: list[Counter[str]] = [Counter() for _ in words]
    for start, window in enumerate(_windows(phrase)):
        for offset, word in enumerate(translations.get(window, ())):
            # The middle of a trigram has context on both sides, so it wins a tie.
            votes[start + offset][word] += 3 if offset == 1 else 2
    return " ".join(
        _cased_like(word, cast.most_common(1)[0][0]) if cast else word
        for word, cast in zip(words, votes, strict=True)
    )


def _cased_like(source: str, word: str) -> str:
    if source.islower():
        return word
    if source == source.capitalize():
        return word.capitalize()
    # Capitals inside a word mark an acronym or a brand, which stays. Longer ones are a heading.
    return word.upper() if source.isupper() and len(source) > _LONGEST_ACRONYM else source
