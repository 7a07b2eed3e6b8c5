"""The tokens that a model expects around a sentence."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self


@dataclass(frozen=True)
class Framing:
    """Tokens are named by their text, so that a framing holds for a trimmed table too."""

    labels: dict[str, tuple[str, ...]]
    """For each language, the tokens that name it. A model with one target may need none."""
    pad: str = "<pad>"
    unk: str = "<unk>"
    start: str = "<s>"
    """What the decoder reads first."""
    eos: str = "</s>"
    both_sides: bool = False
    """Each side begins with its own label, as in M2M-100. Else the source has the target's."""
    prompts: dict[str, dict[str, tuple[str, ...]]] = field(default_factory=dict)
    """By source and target language, words that take the label's place, as in T5."""

    @classmethod
    def of(cls, languages: Iterable[str]) -> Self:
        """The framing of a model that is trained from scratch."""
        return cls({language: (label_token(language),) for language in languages})

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        prompts = {source: _tuples(each) for source, each in stored["prompts"].items()}
        return cls(**{**stored, "labels": _tuples(stored["labels"]), "prompts": prompts})

    def source_prefix(self, source: str | None, target: str) -> tuple[str, ...]:
        if not self.both_sides and not self.prompts:
            return self.labels[target]
        if source is None:
            raise TypeError("This vocabulary frames a sentence by its source language too.")
        if self.both_sides:
            return self.labels[source]
        return self.prompts.get(source, {}).get(target) or self.labels[target]

    def target_prefix(self, target: str) -> tuple[str, ...]:
        return self.labels[target] if self.both_sides else ()

    @property
    def tokens(self) -> list[str]:
        """Every token that it names."""
        prompts = [prompt for each in self.prompts.values() for prompt in each.values()]
        named = [token for tokens in (*self.labels.values(), *prompts) for token in tokens]
        return [self.pad, self.unk, self.start, self.eos, *named]


def label_token(language: str) -> str:
    return f"<to:{language}>"


def tag_token(tag: str) -> str:
    return f"<tag:{tag}>"


def _tuples(lists: Mapping[str, Iterable[str]]) -> dict[str, tuple[str, ...]]:
    return {key: tuple(tokens) for key, tokens in lists.items()}
