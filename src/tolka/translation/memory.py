"""A translation memory: its exact matches take the model's place, and fuzzy ones are offered."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rapidfuzz import fuzz, process

from tolka.languages.normalise import Normaliser
from tolka.translation.layers import Layer
from tolka.translation.results import Match, Translation

LEAST_SIMILARITY = 0.7
# An entry is looked for among runs of up to this many sentences.
_LONGEST_RUN = 8


class Memory:
    def __init__(self, rows: Iterable[tuple[str, str]], normaliser: Normaliser) -> None:
        self._normaliser = normaliser
        targets = defaultdict(list)
        for source, target in rows:
            # One line in must stay one line out.
            targets[normaliser(source)].append(" ".join(target.splitlines()).strip())
        # Memories grow at their end, so the last translation of a sentence is the newest.
        self._targets = {s: list(dict.fromkeys(reversed(t))) for s, t in targets.items() if s}
        self._sources = sorted(self._targets, key=len)

    def has(self, text: str) -> bool:
        return self._normaliser(text) in self._targets

    def matches(self, text: str, most: int) -> tuple[Match, ...]:
        """The closest entries. Only those of about the text's length can be close enough."""
        text = self._normaliser(text)
        ratio = LEAST_SIMILARITY / (2 - LEAST_SIMILARITY)
        low = bisect_left(self._sources, len(text) * ratio, key=len)
        high = bisect_right(self._sources, len(text) / ratio, key=len)
        sources, cutoff = self._sources[low:high], 100 * LEAST_SIMILARITY
        closest = process.extract(text, sources, scorer=fuzz.ratio, limit=most, score_cutoff=cutoff)
        found = [Match(s, t, score / 100) for s, score, _ in closest for t in self._targets[s]]
        return tuple(found[:most])

    def merged(self, sentences: Sequence[str]) -> list[str]:
        """Puts together the sentences of a line that the memory holds as one entry."""
        merged, start = [], 0
        while start < len(sentences):
            length, run = 1, sentences[start]
            for count, sentence in enumerate(sentences[start + 1 : start + _LONGEST_RUN], 2):
                if "\n" in run or "\t" in run:
                    break
                run += sentence
                if self.has(run):
                    length = count
            merged.append("".join(sentences[start : start + length]))
            start += length
        return merged

    def recalling(self, layer: Layer, texts: Sequence[str]) -> list[Translation]:
        """The layer that passes on only the texts with no exact match."""
        keys = list(map(self._normaliser, texts))
        new = [text for text, key in zip(texts, keys, strict=True) if key not in self._targets]
        found = iter(layer(new))
        return [
            self._recalled(text, key) if key in self._targets else next(found)
            for text, key in zip(texts, keys, strict=True)
        ]

    def offering(self, layer: Layer, most: int, texts: Sequence[str]) -> list[Translation]:
        """The layer that adds each text's closest entries to its translation."""
        return [
            replace(found, matches=self.matches(text, most) or found.matches)
            for text, found in zip(texts, layer(texts), strict=True)
        ]

    def _recalled(self, text: str, key: str) -> Translation:
        target = self._targets[key][0]
        before, after = text[: len(text) - len(text.lstrip())], text[len(text.rstrip()) :]
        return Translation(before + target + after, matches=(Match(key, target, 1.0),))
