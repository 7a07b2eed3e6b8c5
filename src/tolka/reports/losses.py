"""The numbers and names that translations lose.

Only those count that the reference keeps as the source has them. So a number that is rightly
spelt out, or a name that is rightly translated, is never missed, whatever the languages.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tolka.scoring.words import WORD
from tolka.translation.doubts import lost_numbers

_SHORTEST_NAME, _SHORTEST_STEM, _ENDING = 3, 4, 2


@dataclass(frozen=True)
class Loss:
    """Of so many that were `due`, those that each line has `lost`."""

    due: int
    lost: dict[int, list[str]]

    @property
    def count(self) -> int:
        return sum(map(len, self.lost.values()))

    @property
    def share(self) -> float:
        return self.count / max(1, self.due)


def numbers_lost(
    sources: Sequence[str], references: Sequence[str], systems: Sequence[Sequence[str]]
) -> list[Loss]:
    due = {}
    for line, (source, reference) in enumerate(zip(sources, references, strict=True)):
        if numbers := Counter(lost_numbers(source, "")):
            due[line] = numbers, Counter(lost_numbers(source, reference))
    total = sum((numbers - excused).total() for numbers, excused in due.values())

    def lost(line: int, translation: str) -> list[str]:
        return list((Counter(lost_numbers(sources[line], translation)) - due[line][1]).elements())

    return [Loss(total, {n: gone for n in due if (gone := lost(n, each[n]))}) for each in systems]


def names_lost(
    sources: Sequence[str], references: Sequence[str], systems: Sequence[Sequence[str]]
) -> list[Loss]:
    """A name has a capital on both sides, and always has one in the set. It may be inflected."""
    words = [(WORD.findall(a), WORD.findall(b)) for a, b in zip(sources, references, strict=True)]
    everywhere = {word for pair in words for side in pair for word in side}
    names = {
        word
        for word in everywhere
        if word[0].isupper() and len(word) >= _SHORTEST_NAME and word.lower() not in everywhere
    }
    due = [sorted(names.intersection(source, reference)) for source, reference in words]

    def lost(line: int, translation: str) -> list[str]:
        return [name for name in due[line] if _stem(name) not in translation]

    return [
        Loss(
            sum(map(len, due)), {n: gone for n, text in enumerate(each) if (gone := lost(n, text))}
        )
        for each in systems
    ]


def _stem(name: str) -> str:
    return name[: max(_SHORTEST_STEM, len(name) - _ENDING)]
