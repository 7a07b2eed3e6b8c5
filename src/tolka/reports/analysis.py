"""Where the systems of one set do well and badly, by chrF, and the sentences that show it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tolka.reports.losses import Loss, names_lost, numbers_lost
from tolka.scoring.formulas import Floats
from tolka.scoring.metrics import Score, summarise
from tolka.scoring.statistics import Statistics, count
from tolka.scoring.words import WORD, spread

SHOWN = 5
CLOSE, FAR = 80, 35
"""A sentence's chrF above which it all but matches its reference, and below which little does."""
NEAR = 85
"""The similarity from which a memory's match is a close one."""

_LENGTHS = {1: "1–5", 6: "6–10", 11: "11–15", 16: "16–25", 26: "26–40", 41: "over 40"}
_LIKENESSES = {0: "under 50%", 50: "50–59%", 60: "60–69%", 70: "70–84%", NEAR: "85–100%"}


@dataclass(frozen=True)
class Band:
    """Some of a set's lines, and each system's chrF on them."""

    label: str
    lines: int
    scores: Sequence[Score]


@dataclass(frozen=True)
class Analysis:
    source: str
    target: str
    sources: Sequence[str]
    references: Sequence[str]
    systems: Mapping[str, Sequence[str]]

    @cached_property
    def _statistics(self) -> Statistics:
        return count(list(self.systems.values()), [self.references], ["chrF"])["chrF"]

    @cached_property
    def chrf(self) -> dict[str, Floats]:
        """Each system's score on each line."""
        return dict(zip(self.systems, self._statistics.by_line(), strict=True))

    @cached_property
    def numbers(self) -> dict[str, Loss]:
        found = numbers_lost(self.sources, self.references, list(self.systems.values()))
        return dict(zip(self.systems, found, strict=True))

    @cached_property
    def names(self) -> dict[str, Loss]:
        found = names_lost(self.sources, self.references, list(self.systems.values()))
        return dict(zip(self.systems, found, strict=True))

    def by_length(self) -> list[Band]:
        return self._bands(np.maximum(self._lengths, 1), _LENGTHS)

    def by_likeness(self, likeness: Floats) -> list[Band]:
        return self._bands(likeness, _LIKENESSES)

    def shares(self, system: str) -> tuple[float, float]:
        """The parts of the lines that are close to their references, and far from them."""
        return float(np.mean(self.chrf[system] >= CLOSE)), float(np.mean(self.chrf[system] < FAR))

    def typical(self) -> list[int]:
        return spread(range(len(self.sources)), SHOWN)

    def best(self, system: str) -> list[int]:
        return self._highest(self.chrf[system])

    def worst(self, system: str) -> list[int]:
        return self._highest(-self.chrf[system])

    def gains(self, system: str, rival: str) -> list[int]:
        """The lines in which a system is furthest ahead of its rival."""
        ahead = self.chrf[system] - self.chrf[rival]
        return [line for line in self._highest(ahead) if ahead[line] > 0]

    def losing(self, system: str) -> dict[int, list[str]]:
        """Some lines, each with the numbers and names that it lost."""
        numbers, names = self.numbers[system].lost, self.names[system].lost
        lines = sorted({*spread(list(numbers), SHOWN), *spread(list(names), SHOWN)})
        return {line: numbers.get(line, []) + names.get(line, []) for line in lines}

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.array([len(WORD.findall(source)) for source in self.sources])

    def _highest(self, merit: Floats) -> list[int]:
        """The shortest quarter is passed over: a word or two is wholly right or wrong by chance."""
        is_telling = self._lengths >= np.quantile(self._lengths, 0.25)
        chosen: dict[str, int] = {}
        for line in np.lexsort((-self._lengths, -merit)).tolist():
            if len(chosen) < SHOWN and is_telling[line] and self.references[line].strip():
                chosen.setdefault(self.sources[line], line)
        return list(chosen.values())

    def _bands(self, values: np.ndarray, labels: Mapping[int, str]) -> list[Band]:
        places = np.digitize(values, list(labels)) - 1
        return [
            Band(label, len(lines), _scores(self._statistics.of_lines(lines)))
            for place, label in enumerate(labels.values())
            if len(lines := np.flatnonzero(places == place))
        ]


def _scores(statistics: Statistics) -> list[Score]:
    return [each.chrf for each in summarise({"chrF": statistics}, {"chrF": ""}, None)]
