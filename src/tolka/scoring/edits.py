"""TER's edits: insertions, deletions, substitutions and shifts of whole phrases.

Snover and others, "A Study of Translation Edit Rate with Targeted Human Annotation", search for
shifts greedily. The limits and the order among equals are sacreBLEU's, since they decide the count.
"""

import math

import numpy as np

from tolka.jit import jit
from tolka.scoring.ngrams import Integers, Symbols

_LONGEST_PHRASE, _FARTHEST_SHIFT, _MOST_TRIALS, _BAND = 10, 50, 1000, 25
_UNREACHABLE = 1 << 40
_BOTH, _EXTRA_WORD, _MISSING_WORD = range(3)


def count_edits(words: Symbols, references: int) -> Integers:
    """Of the shape (systems, references, lines). The first texts are the references."""
    texts, lines = words.lengths.shape
    segments = np.split(words.values, words.lengths.cumsum()[:-1])
    edits = np.empty((texts - references, references, lines), np.int64)
    for system, reference, line in np.ndindex(edits.shape):
        edits[system, reference, line] = _edits(
            segments[(references + system) * lines + line], segments[reference * lines + line]
        )
    return edits


def _edits(written: Integers, wanted: Integers) -> int:
    if not len(written) or not len(wanted):
        return len(written) + len(wanted)
    band = len(wanted) / len(written) / 2
    band = math.ceil(band + _BAND) if band > _BAND else _BAND
    moves = np.empty((len(written), 2 * band), np.int8)
    rows = np.empty((5, max(len(written), len(wanted)) + 1), np.int64)
    return _search(written.copy(), written.copy(), wanted, moves, rows)


@jit()
def _search(written, shifted, wanted, moves, rows):  # type: ignore[no-untyped-def]
    """Makes the shift that saves most edits, until none saves any."""
    after, wrong, missed = rows[2], rows[3], rows[4]
    shifts = trials = 0
    while True:
        distance = _distance(written, wanted, moves, rows)
        _align(written, wanted, moves, after, wrong, missed)
        best = (0, 0, 0, 0)
        for start in range(len(written)):
            for goal in range(
                max(0, start - _FARTHEST_SHIFT), min(len(wanted), start + _FARTHEST_SHIFT + 1)
            ):
                room = min(_LONGEST_PHRASE, len(written) - start, len(wanted) - goal)
                for length in range(1, room + 1):
                    if written[start + length - 1] != wanted[goal + length - 1]:
                        break
                    if (
                        wrong[start + length] == wrong[start]
                        or missed[goal + length] == missed[goal]
                        or start < after[goal + 1] <= start + length
                    ):
                        continue
                    for place in range(goal, goal + length + 1):
                        if place > goal and after[place] == after[place - 1]:
                            continue
                        trials += 1
                        if trials >= _MOST_TRIALS:
                            return shifts + distance
                        _shift(written, start, length, after[place], shifted)
                        saved = distance - _distance(shifted, wanted, moves, rows)
                        trial = (saved, length, -start, -after[place])
                        if trial > best:
                            best = trial
        if best[0] <= 0:
            return shifts + distance
        _shift(written, -best[2], best[1], -best[3], shifted)
        written, shifted, shifts = shifted, written, shifts + 1


@jit()
def _shift(words, start, length, target, shifted):  # type: ignore[no-untyped-def]
    """Moves a phrase to just before `target`. A target within it counts from past its end."""
    new = target - length if target > start + length else min(target, len(words) - length)
    for at in range(len(words)):
        if new <= at < new + length:
            shifted[at] = words[start + at - new]
        else:
            rest = at if at < new else at - length
            shifted[at] = words[rest if rest < start else rest + length]


@jit()
def _distance(written, wanted, moves, rows):  # type: ignore[no-untyped-def]
    """Levenshtein's distance within a band around the diagonal, whose `moves` it records."""
    band, slope = moves.shape[1] // 2, len(wanted) / len(written)
    above_low, above_high = 0, len(wanted) + 1
    for j in range(above_high):
        rows[0, j] = j
    for i in range(len(written)):
        middle, above, here = int((i + 1) * slope), i % 2, 1 - i % 2
        low, high = max(0, middle - band), min(len(wanted) + 1, middle + band)
        cost = _UNREACHABLE
        for j in range(low, high):
            cost, move = cost + 1, _MISSING_WORD
            if above_low <= j < above_high and rows[above, j] + 1 <= cost:
                cost, move = rows[above, j] + 1, _EXTRA_WORD
            if above_low < j <= above_high:
                paired = rows[above, j - 1] + (written[i] != wanted[j - 1])
                if paired <= cost:
                    cost, move = paired, _BOTH
            rows[here, j], moves[i, j - middle + band] = cost, move
        above_low, above_high = low, high
    return rows[len(written) % 2, len(wanted)]


@jit()
def _align(written, wanted, moves, after, wrong, missed):  # type: ignore[no-untyped-def]
    """`after[j]` is how many written words go with the first j wanted ones.

    `wrong` and `missed` count the errors from each written and each wanted word on.
    """
    band, slope = moves.shape[1] // 2, len(wanted) / len(written)
    i, j = len(written), len(wanted)
    after[0] = wrong[i] = missed[j] = 0
    while i or j:
        move = moves[i - 1, j - int(i * slope) + band] if i else _MISSING_WORD
        error = move != _BOTH or written[i - 1] != wanted[j - 1]
        if move != _EXTRA_WORD:
            after[j], missed[j - 1] = i, missed[j] + error
            j -= 1
        if move != _MISSING_WORD:
            wrong[i - 1] = wrong[i] + error
            i -= 1
