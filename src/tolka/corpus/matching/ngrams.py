"""Pairs the n-grams of two monolingual corpora, as training text for a character-level model."""

import logging
from pathlib import Path

import polars as pl

from tolka.corpus.matching.counts import PLACES, Counts, count
from tolka.corpus.matching.settings import Matching
from tolka.corpus.matching.words import link_words
from tolka.corpus.storage import Corpus, write_corpus
from tolka.errors import InputError

logger = logging.getLogger(__name__)

# That both corpora hold an n-gram is evidence too, so its words need less belief than a lone one.
_LEAST_BELIEF = (0.5, 0.1, 0.05)


def match(
    a: Corpus, b: Corpus, languages: tuple[str, str], settings: Matching, folder: Path
) -> Corpus:
    """Words, bigrams and trigrams of `a` beside their likeliest counterparts in `b`.

    They are in lower case, and their weights have a mean of 1.
    """
    source, target = languages
    ours, theirs = count(a, source, settings), count(b, target, settings)
    links = link_words(ours, theirs)
    found = [_pair(length, links, ours, theirs) for length in range(1, len(PLACES) + 1)]
    if found[1].is_empty():
        raise InputError(
            f"No two words in a row of the {source} text resemble two of the {target} text."
            " Matching needs close languages in one script, and thousands of lines of each."
        )
    logger.info(
        "Matched %s words, %s bigrams and %s trigrams of %s and %s.",
        *(f"{len(pairs):,}" for pairs in found),
        *languages,
    )
    weight = pl.col("count") ** settings.weighting
    rows = pl.concat(found).select(
        pl.col("ours").alias(source),
        pl.col("theirs").alias(target),
        file=pl.lit("matched n-grams"),
        line=pl.int_range(1, pl.len() + 1),
        weight=weight / weight.mean(),
    )
    return write_corpus(folder, languages, [(rows, None)])


def _pair(length: int, links: pl.DataFrame, ours: Counts, theirs: Counts) -> pl.DataFrame:
    """Each of our n-grams is spelt out in every way that the links allow, and looked up in theirs.

    So the work follows the number of n-grams, where comparing them all would follow its square.
    """
    places = PLACES[:length]
    linked = [f"linked {place}" for place in places]
    pairs = ours.ngrams[length - 1].with_columns(belief=pl.lit(1.0))
    for place, other in zip(places, linked, strict=True):
        pairs = (
            pairs.join(links.rename({"source": place, "target": other, "belief": "link"}), place)
            .with_columns(pl.col("belief") * pl.col("link"))
            .filter(pl.col("belief") >= _LEAST_BELIEF[length - 1])
            .drop("link")
        )
    attested = theirs.ngrams[length - 1].rename({"count": "their count"})
    # The rarer of the two bounds how often one can stand for the other.
    best = (
        pairs.join(attested, left_on=linked, right_on=places)
        .with_columns(count=pl.min_horizontal("count", "their count"))
        .sort(*places, -pl.col("belief") * pl.col("count"), *linked)
        .unique(places, keep="first", maintain_order=True)
    )

    def text(counts: Counts, columns: list[str]) -> pl.Expr:
        return pl.concat_str([counts.words.gather(best[name]) for name in columns], separator=" ")

    return best.select("count", ours=text(ours, places), theirs=text(theirs, linked))
