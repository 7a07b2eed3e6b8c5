"""Words that are spelt alike, and the sound changes between them, learnt from the words alone."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from tolka.cores import allowed_cores

_CANDIDATES = 8
_BLOCK = 512
# Counts by which a letter's changes before one letter lean on its changes anywhere, and those on
# a uniform draw from this many changes.
_SMOOTHING, _CHANGES = 5.0, 1000


def similar_words(sources: pl.Series, targets: pl.Series) -> pl.DataFrame:
    """`source` and `target` ids: for each word the nearest few by edit distance, accents aside."""
    ours, theirs = _bare(sources), _bare(targets)
    found = []
    for block in ours.iter_slices(_BLOCK):
        # A cognate shares at least half of its letters.
        limits = (block["length"].to_numpy() + 1) // 2
        near = theirs.filter(
            pl.col("length").is_between(block["length"][0] - 3, block["length"][-1] + 3)
        )
        distances = cdist(
            block["word"].to_list(),
            near["word"].to_list(),
            scorer=Levenshtein.distance,
            dtype=np.uint8,
            workers=allowed_cores(),
        )
        limits = np.minimum(limits, distances.min(axis=1, initial=100) + 1).astype(np.uint8)
        rows, columns = np.divmod(np.flatnonzero(distances <= limits[:, None]), len(near) or 1)
        pairs = {"source": block["id"][rows], "target": near["id"][columns]}
        found.append(
            pl.DataFrame(pairs | {"distance": distances[rows, columns]})
            .sort("source", "distance", "target")
            .filter(pl.int_range(pl.len()).over("source") < _CANDIDATES)
        )
    return pl.concat(found).select("source", "target")


def _bare(words: pl.Series) -> pl.DataFrame:
    bare = words.str.normalize("NFD").str.replace_all(r"[\u0300-\u036f]", "")
    frame = pl.DataFrame({"word": bare, "length": bare.str.len_chars().cast(pl.Int32)})
    return frame.with_row_index("id").sort("length", "id")


@dataclass(frozen=True)
class Changes:
    """What each letter of each pair's source becomes in its target: itself, others or nothing."""

    pair: np.ndarray
    """For each letter, the pair that it is in. The other fields are ids, one for each letter."""
    letter: np.ndarray
    change: np.ndarray
    bigram: np.ndarray
    """The letter with the one after it."""
    bigram_change: np.ndarray
    kept: np.ndarray

    @classmethod
    def between(cls, sources: pl.Series, targets: pl.Series) -> "Changes":
        outputs = [*map(_outputs, sources.to_list(), targets.to_list())]
        letters = pl.DataFrame(
            {"letter": (" " + sources).str.split(""), "output": pl.Series(outputs).str.split("|")}
        )
        letters = letters.with_row_index("pair").explode("letter", "output")
        letters = letters.with_columns(following=pl.col("letter").shift(-1, fill_value=" "))

        def ids(*columns: str) -> np.ndarray:
            keys = letters.select(pl.concat_str(columns, separator="|")).to_series()
            return keys.cast(pl.Enum(keys.unique().sort())).to_physical().to_numpy()

        return cls(
            letters["pair"].to_numpy(),
            ids("letter"),
            ids("letter", "output"),
            ids("letter", "following"),
            ids("letter", "following", "output"),
            (letters["letter"] == letters["output"]).to_numpy(),
        )

    def log_probabilities(self, beliefs: np.ndarray) -> np.ndarray:
        """Of each pair's target given its source, learnt from the pairs as far as believed.

        No pair vouches for itself, or any rare change would seem a rule.
        """
        weights = beliefs[self.pair]

        def others(ids: np.ndarray) -> np.ndarray:
            return np.bincount(ids, weights)[ids] - weights

        probability = np.where(self.kept, 0.9, 1 / _CHANGES)
        for seen, changed in [(self.letter, self.change), (self.bigram, self.bigram_change)]:
            probability = (others(changed) + _SMOOTHING * probability) / (others(seen) + _SMOOTHING)
        return np.bincount(self.pair, np.log(probability))


def _outputs(source: str, target: str) -> str:
    """What a space before the word and each of its letters become, with | between them."""
    outputs = [" ", *source]
    for edit in Levenshtein.editops(source, target):
        if edit.tag == "insert":
            outputs[edit.src_pos] += target[edit.dest_pos]
        else:
            outputs[edit.src_pos + 1] = target[edit.dest_pos] if edit.tag == "replace" else ""
    return "|".join(outputs)
