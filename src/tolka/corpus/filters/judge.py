"""Learning what the filters need from a sample of the corpus, and scoring rows with it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tolka.corpus.filters import surface
from tolka.corpus.filters.alignment import Aligner
from tolka.corpus.filters.characters import CODE_POINTS, classes, script_of
from tolka.corpus.filters.column import Column, folds, measure
from tolka.corpus.filters.identification import Identifier
from tolka.corpus.filters.ngrams import IN_BOTH, CharacterModels
from tolka.corpus.filters.numerals import numeral_similarity
from tolka.corpus.filters.rules import Rule, thresholds
from tolka.corpus.filters.settings import Cleaning, Step

FEWEST_ROWS = 200
"""With fewer distinct rows than this that are not short entries, no model is learnt."""
LEARNT: set[Step] = {"swapped", "wrong language", "entropy", "unlikely", "misaligned"}

_IDENTIFIER_ROWS = _SURPRISE_ROWS = 10_000
_TRUSTED_SHARES = (0.5, 0.9)
_ENTROPY_ORDER = 5
_LEAST_SCRIPT_SHARE = 0.05
_OUTRIGHT: set[Step] = {"swapped", "wrong language", "too long"}

_SURFACE: dict[Step, Callable[[Sequence[Column]], np.ndarray]] = {
    "mojibake": surface.mojibake,
    "too short": surface.fewest_characters,
    "too few words": surface.fewest_words,
    "too long": surface.most_characters,
    "too many words": surface.most_words,
    "long word": surface.longest_word,
    "untranslated": surface.copied_words,
    "word ratio": surface.word_ratio,
    "digits": surface.digit_share,
    "letters": surface.letter_share,
    "script": surface.script_share,
    "numerals": numeral_similarity,
}


@dataclass(frozen=True)
class Judge:
    """The thresholds in force, and what their scores need to know about this corpus."""

    thresholds: Mapping[Rule, float]
    short_entry: float
    scripts: Sequence[tuple[str, ...] | None]
    usual_log_ratio: float = 0.0
    identifier: Identifier | None = None
    fluency: CharacterModels | None = None
    usual_bits: Sequence[float] = ()
    """For each side, the median cost of a character under `fluency`."""
    aligner: Aligner | None = None
    unlearnt: Sequence[Step] = ()
    """The filters that were asked for, but for which the corpus is too small."""

    def measure(self, texts: Sequence[pl.Series]) -> list[Column]:
        return [measure(side, classes(own)) for side, own in zip(texts, self.scripts, strict=True)]

    def scores(self, sides: Sequence[Column]) -> dict[Rule, np.ndarray]:
        """A score for each rule and row: NaN where the rule spares the row."""
        costs = self.identifier.costs(sides) if self.identifier else np.empty(0)
        short = (surface.most_characters(sides) <= self.short_entry) & ~surface.has_placeholder(
            sides
        )
        return {
            rule: np.where(short & rule.spares_short, np.nan, self._score(rule, sides, costs))
            for rule in self.thresholds
        }

    def failures(self, rule: Rule, scores: np.ndarray) -> np.ndarray:
        return ~(rule.accepts(scores, self.thresholds[rule]) | np.isnan(scores))

    def _score(self, rule: Rule, sides: Sequence[Column], costs: np.ndarray) -> np.ndarray:
        match rule.reason:
            case "length ratio":
                return surface.length_ratio(sides, self.usual_log_ratio)
            case "untranslated" if self.identifier:
                return surface.copied_words(sides) * ~self.identifier.in_both(sides, costs)
            case "swapped" if self.identifier:
                return self.identifier.swap_evidence(sides, costs)
            case "wrong language" if self.identifier:
                return self.identifier.foreignness(sides, costs)
            case "entropy" if self.fluency:
                bits = _bits(self.fluency, sides)
                return np.max(bits / np.maximum([side.words for side in sides], 1), axis=0)
            case "unlikely" if self.fluency:
                usual = np.array(self.usual_bits)[:, None]
                return np.max(_character_bits(self.fluency, sides) / usual, axis=0)
            case "misaligned" if self.aligner:
                return self.aligner.misalignment(sides)
        return _SURFACE[rule.reason](sides)


def learn_judge(
    settings: Cleaning,
    scripts: Sequence[Sequence[str]],
    sample: Callable[[], Sequence[pl.Series]],
    references: Sequence[pl.Series | None],
) -> Judge:
    """For each language, `scripts` are its orthography's, and `references` is trusted text.

    `sample` gives distinct prepared rows. It reads the corpus, so it is called only if need be.
    """
    limits = thresholds(settings, len(scripts))
    wanted = {rule.reason for rule in limits}
    judge = Judge(limits, settings.short_entry or 0, [settings.scripts] * len(scripts))
    finds_scripts = "script" in wanted and settings.scripts is None
    if not finds_scripts and wanted.isdisjoint({*LEARNT, "length ratio"}):
        return judge
    sides = judge.measure(sample())
    if finds_scripts:
        found = [(*own, *_main_scripts(side)) for own, side in zip(scripts, sides, strict=True)]
        judge = replace(judge, scripts=[tuple(sorted(set(names))) for names in found])
    if len(sides) == 2:
        sides = _rows(sides, sides[0].spelling != sides[1].spelling)
    judged = surface.most_characters(sides) > judge.short_entry
    if len(sides) == 2 and len(judged):
        ratios = surface.log_length_ratio(sides)
        usual = np.median(ratios[judged] if judged.sum() >= FEWEST_ROWS else ratios)
        judge = replace(judge, usual_log_ratio=float(usual))

    trusted = {"entropy"} if all(texts is not None for texts in references) else set()
    if judged.sum() < FEWEST_ROWS:
        unlearnt = [rule.reason for rule in limits if rule.reason in LEARNT - trusted]
        limits = {rule: limit for rule, limit in limits.items() if rule.reason not in unlearnt}
        judge, wanted = replace(judge, thresholds=limits, unlearnt=unlearnt), wanted - {*unlearnt}
    if "entropy" in wanted:
        judge = replace(judge, fluency=_learn_fluency(sides, references))
    if "unlikely" in wanted:
        # A ratio needs less text behind it than a limit in bits does.
        few = _rows(sides, np.flatnonzero(judged)[:: 1 + judged.sum() // _SURPRISE_ROWS])
        known = [
            t if t is None else t.gather_every(1 + len(t) // _SURPRISE_ROWS) for t in references
        ]
        fluency = judge.fluency or _learn_fluency(few, known)
        usual_bits = np.median(_character_bits(fluency, few), axis=1).tolist()
        judge = replace(judge, fluency=fluency, usual_bits=usual_bits)
    if wanted & {"swapped", "wrong language"}:
        judge = replace(judge, identifier=_learn_identifier(sides, judged))
    if "misaligned" in wanted:
        judge = replace(judge, aligner=_learn_aligner(judge, sides, judged))
    return judge


def _rows(sides: Sequence[Column], rows: np.ndarray) -> list[Column]:
    """The rows that a mask or a list of indices picks."""
    rows = np.arange(len(sides[0]))[rows]
    return [measure(side.texts.gather(rows), classes()) for side in sides]


def _bits(models: CharacterModels, sides: Sequence[Column]) -> np.ndarray:
    """[side, row]: the cost of each text under its own language's model."""
    return np.array([models.bits(side, folds(side))[i] for i, side in enumerate(sides)])


def _character_bits(models: CharacterModels, sides: Sequence[Column]) -> np.ndarray:
    return _bits(models, sides) / (np.array([side.characters for side in sides]) + 1)


def _main_scripts(side: Column) -> list[str]:
    letters: Counter[str] = Counter()
    for character, count in side.inventory.items():
        if character.isalpha() and (script := script_of(character)):
            letters[script] += count
    return [name for name, n in letters.items() if n >= _LEAST_SCRIPT_SHARE * letters.total()]


def _learn_fluency(
    sides: Sequence[Column], references: Sequence[pl.Series | None]
) -> CharacterModels:
    columns = [
        side if texts is None else measure(texts, classes())
        for side, texts in zip(sides, references, strict=True)
    ]
    halves = [
        folds(column) if texts is None else np.full(len(column), IN_BOTH)
        for column, texts in zip(columns, references, strict=True)
    ]
    return CharacterModels.learn(columns, halves, np.arange(CODE_POINTS), _ENTROPY_ORDER)


def _learn_identifier(sides: Sequence[Column], judged: np.ndarray) -> Identifier:
    """Learns again and again without the rows that the last models doubt most, or a language
    that is common among the noise would come to look native."""
    rows = np.flatnonzero(judged)
    sides = _rows(sides, rows[:: 1 + len(rows) // _IDENTIFIER_ROWS])
    identifier = Identifier.learn(sides, np.ones(len(sides[0]), bool))
    for _ in range(2):
        doubt = identifier.foreignness(sides, identifier.costs(sides))
        doubt /= surface.most_characters(sides)
        limit = np.clip(0, *np.quantile(doubt, _TRUSTED_SHARES))
        identifier = Identifier.learn(sides, doubt <= limit)
    return identifier


def _learn_aligner(judge: Judge, sides: Sequence[Column], judged: np.ndarray) -> Aligner:
    """Leaves out the rows that the other filters catch, which would count as misaligned here."""
    others = {rule: limit for rule, limit in judge.thresholds.items() if rule.reason in _OUTRIGHT}
    sound = np.ones(len(judged), bool)
    for rule, scores in replace(judge, thresholds=others).scores(sides).items():
        sound &= ~judge.failures(rule, scores)
    if (sound & judged).sum() >= FEWEST_ROWS // 2:
        sides, judged = _rows(sides, sound), judged[sound]
    return Aligner.learn(sides, judged)
