"""Which words of a translation stand for a few words of its source.

The model scores its translation with and without them: the words that lose probability depend
on them. This needs no attention weights, so it works for every engine and model family.
"""

from itertools import accumulate, chain, pairwise

import regex

from tolka.translation.direction import Direction
from tolka.translation.glossary import WORD
from tolka.translation.protection import spans

Span = tuple[int, int]

_SPACED = regex.compile(r"\S+")
_CORE = regex.compile(r"\w(?:.*\w)?")
# Scoring is less fragile than writing, so it may take this many times a model's longest source.
_GROWTH = 2
# The log-probability that a word must lose, and the share of that loss that its neighbours must.
_LEAST_LOSS = 1.0
_NEIGHBOUR = 0.5


def locate(
    direction: Direction, source: str, part: Span, translation: str, most: int
) -> Span | None:
    """Up to `most` words in a row, without their outer punctuation. None if none stand out."""
    words = [word.span() for word in _SPACED.finditer(translation)]
    texts = [translation[start:end] for start, end in words]
    losses = _losses(direction, source, source[: part[0]] + source[part[1] :], texts)
    losses = [loss * _replaceable(text) for loss, text in zip(losses, texts, strict=True)]
    if (peak := max(losses, default=0)) < _LEAST_LOSS:
        return None
    first = last = losses.index(peak)
    for _ in range(most - 1):
        left = losses[first - 1] if first else 0
        right = losses[last + 1] if last + 1 < len(words) else 0
        if max(left, right) >= _NEIGHBOUR * peak:
            first, last = (first - 1, last) if left > right else (first, last + 1)
    core = _CORE.search(translation, words[first][0], words[last][1])
    return core.span() if core else None


def _losses(direction: Direction, source: str, without: str, words: list[str]) -> list[float]:
    tokens = direction.target_ids(words)
    target = list(chain.from_iterable(tokens))
    pieces = direction.pieces([source, direction.normaliser(without)])
    if max(len(target), len(pieces[0].ids)) > _GROWTH * direction.longest_source:
        return [0.0] * len(words)
    whole, rest = direction.score(pieces, [target, target])
    edges = pairwise(accumulate(map(len, tokens), initial=0))
    return [sum(whole[start:end]) - sum(rest[start:end]) for start, end in edges]


def _replaceable(word: str) -> bool:
    """Not what must be kept, a number, or a whole clause in a script without spaces."""
    plain = not spans(word) and not any(map(str.isdigit, word))
    return plain and any(map(str.isalpha, word)) and len(WORD.findall(word)) <= 6
