"""Which words of a translation stand for a few words of its source.

The model scores its translation with and without them: the words that lose probability depend
on them. This needs no attention weights, so it works for every engine and model family.
"""

from collections.abc import Sequence
from itertools import accumulate, chain, pairwise

import regex

from tolka.translation.direction import Direction
from tolka.translation.glossary import WORD, Span
from tolka.translation.protection import spans

_SPACED = regex.compile(r"\S+")
_CORE = regex.compile(r"\w(?:.*\w)?")
# Scoring is less fragile than writing, so it may take this many times a model's longest source.
_GROWTH = 2
# The log-probability that a word must lose, and the share of that loss that its neighbours must.
_LEAST_LOSS = 1.0
_NEIGHBOUR = 0.3


def locate(
    direction: Direction,
    source: str,
    parts: Sequence[Span],
    translation: str,
    most: int,
    taken: Sequence[Span] = (),
) -> Span | None:
    """Up to `most` words in a row, without their outer punctuation. None if none stand out.

    `parts` are all the places of one term, since the model needs only one of them to write it.
    Words that are `taken` are passed over.
    """
    words = [word.span() for word in _SPACED.finditer(translation)]
    texts = [translation[start:end] for start, end in words]
    whole, without, alone = _scores(direction, source, parts, texts)
    losses = [a - b for a, b in zip(whole, without, strict=True)]
    for place, (start, end) in enumerate(words):
        if not _replaceable(texts[place]) or any(a < end and start < b for a, b in taken):
            losses[place] = 0
    if (peak := max(losses, default=0)) < _LEAST_LOSS:
        return None

    def claim(place: int) -> float:
        """A neighbour also loses by the gap in the source, so it must do well on the part alone."""
        return losses[place] if 0 <= place < len(words) and alone[place] > without[place] else 0

    first = last = losses.index(peak)
    for _ in range(most - 1):
        left, right = claim(first - 1), claim(last + 1)
        if max(left, right) >= _NEIGHBOUR * peak:
            first, last = (first - 1, last) if left > right else (first, last + 1)
    core = _CORE.search(translation, words[first][0], words[last][1])
    return core.span() if core else None


def _scores(
    direction: Direction, source: str, parts: Sequence[Span], words: list[str]
) -> list[list[float]]:
    """Each word's log-probability given the whole source, all but the parts, and one alone."""
    tokens = direction.target_ids(words)
    target = list(chain.from_iterable(tokens))
    bounds = [0, *chain.from_iterable(parts), len(source)]
    rest = "".join(source[a:b] for a, b in zip(bounds[::2], bounds[1::2], strict=True))
    sources = source, rest, source[slice(*parts[0])]
    pieces = direction.pieces(list(map(direction.normaliser, sources)))
    if max(len(target), len(pieces[0].ids)) > _GROWTH * direction.longest_source:
        return [[0.0] * len(words)] * len(sources)
    edges = list(pairwise(accumulate(map(len, tokens), initial=0)))
    rows = direction.score(pieces, [target] * len(sources))
    return [[sum(row[a:b]) for a, b in edges] for row in rows]


def _replaceable(word: str) -> bool:
    """Not what must be kept, a number, or a whole clause in a script without spaces."""
    plain = not spans(word) and not any(map(str.isdigit, word))
    return plain and any(map(str.isalpha, word)) and len(WORD.findall(word)) <= 6
