"""Which words of one language may translate which of the other.

The evidence is spelling, frequency and, for common words, the company that they keep. The last
finds the function words that are no cognates, and tells false friends apart.
"""

import numpy as np
import polars as pl

from tolka.corpus.matching.counts import PLACES, Counts
from tolka.corpus.matching.spelling import Changes, similar_words

_ROUNDS = 4
_COMMON_WORDS = 3000
_ANCHORS = 500
_CONTEXT_CANDIDATES = 3
# Scores are in nats. These scale the other evidence to that of the spelling.
_FREQUENCY_WEIGHT = 1.0
_CONTEXT_WEIGHT = 5.0
# The score of having no counterpart, which falls with each letter as a cognate's does.
_ALONE, _ALONE_PER_LETTER = -3.0, -0.6
# What other evidence must make up for when two words have no spelling in common.
_NO_COGNATE = -10.0
_LEAST_BELIEF = 0.05


def link_words(ours: Counts, theirs: Counts) -> pl.DataFrame:
    """`source` and `target` ids, with the `belief`, from 0 to 1, that they are translations."""
    pairs = similar_words(ours.words, theirs.words)
    if pairs.is_empty():
        return pairs.with_columns(belief=pl.lit(0.0))
    links = _believe(pairs, ours, theirs, np.zeros((0, 0)))
    likeness = _context_likeness(links, ours, theirs)
    nearest = np.argsort(-likeness, axis=1, kind="stable")[:, :_CONTEXT_CANDIDATES]
    sources = np.arange(len(nearest)).repeat(nearest.shape[1])
    by_context = pl.DataFrame([sources, nearest.ravel()], pairs.schema, orient="col")
    pairs = pl.concat([pairs, by_context]).unique(maintain_order=True)
    return _believe(pairs, ours, theirs, likeness)


def _believe(
    pairs: pl.DataFrame, ours: Counts, theirs: Counts, likeness: np.ndarray
) -> pl.DataFrame:
    """Expectation maximisation: sound changes are learnt from the pairs, and judge the pairs."""
    source, target = pairs["source"].to_numpy(), pairs["target"].to_numpy()
    changes = Changes.between(ours.words[source], theirs.words[target])
    evidence = -_FREQUENCY_WEIGHT * _frequency_gap(source, target, ours, theirs)
    alone = _ALONE + _ALONE_PER_LETTER * ours.words.str.len_chars().to_numpy()[source]
    common = (source < likeness.shape[0]) & (target < likeness.shape[1])
    # The more often a word was seen, the more its contexts say.
    certainty = np.log(ours.frequencies[source[common]])
    evidence[common] += _CONTEXT_WEIGHT * certainty * likeness[source[common], target[common]]

    beliefs = np.zeros(len(pairs))
    for _ in range(_ROUNDS):
        spelling = np.logaddexp(changes.log_probabilities(beliefs), alone + _NO_COGNATE)
        beliefs = _compete(np.exp(spelling + evidence - alone), source, target)
    return pairs.with_columns(belief=beliefs).filter(pl.col("belief") >= _LEAST_BELIEF)


def _frequency_gap(
    source: np.ndarray, target: np.ndarray, ours: Counts, theirs: Counts
) -> np.ndarray:
    """The log ratio of the words' rates. Below one in the smaller corpus, a rate says nothing."""
    smaller = min(ours.frequencies.sum(), theirs.frequencies.sum())
    rates = [
        counts.frequencies[ids] / counts.frequencies.sum() + 1 / smaller
        for counts, ids in [(ours, source), (theirs, target)]
    ]
    return np.abs(np.log(rates[0] / rates[1]))


def _compete(odds: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Each word has one unit of belief for its candidates and for having none, which has odds 1.

    A target that other words claim is worth less.
    """
    rivals = np.maximum(np.bincount(target, odds)[target] - odds, 0)
    odds = odds * (1 + odds) / (1 + odds + rivals)
    return odds / (1 + np.bincount(source, odds)[source])


def _context_likeness(links: pl.DataFrame, ours: Counts, theirs: Counts) -> np.ndarray:
    """[our word, their word]: the cosine of their neighbours among words that are surely linked."""
    sure = links.filter(pl.col("belief") > 0.5).sort("source", "target")
    anchors = sure.unique("target", keep="first", maintain_order=True).head(_ANCHORS)
    # Twice as many of theirs, so that one of our last finds its counterpart among them.
    return (
        _contexts(ours, anchors["source"].to_numpy(), _COMMON_WORDS)
        @ _contexts(theirs, anchors["target"].to_numpy(), 2 * _COMMON_WORDS).T
    )


def _contexts(counts: Counts, anchors: np.ndarray, words: int) -> np.ndarray:
    """[word, side and anchor]: positive pointwise mutual information, of unit length."""
    frequencies, bigrams = counts.frequencies.astype(float), counts.ngrams[1]
    left, right, together = (bigrams[name].to_numpy() for name in [*PLACES[:2], "count"])
    information = np.log(together / frequencies[left] / frequencies[right] * frequencies.sum())
    columns = np.full(len(frequencies), -1)
    columns[anchors] = np.arange(len(anchors))
    vectors = np.zeros((min(words, len(frequencies)), 2, len(anchors)), np.float32)
    for side, (word, neighbour) in enumerate([(left, right), (right, left)]):
        known = (word < words) & (columns[neighbour] >= 0)
        vectors[word[known], side, columns[neighbour[known]]] = np.maximum(information[known], 0)
    flat = vectors.reshape(len(vectors), -1)
    return flat / np.maximum(np.linalg.norm(flat, axis=1, keepdims=True), 1e-9)
