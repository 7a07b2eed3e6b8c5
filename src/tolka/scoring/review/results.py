"""Each system's score from the reviews, and how far the reviewers agree."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np

from tolka.errors import InputError
from tolka.scoring import formulas, significance
from tolka.scoring.layout import difference, difference_note, with_interval
from tolka.scoring.metrics import Score
from tolka.scoring.review.key import Item, Key
from tolka.scoring.review.ratings import HIGHEST, LOWEST, Review
from tolka.scoring.statistics import Statistics
from tolka.scoring.tables import Table

Sentences = Mapping[int, Mapping[str, Item]]
"""Each sentence's rows, by their ids."""

# Krippendorff, "Content Analysis", draws no conclusion from less.
_LEAST_ALPHA = 0.667


@dataclass(frozen=True)
class Standing:
    """One system on one set."""

    place: str
    system: str
    sentences: int
    score: Score
    wins: int | None = None
    """The sentences in which it beats the baseline."""
    losses: int | None = None


@dataclass(frozen=True)
class Agreement:
    rows: int
    """Those that two or more reviewers scored."""
    alpha: float | None
    """Krippendorff's α for interval data. It has no value if all scores are the same."""
    same_score: float
    same_order: float | None
    """How often two reviewers rank two translations of a sentence alike, ties included."""


@dataclass(frozen=True)
class Results:
    standings: Sequence[Standing]
    reviewers: Sequence[Mapping[str, Any]]
    agreement: Agreement | None

    def to_dict(self) -> dict[str, Any]:
        systems = []
        for each in self.standings:
            facts = {"set": each.place or None} | vars(each) | each.score.to_dict()
            shown = {k: v for k, v in facts.items() if k not in ("place", "signature")}
            systems.append({key: value for key, value in shown.items() if value is not None})
        agreement = self.agreement and asdict(self.agreement)
        return {"systems": systems, "reviewers": self.reviewers, "agreement": agreement}

    def table(self) -> Table:
        head = ["set", "system", "sentences", "score", "Δ", "better", "worse"]
        groups = defaultdict(list)
        for each in self.standings:
            row = [each.place, each.system, str(each.sentences), with_interval(each.score)]
            against = [""] * 3
            if each.score.p is not None:
                against = [difference(each.score), str(each.wins), str(each.losses)]
            groups[each.place].append(row + against)
        skipped = 0 if any(groups) else 1
        rows = [[row[skipped:] for row in group] for group in groups.values()]
        return Table(head[skipped:], rows, 2 - skipped, list(self._notes()))

    def _notes(self) -> Iterable[str]:
        yield f"Scores run from {LOWEST} to {HIGHEST}. ± is half of the 95% confidence interval."
        if any(each.score.p is not None for each in self.standings):
            yield difference_note("randomisation")
        for each in self.reviewers:
            left = f" {each['unfinished']} more were scored in part, and left out."
            counted = f"{each['name']}: {each['sentences']} sentences, mean {each['mean']:.2f}."
            yield counted + left * bool(each["unfinished"])
        if not (agreement := self.agreement):
            yield "Agreement needs two reviewers who scored the same rows."
            return
        figures = [f"the same score {agreement.same_score:.0%} of the time"]
        if agreement.same_order is not None:
            figures.append(f"the same order of two translations {agreement.same_order:.0%}")
        if agreement.alpha is not None:
            figures.insert(0, f"Krippendorff's alpha {agreement.alpha:.2f}")
        yield f"Agreement on {agreement.rows:,} rows: {', '.join(figures)}."
        if agreement.alpha is not None and agreement.alpha < _LEAST_ALPHA:
            yield "That is low: trust the differences between systems more than their scores."


def results_of(key: Key, reviews: Sequence[Review]) -> Results:
    """A sentence counts for a reviewer who scored all of its rows, so harshness hits all alike."""
    sentences: dict[int, dict[str, Item]] = defaultdict(dict)
    for name, item in key.by_id().items():
        sentences[item.sentence][name] = item
    judges = defaultdict(list)
    reviewers = []
    for review in reviews:
        begun = [n for n, rows in sentences.items() if not rows.keys().isdisjoint(review.scores)]
        done = [n for n in begun if sentences[n].keys() <= review.scores.keys()]
        for number in done:
            judges[number].append(review.scores)
        counts = {"sentences": len(done), "unfinished": len(begun) - len(done)}
        reviewers.append({"name": review.name, **counts, "mean": fmean(review.scores.values())})
    if not judges:
        raise InputError("No sentence has a score for each of its translations. Fill in the rest.")
    places: dict[tuple[str, tuple[str, ...]], list[list[float]]] = defaultdict(list)
    for number, scored in sorted(judges.items()):
        rows = sentences[number]
        means = {s: fmean(each[n] for each in scored) for n in rows for s in rows[n].systems}
        systems = tuple(system for system in key.systems if system in means)
        places[next(iter(rows.values())).place, systems].append([means[s] for s in systems])
    standings = [
        standing
        for (place, systems), scores in sorted(places.items())
        for standing in _standings(place, systems, np.array(scores).T, key.systems[0])
    ]
    return Results(standings, reviewers, _agreement(sentences, reviews))


def _standings(
    place: str, systems: Sequence[str], scores: np.ndarray, baseline: str
) -> Iterable[Standing]:
    """`scores` has the shape (systems, sentences)."""
    counted = Statistics(np.stack([scores, np.ones_like(scores)], -1), formulas.mean)
    [resampled] = significance.bootstrap([counted])
    [p_values] = significance.randomisation_p_values([counted], ties_count=True)
    means = counted.scores().tolist()
    for index, (system, own) in enumerate(zip(systems, scores, strict=True)):
        is_paired = index and systems[0] == baseline
        against = (means[index] - means[0], p_values[index - 1]) if is_paired else ()
        score = Score(means[index], "", *significance.interval(resampled[:, index]), *against)
        tally = (own > scores[0], own < scores[0]) if is_paired else ()
        yield Standing(place, system, len(own), score, *(int(each.sum()) for each in tally))


def _agreement(sentences: Sentences, reviews: Sequence[Review]) -> Agreement | None:
    def scored(*names: str) -> list[list[float]]:
        whole = (each.scores for each in reviews if all(name in each.scores for name in names))
        return [[scores[name] for name in names] for scores in whole]

    units = [[s for [s] in scored(name)] for rows in sentences.values() for name in rows]
    if not (units := [unit for unit in units if unit[1:]]):
        return None
    pairs = (pair for rows in sentences.values() for pair in combinations(rows, 2))
    orders = [[float(np.sign(a - b)) for a, b in scored(*pair)] for pair in pairs]
    return Agreement(len(units), alpha(units), _alike(units) or 0.0, _alike(orders))


def alpha(units: Sequence[Sequence[float]]) -> float | None:
    """One less the variance within units over that of all values. Each unit has two or more."""
    values = np.concatenate(units)
    within = sum(len(unit) * np.var(unit, ddof=1) for unit in units) / len(values)
    return float(1 - within / values.var(ddof=1)) if np.ptp(values) else None


def _alike(units: Iterable[Sequence[float]]) -> float | None:
    """The share of the pairs within a unit that are equal."""
    equal = Counter(a == b for unit in units for a, b in combinations(unit, 2))
    return equal[True] / equal.total() if equal else None
