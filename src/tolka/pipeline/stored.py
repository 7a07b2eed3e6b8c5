"""A corpus in the cache. Polars is imported only when one is opened."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tolka.pipeline.cache import Cache, Facts, Step

if TYPE_CHECKING:
    from tolka.corpus.storage import Corpus


@dataclass(frozen=True)
class Stored:
    """A corpus in the cache, and those that it was made from."""

    step: Step
    origins: tuple["Stored", ...]

    @property
    def rows(self) -> int:
        return self.step.facts["rows"]

    @property
    def content(self) -> str:
        """A key for the texts and weights alone. What learns from a corpus depends on no more."""
        return self.step.facts["content"]

    def characters(self, language: str) -> int:
        """For a script that the corpus does not hold, those of its first side."""
        counts = self.step.facts["characters"]
        return counts.get(language, next(iter(counts.values())))

    def open(self) -> "Corpus":
        from tolka.corpus.storage import Corpus

        return Corpus(self.step.folder)

    def spread(self, languages: Sequence[str], lines: int) -> list[list[str]]:
        """For each language, the texts of at most `lines` rows that are evenly spread."""
        rows = self.open().scan().select(list(dict.fromkeys(languages))).collect()
        if lines < self.rows:
            rows = rows[[index * self.rows // lines for index in range(lines)]]
        return [rows[language].to_list() for language in languages]


def store(
    steps: Cache,
    kind: str,
    origins: Sequence[Stored],
    settings: Any,
    make: Callable[[Path], "Corpus"],
) -> Stored:
    inputs = [[origin.step.key for origin in origins], settings]
    return Stored(steps.step(kind, inputs, lambda folder: _describe(make(folder))), tuple(origins))


def _describe(corpus: "Corpus") -> Facts:
    languages = sorted(corpus.languages)
    content = hashlib.sha256(" ".join(languages).encode())
    characters = dict.fromkeys(languages, 0)
    for batch in corpus.batches():
        content.update(batch.select(*languages, "weight").write_csv(include_header=False).encode())
        for language in languages:
            characters[language] += int(batch[language].str.len_chars().sum())
    return {"rows": len(corpus), "characters": characters, "content": content.hexdigest()[:20]}
