"""A language's commonest words and their n-grams, counted."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tolka.corpus.matching.settings import LONGEST_NGRAM, LONGEST_WORD, WORD, Matching
from tolka.corpus.storage import Corpus
from tolka.errors import InputError

PLACES = [f"word{place}" for place in range(LONGEST_NGRAM)]


@dataclass(frozen=True)
class Counts:
    words: pl.Series
    """In lower case, commonest first. A word's place here is its id."""
    ngrams: list[pl.DataFrame]
    """For each length from 1: ids under `PLACES`, and `count`. In the order of the ids."""

    @property
    def frequencies(self) -> np.ndarray:
        return self.ngrams[0]["count"].to_numpy()


def count(corpus: Corpus, language: str, settings: Matching) -> Counts:
    """No n-gram spans punctuation, a number or the end of a line, and a line counts once."""
    stride = 1 + len(corpus) // (settings.lines + 1)
    lines = corpus.scan().select(token=language).gather_every(stride)
    ended = pl.col("token").unique(maintain_order=True).str.to_lowercase() + "."
    tokens = lines.select(ended.str.extract_all(rf"{WORD}|\S").explode()).collect()
    token = pl.col("token")
    words = (
        tokens.group_by("token")
        .len()
        .filter(token.str.contains(f"^{WORD}$"), token.str.len_chars() <= LONGEST_WORD)
        .sort("len", "token", descending=[True, False])["token"]
        .head(settings.words)
    )
    if words.is_empty():
        raise InputError(f"There are no words in {language} to match. Check its corpus.")
    ids = tokens.join(words.to_frame().with_row_index("id"), "token", "left", maintain_order="left")
    windows = ids.select(pl.col("id").shift(-at).alias(name) for at, name in enumerate(PLACES))
    return Counts(
        words,
        [
            windows.select(places).drop_nulls().group_by(places).len("count").sort(places)
            for places in (PLACES[:length] for length in range(1, LONGEST_NGRAM + 1))
        ],
    )
