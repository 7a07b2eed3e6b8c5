"""The rows of a large corpus that are most like a small one.

The method is Moore and Lewis's, "Intelligent selection of language model training data", on
characters, since a small corpus of an inflecting language shares few whole words with any other.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from tolka.corpus.filters.characters import classes, word_symbols
from tolka.corpus.filters.column import Column, folds, measure
from tolka.corpus.filters.ngrams import IN_BOTH, CharacterModels
from tolka.corpus.splits import selected
from tolka.corpus.storage import Corpus, write_corpus

_ORDER = 5
_MOST_TAUGHT = 10_000
# A few characters are little evidence, and would otherwise put headings at both ends.
_DOUBT_CHARACTERS = 40
# Words count by their first letters. More rows would hold many foreign ones by chance.
_STEM, _STEM_ROWS = 5, 500
# The share of known words that the language's own text must have for them to tell anything.
_LEAST_EXPECTED = 0.6
# News beside picture captions has over 0.4 of that share, and Czech beside Sorbian under 0.25.
_LEAST_FAMILIAR = 0.3


def closest(corpus: Corpus, reference: Corpus, rows: int, folder: Path) -> Corpus:
    """At most `rows` rows, the closest first. Those that `reference` holds already come last."""
    shared = [code for code in corpus.languages if code in reference.languages]
    distances = np.sum([_distances(corpus, reference, code) for code in shared], axis=0)
    ranks = np.argsort(np.argsort(distances, kind="stable"))
    kept = ranks < rows
    ordered = pl.concat(selected(corpus, kept))[np.argsort(ranks[kept])]
    return write_corpus(folder, corpus.languages, [(ordered, None)])


def is_foreign(corpus: Corpus, reference: Corpus, language: str) -> bool:
    """Whether it has far fewer of the reference's words than more text of that language would."""
    known, words = (_stems(each, language) for each in (reference, corpus))
    # By Good and Turing, new text has about as many unknown words as this has words seen once.
    expected = len(known.filter(known.is_duplicated())) / max(1, len(known))
    found = len(words.filter(words.is_in(known.implode()))) / max(1, len(words))
    return expected >= _LEAST_EXPECTED and found < _LEAST_FAMILIAR * expected


def _stems(corpus: Corpus, language: str) -> pl.Series:
    texts = _sample(corpus, language, _STEM_ROWS).str.normalize("NFC").str.to_lowercase()
    return texts.str.extract_all(r"[\p{L}\p{M}]+").explode().drop_nulls().str.head(_STEM)


def _distances(corpus: Corpus, reference: Corpus, language: str) -> np.ndarray:
    """For each row, the bits a character that the reference's model needs beyond the corpus's."""
    taught = min(len(reference), _MOST_TAUGHT)
    # Each of the corpus's two models learns from half, and so from as much as the reference's.
    wanted, usual = _spread(reference, language, taught), _spread(corpus, language, 2 * taught)
    models = CharacterModels.learn(
        [wanted, usual], [np.full(len(wanted), IN_BOTH), folds(usual)], word_symbols(True), _ORDER
    )
    known = _over(reference, language, lambda column: column.spelling)

    def distances(column: Column) -> np.ndarray:
        as_wanted, as_usual = models.bits(column, folds(column))
        excess = (as_wanted - as_usual) / (column.characters + _DOUBT_CHARACTERS)
        return np.where(np.isin(column.spelling, known), np.inf, excess)

    return _over(corpus, language, distances)


def _spread(corpus: Corpus, language: str, rows: int) -> Column:
    return measure(_sample(corpus, language, rows), classes())


def _sample(corpus: Corpus, language: str, rows: int) -> pl.Series:
    texts = corpus.scan().select(language).gather_every(max(1, len(corpus) // rows))
    return texts.collect().to_series()


def _over(corpus: Corpus, language: str, value: Callable[[Column], np.ndarray]) -> np.ndarray:
    return np.concatenate([value(measure(rows[language], classes())) for rows in corpus.batches()])
