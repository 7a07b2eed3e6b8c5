"""What the two searches, CTranslate2's and PyTorch's, have in common."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Annotated, NamedTuple

from annotated_types import Ge, Le

from tolka.models.architecture import MAX_POSITIONS
from tolka.settings import NonNegative, Positive, Settings

MAX_BEAM = 100
# The decoder's start token and a language's label take positions too.
_LONGEST = MAX_POSITIONS - 2


@dataclass(frozen=True)
class Decoding(Settings):
    """How a translation is searched for."""

    beam: Annotated[int, Ge(1), Le(MAX_BEAM)] = 4
    """Hypotheses kept at each step; 1 is greedy search."""
    length_penalty: NonNegative = 1.0
    """A hypothesis scores its log-probability over its length to this power."""
    length_ratio: Positive = 2.0
    """A translation may have about this many tokens for each source token."""
    no_repeat_ngram: Annotated[int, Ge(0)] = 0
    """No run of this many tokens occurs twice in a translation; 0 allows any."""
    sampling_topk: Annotated[int, Ge(0)] = 1
    """Draw each token from this many of the likeliest, with no beam; 0 is all, 1 draws nothing."""
    temperature: Positive = 1.0
    """When tokens are drawn, their log-probabilities are divided by this."""
    seed: Annotated[int, Ge(0)] = 0
    """Tokens are drawn alike for the same sentences and seed."""
    retry: bool = True
    """Search again, in other ways, for a sentence that came out faulty."""

    @property
    def samples(self) -> bool:
        return self.sampling_topk != 1

    @property
    def width(self) -> int:
        """The hypotheses that a search holds for each source."""
        return 1 if self.samples else self.beam

    def limit(self, source_length: int) -> int:
        """The most tokens that a translation may have, its end token included.

        The limit rises in stairs, because CTranslate2 takes one limit for a whole batch and a
        translation must not depend on its neighbours.
        """
        return min(math.ceil(self.length_ratio * 8 * (source_length // 8 + 1)) + 8, _LONGEST)


class Hypothesis(NamedTuple):
    """A translation of one source."""

    ids: list[int]
    """The tokens, without a forced prefix or the end token."""
    score: float
    """The log-probability, under the length penalty."""
    finished: bool
    """False if the length limit, and not the model, ended it."""
    rivals: Sequence["Hypothesis"] = ()
    """What else the beam found, best first."""


def best_of(hypotheses: Iterable[Hypothesis]) -> Hypothesis:
    best, *rivals = sorted(hypotheses, key=lambda hypothesis: -hypothesis.score)
    return Hypothesis(best.ids, best.score, best.finished, rivals)


def batches(
    sources: Sequence[Sequence[int]], tokens: int, decoding: Decoding | None = None
) -> Iterator[list[int]]:
    """Indices of sources of like length, longest first, at most `tokens` with their padding.

    With `decoding`, the sources of a batch also share their length limit.
    """
    order = sorted(range(len(sources)), key=lambda index: -len(sources[index]))
    for _, group in groupby(order, lambda index: decoding and decoding.limit(len(sources[index]))):
        indices = list(group)
        start = 0
        while start < len(indices):
            rows = max(1, tokens // len(sources[indices[start]]))
            yield indices[start : start + rows]
            start += rows
