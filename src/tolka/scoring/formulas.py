"""Each metric's value from its summed statistics, which lie along the last axis.

The arithmetic is in the statistics' own precision and in sacreBLEU's order. A p-value counts the
resamples beyond a threshold, so one that is rounded otherwise could change it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Formula = Callable[[Floats], Floats]


def bleu(sums: Floats) -> Floats:
    """From the two lengths, the matches of four orders, and the n-grams of four orders."""
    written, wanted = sums[..., 0].astype(float), sums[..., 1].astype(float)
    matches, totals = sums[..., 2:6], sums[..., 6:]
    # Each order without a match counts half as much of one as the order before it.
    smoothed = 0.5 ** np.cumsum(matches == 0, axis=-1, dtype=sums.dtype)
    precisions = _ratio(100 * np.where(matches > 0, matches, smoothed), totals).astype(float)
    logs = np.log(precisions, out=np.full_like(precisions, -np.inf), where=precisions > 0)
    brevity = np.exp(np.minimum(1 - _ratio(wanted, written), 0))
    return np.where(matches.any(-1), brevity * np.exp(_sum(logs) / 4), 0)


def chrf(sums: Floats) -> Floats:
    """From each order's n-grams in the translation, in the reference, and in both. β is 2."""
    written, wanted, matches = sums[..., 0::3], sums[..., 1::3], sums[..., 2::3]
    orders = ((written > 0) & (wanted > 0)).sum(-1).astype(sums.dtype)
    precision, recall = (_ratio(_sum(_ratio(matches, n)), orders) for n in (written, wanted))
    return 100 * _ratio(5 * precision * recall, 4 * precision + recall)


def ter(sums: Floats) -> Floats:
    """From the edits and the references' length."""
    edits, wanted = sums[..., 0], sums[..., 1]
    return 100 * np.where(wanted > 0, _ratio(edits, wanted), edits > 0)


def mean(sums: Floats) -> Floats:
    """From a sum and a count."""
    return _ratio(sums[..., 0], sums[..., 1])


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.divide(above, below, out=np.zeros_like(above), where=below > 0)


def _sum(terms: Floats) -> Floats:
    """From left to right, where NumPy's `sum` adds in pairs."""
    return np.cumsum(terms, axis=-1)[..., -1]
