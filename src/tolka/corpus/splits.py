"""Corpora made of other corpora's rows: held-out splits, samples and unions.

All stream. They keep a few numbers for each row in memory, and the held-out rows' keys.
"""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from tolka.corpus.keys import near_keys
from tolka.corpus.leaks import LEAK, held_out_keys, leaked
from tolka.corpus.storage import Batch, Corpus, detached, write_corpus
from tolka.errors import InputError

log = logging.getLogger(__name__)

NEAR_DUPLICATE = "near-duplicate of a held-out row"
_CANDIDATES = 3
"""For each row to hold out, how many are drawn to choose from."""
_MOST_SET_ASIDE = 0.25
"""The share of a corpus that near-duplicates may cost it."""


def split(corpus: Corpus, rows: int, seed: int, folder: Path) -> Corpus:
    """The held-out part: whole documents with about `rows` rows in all, or else `rows` rows."""
    if rows >= len(corpus):
        raise InputError(
            f"Cannot hold out {rows:,} rows of {len(corpus):,}: none would be left to train on. "
            "Hold out fewer, or give more data."
        )
    random = np.random.default_rng(seed)
    chosen = _choose_documents(corpus, rows, random)
    if chosen is None:
        chosen = _choose_rows(corpus, rows, random)
    return _keep(corpus, chosen, folder)


def rest(corpus: Corpus, held_out: Corpus, folder: Path) -> Corpus:
    """The corpus without the part that `split` took from it.

    Copies and near-duplicates of held-out rows are set aside, with their reason.
    """
    identity = ["file", "line", *corpus.languages]
    taken = held_out.scan().select(identity).collect()
    exact = held_out_keys([held_out])
    near = _near_rows(corpus, taken)

    def batches() -> Iterator[Batch]:
        for start, batch in _numbered(corpus):
            batch = batch.with_columns(near=near[start : start + len(batch)])
            batch = batch.join(taken, on=identity, how="anti", maintain_order="left")
            leaks = leaked(batch.select(corpus.languages), exact)
            reason = pl.when(leaks).then(pl.lit(LEAK)).when("near").then(pl.lit(NEAR_DUPLICATE))
            batch = batch.with_columns(reason=reason)
            yield batch.filter(pl.col("reason").is_null()), batch.drop_nulls("reason")

    return write_corpus(folder, corpus.languages, batches())


def sample(corpus: Corpus, rows: int, seed: int, folder: Path) -> Corpus:
    """At most `rows` rows at random, in their order. For one seed, samples are nested."""
    return _keep(corpus, np.random.default_rng(seed).permutation(len(corpus)) < rows, folder)


def join(corpora: Sequence[Corpus], folder: Path) -> Corpus:
    """All the rows of corpora that have the same languages."""
    languages = corpora[0].languages
    for corpus in corpora:
        if set(corpus.languages) != set(languages):
            raise InputError(
                f"Cannot join a corpus in {', '.join(languages)} with one in "
                f"{', '.join(corpus.languages)}. Give each a task of its own instead."
            )
    batches = ((batch, None) for corpus in corpora for batch in corpus.batches())
    return write_corpus(folder, languages, batches)


def _choose_documents(corpus: Corpus, rows: int, random: np.random.Generator) -> np.ndarray | None:
    """A mask of the rows, or None if the documents are unknown, too few or too large."""
    sizes = (
        corpus.scan()
        .drop_nulls("document")
        .group_by("document")
        .len()
        .sort("document")
        .collect(engine="streaming")
    )
    lengths = sizes["len"].to_numpy().astype(np.int64)
    # A few documents among rows that have none would not represent the corpus.
    if lengths.sum() < len(corpus) / 2:
        return None
    limit = min(rows * 1.1, len(corpus) - 1)
    picked, total = [], 0
    for index in random.permutation(np.flatnonzero(lengths <= limit)):
        if total >= rows:
            break
        if total + lengths[index] <= limit:
            picked.append(index)
            total += int(lengths[index])
    if total < rows / 2:
        # One more document overshoots, which is better than cutting it, up to a point.
        larger = np.setdiff1d(np.arange(len(lengths)), picked)
        if not len(larger) or total + lengths[larger].min() > min(4 * rows, len(corpus) / 3):
            log.info("The documents are too large to hold out whole, so single rows are.")
            return None
        picked.append(larger[lengths[larger].argmin()])
    names = sizes["document"].gather(picked).implode()
    mask = corpus.scan().select(pl.col("document").is_in(names).fill_null(False))
    return mask.collect(engine="streaming").to_series().to_numpy()


def _choose_rows(corpus: Corpus, rows: int, random: np.random.Generator) -> np.ndarray:
    """Prefers rows with words and with no near-duplicate, which cost training nothing more."""
    drawn = random.choice(len(corpus), min(len(corpus), rows * _CANDIDATES), replace=False)
    candidates = pl.concat(selected(corpus, _mask(corpus, drawn)))
    texts = candidates.select(corpus.languages)
    keys = _keys(texts)
    shared = keys.join(_key_counts(corpus, keys["key"]), on="key")
    company = np.zeros(len(texts))
    np.maximum.at(company, shared["row"].to_numpy(), shared["len"].to_numpy())
    worded = texts.select(pl.all_horizontal(pl.all().str.contains(r"\p{L}"))).to_series()
    company[~worded.to_numpy()] = np.inf
    best = np.lexsort((random.permutation(len(texts)), company))[:rows]
    return _mask(corpus, np.sort(drawn)[best])


def _near_rows(corpus: Corpus, held_out: pl.DataFrame) -> np.ndarray:
    """A mask of the near-duplicates of held-out rows, those rows included.

    In a corpus made from a few templates, that would be every row. Then only the rarest
    likenesses count, as many as the corpus can afford.
    """
    wanted = _keys(held_out.select(corpus.languages))["key"]
    affordable = len(held_out) + int(len(corpus) * _MOST_SET_ASIDE)
    near = np.zeros(len(corpus), bool)
    for matches in _matches(corpus, wanted):
        near[matches["row"].to_numpy()] = True
    if near.sum() <= affordable:
        return near
    log.warning(
        "Much of the corpus is a near-duplicate of a held-out row, and not all of it can be set "
        "aside. Scores on these rows will flatter the model."
    )
    counts = _key_counts(corpus, wanted)
    rarity = np.full(len(corpus), np.iinfo(np.uint32).max, np.uint32)
    for matches in _matches(corpus, wanted):
        counted = matches.join(counts, on="key")
        np.minimum.at(rarity, counted["row"].to_numpy(), counted["len"].to_numpy())
    return rarity < np.partition(rarity, affordable)[affordable]


def _key_counts(corpus: Corpus, wanted: pl.Series) -> pl.DataFrame:
    """Columns `key` and `len`: how many rows have each of the wanted keys."""
    counts = pl.concat(matches.group_by("key").len() for matches in _matches(corpus, wanted))
    return counts.group_by("key").sum()


def _matches(corpus: Corpus, wanted: pl.Series) -> Iterator[pl.DataFrame]:
    """Columns `row`, counted through the corpus, and `key`, for the wanted keys."""
    for start, batch in _numbered(corpus):
        found = _keys(batch.select(corpus.languages)).filter(pl.col("key").is_in(wanted.implode()))
        yield found.unique().with_columns(pl.col("row") + start)


def _keys(texts: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(near_keys(column) for column in texts)


def _mask(corpus: Corpus, rows: np.ndarray) -> np.ndarray:
    mask = np.zeros(len(corpus), bool)
    mask[rows] = True
    return mask


def _keep(corpus: Corpus, mask: np.ndarray, folder: Path) -> Corpus:
    batches = ((batch, None) for batch in selected(corpus, mask))
    return write_corpus(folder, corpus.languages, batches)


def selected(corpus: Corpus, mask: np.ndarray) -> Iterator[pl.DataFrame]:
    for start, batch in _numbered(corpus):
        yield detached(batch.filter(mask[start : start + len(batch)]))


def _numbered(corpus: Corpus) -> Iterator[tuple[int, pl.DataFrame]]:
    start = 0
    for batch in corpus.batches():
        yield start, batch
        start += len(batch)
